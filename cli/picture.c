#include "picture.h"

#include <errno.h>
#include <limits.h>
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>
#include <stdlib.h>
#include <string.h>

#include "orientation.h"
#include "text.h"

bool has_picture_extension(const char *path) {
    return is_writable_picture(path) ||
           has_extension(path, (const char *[]){".gif", ".pgm", ".ppm", ".tga", NULL});
}

bool is_writable_picture(const char *path) {
    return has_extension(path, (const char *[]){".png", ".jpg", ".jpeg", ".bmp", NULL});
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

bool picture_decode(const file_contents *file, picture *self) {
    static const stbi_io_callbacks callbacks = {read_bytes, skip_bytes, is_at_end};
    reader source = {.next = file->bytes, .left = file->length};
    self->pixels =
        stbi_load_from_callbacks(&callbacks, &source, &self->width, &self->height, &(int){0}, 3);
    const char *reason = source.ran_out ? "the file ends early" : stbi_failure_reason();
    bool done = self->pixels && !source.ran_out
                    ? turn_upright(file, self)
                    : fail("%s: cannot decode the picture (%s)", file->path,
                           reason && *reason ? reason : "damaged");
    if (!done) picture_free(self);
    return done;
}

/* stb_image allocates with malloc too. */
void picture_free(picture *self) {
    free(self->pixels);
    self->pixels = NULL;
}

/* stb_image_write's own files would hide a full disk. */
static void write_bytes(void *file, void *data, int length) {
    fwrite(data, 1, (size_t)length, file);
}

static int encode(const picture *self, const char *path, FILE *file) {
    enum { JPEG_QUALITY = 92 };
    int width = self->width, height = self->height;
    if (has_extension(path, (const char *[]){".png", NULL})) {
        return stbi_write_png_to_func(write_bytes, file, width, height, 3, self->pixels, 0);
    }
    if (has_extension(path, (const char *[]){".bmp", NULL})) {
        return stbi_write_bmp_to_func(write_bytes, file, width, height, 3, self->pixels);
    }
    return stbi_write_jpg_to_func(write_bytes, file, width, height, 3, self->pixels, JPEG_QUALITY);
}

bool picture_write(const picture *self, const char *path) {
    FILE *file = fopen(path, "we");
    if (!file) return fail("%s: %s", path, strerror(errno));
    bool is_encoded = encode(self, path, file);
    return close_written(file, path) && (is_encoded || fail("%s: no memory to encode it", path));
}
