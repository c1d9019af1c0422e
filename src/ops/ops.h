/* The list of operators. */
#ifndef PNN_OPS_OPS_H
#define PNN_OPS_OPS_H

#include "graph/op.h"

/* clang-format off */
#define PNN_FOR_EACH_OP(X)                                                                         \
    X(add)                                                                                         \
    X(average_pool)                                                                                \
    X(clamp)                                                                                       \
    X(concatenate)                                                                                 \
    X(convolution)                                                                                 \
    X(depthwise_convolution)                                                                       \
    X(dequantize)                                                                                  \
    X(divide)                                                                                      \
    X(fully_connected)                                                                             \
    X(hard_swish)                                                                                  \
    X(logistic)                                                                                    \
    X(max_pool)                                                                                    \
    X(maximum)                                                                                     \
    X(mean)                                                                                        \
    X(minimum)                                                                                     \
    X(multiply)                                                                                    \
    X(pad)                                                                                         \
    X(prelu)                                                                                       \
    X(quantize)                                                                                    \
    X(reshape)                                                                                     \
    X(resize_bilinear)                                                                             \
    X(resize_nearest)                                                                              \
    X(shape)                                                                                       \
    X(softmax)                                                                                     \
    X(split)                                                                                       \
    X(subtract)                                                                                    \
    X(tanh)                                                                                        \
    X(unsupported)
/* clang-format on */

#define PNN_DECLARE_OP(name) extern const pnn_op pnn_op_##name;
PNN_FOR_EACH_OP(PNN_DECLARE_OP)

/* NULL if there is none of that name. */
const pnn_op *pnn_find_op(const char *name);

#endif
