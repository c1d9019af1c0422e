#include "backends/cpu/kernels/tiles.h"

/* The sums go through memory to be requantised: they fill the registers, so that arithmetic would
 * spill them anyway, and this way it keeps its own constants in registers for a whole panel. */
PNN_INLINE void tile(const gemm_panel *panel, size_t row, const int rows, const int vectors) {
    const pnn_gemm *gemm = panel->gemm;
    const int16_t *weights = panel->weights;
    const int16_t *inputs[MAX_TILE_ROWS];
    vint sums[MAX_TILE_ROWS][2];
    UNROLL
    for (int r = 0; r < rows; r++) {
        inputs[r] = (const int16_t *)gemm->input + gemm->row_offsets[row + r];
        sums[r][0] = sums[r][1] = splat_int(0);
    }
    size_t run = 0;
    do {
        size_t k = gemm->run_offsets[run];
        size_t end = k + gemm->run_length;
        do {
            vpairs pairs[2];
            UNROLL
            for (int v = 0; v < vectors; v++, weights += 2 * VECTOR) pairs[v] = load_pairs(weights);
            UNROLL
            for (int r = 0; r < rows; r++) {
                UNROLL
                for (int v = 0; v < vectors; v++)
                    sums[r][v] = add_pair_products(sums[r][v], inputs[r] + k, pairs[v]);
            }
        } while ((k += 2) != end);
    } while (++run != gemm->runs);
    int32_t *output = panel->sums + row * 2 * VECTOR;
    UNROLL
    for (int r = 0; r < rows; r++) {
        UNROLL
        for (int v = 0; v < vectors; v++) store_ints(output + (2 * r + v) * VECTOR, sums[r][v]);
    }
}

EACH_HEIGHT(DEFINE_TILES, 1)
EACH_HEIGHT(DEFINE_TILES, 2)

void KERNEL(gemm_bytes)(const pnn_gemm *gemm) {
    static tiles_function *const tiles[][MAX_TILE_ROWS] = {{EACH_HEIGHT(LIST_TILES, 1)},
                                                           {EACH_HEIGHT(LIST_TILES, 2)}};
    _Alignas(PNN_ALIGNMENT) int32_t sums[2 * VECTOR * PNN_MAX_GEMM_ROWS];
    size_t depth = gemm->runs * gemm->run_length;
    gemm_panel panel = {.gemm = gemm, .first_channel = gemm->first_channel, .sums = sums};
    for (; panel.first_channel < gemm->end_channel; panel.first_channel += panel.channels) {
        panel.channels = pnn_panel_channels(panel.first_channel, gemm->channels, VECTOR, false);
        panel.weights = (const int16_t *)gemm->weights + panel.first_channel * depth;
        run_tiles(tiles[panel.channels > VECTOR], TILE_ROWS, &panel);
        KERNEL(requantize)(&gemm->requantization, sums, 2 * VECTOR, gemm->output, gemm->channels,
                           gemm->rows, panel.first_channel, panel.channels);
    }
}

void KERNEL(centre_bytes)(const uint8_t *input, int16_t *output, size_t count,
                          pnn_byte_input reading) {
    size_t i = 0;
    for (; i + 2 * VECTOR <= count; i += 2 * VECTOR) {
        vwords words = (load_words(input + i) ^ (int16_t)reading.flip) - (int16_t)reading.offset;
        memcpy(output + i, &words, sizeof words);
    }
    for (; i < count; i++) output[i] = (int16_t)((input[i] ^ reading.flip) - reading.offset);
}
