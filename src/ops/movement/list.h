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
    X(slice_axes)                                                                                  \
    X(space_to_batch)                                                                              \
    X(space_to_depth)                                                                              \
    X(strided_slice)                                                                               \
    X(tile)                                                                                        \
    X(transpose)

#define PNN_MOVEMENT_OPS(X)                                                                        \
    PNN_WALKING_OPS(X)                                                                             \
    X(bitcast)                                                                                     \
    X(broadcast_shapes)                                                                            \
    X(concatenate)                                                                                 \
    X(diagonal_matrix)                                                                             \
    X(dilate)                                                                                      \
    X(edge_pad)                                                                                    \
    X(expand_dims)                                                                                 \
    X(gather)                                                                                      \
    X(gather_elements)                                                                             \
    X(gather_nd)                                                                                   \
    X(mirror_pad)                                                                                  \
    X(one_hot)                                                                                     \
    X(pack_digits)                                                                                 \
    X(pad)                                                                                         \
    X(pad_with)                                                                                    \
    X(range)                                                                                       \
    X(reshape)                                                                                     \
    X(reverse_sequence)                                                                            \
    X(scatter_nd)                                                                                  \
    X(set_diagonal)                                                                                \
    X(shape)                                                                                       \
    X(sparse_to_dense)                                                                             \
    X(split)                                                                                       \
    X(squeeze)                                                                                     \
    X(stack)                                                                                       \
    X(unpack_digits)                                                                               \
    X(unstack)                                                                                     \
    X(update_elements)                                                                             \
    X(update_nd)                                                                                   \
    X(update_slice)                                                                                \
    X(wrap_pad)
/* clang-format on */

#endif
