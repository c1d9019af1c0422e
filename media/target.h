/* The input that a converter writes: where a picture lies in it, and what each pixel becomes. */
#ifndef PINNACE_MEDIA_TARGET_H
#define PINNACE_MEDIA_TARGET_H

#include <pinnace/media.h>

typedef struct pnn_target {
    pnn_converter_info info;
    size_t element_size;
    uint64_t tables[3][256]; /* For each channel, an array of 256 elements. */
} pnn_target;

PNN_CHECKED pnn_status pnn_target_set(pnn_target *target, const pnn_frame *frame,
                                      const pnn_tensor_info *input,
                                      const pnn_converter_options *options, pnn_error *error);

/* Some pixels of a row. A step of 0 repeats one. */
typedef struct pnn_pixels {
    const uint8_t *channels[3]; /* In the input's order. */
    size_t step;
} pnn_pixels;

/* Writes `count` of them from (x, y) on. */
void pnn_target_write(const pnn_target *target, void *tensor, int x, int y, int count,
                      pnn_pixels pixels);

#endif
