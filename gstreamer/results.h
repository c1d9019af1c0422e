/* Attaches a run's results to its buffer, and describes them for the bus. */
#ifndef PINNACE_GSTREAMER_RESULTS_H
#define PINNACE_GSTREAMER_RESULTS_H

#include "stream.h"

#define TENSOR_META "PinnaceTensorMeta"

/* Returns the message's structure, or NULL if labels were given and fit no output. */
GstStructure *results_attach(const stream *source, const settings *chosen, GstBuffer *buffer);

#endif
