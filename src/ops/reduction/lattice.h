/* Evenly spaced elements of a tensor, in up to PNN_MAX_RANK directions. */
#ifndef PNN_OPS_LATTICE_H
#define PNN_OPS_LATTICE_H

#include "ops/rules.h"

typedef struct pnn_lattice_axis {
    size_t size;
    size_t stride; /* In elements. */
} pnn_lattice_axis;

/* Zeroed, it is a single point. */
typedef struct pnn_lattice {
    int rank;
    pnn_lattice_axis axes[PNN_MAX_RANK];
} pnn_lattice;

/* Tells the static analyser the limits. */
static inline int pnn_lattice_rank(const pnn_lattice *lattice) {
    if (lattice->rank < 0 || lattice->rank > PNN_MAX_RANK) __builtin_unreachable();
    return lattice->rank;
}

/* Adds an innermost axis, merged with the one before if it can be. */
static inline void pnn_lattice_push(pnn_lattice *lattice, size_t size, size_t stride) {
    if (size == 1) return;
    if (pnn_lattice_rank(lattice) && lattice->axes[lattice->rank - 1].stride == size * stride)
        size *= lattice->axes[--lattice->rank].size;
    lattice->axes[lattice->rank++] = (pnn_lattice_axis){size, stride};
}

/* Takes away the innermost axis. */
static inline pnn_lattice_axis pnn_lattice_pop(pnn_lattice *lattice) {
    return pnn_lattice_rank(lattice) ? lattice->axes[--lattice->rank] : (pnn_lattice_axis){1, 0};
}

static inline size_t pnn_lattice_points(const pnn_lattice *lattice) {
    size_t points = 1;
    for (int i = 0; i < pnn_lattice_rank(lattice); i++) points *= lattice->axes[i].size;
    return points;
}

/* How far a point lies from the first. Points are counted in row-major order. */
static inline size_t pnn_lattice_offset(const pnn_lattice *lattice, size_t point) {
    size_t offset = 0;
    for (int i = pnn_lattice_rank(lattice) - 1; i > 0; i--) {
        offset += point % lattice->axes[i].size * lattice->axes[i].stride;
        point /= lattice->axes[i].size;
    }
    return lattice->rank ? offset + point * lattice->axes[0].stride : 0;
}

#endif
