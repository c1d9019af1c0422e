/* Fitting blocks of memory, each live over a run of steps, into arenas. */
#ifndef PNN_PLAN_OFFSETS_H
#define PNN_PLAN_OFFSETS_H

#include "base/arena.h"

typedef struct pnn_block {
    size_t space; /* Which arena. */
    size_t bytes;
    size_t first_step;
    size_t last_step;
    size_t offset;
} pnn_block;

/* Sets the offsets so that no two blocks of one space overlap in both time and memory. */
PNN_CHECKED pnn_status pnn_assign_offsets(pnn_block *blocks, size_t count, size_t step_count,
                                          pnn_arena *temporary, pnn_error *error);

#endif
