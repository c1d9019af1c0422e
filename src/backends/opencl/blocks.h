/* The device's memory: blocks of its own, imported ones, and the streams that reach them. */
#ifndef PNN_OPENCL_BLOCKS_H
#define PNN_OPENCL_BLOCKS_H

#include "device.h"

typedef struct block {
    cl_mem buffer;
    size_t start; /* Of the caller's bytes in the buffer. */
    enum {
        BLOCK_OWN,
        BLOCK_HOST_POINTER,
        BLOCK_ARM_HOST,
        BLOCK_ARM_DMA_BUF,
        BLOCK_EXTERNAL_DMA_BUF /* A queue must acquire it for as long as its kernels use it. */
    } kind;
    /* The rest are for an import. */
    const char *data;
    int descriptor;
    bool read_only;
    /* Contexts share it. OpenCL leaves a buffer undefined if one queue maps or writes any part of
     * it while another uses any part. */
    pthread_mutex_t in_use;
} block;

typedef struct stream {
    opencl_device *device;
    cl_command_queue queue;
} stream;

extern const pnn_memory_space memory_space;

#endif
