/* Turns a picture into an input: its layout, size and range of values. */
#ifndef PINNACE_CLI_IMAGE_H
#define PINNACE_CLI_IMAGE_H

#include "files.h"
#include "json.h"
#include "options.h"
#include "tensor.h"

/* Allocates and fills `input` with the picture, stretched to the input's height and width, or at
 * its own where those are open. Adds "picture", which says what was done, to `description`. */
bool image_read(const file_contents *file, const options *chosen, tensor *input,
                cJSON *description);

/* Prints that "picture". */
void image_print(const cJSON *description);

#endif
