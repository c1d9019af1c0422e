/* A model's metadata, for `inspect`. */
#ifndef PINNACE_CLI_ABOUT_H
#define PINNACE_CLI_ABOUT_H

#include "session.h"

/* Each adds "metadata", with only what the file says. */
void about_model(const pnn_model *model, cJSON *report);
void about_port(const pnn_port_metadata *port, cJSON *description);

/* Prints that of a report or of a description. */
void about_print(const cJSON *object, const char *field);

#endif
