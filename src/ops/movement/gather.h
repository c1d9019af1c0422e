#ifndef PNN_OPS_MOVEMENT_GATHER_H
#define PNN_OPS_MOVEMENT_GATHER_H

#include "ops/movement/movement.h"

/* `gather` and `gather_nd` as one. The input is a stack of tables, each with rows of `row_length`
 * elements. The output has `picks` rows from each table, and a row is a unit of work. Each batch of
 * tables has its own `picks` tuples of indexes, which are positions in `rows`. */
typedef struct pnn_gathering {
    size_t tables;
    size_t tables_in_batch;
    pnn_shape rows;
    size_t row_length;
    size_t picks;
} pnn_gathering;

/* Of a node whose shapes are known. */
pnn_gathering pnn_gathering_of(const pnn_node *node);

#endif
