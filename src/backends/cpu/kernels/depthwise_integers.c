/* Taps are multiplied in pairs: each row of the kernel is paired with the next, and in a last odd
 * row each tap with its neighbour, if it has one. So 3x3 is five pairs, and 5x5 is thirteen. */
#include "backends/cpu/kernels/kernel.h"

enum {
    GROUP = 2 * LANES, /* Channels. */
    BLOCK_PIXELS = 128,
    BLOCK_ROWS = 32,
    MOST_PAIRS = PNN_MAX_BYTE_TAPS / 2,
    MOST_SWEPT_SIDE = 5,
};

/* One pair of taps or of inputs, for a group of channels. */
typedef struct paired {
    vpairs halves[2];
} paired;

/* Some pixels of the band, for one group of channels. */
typedef struct block {
    const pnn_integer_depthwise *band;
    /* In elements, as the band has them. */
    size_t corner[2];
    size_t channel;
    const uint8_t *weights;
    size_t rows;
    size_t columns;
    int32_t *sums;
    const char *swept_rows[BLOCK_ROWS][MOST_SWEPT_SIDE]; /* Each output row's inputs. */
} block;

PNN_INLINE paired pair_up(vwords first, vwords second) {
    return (paired){{pair_words(first, second, 0), pair_words(first, second, 1)}};
}

PNN_INLINE vwords load_inputs(const void *row, size_t offset, const pnn_type type) {
    if (type == PNN_UINT8) return load_words((const uint8_t *)row + offset);
    if (type == PNN_INT8) return load_signed_words((const int8_t *)row + offset);
    vwords words;
    memcpy(&words, (const int16_t *)row + offset, sizeof words);
    return words;
}

PNN_INLINE vwords load_tap(const uint8_t *weights, size_t tap) {
    return load_words(weights + (1 + tap) * GROUP) - load_words(weights);
}

/* The pair whose first tap is at y, x. */
PNN_INLINE paired load_taps(const uint8_t *weights, size_t y, size_t x, size_t height,
                            size_t width) {
    size_t tap = y * width + x;
    if (y + 1 < height) return pair_up(load_tap(weights, tap), load_tap(weights, tap + width));
    return pair_up(load_tap(weights, tap),
                   x + 1 < width ? load_tap(weights, tap + 1) : (vwords){0});
}

PNN_INLINE void accumulate(vint sums[2], paired inputs, const paired *taps) {
    UNROLL
    for (int half = 0; half < 2; half++) {
        sums[half] = add_lane_products(sums[half], inputs.halves[half], taps->halves[half]);
        PIN_VECTOR(sums[half]);
    }
}

PNN_INLINE void store_sums(int32_t *to, vint sums[2]) {
    order_sums(sums);
    store_ints(to, sums[0]);
    store_ints(to + VECTOR, sums[1]);
}

/* A square kernel on its way along a row, so that each pair of inputs is made once. */
typedef struct sweeper {
    vwords padding;
    vint start[2]; /* Takes away what the input's zero point adds to a sum. */
    const char *rows[MOST_SWEPT_SIDE];
    size_t column;
    size_t column_step;
    size_t width;
    vwords last;                   /* The latest input of the last row. */
    vint open[MOST_SWEPT_SIDE][2]; /* The outputs whose windows have begun, the newest first. */
} sweeper;

PNN_INLINE void load_kernel(sweeper *s, paired *taps, const uint8_t *weights, const size_t side,
                            const size_t stride, const pnn_type type) {
    UNROLL
    for (size_t y = 0; y < side; y += 2) {
        UNROLL
        for (size_t x = 0; x < side; x += 1 + (y == side - 1)) {
            const size_t i = y / 2 * side + x;
            /* At stride 1 the newest input is the second of its pair. */
            taps[i] = stride == 1 && y == side - 1 && x == side - 1
                          ? pair_up((vwords){0}, load_tap(weights, side * side - 1))
                          : load_taps(weights, y, x, side, side);
            if (type != PNN_INT16)
                accumulate(s->start, pair_up(-s->padding, -s->padding), &taps[i]);
        }
    }
}

/* Takes the next `stride` columns into each open output, of which only `count` exist. */
PNN_INLINE void advance(sweeper *s, const paired *taps, const size_t side, const size_t stride,
                        const pnn_type type, const size_t count) {
    UNROLL
    for (size_t half = 0; half < 2; half++) {
        UNROLL
        for (size_t age = count - 1; age > 0; age--) s->open[age][half] = s->open[age - 1][half];
        s->open[0][half] = s->start[half];
    }
    UNROLL
    for (size_t phase = 0; phase < stride; phase++, s->column += s->column_step) {
        vwords column[MOST_SWEPT_SIDE];
        const bool is_inside = __builtin_expect(s->column < s->width, 1);
        UNROLL
        for (size_t y = 0; y < side; y++)
            column[y] = is_inside ? load_inputs(s->rows[y], s->column, type) : s->padding;
        UNROLL
        for (size_t y = 0; y + 1 < side; y += 2) {
            UNROLL
            for (size_t x = phase; x < side; x += stride)
                if (x / stride < count)
                    accumulate(s->open[x / stride], pair_up(column[y], column[y + 1]),
                               &taps[y / 2 * side + x]);
        }
        UNROLL
        for (size_t x = 0; x < side; x += 2) {
            size_t age = pnn_min(x + 1, side - 1) / stride;
            if (phase == stride - 1 && age < count)
                accumulate(s->open[age], pair_up(s->last, column[side - 1]),
                           &taps[side / 2 * side + x]);
        }
        s->last = column[side - 1];
    }
}

/* At stride 1, a dilation of d is d undilated rows, interleaved. */
PNN_INLINE void sweep(const block *at, const size_t side, const size_t stride,
                      const pnn_type type) {
    const pnn_integer_depthwise *band = at->band;
    const size_t size = type == PNN_INT16 ? sizeof(int16_t) : 1;
    const size_t oldest = (side - 1) / stride;
    const size_t phases = stride > 1 ? 1 : band->tap_steps[1] / band->output_steps[1];
    paired taps[(MOST_SWEPT_SIDE + 1) / 2 * MOST_SWEPT_SIDE];
    sweeper s;
    s.start[0] = s.start[1] = splat_int(0);
    s.last = s.padding = (vwords){0} + band->zero_point;
    s.column_step = band->tap_steps[1];
    s.width = band->ends[1];
    load_kernel(&s, taps, at->weights, side, stride, type);
    for (size_t row = 0; row < at->rows; row++) {
        UNROLL
        for (size_t y = 0; y < side; y++) s.rows[y] = at->swept_rows[row][y] + at->channel * size;
        int32_t *sums = at->sums + row * at->columns * GROUP;
        for (size_t phase = 0; phase < phases; phase++) {
            s.column = at->corner[1] + phase * band->output_steps[1];
            UNROLL
            for (size_t count = 1; count <= oldest; count++)
                advance(&s, taps, side, stride, type, count);
            for (size_t x = phase, end = at->columns; x < end; x += phases) {
                advance(&s, taps, side, stride, type, oldest + 1);
                store_sums(sums + x * GROUP, s.open[oldest]);
            }
        }
    }
}

#define DEFINE_SWEEPS(name, type)                                                                  \
    static void name##_3(const block *at) { sweep(at, 3, 1, type); }                               \
    static void name##_3_by_2(const block *at) { sweep(at, 3, 2, type); }                          \
    static void name##_5(const block *at) { sweep(at, 5, 1, type); }                               \
    static void name##_5_by_2(const block *at) { sweep(at, 5, 2, type); }
#define LIST_SWEEPS(name) {name##_3, name##_3_by_2, name##_5, name##_5_by_2}

typedef void block_function(const block *at);

#ifdef HAS_LONG_PRODUCTS
DEFINE_SWEEPS(sweep_any, at->band->type)
static block_function *const sweeps[][4] = {LIST_SWEEPS(sweep_any), LIST_SWEEPS(sweep_any),
                                            LIST_SWEEPS(sweep_any)};
#else
DEFINE_SWEEPS(sweep_words, PNN_INT16)
DEFINE_SWEEPS(sweep_unsigned, PNN_UINT8)
DEFINE_SWEEPS(sweep_signed, PNN_INT8)
static block_function *const sweeps[][4] = {LIST_SWEEPS(sweep_words), LIST_SWEEPS(sweep_unsigned),
                                            LIST_SWEEPS(sweep_signed)};
#endif

/* Any kernel, stride and dilation, for an input that is staged. */
static void pixel_by_pixel(const block *at) {
    const pnn_integer_depthwise *band = at->band;
    const size_t height = band->kernel[0], width = band->kernel[1];
    paired taps[MOST_PAIRS];
    size_t firsts[MOST_PAIRS], seconds[MOST_PAIRS];
    size_t count = 0;
    for (size_t y = 0; y < height; y += 2)
        for (size_t x = 0; x < width; x += y + 1 < height ? 1 : 2, count++) {
            taps[count] = load_taps(at->weights, y, x, height, width);
            firsts[count] = y * band->tap_steps[0] + x * band->tap_steps[1];
            seconds[count] = firsts[count] + (y + 1 < height  ? band->tap_steps[0]
                                              : x + 1 < width ? band->tap_steps[1]
                                                              : 0);
        }
    for (size_t row = 0; row < at->rows; row++)
        for (size_t x = 0; x < at->columns; x++) {
            size_t corner = at->corner[0] + row * band->output_steps[0] + at->corner[1] +
                            x * band->output_steps[1] + at->channel;
            vint sums[2] = {0};
            for (size_t i = 0; i < count; i++)
                accumulate(sums,
                           pair_up(load_inputs(band->input, corner + firsts[i], PNN_INT16),
                                   load_inputs(band->input, corner + seconds[i], PNN_INT16)),
                           &taps[i]);
            store_sums(at->sums + (row * at->columns + x) * GROUP, sums);
        }
}

static void find_swept_rows(block *at) {
    const pnn_integer_depthwise *band = at->band;
    const size_t size = band->type == PNN_INT16 ? sizeof(int16_t) : 1;
    for (size_t row = 0; row < at->rows; row++)
        for (size_t y = 0; y < band->kernel[0]; y++) {
            size_t offset = at->corner[0] + row * band->output_steps[0] + y * band->tap_steps[0];
            size_t place = band->image + offset;
            if (place >= band->ring) place %= band->ring;
            at->swept_rows[row][y] =
                offset < band->ends[0] ? (const char *)band->input + place * size : band->padding;
        }
}

static block_function *method_for(const pnn_integer_depthwise *band) {
    size_t stride = pnn_sweep_stride(band);
    if (!stride) return pixel_by_pixel;
    return sweeps[(band->type != PNN_INT16) + (band->type == PNN_INT8)]
                 [band->kernel[0] - 4 + stride];
}

/* A block is whole rows or part of one, so its outputs lie evenly apart. */
void KERNEL(depthwise_integers)(const pnn_integer_depthwise *band) {
    _Alignas(PNN_ALIGNMENT) int32_t sums[BLOCK_PIXELS * GROUP];
    block_function *method = method_for(band);
    const size_t channels = band->channels;
    const size_t count = pnn_min(channels, GROUP);
    const size_t channel_bytes = 1 + band->kernel[0] * band->kernel[1];
    const size_t most_rows = pnn_min(pnn_max(BLOCK_PIXELS / band->columns, 1), BLOCK_ROWS);
    char *output = band->output;
    block at;
    at.band = band;
    at.sums = sums;
    for (size_t row = 0; row < band->rows; row += at.rows) {
        at.rows = pnn_min(band->rows - row, most_rows);
        at.corner[0] = band->corner[0] + row * band->output_steps[0];
        if (method != pixel_by_pixel) find_swept_rows(&at);
        for (size_t x = 0; x < band->columns; x += at.columns) {
            at.columns = pnn_min(band->columns - x, BLOCK_PIXELS);
            at.corner[1] = band->corner[1] + x * band->output_steps[1];
            for (size_t group = 0; group < channels; group += GROUP) {
                at.channel = pnn_min(group, channels - count);
                at.weights = band->weights + group * channel_bytes;
                method(&at);
                size_t done = group - at.channel < VECTOR ? 0 : VECTOR;
                KERNEL(requantize)
                (&band->requantization, sums + done, GROUP, output, channels, at.rows * at.columns,
                 at.channel + done, count - done);
            }
            output += at.rows * at.columns * channels * band->requantization.output_size;
        }
    }
}
