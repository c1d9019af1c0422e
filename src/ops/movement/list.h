/* Operators that only move, repeat or make up elements. */
#ifndef PNN_OPS_MOVEMENT_LIST_H
#define PNN_OPS_MOVEMENT_LIST_H

/* clang-format off */
/* Those that walk.h describes. */
#define PNN_WALKING_OPS(X)                                                                         \
    X(batch_to_space)                                                                              \
    X(broadcast)                                                                                   \
    X(crop)                                                                                        \
    X(depth_to_space)                                                                              \
    X(reverse)                                                                                     \
    X(slice)                                                                                       \
    X(space_to_batch)                                                                              \
    X(space_to_depth)                                                                              \
    X(strided_slice)                                                                               \
    X(tile)                                                                                        \
    X(transpose)

#define PNN_MOVEMENT_OPS(X)                                                                        \
    PNN_WALKING_OPS(X)                                                                             \
    X(concatenate)                                                                                 \
    X(gather)                                                                                      \
    X(gather_nd)                                                                                   \
    X(pad)                                                                                         \
    X(reshape)                                                                                     \
    X(shape)                                                                                       \
    X(split)
/* clang-format on */

#endif
