/* Operators that sum products with weights. */
#ifndef PNN_OPS_WEIGHTED_LIST_H
#define PNN_OPS_WEIGHTED_LIST_H

/* clang-format off */
#define PNN_WEIGHTED_OPS(X)                                                                        \
    X(convolution)                                                                                 \
    X(depthwise_convolution)                                                                       \
    X(fully_connected)
/* clang-format on */

#endif
