#include "orientation.h"

#include <arpa/inet.h>
#include <libexif/exif-data.h>
#include <stdlib.h>
#include <string.h>

#include "text.h"

/* libexif finds the data in a JPEG, but a PNG's chunk lacks the header that it wants. */
static ExifData *read_png_chunk(const file_contents *file) {
    enum { SIGNATURE = 8, FRAMING = 12, HEADER = 6 };
    for (size_t at = SIGNATURE; at + FRAMING <= file->length;) {
        uint32_t length;
        memcpy(&length, file->bytes + at, sizeof length);
        length = ntohl(length);
        if (length > file->length - at - FRAMING) break;
        if (memcmp(file->bytes + at + 4, "eXIf", 4) == 0) {
            unsigned char *data = new_array(HEADER + (size_t)length, 1);
            memcpy(mempcpy(data, "Exif\0", HEADER), file->bytes + at + 8, length);
            ExifData *exif = exif_data_new_from_data(data, HEADER + length);
            free(data);
            return exif;
        }
        at += FRAMING + (size_t)length;
    }
    return NULL;
}

static int read_orientation(const file_contents *file) {
    ExifData *exif =
        strncmp(file->bytes, "\x89PNG", 4) == 0
            ? read_png_chunk(file)
            : exif_data_new_from_data((const unsigned char *)file->bytes, (unsigned)file->length);
    if (!exif) return 1;
    const ExifEntry *entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    int orientation = entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2
                          ? exif_get_short(entry->data, exif_data_get_byte_order(exif))
                          : 1;
    exif_data_unref(exif);
    return orientation;
}

bool turn_upright(const file_contents *file, picture *self) {
    int orientation = read_orientation(file);
    if (orientation < 2 || orientation > 8) return true;
    /* 5 to 8 are 1 to 4, transposed. Then 2 and 3 are mirrored, and 3 and 4 inverted. */
    bool transposes = orientation > 4;
    int rest = transposes ? orientation - 4 : orientation;
    picture turned = {malloc((size_t)self->width * (size_t)self->height * 3),
                      transposes ? self->height : self->width,
                      transposes ? self->width : self->height};
    if (!turned.pixels) return fail("%s: no memory to turn the picture upright", file->path);
    for (int y = 0; y < turned.height; y++) {
        for (int x = 0; x < turned.width; x++) {
            int across = rest == 2 || rest == 3 ? turned.width - 1 - x : x;
            int down = rest >= 3 ? turned.height - 1 - y : y;
            memcpy(picture_at(&turned, x, y),
                   picture_at(self, transposes ? down : across, transposes ? across : down), 3);
        }
    }
    picture_free(self);
    *self = turned;
    return true;
}
