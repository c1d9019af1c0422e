/* Frames between guard pages, and what converting them should give, in plain arithmetic. */
#ifndef TESTS_FRAMES_H
#define TESTS_FRAMES_H

#include <pinnace/media.h>

#include "../support/support.h"

typedef struct picture {
    pnn_frame frame;
    array planes[3];
} picture;

/* Rows are `padding` bytes apart, and the last has none. Samples are random, within their range. */
picture new_picture(pnn_frame form, size_t padding, edge guard, generator *random);
void release_picture(const picture *self);

/* Components are Y, U and V, or R, G and B, or grey alone. The sample is that of pixel (x, y). */
uint8_t *sample_at(const pnn_frame *frame, int component, int x, int y);

/* The colour of one of the input's pixels, which lies within `placed->in_input`. */
void expected_color(const pnn_frame *frame, const pnn_placement *placed, int x, int y,
                    double rgb[3]);

pnn_converter *new_converter(const pnn_frame *frame, pnn_type type, pnn_shape shape,
                             pnn_converter_options options);

#define FRAME(kind, across, down)                                                                  \
    ((pnn_frame){.size = sizeof(pnn_frame), .format = (kind), .width = (across), .height = (down)})

#endif
