/* A backend to copy. It adds, multiplies and clamps float32 on a simulated accelerator, whose
 * memory the runtime reaches only through handles. docs/backends.md walks through it.
 *
 *     backend.c   the table: opening, claiming and packing
 *     memory.c    the device's memory
 *     steps.c     planning and execution
 */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <pinnace/backend.h>

/* Networks and contexts on any threads share it, so what changes in it would need a lock. */
typedef struct example_device {
    const pnn_allocator *allocator;
} example_device;

/* What a handle to the device's memory stands for. */
typedef struct example_memory {
    unsigned char *bytes;
    size_t length;
} example_memory;

/* The packed weights of a node that has a single constant for one operand. They are saved in the
 * cache and mapped by other processes, so they hold no pointer. */
typedef struct example_weights {
    float constant;
    uint32_t other_input;
} example_weights;

typedef struct example_operator {
    const char *name;
    float (*compute)(float left, float right);
} example_operator;

/* NULL if the device has no such operator. */
const example_operator *example_find_operator(const pnn_node *node);

pnn_status example_plan(void *device, const pnn_node *const *nodes, size_t count,
                        pnn_planner *planner, pnn_error *error);

extern const pnn_memory_space example_memory_space;

/* Ordinary memory from the caller's allocator, zeroed. On failure `*memory` is NULL. */
pnn_status example_allocate(const example_device *device, size_t bytes, void **memory,
                            pnn_error *error);
void example_release(const example_device *device, void *memory, size_t bytes);

#endif
