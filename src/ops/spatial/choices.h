/* Values of the spatial operators' attributes. */
#ifndef PNN_OPS_SPATIAL_CHOICES_H
#define PNN_OPS_SPATIAL_CHOICES_H

typedef enum pnn_interpolation {
    PNN_INTERPOLATE_NEAREST,
    PNN_INTERPOLATE_LINEAR,
    PNN_INTERPOLATE_CUBIC
} pnn_interpolation;

/* Where an output lies in its source. The first three are those of pnn_coordinates. */
typedef enum pnn_mapping {
    PNN_MAP_ASYMMETRIC,
    PNN_MAP_ALIGN_CORNERS,
    PNN_MAP_HALF_PIXEL,
    PNN_MAP_HALF_PIXEL_OR_FIRST,
    PNN_MAP_HALF_PIXEL_CENTRED,
    PNN_MAP_HALF_PIXEL_UNSHIFTED,
    PNN_MAP_REGION
} pnn_mapping;

/* Which pixel counts as the nearest. */
typedef enum pnn_nearest {
    PNN_NEAREST_HALVES_DOWN,
    PNN_NEAREST_HALVES_UP,
    PNN_NEAREST_FLOOR,
    PNN_NEAREST_CEILING,
    PNN_NEAREST_CEILING_IF_SHRINKING
} pnn_nearest;

/* What lies beyond an image. */
typedef enum pnn_outside { PNN_OUTSIDE_ZEROS, PNN_OUTSIDE_EDGE, PNN_OUTSIDE_MIRROR } pnn_outside;

#endif
