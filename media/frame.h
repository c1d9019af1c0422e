/* A caller's frame, checked, and with its defaults filled in. */
#ifndef PINNACE_MEDIA_FRAME_H
#define PINNACE_MEDIA_FRAME_H

#include <pinnace/media.h>

/* Where the samples of one of Y, U and V, or of R, G and B, lie. */
typedef struct pnn_component {
    int plane;
    int offset; /* In a row, */
    int step;   /* and from each to the next. */
    int halves_width;
} pnn_component;

typedef struct pnn_pixel_layout {
    const char *name;
    bool is_yuv;
    int plane_count;
    int halves_height; /* In the later planes. */
    int component_count;
    pnn_component components[3];
} pnn_pixel_layout;

/* The format must be a valid one. */
const pnn_pixel_layout *pnn_pixel_layout_of(pnn_pixel_format format);

/* Checks all but the planes and their strides. */
PNN_CHECKED pnn_status pnn_frame_read(const pnn_frame *given, pnn_frame *frame, pnn_error *error);
PNN_CHECKED pnn_status pnn_frame_find_planes(pnn_frame *frame, pnn_error *error);

/* Without padding. */
size_t pnn_frame_row_bytes(const pnn_frame *frame, int plane);

static inline int pnn_halved(int size, int halves) { return (size + halves) >> halves; }

#endif
