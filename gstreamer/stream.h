/* One element's use of a model: from frames to outputs. One call at a time. */
#ifndef PINNACE_GSTREAMER_STREAM_H
#define PINNACE_GSTREAMER_STREAM_H

#include <gst/video/video.h>

#include "shared_model.h"

/* The element's properties. A text is NULL if it is not set. */
typedef struct settings {
    char *model, *labels, *backends, *mean, *deviation;
    unsigned threads, padding, top;
    int fit;
    double threshold;
    gboolean blue_first, attaches_tensors, posts_messages;
} settings;

#define STREAM_FORMATS "{ NV12, I420, YUY2, RGB, BGR, GRAY8 }"

typedef struct stream {
    shared_model *model;
    pnn_labels *labels; /* From the property. */
    bool detects;
    pnn_detector detector;
    pnn_pool *pool;
    pnn_context *context;
    pnn_request *request;
    pnn_converter_options conversion;
    float mean[3], deviation[3];

    GstVideoInfo video;
    pnn_frame frame; /* Without its planes. */
    pnn_converter *converter;
    void *input; /* NULL if frames are bound in place. */

    /* Of the last frame. */
    pnn_placement placement;
    const char *route; /* How it reached the model: "converted", "memory" or "descriptor". */
} stream;

/* Stop it whether or not this succeeds. Stopping leaves it zeroed. */
PNN_CHECKED pnn_status stream_start(stream *self, const settings *chosen, pnn_error *error);
void stream_stop(stream *self);

PNN_CHECKED pnn_status stream_set_format(stream *self, const GstVideoInfo *video, pnn_error *error);

/* The outputs are then in the request's report. */
PNN_CHECKED pnn_status stream_run(stream *self, GstBuffer *buffer, pnn_error *error);

static inline const pnn_labels *stream_labels(const stream *self, size_t output) {
    return self->labels ? self->labels : self->model->labels[output];
}

#endif
