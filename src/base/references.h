/* Reference counts for objects that are released in any order, from any thread. */
#ifndef PNN_BASE_REFERENCES_H
#define PNN_BASE_REFERENCES_H

#include <stdatomic.h>
#include <stdbool.h>

/* Counts the holders beyond the first, so that a zeroed object has one. */
typedef struct pnn_references {
    atomic_size_t others;
} pnn_references;

static inline void pnn_retain(pnn_references *references) {
    atomic_fetch_add_explicit(&references->others, 1, memory_order_relaxed);
}

/* True for the last holder, who then destroys the object. */
static inline bool pnn_drop(pnn_references *references) {
    return atomic_fetch_sub_explicit(&references->others, 1, memory_order_acq_rel) == 0;
}

#endif
