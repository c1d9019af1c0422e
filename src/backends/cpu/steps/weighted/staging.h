/* Where a product reads the inputs of a band of output rows. Those that are staged in scratch are
 * padded, and for integer weights are centred int16, so that kernels meet no border or zero point.
 * For quads they stay bytes, and are padded with their zero point. */
#ifndef PNN_CPU_STEPS_STAGING_H
#define PNN_CPU_STEPS_STAGING_H

#include "backends/cpu/steps/weighted/quads.h"

typedef struct pnn_staging {
    enum {
        PNN_READ_IN_PLACE, /* What needs no padding, and is already as kernels want it. */
        PNN_STAGE_ROWS,    /* Every row that the band's windows span. */
        PNN_STAGE_WINDOWS, /* Each window's taps, where strides or dilations skip most of those. */
        PNN_STAGE_LINES    /* Rows of a matrix that is transposed, or that are quantised apart. */
    } kind;
    const pnn_kernels *kernels;
    pnn_window window;
    pnn_arithmetic arithmetic;
    pnn_input_quantization quantization;
    pnn_byte_input byte_input;
    pnn_quad_input quad_input; /* Zero unless the elements are bytes. */
    bool is_transposed;
    bool is_planar; /* The input's channels come before its rows. */
    size_t input_size;
    size_t element_size;
    /* Elements from one to the next. */
    size_t output_row_step;
    size_t output_column_step;
    size_t tap_row_step;
    size_t tap_column_step;
} pnn_staging;

/* The start of scratch. Then come pnn_line_bytes, and the band. */
typedef struct pnn_staged {
    _Alignas(PNN_ALIGNMENT) int64_t image;
    int64_t row;
    size_t rows;
    pnn_row_encoding encoding;
} pnn_staged;

/* Whether `held` already has the encoding for that image. */
static inline bool pnn_holds_encoding(const pnn_staged *held, int64_t image,
                                      pnn_input_quantization kind) {
    return kind == PNN_INPUT_WHOLE ? held->image >= 0 : held->image == image;
}

/* A scale for each line, and room to gather one. */
static inline size_t pnn_line_bytes(const pnn_staging *staging, size_t rows) {
    if (staging->kind != PNN_STAGE_LINES) return 0;
    size_t floats = rows + (staging->is_transposed ? staging->output_row_step : 0);
    return pnn_round_up(floats * sizeof(float), PNN_ALIGNMENT);
}

static inline size_t pnn_inputs_spanned(const pnn_window_axis *axis, size_t outputs) {
    return (outputs - 1) * (size_t)axis->stride + (size_t)pnn_window_extent(axis);
}

pnn_staging pnn_staging_for(const pnn_kernels *kernels, const pnn_node *node, pnn_window window);

/* For the node's own window. An image that is one long row is taken as a column, which bands can
 * cut. */
pnn_staging pnn_staging_for_convolution(const pnn_kernels *kernels, const pnn_node *node,
                                        bool is_planar);

/* Each matrix is an image that is one pixel wide. A transposed one lies a column at a time. */
pnn_staging pnn_staging_for_matrices(const pnn_kernels *kernels, const pnn_node *node, size_t count,
                                     size_t rows, size_t depth, bool is_transposed);

/* What a band of so many output rows reads, wherever that lies. SIZE_MAX if it overflows. */
size_t pnn_band_bytes(const pnn_staging *staging, size_t rows);

/* The scratch that such a band needs, which is a multiple of PNN_ALIGNMENT. */
size_t pnn_band_scratch(const pnn_staging *staging, size_t rows);

/* The most rows, in multiples of `unit_rows`, that a band of the node should have. */
size_t pnn_band_rows(const pnn_staging *staging, const pnn_cpu_planner *cpu, const pnn_node *node,
                     size_t unit_rows);

/* Gives the `row_offsets` of a product for any band of up to so many rows. */
PNN_CHECKED pnn_status pnn_band_offsets(const pnn_staging *staging, size_t rows,
                                        pnn_planner *planner, const size_t **offsets,
                                        pnn_error *error);

/* Each task calls this first. Scratch remembers what it holds, and no band is staged twice running.
 */
void pnn_staging_begin(const pnn_staging *staging, const pnn_task *task);

/* Points `gemm` at the band that starts at output row `row`, of the task's first slot. */
void pnn_stage_band(const pnn_staging *staging, const pnn_task *task, int64_t image, int64_t row,
                    size_t rows, pnn_gemm *gemm);

#endif
