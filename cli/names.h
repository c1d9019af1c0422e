/* The labels of each output: from --labels, or else those that the model carries. */
#ifndef PINNACE_CLI_NAMES_H
#define PINNACE_CLI_NAMES_H

#include "session.h"

/* Sets the session's `labels`. Where the model's own cannot be read, it only warns. */
bool names_read(session *work);

/* NULL if the output has none. */
static inline const pnn_labels *names_of(const session *work, size_t output) {
    return work->labels[work->options->labels ? 0 : output];
}

/* Appends an object with a class's "index" and "label", and returns it. */
cJSON *names_append(cJSON *array, const pnn_labels *labels, size_t class_count, size_t index);

/* That object's label, or else "class 7", for the caller to free. */
char *names_text(const cJSON *item);

#endif
