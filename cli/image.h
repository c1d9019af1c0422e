/* Turns a picture into an input. */
#ifndef PINNACE_CLI_IMAGE_H
#define PINNACE_CLI_IMAGE_H

#include "session.h"

/* Allocates and fills `input`. If it is the session's first with a picture, the session keeps that.
 * Adds "picture", which says what was done, to `description`. */
bool image_read(session *work, const file_contents *file, tensor *input, cJSON *description);

/* Prints that "picture". */
void image_print(const cJSON *description);

#endif
