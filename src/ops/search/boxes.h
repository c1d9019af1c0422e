/* Boxes with sides along the axes. */
#ifndef PNN_OPS_SEARCH_BOXES_H
#define PNN_OPS_SEARCH_BOXES_H

#include <math.h>

typedef struct pnn_box {
    float top;
    float left;
    float bottom;
    float right;
} pnn_box;

/* From either pair of opposite corners, as (y, x, y, x). */
static inline pnn_box pnn_box_between(const float *corners) {
    return (pnn_box){fminf(corners[0], corners[2]), fminf(corners[1], corners[3]),
                     fmaxf(corners[0], corners[2]), fmaxf(corners[1], corners[3])};
}

static inline float pnn_box_area(pnn_box box) {
    return (box.bottom - box.top) * (box.right - box.left);
}

/* The length that two intervals have in common. */
static inline float pnn_shared_length(float begin_a, float end_a, float begin_b, float end_b) {
    float length = (end_a < end_b ? end_a : end_b) - (begin_a > begin_b ? begin_a : begin_b);
    return length > 0 ? length : 0;
}

/* The intersection over the union. A box without area overlaps nothing. */
static inline float pnn_box_overlap(pnn_box a, pnn_box b) {
    float area_a = pnn_box_area(a), area_b = pnn_box_area(b);
    if (area_a <= 0 || area_b <= 0) return 0;
    float shared = pnn_shared_length(a.top, a.bottom, b.top, b.bottom) *
                   pnn_shared_length(a.left, a.right, b.left, b.right);
    return shared / (area_a + area_b - shared);
}

#endif
