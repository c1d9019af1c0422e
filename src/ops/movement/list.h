/* Operators that only move, repeat or make up elements. */
#ifndef PNN_OPS_MOVEMENT_LIST_H
#define PNN_OPS_MOVEMENT_LIST_H

/* clang-format off */
#define PNN_MOVEMENT_OPS(X)                                                                        \
    X(concatenate)                                                                                 \
    X(pad)                                                                                         \
    X(reshape)                                                                                     \
    X(shape)                                                                                       \
    X(split)
/* clang-format on */

#endif
