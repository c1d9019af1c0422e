#include "backends/cpu/kernels/tiles.h"

/* One vector of channels, down the tile's rows. Only a panel's last can be short. */
PNN_INLINE void finish(const pnn_gemm *gemm, vfloat sums[MAX_TILE_ROWS], size_t row, size_t channel,
                       const int rows, const bool may_be_short) {
    size_t stride = pnn_gemm_output_stride(gemm);
    size_t count = may_be_short ? gemm->channels - channel : VECTOR;
    if (channel < gemm->epilogue.residual_channels) {
        size_t residual_stride = gemm->epilogue.residual_channels;
        const float *residual = gemm->epilogue.residual + row * residual_stride + channel;
        UNROLL
        for (int r = 0; r < rows; r++)
            sums[r] += load_floats_up_to(residual + r * residual_stride, residual_stride - channel);
    }
    bound_all(sums, rows, gemm->epilogue.bounds, bounding_of(gemm->epilogue.bounds));
    if (gemm->epilogue.slopes) {
        vfloat slopes = load_floats_up_to(gemm->epilogue.slopes + channel, count);
        UNROLL
        for (int r = 0; r < rows; r++) sums[r] = prelu_floats(sums[r], slopes);
    }
    float *output = (float *)gemm->output + row * stride + channel;
    if (__builtin_expect(count >= VECTOR, 1)) {
        UNROLL
        for (int r = 0; r < rows; r++) store_floats(output + r * stride, sums[r]);
        return;
    }
    vfloat copies[MAX_TILE_ROWS];
    UNROLL
    for (int r = 0; r < rows; r++) copies[r] = sums[r];
    for (int r = 0; r < rows; r++) copy_few(output + r * stride, &copies[r], count * sizeof(float));
}

/* Shallow products spend much of their time finishing, so the usual case has few branches. */
PNN_INLINE void finish_plainly(const gemm_panel *panel, vfloat sums[][MAX_TILE_ROWS], size_t row,
                               const int rows, const int vectors) {
    size_t stride = pnn_gemm_output_stride(panel->gemm);
    float *output = (float *)panel->gemm->output + row * stride + panel->first_channel;
    const pnn_epilogue *epilogue = &panel->gemm->epilogue;
    vfloat results[MAX_PANEL_VECTORS * MAX_TILE_ROWS];
    UNROLL
    for (int i = 0; i < rows * vectors; i++) results[i] = sums[i % vectors][i / vectors];
    if (panel->adds_residual) {
        const float *residual =
            epilogue->residual + row * epilogue->residual_channels + panel->first_channel;
        UNROLL
        for (int r = 0; r < rows; r++, residual += epilogue->residual_channels) {
            UNROLL
            for (int v = 0; v < vectors; v++)
                results[r * vectors + v] += load_floats(residual + v * VECTOR);
        }
    }
    bound_all(results, rows * vectors, epilogue->bounds, panel->bounding);
    UNROLL
    for (int r = 0; r < rows; r++, output += stride) {
        UNROLL
        for (int v = 0; v < vectors; v++)
            store_floats(output + v * VECTOR, results[r * vectors + v]);
    }
}

PNN_INLINE vfloat load_weights(const gemm_panel *panel, const char *weights, const int v,
                               const int vectors) {
    return load_floats(weights_of_vector(weights, panel->bytes, sizeof(vfloat), v, vectors));
}

PNN_INLINE void set_aside(vfloat sums[][MAX_TILE_ROWS], vfloat *totals, const int rows,
                          const int vectors) {
    PIN_SIZE(totals); /* They stay in memory, since the sums need the registers. */
    UNROLL
    for (int i = 0; i < rows * vectors; i++) {
        totals[i] += sums[i % vectors][i / vectors];
        sums[i % vectors][i / vectors] = splat_float(0);
    }
}

/* Where a tile has got to. */
typedef struct progress {
    const float *inputs[MAX_TILE_ROWS];
    const char *weights;
    fetcher ahead;
} progress;

PNN_INLINE void add_products(const gemm_panel *panel, progress *at, vfloat sums[][MAX_TILE_ROWS],
                             size_t k, size_t end, const int rows, const int vectors,
                             const bool streams) {
    do {
        at->weights += (vectors > MAX_PANEL_VECTORS ? 2 : vectors) * sizeof(vfloat);
        if (streams) fetch(&at->ahead);
        UNROLL
        for (int r = 0; r < rows; r++) {
            vfloat input = splat_float(at->inputs[r][k]);
            UNROLL
            for (int v = 0; v < vectors; v++)
                sums[v][r] =
                    multiply_add(input, load_weights(panel, at->weights, v, vectors), sums[v][r]);
        }
        PIN_SIZE(k);
    } while (++k != end);
}

/* A panel takes a little of each of many long rows, which no processor foresees. So a tile asks for
 * them before it multiplies. A residual mostly lies where the output will. */
PNN_INLINE void fetch_results(const gemm_panel *panel, size_t row, const int rows) {
    const pnn_gemm *gemm = panel->gemm;
    bool is_residual = panel->adds_residual && panel->is_plain;
    size_t stride = is_residual ? gemm->epilogue.residual_channels : pnn_gemm_output_stride(gemm);
    const float *first = is_residual ? gemm->epilogue.residual : gemm->output;
    first += row * stride + panel->first_channel;
    UNROLL
    for (int r = 0; r < rows; r++)
        for (size_t c = 0; c < 2 * VECTOR; c += PNN_ALIGNMENT / sizeof(float))
            __builtin_prefetch(first + r * stride + c);
}

PNN_INLINE void multiply(const gemm_panel *panel, size_t row, const int rows, const int vectors,
                         const bool streams) {
    const pnn_gemm *gemm = panel->gemm;
    progress at = {.weights = panel->weights};
    if (streams) {
        at.ahead = next_panel_fetcher(panel, row, rows);
        fetch_results(panel, row, rows);
    }
    vfloat sums[MAX_TILE_VECTORS][MAX_TILE_ROWS];
    UNROLL
    for (int r = 0; r < rows; r++) {
        at.inputs[r] = (const float *)gemm->input + gemm->row_offsets[row + r];
        UNROLL
        for (int v = 0; v < vectors; v++) sums[v][r] = load_weights(panel, at.weights, v, vectors);
    }
    if (__builtin_expect(gemm->run_length <= PNN_PIECE_LENGTH, 1)) {
        size_t run = 0;
        do {
            size_t k = gemm->run_offsets[run];
            add_products(panel, &at, sums, k, k + gemm->run_length, rows, vectors, streams);
        } while (++run != gemm->runs);
    } else {
        vfloat totals[MAX_PANEL_VECTORS * MAX_TILE_ROWS];
        UNROLL
        for (int i = 0; i < rows * vectors; i++) totals[i] = splat_float(0);
        for (size_t run = 0; run < gemm->runs; run++)
            for (size_t k = gemm->run_offsets[run], end = k + gemm->run_length; k < end;
                 k += PNN_PIECE_LENGTH) {
                add_products(panel, &at, sums, k, pnn_min(k + PNN_PIECE_LENGTH, end), rows, vectors,
                             streams);
                set_aside(sums, totals, rows, vectors);
            }
        UNROLL
        for (int i = 0; i < rows * vectors; i++) sums[i % vectors][i / vectors] = totals[i];
    }
    if (__builtin_expect(panel->is_plain, 1)) {
        finish_plainly(panel, sums, row, rows, vectors);
        return;
    }
    UNROLL
    for (int v = 0; v < vectors; v++)
        finish(gemm, sums[v], row, panel->first_channel + v * VECTOR, rows, v == vectors - 1);
}

PNN_INLINE void tile(const gemm_panel *panel, size_t row, const int rows, const int vectors) {
    multiply(panel, row, rows, vectors, false);
}

PNN_INLINE void streaming_tile(const gemm_panel *panel, size_t row, const int rows,
                               const int vectors) {
    multiply(panel, row, rows, vectors, true);
}

EACH_HEIGHT(DEFINE_TILES, streaming_tile, 2)
EACH_HEIGHT(DEFINE_TILES, tile, 1)
EACH_HEIGHT(DEFINE_TILES, tile, 2)
EACH_HEIGHT(DEFINE_TILES, tile, 3)
EACH_FLAT_SIZE(DEFINE_TILES, tile)

void KERNEL(gemm_floats)(const pnn_gemm *gemm) {
    static tiles_function *const tiles[][MAX_TILE_ROWS] = {{EACH_HEIGHT(LIST_TILES, tile, 1)},
                                                           {EACH_HEIGHT(LIST_TILES, tile, 2)},
                                                           {EACH_HEIGHT(LIST_TILES, tile, 3)}};
    static tiles_function *const flat[] = {EACH_FLAT_SIZE(LIST_TILES, tile)};
    static tiles_function *const streaming[] = {EACH_HEIGHT(LIST_TILES, streaming_tile, 2)};
    if (pnn_gemm_is_narrow(gemm, VECTOR)) {
        KERNEL(gemm_narrow)(gemm);
        return;
    }
    size_t depth = 1 + gemm->runs * gemm->run_length;
    /* A last panel of three vectors cannot be part of a flat tile. */
    size_t vectors = pnn_divide_up(gemm->channels, VECTOR);
    size_t flat_end =
        pnn_min(gemm->end_channel, vectors % 2 ? (pnn_max(vectors, 3) - 3) * VECTOR : SIZE_MAX);
    gemm_panel panel = {.gemm = gemm,
                        .bytes = 2 * sizeof(vfloat) * depth,
                        .first_channel = gemm->first_channel,
                        .bounding = bounding_of(gemm->epilogue.bounds)};
    panel.fetching = fetching_of(gemm, panel.bytes);
    for (; panel.first_channel < gemm->end_channel; panel.first_channel += panel.channels) {
        panel.weights = (const float *)gemm->weights + panel.first_channel * depth;
        panel.adds_residual = panel.first_channel < gemm->epilogue.residual_channels;
        panel.is_plain =
            !gemm->epilogue.slopes &&
            (!panel.adds_residual || gemm->epilogue.residual_channels == gemm->channels);
        if (run_flat_tile(flat, flat_end - pnn_min(panel.first_channel, flat_end), &panel))
            continue;
        panel.channels = pnn_panel_channels(panel.first_channel, gemm->channels, VECTOR, true);
        panel.is_plain = !gemm->epilogue.slopes && panel.channels % VECTOR == 0 &&
                         (!panel.adds_residual ||
                          panel.first_channel + panel.channels <= gemm->epilogue.residual_channels);
        if (panel.channels > 2 * VECTOR)
            run_tiles(tiles[2], WIDE_TILE_ROWS, &panel);
        else if (panel.fetching.share && panel.channels == 2 * VECTOR)
            run_tiles(streaming, TILE_ROWS, &panel);
        else
            run_tiles(tiles[panel.channels > VECTOR], TILE_ROWS, &panel);
    }
}
