/* A launch is one kernel with its arguments. */
#ifndef PNN_OPENCL_LAUNCH_H
#define PNN_OPENCL_LAUNCH_H

#include "blocks.h"
#include "kernels/arguments.h"
#include "programs.h"

/* All contexts share it. */
typedef struct launch {
    recipe recipe;
    const char *kernel;
    const pnn_tensor *operands[OPERANDS];
    const block *weights;
    launch_arguments common;
    union {
        product_arguments product;
        matrix_arguments matrix;
        map_arguments map;
        pad_arguments pad;
        pool_arguments pool;
        reduce_arguments reduce;
        resize_arguments resize;
        row_arguments rows;
    } own;
} launch;

/* One context's kernel for a launch. */
typedef struct ready_kernel {
    cl_kernel kernel;
    size_t group_size;
} ready_kernel;

/* Chooses the group's size, and sets every argument, with no memory for the operands. */
cl_int set_up_kernel(const opencl_device *device, const launch *planned, ready_kernel *ready);

/* `memory` may be NULL. */
cl_int set_operand(cl_kernel kernel, cl_uint operand, const block *memory, size_t offset);

cl_int enqueue_kernel(const stream *on, const launch *planned, const ready_kernel *ready,
                      cl_event *event);

#endif
