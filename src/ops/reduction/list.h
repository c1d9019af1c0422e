/* Operators that combine the elements along axes, in windows or in segments. */
#ifndef PNN_OPS_REDUCTION_LIST_H
#define PNN_OPS_REDUCTION_LIST_H

/* clang-format off */
#define PNN_REDUCTION_OPS(X)                                                                       \
    X(arg_max) X(arg_min)                                                                          \
    X(average_pool) X(l2_pool) X(max_pool)                                                         \
    X(cumulative_log_sum_exp) X(cumulative_product) X(cumulative_sum)                              \
    X(determinant)                                                                                 \
    X(l2_normalize) X(local_response_normalize)                                                    \
    X(log_softmax) X(softmax)                                                                      \
    X(reduce_log_sum_exp)                                                                          \
    X(mean) X(reduce_max) X(reduce_min) X(reduce_product) X(reduce_sum)                            \
    X(resize_bilinear) X(resize_nearest)                                                           \
    X(segment_max) X(segment_min) X(segment_product) X(segment_sum)                                \
    X(window_max) X(window_min) X(window_product) X(window_sum)
/* clang-format on */

#endif
