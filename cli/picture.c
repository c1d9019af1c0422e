#include "picture.h"

#include <libyuv/scale.h>
#include <limits.h>
#include <stb/stb_image.h>
#include <stdlib.h>
#include <string.h>

#include "text.h"

bool has_picture_extension(const char *path) {
    static const char *const extensions[] = {".png", ".jpg", ".jpeg", ".bmp",
                                             ".gif", ".pgm", ".ppm",  ".tga"};
    for (size_t index = 0; index < sizeof extensions / sizeof *extensions; index++) {
        if (has_extension(path, extensions[index])) return true;
    }
    return false;
}

bool looks_like_picture(const file_contents *file) {
    return file->length <= INT_MAX &&
           stbi_info_from_memory((const stbi_uc *)file->bytes, (int)file->length, NULL, NULL, NULL);
}

/* For most formats stb_image makes up the pixels that a truncated file lacks, so the file is fed
 * to it through a reader that notices. */
typedef struct reader {
    const char *next;
    size_t left;
    const char *look_ahead; /* The buffer that stb_image fills first. It need not be full. */
    bool ran_out;
} reader;

static size_t advance(reader *self, int wanted) {
    size_t count = (size_t)wanted < self->left ? (size_t)wanted : self->left;
    self->next += count;
    self->left -= count;
    return count;
}

static int read_bytes(void *user, char *data, int wanted) {
    reader *self = user;
    const char *source = self->next;
    size_t count = advance(self, wanted);
    memcpy(data, source, count);
    if (!self->look_ahead) self->look_ahead = data;
    if (count < (data == self->look_ahead ? 1 : (size_t)wanted)) self->ran_out = true;
    return (int)count;
}

static void skip_bytes(void *user, int count) { advance(user, count); }

static int is_at_end(void *user) { return ((const reader *)user)->left == 0; }

bool picture_decode(const file_contents *file, int channels, picture *self) {
    static const stbi_io_callbacks callbacks = {read_bytes, skip_bytes, is_at_end};
    reader source = {.next = file->bytes, .left = file->length};
    *self = (picture){.channels = channels};
    self->pixels = stbi_load_from_callbacks(&callbacks, &source, &self->size.width,
                                            &self->size.height, &(int){0}, channels);
    if (self->pixels && !source.ran_out) return true;
    picture_free(self);
    const char *reason = source.ran_out ? "the file ends early" : stbi_failure_reason();
    return fail("%s: cannot decode the picture (%s)", file->path,
                reason && *reason ? reason : "damaged");
}

void picture_free(picture *self) {
    stbi_image_free(self->pixels);
    self->pixels = NULL;
}

/* libyuv's box filter darkens large boxes, as it divides by a 16-bit reciprocal. And unless both
 * sides shrink by more than two, it gives way to a bilinear filter, which skips pixels past two. */
static bool suits_box_filter(int from, int to) { return from > 2 * to && from <= 8 * to; }

/* At least half of `from`, and a size from which exact halving reaches `to`. */
static int next_side(int from, int to) {
    while (2 * to < from) to *= 2;
    return to;
}

/* Frees `plane` and returns its replacement. */
static uint8_t *resize_plane(uint8_t *plane, extent from, extent to) {
    while (from.width != to.width || from.height != to.height) {
        extent next = {next_side(from.width, to.width), next_side(from.height, to.height)};
        if (suits_box_filter(from.width, to.width) && suits_box_filter(from.height, to.height)) {
            next = to;
        }
        uint8_t *resized = new_array(area(next), 1);
        ScalePlane(plane, from.width, from.width, from.height, resized, next.width, next.width,
                   next.height, kFilterBox);
        free(plane);
        plane = resized;
        from = next;
    }
    return plane;
}

/* Plane by plane, because libyuv has no true box filter for packed pixels. */
uint8_t *picture_plane(const picture *self, size_t channel, extent size) {
    uint8_t *plane = new_array(area(self->size), 1);
    for (size_t index = 0; index < area(self->size); index++) {
        plane[index] = self->pixels[index * (size_t)self->channels + channel];
    }
    return resize_plane(plane, self->size, size);
}
