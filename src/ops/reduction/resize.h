#ifndef PNN_OPS_RESIZE_H
#define PNN_OPS_RESIZE_H

#include "ops/rules.h"

/* Bilinear resizing of int8 and int16 counts positions in these parts of a pixel. Other types use
 * float32. */
#define PNN_RESIZE_PARTS 1024

/* Where an output row or column comes from. */
typedef struct pnn_resize_tap {
    int32_t lower;
    int32_t upper;
    float weight; /* Of `upper`; in parts, where they are counted. Nearest uses `lower` alone. */
} pnn_resize_tap;

/* `axis` is 1 for rows and 2 for columns. */
pnn_resize_tap pnn_resize_tap_at(const pnn_node *node, int axis, int64_t position);

#endif
