/* A tile is several neighbouring outputs, one vector of channels wide. Each input that it loads
 * serves every output whose window holds it. Taps that fall in the padding are skipped. */
#include "backends/cpu/kernels/kernel.h"

enum { TILE_PIXELS = 8, MAX_TILED_KERNEL = 5, BLOCK_PIXELS = 32, BLOCK_CHANNELS = 64 };

/* Some pixels and channels of an output row. Columns are counted in steps of `input_stride`. */
typedef struct strip {
    const pnn_depthwise *row;
    const char *input; /* Column 0, channel 0. */
    size_t input_stride;
    int64_t width;
    int64_t first_column; /* Of the first pixel's window. */
    size_t pixels;
    size_t first_channel;
    size_t end_channel;
    void *output; /* Floats, or for bytes their int32 sums, from `first_channel`. */
    size_t output_stride;
} strip;

/* Under the exponent of 2^23, a byte's bits are its value as a float, plus 2^23. */
typedef struct byte_reader {
    vint bits;
    vfloat offset;
} byte_reader;

PNN_INLINE byte_reader reader_for(pnn_byte_input reading) {
    byte_reader reader = {splat_int(0x4b000000 | reading.flip),
                          splat_float(0x1p23F + (float)reading.offset)};
    PIN_VECTOR(reader.bits);
    PIN_VECTOR(reader.offset);
    return reader;
}

PNN_INLINE vfloat load_input(const char *from, size_t count, byte_reader reader, const bool bytes) {
    if (!bytes) return load_floats_up_to((const float *)from, count);
    return (vfloat)(load_bytes_up_to((const uint8_t *)from, count) ^ reader.bits) - reader.offset;
}

PNN_INLINE void store_output(void *to, vfloat sum, size_t count, pnn_bounds bounds,
                             const bool bytes) {
    if (bytes)
        store_ints(to, truncate_floats(sum));
    else
        store_floats_up_to(to, bound_floats(sum, bounds), count);
}

PNN_INLINE const float *weights_of(const pnn_depthwise *row, size_t channel) {
    return row->weights + channel * (1 + row->kernel_rows * (size_t)row->x.kernel);
}

/* Bit i of `inside` says whether the tile's column i is in the image. */
PNN_INLINE void tile(const strip *at, size_t pixel, uint32_t inside, size_t pixels,
                     const int kernel, const int stride, const bool bytes) {
    const pnn_depthwise *row = at->row;
    const size_t size = bytes ? 1 : sizeof(float);
    const byte_reader reader = reader_for(row->byte_input);
    const pnn_bounds bounds = row->bounds;
    const size_t step = at->input_stride * size;
    const size_t row_step = row->row_stride * size;
    const size_t output_step = at->output_stride;
    const size_t start = (size_t)(at->first_column + (int64_t)pixel * stride) * step;
    for (size_t group = at->first_channel; group < at->end_channel; group += VECTOR) {
        size_t channel = pnn_min(group, at->end_channel - VECTOR);
        const float *weights = weights_of(row, group);
        vfloat sums[TILE_PIXELS];
        UNROLL
        for (int p = 0; p < TILE_PIXELS; p++) sums[p] = load_floats(weights);
        weights += (1 + row->first_row * kernel) * VECTOR;

        size_t row_offset = start + channel * size;
        for (size_t r = row->rows; r > 0; r--, row_offset += row_step, weights += kernel * VECTOR) {
            vfloat taps[MAX_TILED_KERNEL];
            UNROLL
            for (int k = 0; k < kernel; k++) taps[k] = load_floats(weights + k * VECTOR);
            size_t offset = row_offset;
            UNROLL
            for (int column = 0; column < (TILE_PIXELS - 1) * stride + kernel; column++) {
                if (__builtin_expect(inside >> column & 1, 1)) {
                    vfloat input = load_input(at->input + offset, VECTOR, reader, bytes);
                    UNROLL
                    for (int p = 0; p < TILE_PIXELS; p++) {
                        int k = column - p * stride;
                        if (k >= 0 && k < kernel) sums[p] = multiply_add(input, taps[k], sums[p]);
                    }
                }
                offset += step;
                PIN_SIZE(offset);
            }
        }
        float *output = (float *)at->output + pixel * output_step + (channel - at->first_channel);
        UNROLL
        for (size_t p = 0; p < TILE_PIXELS; p++, output += p < pixels ? output_step : 0)
            if (p < pixels) store_output(output, sums[p], VECTOR, bounds, bytes);
    }
}

PNN_INLINE void tiles(const strip *given, const int kernel, const int stride, const bool bytes) {
    const strip at = *given;
    for (size_t pixel = 0; pixel < at.pixels; pixel += TILE_PIXELS) {
        size_t pixels = pnn_min(at.pixels - pixel, TILE_PIXELS);
        int64_t first = at.first_column + (int64_t)pixel * stride;
        int64_t columns = (int64_t)(pixels - 1) * stride + kernel;
        int64_t begin = pnn_clamp(-first, 0, columns);
        int64_t end = pnn_clamp(at.width - first, begin, columns);
        if (pixels == TILE_PIXELS && end - begin == columns)
            tile(&at, pixel, UINT32_MAX, TILE_PIXELS, kernel, stride, bytes);
        else
            tile(&at, pixel, (1U << end) - (1U << begin), pixels, kernel, stride, bytes);
    }
}

/* Any kernel, stride, dilation and number of channels, a pixel at a time. */
PNN_INLINE void untiled(const strip *at, const bool bytes) {
    const pnn_depthwise *row = at->row;
    const size_t size = bytes ? 1 : sizeof(float);
    const byte_reader reader = reader_for(row->byte_input);
    size_t count = pnn_min(row->channels, VECTOR);
    size_t first_pixel = (size_t)((at->first_column + row->x.before) / row->x.stride);
    for (size_t pixel = 0; pixel < at->pixels; pixel++) {
        pnn_taps taps = pnn_window_taps(&row->x, (int64_t)(first_pixel + pixel));
        for (size_t group = at->first_channel; group < at->end_channel; group += VECTOR) {
            size_t channel = pnn_min(group, at->end_channel - count);
            const float *weights = weights_of(row, group);
            vfloat sum = load_floats(weights);
            for (size_t r = 0; r < row->rows; r++)
                for (int64_t k = taps.begin; k < taps.end; k++) {
                    size_t column = (size_t)(taps.first + k * row->x.dilation);
                    size_t offset = r * row->row_stride + column * row->channels + channel;
                    size_t tap = (row->first_row + r) * (size_t)row->x.kernel + (size_t)k;
                    sum = multiply_add(load_input(at->input + offset * size, count, reader, bytes),
                                       load_floats(weights + (1 + tap) * VECTOR), sum);
                }
            store_output((float *)at->output + pixel * at->output_stride + channel -
                             at->first_channel,
                         sum, count, row->bounds, bytes);
        }
    }
}

static void floats_3(const strip *at) { tiles(at, 3, 1, false); }
static void floats_3_by_2(const strip *at) { tiles(at, 3, 2, false); }
static void floats_5(const strip *at) { tiles(at, 5, 1, false); }
static void floats_5_by_2(const strip *at) { tiles(at, 5, 2, false); }
static void floats_any(const strip *at) { untiled(at, false); }
static void bytes_3(const strip *at) { tiles(at, 3, 1, true); }
static void bytes_3_by_2(const strip *at) { tiles(at, 3, 2, true); }
static void bytes_5(const strip *at) { tiles(at, 5, 1, true); }
static void bytes_5_by_2(const strip *at) { tiles(at, 5, 2, true); }
static void bytes_any(const strip *at) { untiled(at, true); }

typedef void strip_function(const strip *at);

static void requantized(strip_function *compute, const strip *whole, uint8_t *output) {
    enum { SUMS_STRIDE = BLOCK_CHANNELS + LANES };
    _Alignas(PNN_ALIGNMENT) int32_t sums[BLOCK_PIXELS * SUMS_STRIDE];
    const pnn_depthwise *row = whole->row;
    strip block = *whole;
    block.output = sums;
    block.output_stride = SUMS_STRIDE;
    for (size_t pixel = 0; pixel < whole->pixels; pixel += BLOCK_PIXELS) {
        block.pixels = pnn_min(whole->pixels - pixel, BLOCK_PIXELS);
        block.first_column = whole->first_column + (int64_t)pixel * row->x.stride;
        for (size_t first = 0; first < row->channels; first = block.end_channel) {
            /* The last block must hold a whole vector, for that vector to move back in. */
            block.first_channel = first;
            block.end_channel =
                row->channels - first <= SUMS_STRIDE ? row->channels : first + BLOCK_CHANNELS;
            compute(&block);
            KERNEL(requantize)(&row->requantization, sums, SUMS_STRIDE,
                               output + pixel * whole->output_stride, whole->output_stride,
                               block.pixels, first, block.end_channel - first);
        }
    }
}

/* At stride 1, a dilation of d is d undilated rows, interleaved. */
PNN_INLINE void depthwise(const pnn_depthwise *row, const bool bytes) {
    static strip_function *const tiled[2][2][2] = {
        {{floats_3, floats_3_by_2}, {floats_5, floats_5_by_2}},
        {{bytes_3, bytes_3_by_2}, {bytes_5, bytes_5_by_2}}};
    const size_t size = bytes ? 1 : sizeof(float);
    const pnn_window_axis *x = &row->x;
    bool is_tiled = row->channels >= VECTOR && (x->kernel == 3 || x->kernel == 5) &&
                    (x->stride == 1 || (x->stride == 2 && x->dilation == 1));
    strip_function *compute = is_tiled ? tiled[bytes][x->kernel == 5][x->stride == 2]
                              : bytes  ? bytes_any
                                       : floats_any;
    int64_t phases = is_tiled ? x->dilation : 1;
    for (int64_t phase = 0; phase < phases && phase < x->output; phase++) {
        strip whole = {.row = row,
                       .input = row->input,
                       .input_stride = (size_t)phases * row->channels,
                       .width = x->input,
                       .first_column = -x->before,
                       .pixels = (size_t)x->output,
                       .end_channel = row->channels,
                       .output = (char *)row->output + (size_t)phase * row->channels * size,
                       .output_stride = (size_t)phases * row->channels};
        if (phases > 1) {
            int64_t leftmost = ((phase - x->before) % phases + phases) % phases;
            if (row->rows && leftmost < x->input)
                whole.input += (size_t)leftmost * row->channels * size;
            whole.width = (x->input - leftmost + phases - 1) / phases;
            whole.first_column = (phase - x->before - leftmost) / phases;
            whole.pixels = (size_t)((x->output - phase + phases - 1) / phases);
        }
        if (bytes)
            requantized(compute, &whole, whole.output);
        else
            compute(&whole);
    }
}

void KERNEL(depthwise_floats)(const pnn_depthwise *row) { depthwise(row, false); }
void KERNEL(depthwise_bytes)(const pnn_depthwise *row) { depthwise(row, true); }
