/* Operators that combine the elements along axes, in windows or in segments. */
#ifndef PNN_OPS_REDUCTION_LIST_H
#define PNN_OPS_REDUCTION_LIST_H

/* clang-format off */
#define PNN_REDUCTION_OPS(X)                                                                       \
    X(average_pool)                                                                                \
    X(max_pool)                                                                                    \
    X(mean)                                                                                        \
    X(resize_bilinear)                                                                             \
    X(resize_nearest)                                                                              \
    X(softmax)
/* clang-format on */

#endif
