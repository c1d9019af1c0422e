#include "backends/cpu/kernels/kernel.h"

/* Each of these makes one vector of one output pixel, from the columns at `left` and `right`. */

PNN_INLINE void blend_floats(const pnn_resizing *row, size_t left, size_t right, float weight,
                             size_t output, size_t count) {
    const float *lower = row->lower;
    const float *upper = row->upper;
    float y = row->y_weight;
    vfloat sum = load_floats_up_to(lower + left, count) * ((1 - y) * (1 - weight));
    sum = multiply_add(load_floats_up_to(upper + left, count), splat_float(y * (1 - weight)), sum);
    sum = multiply_add(load_floats_up_to(lower + right, count), splat_float((1 - y) * weight), sum);
    sum = multiply_add(load_floats_up_to(upper + right, count), splat_float(y * weight), sum);
    store_floats_up_to((float *)row->output + output, sum, count);
}

/* The definition's own order of float operations, since its roundings decide the bytes. */
PNN_INLINE void blend_uint8(const pnn_resizing *row, size_t left, size_t right, float weight,
                            size_t output, size_t count) {
    const uint8_t *lower = row->lower;
    const uint8_t *upper = row->upper;
    float y = row->y_weight;
    vfloat sum = to_floats(load_bytes_up_to(lower + left, count)) * (1 - y) * (1 - weight);
    sum += to_floats(load_bytes_up_to(upper + left, count)) * y * (1 - weight);
    sum += to_floats(load_bytes_up_to(lower + right, count)) * (1 - y) * weight;
    sum += to_floats(load_bytes_up_to(upper + right, count)) * y * weight;
    vint x = truncate_floats(sum + 0.5F);
    store_centred((uint8_t *)row->output + output, x, x, count,
                  (pnn_byte_output){0, {0, UINT8_MAX}});
}

PNN_INLINE vint between(vint from, vint to, float weight) {
    return from * PNN_RESIZE_PARTS + (to - from) * (int32_t)weight;
}

PNN_INLINE void blend_int8(const pnn_resizing *row, size_t left, size_t right, float weight,
                           size_t output, size_t count) {
    const pnn_byte_input stored = {0x80, 0x80};
    const uint8_t *lower = row->lower;
    const uint8_t *upper = row->upper;
    vint top = between(load_centred(lower + left, count, stored),
                       load_centred(lower + right, count, stored), weight);
    vint bottom = between(load_centred(upper + left, count, stored),
                          load_centred(upper + right, count, stored), weight);
    vint x = rounding_shift(between(top, bottom, row->y_weight),
                            splat_int(2 * __builtin_ctz(PNN_RESIZE_PARTS)));
    store_centred((uint8_t *)row->output + output, x, x, count,
                  (pnn_byte_output){0, {INT8_MIN, INT8_MAX}});
}

PNN_INLINE void resize(const pnn_resizing row, const size_t count, const pnn_type type) {
    for (size_t pixel = 0; pixel < row.width; pixel++) {
        pnn_resize_tap tap = row.columns[pixel];
        for (size_t group = 0; group < row.channels; group += VECTOR) {
            size_t c = pnn_min(group, row.channels - count);
            size_t left = (size_t)tap.lower * row.channels + c;
            size_t right = (size_t)tap.upper * row.channels + c;
            size_t output = pixel * row.channels + c;
            if (type == PNN_FLOAT32)
                blend_floats(&row, left, right, tap.weight, output, count);
            else if (type == PNN_UINT8)
                blend_uint8(&row, left, right, tap.weight, output, count);
            else
                blend_int8(&row, left, right, tap.weight, output, count);
        }
    }
}

void KERNEL(resize)(const pnn_resizing *row) {
    if (row->channels < VECTOR)
        resize(*row, row->channels, row->type);
    else if (row->type == PNN_FLOAT32)
        resize(*row, VECTOR, PNN_FLOAT32);
    else
        resize(*row, VECTOR, row->type);
}
