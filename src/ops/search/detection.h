/* What kernels for `detect_boxes` share. An image is a unit of work. */
#ifndef PNN_OPS_SEARCH_DETECTION_H
#define PNN_OPS_SEARCH_DETECTION_H

#include "ops/rules.h"

enum { PNN_DETECTION_OFFSETS, PNN_DETECTION_SCORES, PNN_DETECTION_ANCHORS };
enum { PNN_DETECTED_BOXES, PNN_DETECTED_CLASSES, PNN_DETECTED_SCORES, PNN_DETECTED_COUNT };

/* Where an image's scores lie, less those of the background. */
typedef struct pnn_score_rows {
    size_t first;
    size_t stride;
    size_t anchors;
    size_t classes;
} pnn_score_rows;

pnn_score_rows pnn_detection_rows(const pnn_node *node, size_t image);

/* The real value of an element of an input. */
static inline float pnn_detection_load(const pnn_call *call, size_t input, size_t index) {
    const pnn_tensor_info *info = pnn_input(call->node, input);
    if (info->type == PNN_FLOAT32) return ((const float *)call->inputs[input])[index];
    return (float)pnn_load_centred(info, call->inputs[input], index) * pnn_scale(info, 0);
}

/* NaN counts as the lowest. */
static inline float pnn_detection_score(const pnn_call *call, const pnn_score_rows *rows,
                                        size_t anchor, size_t label) {
    float score =
        pnn_detection_load(call, PNN_DETECTION_SCORES, rows->first + anchor * rows->stride + label);
    return isnan(score) ? -INFINITY : score;
}

size_t pnn_detection_scratch(const pnn_node *node);

/* Writes an image's outputs. The scratch must begin with each anchor's best score, as a float. */
void pnn_detection_choose(const pnn_call *call, size_t image);

#endif
