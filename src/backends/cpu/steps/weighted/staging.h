/* Where a product reads the inputs of a band of output rows. Those that are staged in scratch are
 * padded, and for 8-bit types centred and widened, so that kernels meet no border or zero point. */
#ifndef PNN_CPU_STEPS_STAGING_H
#define PNN_CPU_STEPS_STAGING_H

#include "backends/cpu/cpu.h"

typedef struct pnn_staging {
    enum {
        PNN_READ_IN_PLACE, /* Float32 that needs no padding. */
        PNN_STAGE_ROWS,    /* Every row that the band's windows span. */
        PNN_STAGE_WINDOWS  /* Each window's taps, where strides or dilations skip most of those. */
    } kind;
    const pnn_kernels *kernels;
    pnn_window window;
    bool is_float;
    pnn_byte_input byte_input;
    size_t element_size;
    /* Elements from one to the next. */
    size_t output_row_step;
    size_t output_column_step;
    size_t tap_row_step;
    size_t tap_column_step;
} pnn_staging;

pnn_staging pnn_staging_for(const pnn_kernels *kernels, const pnn_node *node, pnn_window window);

/* What a band of so many output rows reads, wherever that lies. SIZE_MAX if it overflows. */
size_t pnn_band_bytes(const pnn_staging *staging, size_t rows);

/* Returns the first tap of the band that starts at output row `row`. */
const void *pnn_stage_band(const pnn_staging *staging, const void *input, int64_t image,
                           int64_t row, size_t rows, void *scratch);

#endif
