/* Winograd's F(2x2, 3x3) in integers. With the filter's transform scaled by 4, every step only adds
 * and multiplies whole numbers, so the sums are exactly four times those of the definition. */
#include "backends/cpu/kernels/kernel.h"

enum { SIDE = 4, PANEL = 2 * LANES };

PNN_INLINE void transform_inputs(vwords d[SIDE]) {
    vwords t[] = {d[0] - d[2], d[1] + d[2], d[2] - d[1], d[1] - d[3]};
    UNROLL
    for (int i = 0; i < SIDE; i++) d[i] = t[i];
}

PNN_INLINE void inputs(const pnn_winograd_band *band, const int16_t *corner, int16_t *points) {
    const size_t channels = band->inputs;
    const size_t row_stride = band->row_stride;
    const size_t point_stride = band->point_stride;
    for (size_t group = 0; group < channels; group += PANEL) {
        size_t channel = pnn_min(group, channels - PANEL);
        vwords half_done[SIDE][SIDE];
        UNROLL
        for (int x = 0; x < SIDE; x++) {
            vwords column[SIDE];
            UNROLL
            for (int y = 0; y < SIDE; y++)
                memcpy(&column[y], corner + y * row_stride + x * channels + channel,
                       sizeof(vwords));
            transform_inputs(column);
            UNROLL
            for (int y = 0; y < SIDE; y++) half_done[y][x] = column[y];
        }
        size_t offset = channel;
        UNROLL
        for (int y = 0; y < SIDE; y++) {
            transform_inputs(half_done[y]);
            UNROLL
            for (int x = 0; x < SIDE; x++, offset += point_stride) {
                PIN_SIZE(offset);
                store_words_up_to(points + offset, half_done[y][x], PANEL);
            }
        }
    }
}

/* One vector of one tile. Its outputs go to two rows, `stride` apart, as are its points. */
PNN_INLINE void outputs(const int32_t *products, size_t stride, int32_t *sums) {
    vuint half_done[SIDE][2];
    UNROLL
    for (int y = 0; y < SIDE; y++) {
        vuint m[SIDE];
        UNROLL
        for (int x = 0; x < SIDE; x++) m[x] = (vuint)load_ints(products + (y * SIDE + x) * stride);
        half_done[y][0] = m[0] + m[1] + m[2];
        half_done[y][1] = m[1] - m[2] - m[3];
    }
    UNROLL
    for (size_t x = 0; x < 2; x++) {
        vuint upper = half_done[0][x] + half_done[1][x] + half_done[2][x];
        vuint lower = half_done[1][x] - half_done[2][x] - half_done[3][x];
        store_ints(sums + x * PANEL, (vint)upper >> 2);
        store_ints(sums + x * PANEL + 2 * stride, (vint)lower >> 2);
    }
}

/* One panel of the tiles from `first`, whose points are ready. */
static void finish_panel(const pnn_winograd_band *band, pnn_gemm *gemm, size_t first) {
    const size_t stride = (size_t)PNN_WINOGRAD_BLOCK * PANEL;
    int32_t *products = band->sums;
    int32_t *sums = products + stride * SIDE * SIDE;
    size_t channels = gemm->end_channel - gemm->first_channel;
    for (size_t point = 0; point < (size_t)SIDE * SIDE; point++) {
        gemm->input = band->points + point * band->point_stride;
        gemm->weights = (const int16_t *)band->gemm.weights + point * band->point_weights;
        gemm->sums = products + point * stride;
        KERNEL(gemm_bytes)(gemm);
    }
    for (size_t i = 0; i < gemm->rows; i++)
        for (size_t c = 0; c < channels; c += VECTOR)
            outputs(products + i * PANEL + c, stride, sums + 2 * i * PANEL + c);

    size_t across = pnn_divide_up(band->width, 2);
    size_t pixel_bytes = gemm->channels * gemm->requantization.output_size;
    for (size_t i = 0, count; i < gemm->rows; i += count) {
        size_t y = (first + i) / across * 2;
        size_t x = (first + i) % across * 2;
        count = pnn_min(gemm->rows - i, across - x / 2);
        for (size_t row = 0; row < 2 && y + row < band->height; row++)
            KERNEL(requantize)(&gemm->requantization, sums + 2 * (row * stride + i * PANEL), PANEL,
                               (char *)gemm->output + ((y + row) * band->width + x) * pixel_bytes,
                               gemm->channels, pnn_min(2 * count, band->width - x),
                               gemm->first_channel, channels);
    }
}

void KERNEL(winograd_bytes)(const pnn_winograd_band *band) {
    size_t across = pnn_divide_up(band->width, 2);
    size_t tiles = across * pnn_divide_up(band->height, 2);
    const int16_t *row = band->gemm.input;
    size_t column = 0;
    pnn_gemm gemm = band->gemm;
    for (size_t first = 0; first < tiles; first += gemm.rows) {
        gemm.rows = pnn_min(tiles - first, PNN_WINOGRAD_BLOCK);
        for (size_t i = 0; i < gemm.rows; i++, column++) {
            if (column == across) {
                column = 0;
                row += 2 * band->row_stride;
            }
            inputs(band, row + 2 * column * band->inputs, band->points + i * band->inputs);
        }
        for (gemm.first_channel = 0; gemm.first_channel < gemm.channels;
             gemm.first_channel += PANEL) {
            gemm.end_channel = pnn_min(gemm.first_channel + PANEL, gemm.channels);
            finish_panel(band, &gemm, first);
        }
    }
}
