/* Cameras store a picture as the sensor saw it, and say in its EXIF data how it was held. */
#ifndef PINNACE_CLI_ORIENTATION_H
#define PINNACE_CLI_ORIENTATION_H

#include "picture.h"

/* `self` was decoded from `file`. On failure it is as it was. */
bool turn_upright(const file_contents *file, picture *self);

#endif
