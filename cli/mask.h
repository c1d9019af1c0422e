/* An output that gives a class for each pixel. */
#ifndef PINNACE_CLI_MASK_H
#define PINNACE_CLI_MASK_H

#include "session.h"

typedef struct mask {
    const tensor *output;
    const pnn_labels *labels;
    int width, height;
    size_t channels; /* With one, it holds a class's index, or else the chance of class 1. */
    bool is_planar;
    size_t class_count;
    size_t *classes; /* For each of its pixels. */
} mask;

/* The first output that is [1,H,W,C], [1,C,H,W] or [1,H,W], and whose labels fit it. With
 * `needs_labels` false, any will do. If there is one, free it. */
bool mask_find(const session *work, const tensor *outputs, bool needs_labels, mask *found);
void mask_free(mask *self);

/* At a point in the picture's pixels, with smooth borders. Class 0 outside what the model saw. */
size_t mask_class_at(const mask *self, const pnn_placement *placement, float x, float y);

/* Adds "regions": the classes in the picture, each with its share, the largest first. */
void mask_report(const mask *self, const pnn_placement *placement, cJSON *report);

#endif
