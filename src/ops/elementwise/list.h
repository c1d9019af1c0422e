/* Operators whose every result depends on the elements at one position. */
#ifndef PNN_OPS_ELEMENTWISE_LIST_H
#define PNN_OPS_ELEMENTWISE_LIST_H

/* clang-format off */
#define PNN_ELEMENTWISE_OPS(X)                                                                     \
    X(add)                                                                                         \
    X(clamp)                                                                                       \
    X(dequantize)                                                                                  \
    X(divide)                                                                                      \
    X(hard_swish)                                                                                  \
    X(logistic)                                                                                    \
    X(maximum)                                                                                     \
    X(minimum)                                                                                     \
    X(multiply)                                                                                    \
    X(prelu)                                                                                       \
    X(quantize)                                                                                    \
    X(subtract)                                                                                    \
    X(tanh)
/* clang-format on */

#endif
