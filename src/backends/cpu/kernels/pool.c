#include "backends/cpu/kernels/kernel.h"

/* One output pixel's window. */
typedef struct patch {
    size_t first;
    size_t rows;
    size_t columns;
    size_t row_stride;
    size_t stride;
} patch;

PNN_INLINE patch patch_at(const pnn_pooling *row, int64_t pixel) {
    int64_t first = pixel * row->x.stride - row->x.before;
    size_t begin = (size_t)pnn_clamp(first, 0, row->x.input);
    size_t end = (size_t)pnn_clamp(first + row->x.kernel, 0, row->x.input);
    return (patch){begin * row->pixel_stride, row->rows, end - begin, row->row_stride,
                   row->pixel_stride};
}

PNN_INLINE vfloat reduce_floats(const float *input, patch at, size_t count, const bool averages) {
    vfloat result = splat_float(averages ? 0 : -INFINITY);
    for (size_t y = 0; y < at.rows; y++)
        for (size_t x = 0; x < at.columns; x++) {
            vfloat value = load_floats_up_to(input + y * at.row_stride + x * at.stride, count);
            result = averages ? result + value : larger_floats(value, result);
        }
    return averages ? result / (float)(at.rows * at.columns) : result;
}

PNN_INLINE void pool_floats(const pnn_pooling row, const size_t count, const bool averages) {
    for (int64_t pixel = 0; pixel < row.x.output; pixel++) {
        patch at = patch_at(&row, pixel);
        float *output = (float *)row.output + (size_t)pixel * row.pixel_stride;
        for (size_t group = 0; group < row.channels; group += VECTOR) {
            size_t c = pnn_min(group, row.channels - count);
            vfloat result =
                reduce_floats((const float *)row.input + at.first + c, at, count, averages);
            store_floats_up_to(output + c, bound_floats(result, row.bounds), count);
        }
    }
}

void KERNEL(pool_floats)(const pnn_pooling *row) {
    if (row->channels < VECTOR)
        pool_floats(*row, row->channels, row->averages);
    else if (row->averages)
        pool_floats(*row, VECTOR, true);
    else
        pool_floats(*row, VECTOR, false);
}

PNN_INLINE vint reduce_bytes(const uint8_t *input, patch at, size_t count, pnn_byte_input reading,
                             const bool averages) {
    vint result = splat_int(averages ? 0 : INT32_MIN);
    for (size_t y = 0; y < at.rows; y++)
        for (size_t x = 0; x < at.columns; x++) {
            vint value = load_centred(input + y * at.row_stride + x * at.stride, count, reading);
            result = averages ? result + value : max_ints(result, value);
        }
    return result;
}

PNN_INLINE void pool_bytes(const pnn_pooling row, const size_t count, const bool averages) {
    for (int64_t pixel = 0; pixel < row.x.output; pixel++) {
        patch at = patch_at(&row, pixel);
        int32_t area = (int32_t)(at.rows * at.columns);
        uint8_t *output = (uint8_t *)row.output + (size_t)pixel * row.pixel_stride;
        for (size_t group = 0; group < row.channels; group += VECTOR) {
            size_t c = pnn_min(group, row.channels - count);
            vint x = reduce_bytes((const uint8_t *)row.input + at.first + c, at, count,
                                  row.byte_input, averages);
            if (averages) x = choose_ints(x > 0, x + area / 2, x - area / 2) / area;
            store_centred(output + c, x, x, count, (pnn_byte_output){0, row.range});
        }
    }
}

void KERNEL(pool_bytes)(const pnn_pooling *row) {
    if (row->channels < VECTOR)
        pool_bytes(*row, row->channels, row->averages);
    else if (row->averages)
        pool_bytes(*row, VECTOR, true);
    else
        pool_bytes(*row, VECTOR, false);
}

void KERNEL(mean_bytes)(const pnn_byte_mean *mean) {
    for (size_t c = 0; c < mean->channels; c += VECTOR) {
        size_t count = pnn_min(mean->channels - c, VECTOR);
        int64_t totals[LANES] = {0};
        for (size_t first = 0; first < mean->count; first += PNN_MAX_BYTE_POOL) {
            patch at = {.rows = 1,
                        .columns = pnn_min(mean->count - first, PNN_MAX_BYTE_POOL),
                        .stride = mean->stride};
            vint sums = reduce_bytes(mean->input + first * at.stride + c, at, count,
                                     mean->byte_input, true);
            for (int i = 0; i < LANES; i++) totals[i] += sums[i];
        }
        vint x = splat_int(0);
        for (int i = 0; i < LANES; i++) x[i] = pnn_saturate(totals[i]);
        x = rescale(x, splat_int(mean->multiplier.mantissa), splat_int(mean->multiplier.exponent));
        store_centred(mean->output + c, x, x, count, mean->byte_output);
    }
}
