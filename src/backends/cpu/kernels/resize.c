/* In each of these the last vector of a pixel or a row overlaps the one before. */
#include "backends/cpu/kernels/kernel.h"

PNN_INLINE vfloat between_floats(vfloat from, vfloat to, float weight) {
    return multiply_add(to, splat_float(weight), from * (1 - weight));
}

PNN_INLINE vint between_ints(vint from, vint to, float weight) {
    return from * PNN_RESIZE_PARTS + (to - from) * (int32_t)weight;
}

/* One vector of one pixel, loading `count` elements of each neighbour. */
PNN_INLINE void stretch_vector(const pnn_resizing *row, const void *input, void *stretched,
                               size_t pixel, pnn_resize_tap tap, size_t c, size_t count,
                               const bool is_float) {
    const pnn_byte_input stored = {0x80, 0x80};
    size_t left = (size_t)tap.lower * row->channels + c;
    size_t right = (size_t)tap.upper * row->channels + c;
    size_t output = pixel * row->channels + c;
    if (is_float) {
        const float *reals = input;
        store_floats((float *)stretched + output,
                     between_floats(load_floats_up_to(reals + left, count),
                                    load_floats_up_to(reals + right, count), tap.weight));
    } else {
        const uint8_t *bytes = input;
        store_ints((int32_t *)stretched + output,
                   between_ints(load_centred(bytes + left, count, stored),
                                load_centred(bytes + right, count, stored), tap.weight));
    }
}

/* With fewer channels than lanes, whole vectors are still used as far as the input's row allows.
 * Each pixel overwrites the spare lanes of the one before. */
PNN_INLINE bool can_load_vectors(const pnn_resizing *row, size_t pixel) {
    return (row->input_width - (size_t)row->columns[pixel].upper) * row->channels >= VECTOR;
}

PNN_INLINE void stretch(const pnn_resizing row, const void *input, void *stretched,
                        const bool is_float) {
    size_t pixel = 0;
    if (row.channels < VECTOR) {
        for (; pixel < row.width && can_load_vectors(&row, pixel); pixel++)
            stretch_vector(&row, input, stretched, pixel, row.columns[pixel], 0, VECTOR, is_float);
        for (; pixel < row.width; pixel++)
            stretch_vector(&row, input, stretched, pixel, row.columns[pixel], 0, row.channels,
                           is_float);
    }
    for (; pixel < row.width; pixel++) {
        pnn_resize_tap tap = row.columns[pixel];
        for (size_t c = 0; c < row.channels - VECTOR; c += VECTOR)
            stretch_vector(&row, input, stretched, pixel, tap, c, VECTOR, is_float);
        stretch_vector(&row, input, stretched, pixel, tap, row.channels - VECTOR, VECTOR, is_float);
    }
}

void KERNEL(stretch_row)(const pnn_resizing *row, const void *input, void *stretched) {
    if (row->type == PNN_FLOAT32)
        stretch(*row, input, stretched, true);
    else
        stretch(*row, input, stretched, false);
}

static void blend_floats(const float *lower, const float *upper, float weight, float *output,
                         size_t length) {
    size_t last = length - pnn_min(length, VECTOR);
    for (size_t i = 0; i < last; i += VECTOR)
        store_floats(output + i,
                     between_floats(load_floats(lower + i), load_floats(upper + i), weight));
    store_floats_up_to(output + last,
                       between_floats(load_floats(lower + last), load_floats(upper + last), weight),
                       length);
}

PNN_INLINE vint blend_ints(const int32_t *lower, const int32_t *upper, float weight) {
    const int32_t area = PNN_RESIZE_PARTS * PNN_RESIZE_PARTS;
    vint x = between_ints(load_ints(lower), load_ints(upper), weight);
    return (x + area / 2 + (x >> 31)) >> __builtin_ctz(area);
}

static void blend_int8(const int32_t *lower, const int32_t *upper, float weight, uint8_t *output,
                       size_t length) {
    const pnn_byte_output stored = {0, {INT8_MIN, INT8_MAX}};
    size_t done = 0;
    for (; done + 2 * VECTOR <= length; done += 2 * VECTOR)
        store_centred(output + done, blend_ints(lower + done, upper + done, weight),
                      blend_ints(lower + done + VECTOR, upper + done + VECTOR, weight), 2 * VECTOR,
                      stored);
    size_t count = pnn_min(length, VECTOR);
    for (; done < length; done += VECTOR) {
        size_t i = pnn_min(done, length - count);
        vint x = blend_ints(lower + i, upper + i, weight);
        store_centred(output + i, x, x, count, stored);
    }
}

void KERNEL(blend_stretched)(const pnn_resizing *row, const void *lower, const void *upper,
                             float weight, void *output) {
    if (row->type == PNN_FLOAT32)
        blend_floats(lower, upper, weight, output, row->width * row->channels);
    else
        blend_int8(lower, upper, weight, output, row->width * row->channels);
}

/* The definition's own order of float operations, since its roundings decide the bytes. */
PNN_INLINE void blend_uint8(const pnn_resizing *row, const uint8_t *lower, const uint8_t *upper,
                            float y, uint8_t *output, size_t pixel, const size_t count) {
    pnn_resize_tap tap = row->columns[pixel];
    float x = tap.weight;
    for (size_t group = 0; group < row->channels; group += VECTOR) {
        size_t c = pnn_min(group, row->channels - pnn_min(row->channels, VECTOR));
        size_t left = (size_t)tap.lower * row->channels + c;
        size_t right = (size_t)tap.upper * row->channels + c;
        vfloat sum = to_floats(load_bytes_up_to(lower + left, count)) * (1 - y) * (1 - x);
        sum += to_floats(load_bytes_up_to(upper + left, count)) * y * (1 - x);
        sum += to_floats(load_bytes_up_to(lower + right, count)) * (1 - y) * x;
        sum += to_floats(load_bytes_up_to(upper + right, count)) * y * x;
        vint result = truncate_floats(sum + 0.5F);
        store_centred(output + pixel * row->channels + c, result, result, count,
                      (pnn_byte_output){0, {0, UINT8_MAX}});
    }
}

void KERNEL(blend_uint8)(const pnn_resizing *row, const void *lower, const void *upper,
                         float weight, void *output) {
    const pnn_resizing own = *row;
    size_t pixel = 0;
    for (; (own.width - pixel) * own.channels >= VECTOR && can_load_vectors(&own, pixel); pixel++)
        blend_uint8(&own, lower, upper, weight, output, pixel, VECTOR);
    for (; pixel < own.width; pixel++)
        blend_uint8(&own, lower, upper, weight, output, pixel, own.channels);
}
