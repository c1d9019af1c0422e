/* Decodes and resizes pictures. */
#ifndef PINNACE_CLI_PICTURE_H
#define PINNACE_CLI_PICTURE_H

#include <stdint.h>

#include "files.h"

enum { LONGEST_SIDE = 32767 }; /* libyuv steps through a row in 16.16 fixed point. */

typedef struct extent {
    int width, height;
} extent;

static inline size_t area(extent size) { return (size_t)size.width * (size_t)size.height; }

typedef struct picture {
    uint8_t *pixels;
    extent size;
    int channels;
} picture;

bool has_picture_extension(const char *path);
bool looks_like_picture(const file_contents *file);

/* Converts to grey for 1 channel and to RGB for 3. On failure there is nothing to free. */
bool picture_decode(const file_contents *file, int channels, picture *self);
void picture_free(picture *self);

/* One channel at the given size, for the caller to free. No side may pass LONGEST_SIDE. */
uint8_t *picture_plane(const picture *self, size_t channel, extent size);

#endif
