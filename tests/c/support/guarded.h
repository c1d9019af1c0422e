/* Tensors in memory that faults when it is overrun. */
#ifndef TESTS_GUARDED_H
#define TESTS_GUARDED_H

#include <pinnace/pinnace.h>

/* Which end of the tensor touches an inaccessible page. */
typedef enum edge { GUARD_END, GUARD_START } edge;

typedef struct array {
    pnn_type type;
    pnn_shape shape;
    size_t length;
    void *data;
    unsigned char *pages; /* Those that hold the data. */
    size_t page_bytes;
} array;

/* Filled with poison, which is NaN as a float. */
array new_array(pnn_type type, pnn_shape shape, edge guard);
void make_read_only(const array *values);

/* Fails the test if the rest of its pages were written. */
void release_array(const array *values);

#endif
