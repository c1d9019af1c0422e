/* Every operator. Each family lists its own. */
#ifndef PNN_OPS_OPS_H
#define PNN_OPS_OPS_H

#include "graph/op.h"
#include "ops/control/list.h"
#include "ops/elementwise/list.h"
#include "ops/movement/list.h"
#include "ops/recurrent/list.h"
#include "ops/reduction/list.h"
#include "ops/search/list.h"
#include "ops/signal/list.h"
#include "ops/spatial/list.h"
#include "ops/transformer/list.h"
#include "ops/weighted/list.h"

#define PNN_FOR_EACH_OP(X)                                                                         \
    PNN_CONTROL_OPS(X)                                                                             \
    PNN_ELEMENTWISE_OPS(X)                                                                         \
    PNN_MOVEMENT_OPS(X)                                                                            \
    PNN_RECURRENT_OPS(X)                                                                           \
    PNN_REDUCTION_OPS(X)                                                                           \
    PNN_SEARCH_OPS(X)                                                                              \
    PNN_SIGNAL_OPS(X) PNN_SPATIAL_OPS(X) PNN_TRANSFORMER_OPS(X) PNN_WEIGHTED_OPS(X)

#define PNN_DECLARE_OP(name) extern const pnn_op pnn_op_##name;
PNN_FOR_EACH_OP(PNN_DECLARE_OP)

/* NULL if there is none of that name. */
const pnn_op *pnn_find_op(const char *name);

#endif
