/* 8-bit products for the instruction sets that multiply four bytes a lane. With x and w as they are
 * stored, and their zero points x0 and w0:
 *
 *   sum (x - x0)(w - w0) = sum x w  -  x0 sum (w - w0)  -  w0 sum x
 *
 * The second term was worked out when packing. Each may wrap, since only the total must fit. */
#include "backends/cpu/kernels/pack_quads.h"
#include "backends/cpu/kernels/tiles.h"

#ifdef QUADS_AT_ONCE

/* What four inputs' weights take, in a panel of one or two vectors. So does each of its heads. */
PNN_INLINE size_t quad_bytes(const int vectors) { return (vectors > 1 ? 2 : 1) * sizeof(vint); }

PNN_INLINE vint load_weights(const gemm_panel *panel, const char *weights, const int v,
                             const int vectors) {
    return load_ints(weights_of_vector(weights, panel->bytes, sizeof(vint), v, vectors));
}

/* For `count` quads of each row, from `k` on. Returns the next weights. */
PNN_INLINE const char *add_products(const gemm_panel *panel, const char *weights,
                                    const uint8_t *const *inputs, size_t k,
                                    vint sums[][MAX_TILE_VECTORS], const int count, const int rows,
                                    const int vectors) {
    UNROLL
    for (int q = 0; q < count; q++, weights += quad_bytes(vectors)) {
        vint quads[MAX_TILE_VECTORS];
        UNROLL
        for (int r = 0; r < rows; r++) {
            UNROLL
            for (int v = 0; v < vectors; v++) {
                if (r == 0) quads[v] = load_weights(panel, weights, v, vectors);
                sums[r][v] = add_quad_products(sums[r][v], inputs[r] + k, count, q, quads[v]);
            }
        }
    }
    return weights;
}

PNN_INLINE void add_runs(const gemm_panel *panel, size_t row, const uint8_t *const *inputs,
                         vint sums[][MAX_TILE_VECTORS], const int rows, const int vectors,
                         const bool streams) {
    const size_t stride = (size_t)4 * QUADS_AT_ONCE;
    const pnn_gemm *gemm = panel->gemm;
    const char *weights = (const char *)panel->weights + quad_bytes(vectors);
    fetcher ahead = next_panel_fetcher(panel, row, rows);
    size_t run = 0;
    do {
        size_t k = gemm->run_offsets[run];
        size_t end = k + gemm->run_length;
        for (; QUADS_AT_ONCE > 1 && end - k >= stride; k += stride) {
            weights = add_products(panel, weights, inputs, k, sums, QUADS_AT_ONCE, rows, vectors);
            PIN_SIZE(k);
        }
        if (QUADS_AT_ONCE > 1 && k == end) continue;
        do {
            if (streams) fetch(&ahead);
            weights = add_products(panel, weights, inputs, k, sums, 1, rows, vectors);
            PIN_SIZE(k);
        } while ((k += 4) != end);
    } while (++run != gemm->runs);
}

#ifdef QUADS_SATURATE

/* Widening the sums takes the registers of one row. */
enum { MOST_ROWS = TILE_ROWS - 1 };

PNN_INLINE void add_spills(const gemm_panel *panel, const uint8_t *const *inputs,
                           vint sums[][MAX_TILE_VECTORS], const int rows, const int vectors) {
    const char *lists = panel->spills;
    const uint32_t *starts = (const uint32_t *)lists + panel->first_channel / VECTOR;
    UNROLL
    for (int v = 0; v < vectors; v++) {
        const spill *end = (const spill *)(lists + starts[v + 1]);
        for (const spill *each = (const spill *)(lists + starts[v]); each != end; each++) {
            size_t k = panel->gemm->run_offsets[each->run] + each->position;
            vint weights = load_ints(each->weights);
            UNROLL
            for (int r = 0; r < rows; r++)
                sums[r][v] = add_quad_products(sums[r][v], inputs[r] + k, 1, 0, weights);
        }
    }
}

#define MEASURE_SPILLS KERNEL(measure_spills)

#else
enum { MOST_ROWS = TILE_ROWS };
#define add_spills(...)
#define MEASURE_SPILLS NULL
#endif

/* The third term. The zero points lie just before what the sums start from. */
PNN_INLINE void subtract_zero_points(const gemm_panel *panel, size_t row,
                                     vint sums[][MAX_TILE_VECTORS], const int rows,
                                     const int vectors) {
    const char *zero_points = (const char *)panel->weights - quad_bytes(vectors);
    UNROLL
    for (int r = 0; r < rows; r++) {
        UNROLL
        for (int v = 0; v < vectors; v++)
            sums[r][v] =
                (vint)((vuint)sums[r][v] - (vuint)load_weights(panel, zero_points, v, vectors) *
                                               (uint32_t)panel->totals[row + r]);
    }
}

PNN_INLINE void tile(const gemm_panel *panel, size_t row, const int rows, const int vectors) {
    if (rows > MOST_ROWS) return;
    const pnn_gemm *gemm = panel->gemm;
    const uint8_t *inputs[MAX_TILE_ROWS];
    vint sums[MAX_TILE_ROWS][MAX_TILE_VECTORS];
    UNROLL
    for (int r = 0; r < rows; r++) {
        inputs[r] = (const uint8_t *)gemm->input + gemm->row_offsets[row + r];
        UNROLL
        for (int v = 0; v < vectors; v++)
            sums[r][v] = load_weights(panel, panel->weights, v, vectors);
    }
    if (QUADS_AT_ONCE == 1 && vectors == 2 && panel->fetching.share)
        add_runs(panel, row, inputs, sums, rows, vectors, true);
    else
        add_runs(panel, row, inputs, sums, rows, vectors, false);
    add_spills(panel, inputs, sums, rows, vectors);
    if (panel->totals) subtract_zero_points(panel, row, sums, rows, vectors);
    const int width = vectors > 2 ? vectors : 2;
    int32_t *output = panel->sums + row * width * VECTOR;
    UNROLL
    for (int r = 0; r < rows; r++) {
        UNROLL
        for (int v = 0; v < vectors; v++) store_ints(output + (width * r + v) * VECTOR, sums[r][v]);
    }
}

EACH_HEIGHT(DEFINE_TILES, tile, 1)
EACH_HEIGHT(DEFINE_TILES, tile, 2)
EACH_FLAT_SIZE(DEFINE_TILES, tile)

/* Writes whole vectors of totals. */
static void sum_rows(const pnn_gemm *gemm, int32_t *totals) {
    const size_t quads = gemm->run_length / 4;
    for (size_t row = 0; row < gemm->rows; row += VECTOR) {
        size_t offsets[LANES];
        for (size_t r = 0; r < VECTOR; r++)
            offsets[r] = gemm->row_offsets[pnn_min(row + r, gemm->rows - 1)];
        vfloat square[LANES] = {0};
        for (size_t run = 0; run < gemm->runs; run++)
            for (size_t q = 0; q < quads; q += VECTOR) {
                const uint8_t *from = (const uint8_t *)gemm->input + gemm->run_offsets[run] + 4 * q;
                UNROLL
                for (size_t r = 0; r < VECTOR; r++)
                    square[r] = (vfloat)add_quads((vint)square[r], from + offsets[r], quads - q);
            }
        transpose_lanes(square);
        vuint sum = {0};
        UNROLL
        for (size_t i = 0; i < VECTOR; i++) sum += (vuint)square[i];
        store_ints(totals + row, (vint)sum);
    }
}

static void multiply(const pnn_gemm *gemm) {
    static tiles_function *const tiles[][MAX_TILE_ROWS] = {{EACH_HEIGHT(LIST_TILES, tile, 1)},
                                                           {EACH_HEIGHT(LIST_TILES, tile, 2)}};
    static tiles_function *const flat[] = {EACH_FLAT_SIZE(LIST_TILES, tile)};
    _Alignas(PNN_ALIGNMENT) int32_t sums[2 * VECTOR * PNN_MAX_GEMM_ROWS];
    int32_t totals[PNN_MAX_GEMM_ROWS];
    bool is_offset = gemm->form == PNN_OFFSET_QUAD_WEIGHTS;
    if (is_offset) sum_rows(gemm, totals);
    size_t channel_bytes = pnn_channel_bytes(gemm->form, gemm->runs * gemm->run_length);
    gemm_panel panel = {.gemm = gemm,
                        .bytes = 2 * VECTOR * channel_bytes,
                        .first_channel = gemm->first_channel,
                        .sums = sums,
                        .totals = is_offset ? totals : NULL,
                        .spills = (const char *)gemm->weights +
                                  pnn_round_up(gemm->channels, VECTOR) * channel_bytes};
    panel.fetching = fetching_of(gemm, panel.bytes);
    for (; panel.first_channel < gemm->end_channel; panel.first_channel += panel.channels) {
        const char *start = (const char *)gemm->weights + panel.first_channel * channel_bytes;
        panel.channels = pnn_panel_channels(panel.first_channel, gemm->channels, VECTOR, false);
        bool is_double = panel.channels > VECTOR;
        panel.weights = start + (is_offset ? quad_bytes(1 + is_double) : 0);
        bool is_flat = run_flat_tile(flat, gemm->end_channel - panel.first_channel, &panel);
        if (!is_flat) run_tiles(tiles[is_double], MOST_ROWS, &panel);
        size_t stride = is_flat ? panel.channels : 2 * VECTOR;
        KERNEL(requantize)
        (&gemm->requantization, sums, stride, gemm->output, pnn_gemm_output_stride(gemm),
         gemm->rows, panel.first_channel, panel.channels);
    }
}

static void flip(const uint8_t *input, uint8_t *output, size_t count) {
    size_t i = 0;
    for (; i + sizeof(vuint) <= count; i += sizeof(vuint)) {
        vuint bytes;
        memcpy(&bytes, input + i, sizeof bytes);
        bytes ^= 0x80808080;
        memcpy(output + i, &bytes, sizeof bytes);
    }
    if (i < count) store_some(output + i, load_some(input + i, count - i) ^ ~0x7f7f7f7f, count - i);
}

const pnn_quad_kernels KERNEL(quads) = {QUADS_ARE_SIGNED, multiply, flip, KERNEL(pack_quads),
                                        MEASURE_SPILLS};

#endif
