/* Operators that pool, resample or rearrange pixels, most of them over any number of axes. */
#ifndef PNN_OPS_SPATIAL_LIST_H
#define PNN_OPS_SPATIAL_LIST_H

/* clang-format off */
#define PNN_SPATIAL_OPS(X)                                                                         \
    X(affine_grid) X(grid_sample)                                                                  \
    X(arg_max_pool_nd) X(average_pool_nd) X(max_pool_nd) X(norm_pool_nd) X(unpool)                 \
    X(deformed_patches) X(fold_patches)                                                            \
    X(region_align) X(region_max_pool)                                                             \
    X(resample)
/* clang-format on */

#endif
