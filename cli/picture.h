/* Reads and writes picture files. */
#ifndef PINNACE_CLI_PICTURE_H
#define PINNACE_CLI_PICTURE_H

#include <stdint.h>

#include "files.h"

/* RGB, without padding. */
typedef struct picture {
    uint8_t *pixels;
    int width, height;
} picture;

static inline uint8_t *picture_at(const picture *self, int x, int y) {
    return self->pixels + 3 * ((size_t)y * (size_t)self->width + (size_t)x);
}

bool has_picture_extension(const char *path);
bool looks_like_picture(const file_contents *file);

/* Turns it upright, as its EXIF data says. On failure there is nothing to free. */
bool picture_decode(const file_contents *file, picture *self);
void picture_free(picture *self);

/* Whether picture_write has a format for the path's extension. */
bool is_writable_picture(const char *path);
bool picture_write(const picture *self, const char *path);

#endif
