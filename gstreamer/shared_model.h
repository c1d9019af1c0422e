/* A prepared model, of which all the elements that name one file and the same backends have one. */
#ifndef PINNACE_GSTREAMER_SHARED_MODEL_H
#define PINNACE_GSTREAMER_SHARED_MODEL_H

#include <glib.h>

#include <pinnace/results.h>

typedef struct shared_model {
    pnn_network *network;
    const pnn_entry_info *entry; /* It has one input. */
    pnn_labels **labels;         /* The model's own, or NULL, for each output. */
    pnn_port_metadata input;     /* Only its mean and deviation. */
    char *key;
    unsigned users;
} shared_model;

/* Safe from any thread. A file that has been replaced is another model. `backends` may be NULL. On
 * failure it gives NULL. */
shared_model *shared_model_acquire(const char *path, const char *backends, pnn_error *error);
void shared_model_release(shared_model *self);

#endif
