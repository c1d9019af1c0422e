/* Operators that sum products with weights. */
#ifndef PNN_OPS_WEIGHTED_LIST_H
#define PNN_OPS_WEIGHTED_LIST_H

/* clang-format off */
#define PNN_WEIGHTED_OPS(X)                                                                        \
    X(convolution)                                                                                 \
    X(convolution_3d)                                                                              \
    X(depthwise_convolution)                                                                       \
    X(fully_connected)                                                                             \
    X(matrix_multiply)                                                                             \
    X(transposed_convolution)                                                                      \
    X(transposed_convolution_3d)
/* clang-format on */

#endif
