/* The steps and kernels for src/ops/weighted/. */
#ifndef PNN_CPU_FAMILIES_WEIGHTED_H
#define PNN_CPU_FAMILIES_WEIGHTED_H

#include "backends/cpu/families/common.h"
#include "ops/weighted/weighted.h"
#include "ops/window.h"

/* Takes 32-bit sums to outputs. The arrays have an element for each channel, and may be read up to
 * 2 * PNN_MAX_LANES past the last. */
typedef struct pnn_requantization {
    enum pnn_requantization_kind {
        PNN_REQUANTIZE_TWICE,
        /* The same result, sooner, when the output has 8 bits and every exponent is negative. */
        PNN_REQUANTIZE_DOWNWARD,
        /* Sooner still, when also the clamp is at the zero point and no total wraps. */
        PNN_REQUANTIZE_RECTIFIED,
        PNN_REQUANTIZE_ONCE,
        PNN_REQUANTIZE_Q15,     /* Its factors have been cut to 15 bits. */
        PNN_REQUANTIZE_SLOWLY,  /* By `rounding`, for wide totals that doubles would not keep exact.
                                 */
        PNN_REQUANTIZE_TO_EVEN, /* By `scales`, for totals that are not wide. */
        PNN_REQUANTIZE_NOT_AT_ALL, /* To int32. */
        PNN_REQUANTIZE_TO_FLOATS   /* To float32: sum * (row's scale * scale) + bias. */
    } kind;
    pnn_rounding rounding;
    bool is_wide; /* Totals do not wrap at 32 bits, and the output is int16. */
    size_t output_size;
    const void *biases; /* Int32; double if wide, int64 for SLOWLY, float32 for TO_FLOATS. */
    const int32_t *mantissas;
    const int32_t *exponents;
    const double *factors; /* In place of those two, for ONCE, Q15 and SLOWLY. */
    const float *scales;   /* For TO_EVEN and TO_FLOATS. The next three are for the latter. */
    const float *row_scales;
    size_t row_scale_step; /* 0 if the rows share one. */
    pnn_bounds bounds;
    pnn_byte_output output;
    const double *carried; /* If wide: more of each sum, laid out as the sums are. Or NULL. */
} pnn_requantization;

/* What follows a float32 product, in this order. */
typedef struct pnn_epilogue {
    const float *residual; /* Added. It may have fewer channels than the output, or none. */
    size_t residual_channels;
    pnn_bounds bounds;
    const float *slopes; /* For negative results, or NULL. */
} pnn_epilogue;

/* How integer weights are stored. Each of the first three takes half the room of the one before. */
typedef enum pnn_weight_form {
    PNN_WORD_WEIGHTS,
    PNN_BYTE_WEIGHTS,
    /* A panel is always two vectors wide, with the first in the low half of each byte. */
    PNN_NIBBLE_WEIGHTS,
    /* Bytes that are not centred. A panel begins with its zero points, laid out as one more pair of
     * weights. Not for int16 inputs. */
    PNN_OFFSET_WEIGHTS,
    PNN_QUAD_WEIGHTS,       /* For pnn_quad_kernels, as is the next. */
    PNN_OFFSET_QUAD_WEIGHTS /* Some zero points are not 0. */
} pnn_weight_form;

static inline bool pnn_is_quad_form(pnn_weight_form form) { return form >= PNN_QUAD_WEIGHTS; }

/* How many int32 a channel has before its quads. */
static inline size_t pnn_quad_heads(pnn_weight_form form) {
    return form == PNN_OFFSET_QUAD_WEIGHTS ? 2 : 1;
}

/* What one channel's weights take, for a `depth` that counts any junk. */
static inline size_t pnn_channel_bytes(pnn_weight_form form, size_t depth) {
    if (pnn_is_quad_form(form)) return pnn_quad_heads(form) * sizeof(int32_t) + depth;
    return form == PNN_OFFSET_WEIGHTS ? depth + 2 : depth * sizeof(int16_t) >> form;
}

/* A matrix product: each row of inputs times the weights of some output channels.
 *
 * A row is several runs of `run_length` elements, at input + row_offsets[row] + run_offsets[run].
 * Weights lie in panels of two vectors of channels, in the order of use. A last lone vector joins
 * the float panel before it, since three vectors keep more sums in flight than one.
 *
 *   float32: a panel is its biases, then one weight a channel for each input.
 *   integer: inputs and weights are centred, and inputs are int16. A panel has two weights a
 *            channel for each two inputs. `run_length` is even, so a run may end with a junk input,
 *            whose weight is 0.
 *   quads:   inputs are bytes and weights int8, and neither is centred. A panel has the weights'
 *            zero points if its form says so, then what each sum starts from, then four weights a
 *            channel for each four inputs. Junk, whose weight is the zero point, makes `run_length`
 *            a multiple of four.
 */
typedef struct pnn_gemm {
    const void *input;
    const size_t *row_offsets;
    size_t rows;
    const size_t *run_offsets;
    size_t runs;
    size_t run_length;
    const void *weights;
    pnn_weight_form form;
    bool is_deep;         /* The sums may pass 32 bits, and the requantisation is wide. */
    size_t first_channel; /* Both at panel boundaries. */
    size_t end_channel;
    void *output; /* Channel 0 of the first row. */
    size_t channels;
    size_t output_gap; /* Between one row's last channel and the next row's first. */
    pnn_epilogue epilogue;
    pnn_requantization requantization;
} pnn_gemm;

#define PNN_MAX_GEMM_ROWS 192

/* Each channel's weights, which are int8 once the bits in `flip` are flipped. */
typedef struct pnn_weight_rows {
    const uint8_t *weights;
    size_t channels;
    size_t depth; /* A multiple of four. */
    uint8_t flip;
} pnn_weight_rows;

/* What an instruction set has if it multiplies four bytes a lane. */
typedef struct pnn_quad_kernels {
    bool are_signed; /* The inputs. */
    void (*multiply)(const pnn_gemm *gemm);
    /* Flips each byte's top bit. The output may be the input. */
    void (*flip)(const uint8_t *input, uint8_t *output, size_t count);
    /* Packs all but the panels' zero points, and starts each sum from that of its weights. */
    void (*pack)(const pnn_weight_rows *rows, size_t run_length, pnn_weight_form form,
                 void *packed);
    /* The bytes that must follow the panels. NULL unless some weights must spill, as
     * kernels/pack_quads.h explains. */
    size_t (*measure_spills)(const pnn_weight_rows *rows);
} pnn_quad_kernels;

static inline size_t pnn_gemm_output_stride(const pnn_gemm *gemm) {
    return gemm->channels + gemm->output_gap;
}

#define PNN_MOST_NARROW_WEIGHTS 2048

/* A longer run of floats is summed in pieces, which keeps its rounding errors from piling up. */
#define PNN_PIECE_LENGTH 256

/* Whether a float32 product is faster with its inputs, rather than its channels, across the lanes.
 * The number of rows has no say, so that results do not depend on how the work is divided. */
static inline bool pnn_gemm_is_narrow(const pnn_gemm *gemm, size_t lanes) {
    return gemm->channels <= pnn_min(lanes / 2, 4) && gemm->run_length >= gemm->channels * lanes &&
           gemm->run_length <= PNN_PIECE_LENGTH &&
           gemm->channels * gemm->runs * pnn_round_up(gemm->run_length, lanes) <=
               PNN_MOST_NARROW_WEIGHTS &&
           !gemm->epilogue.residual_channels && !gemm->epilogue.slopes;
}

/* The channels in the panel that starts at `first`, counting only those that exist. */
static inline size_t pnn_panel_channels(size_t first, size_t channels, size_t lanes,
                                        bool is_float) {
    size_t rest = channels - first;
    return rest <= (is_float ? 3 : 2) * lanes ? rest : 2 * lanes;
}

/* The weights of one panel as they lie in a matrix, where one of the two strides is 1. They pack
 * to float32, or to int16 or bytes as `reading` leaves them, for a product of one run. */
typedef struct pnn_loose_panel {
    const void *weights;
    size_t channels;
    size_t channel_stride;
    size_t depth;
    size_t depth_stride;
    const float *biases; /* May be NULL. */
    pnn_byte_input reading;
    bool stays_bytes;
} pnn_loose_panel;

/* A tile of an image, and its transformed points. Points may be
 * read to the end of a vector. */
typedef struct pnn_winograd_tile {
    size_t size; /* Of the output tile's side: 2 or 4. */
    float *image;
    int64_t height;
    int64_t width;
    size_t channels;
    size_t first_channel; /* Of an output, only those from here up to the next are written. */
    size_t end_channel;
    size_t row_stride; /* Of an input. */
    int64_t y; /* The top left pixel. Inputs outside the image are zero, and outputs are dropped. */
    int64_t x;
    float *points;
    size_t point_stride;
} pnn_winograd_tile;

/* The 3x3 filters of one panel's channels, and where the first point's weights go. */
typedef struct pnn_winograd_panel {
    size_t size;
    const float *filters;
    size_t channels;
    size_t inputs;
    float *weights;
    size_t point_stride;
} pnn_winograd_panel;

/* The most tiles that share a pass over the weights. */
#define PNN_WINOGRAD_BLOCK 56

/* A rectangle of the outputs of an 8-bit 3x3 convolution. `gemm` is as for the plain product, with
 * weights of a byte each, and its input and output at the rectangle's corner. The input is padded
 * to whole 2x2 tiles, and its channels fill whole pairs of vectors. */
typedef struct pnn_winograd_block {
    pnn_gemm gemm; /* Its row offsets are those of the tiles among one point's inputs. */
    size_t inputs;
    size_t row_stride;
    size_t output_row_stride;
    size_t height;
    size_t width;
    /* Scratch, which winograd_byte_inputs fills for any number of calls to winograd_bytes. */
    int16_t *points;
    size_t point_stride;
    /* Scratch for a panel: four of its points, and 20 times PNN_WINOGRAD_BLOCK rows of sums. */
    int16_t *filter_points;
    int32_t *sums;
} pnn_winograd_block;

/* One output row of a float32 depthwise convolution. Each vector of channels has its biases, then
 * its taps. If the channels fill one vector but not the last, the last moves back to end with them.
 */
typedef struct pnn_depthwise {
    const float *input;
    size_t first_offset; /* Of the first row of the window that is inside the image. */
    size_t first_row;    /* That row's place in the kernel. */
    size_t rows;         /* Rows of the window that are inside. */
    size_t row_stride;
    size_t ring; /* The rows' offsets wrap around at this. */
    size_t kernel_rows;
    pnn_window_axis x;
    size_t channels;
    const float *weights;
    float *output;
    pnn_bounds bounds;
} pnn_depthwise;

#define PNN_MAX_BYTE_TAPS 256

/* Some output rows of a depthwise convolution with integer weights. Its input is either staged, as
 * centred and padded int16 that may be read to the end of a group, or else is bytes in place. Those
 * need a whole group of channels, and a kernel that can sweep.
 *
 * Weights are unsigned bytes. Each group, which is two vectors of channels, has its zero points and
 * then its taps. If the channels fill one group but not the last, that moves back to end with them.
 * Sums of PNN_MAX_BYTE_TAPS products fit in int32. */
typedef struct pnn_integer_depthwise {
    const void *input;
    pnn_type type;
    int16_t zero_point;
    const void *padding; /* For bytes, a row of that. */
    size_t image;        /* Where it starts in the input. */
    size_t ring;         /* A sweep takes the input's offsets modulo this. */
    /* Each for rows and then for columns. All but the last count the input's elements. */
    size_t corner[2]; /* Of the first window. Before the input, it wraps. */
    size_t ends[2];
    size_t output_steps[2];
    size_t tap_steps[2];
    size_t kernel[2];
    size_t rows;
    size_t columns;
    size_t channels;
    const uint8_t *weights;
    void *output;
    pnn_requantization requantization;
} pnn_integer_depthwise;

/* The taps from one output to the next that a sweep along the rows takes, or 0 if there is none. */
static inline size_t pnn_sweep_stride(const pnn_integer_depthwise *band) {
    size_t side = band->kernel[0], tap = band->tap_steps[1], output = band->output_steps[1];
    if (band->kernel[1] != side || (side != 3 && side != 5)) return 0;
    return output == 2 * tap ? 2 : tap % output == 0 && tap / output <= band->columns;
}

/* clang-format off */
#define PNN_WEIGHTED_KERNELS(X)                                                                    \
    X(gemm_floats, (const pnn_gemm *gemm))                                                         \
    /* What that does with a product that pnn_gemm_is_narrow accepts. */                           \
    X(gemm_narrow, (const pnn_gemm *gemm))                                                         \
    X(gemm_bytes, (const pnn_gemm *gemm))                                                          \
    X(pack_floats, (const pnn_loose_panel *panel, void *packed))                                   \
    /* The "panel" is float32, and may have any number of channels. */                             \
    X(multiply_row, (const float *input, const pnn_loose_panel *panel, pnn_bounds bounds,          \
                     float *output))                                                               \
    X(pack_bytes, (const pnn_loose_panel *panel, void *packed))                                    \
    /* Widens `range` to hold each of the floats that is not NaN. */                               \
    X(widen_range, (const float *input, size_t count, pnn_bounds *range))                          \
    X(centre_floats, (const float *input, int16_t *output, size_t count, pnn_row_encoding to))    \
    X(centre_bytes, (const uint8_t *input, int16_t *output, size_t count, pnn_byte_input reading)) \
    /* Rows of sums for the channels from `first`. Sums may be read to the end of a vector. */     \
    X(requantize, (const pnn_requantization *how, const int32_t *sums, size_t sums_stride,         \
                   void *output, size_t output_stride, size_t rows, size_t first, size_t count))   \
    X(winograd_weights, (const pnn_winograd_panel *panel))                                         \
    X(winograd_inputs, (const pnn_winograd_tile *tile))                                            \
    X(winograd_outputs, (const pnn_winograd_tile *tile, const pnn_epilogue *epilogue))             \
    X(winograd_byte_inputs, (const pnn_winograd_block *block))                                     \
    X(winograd_bytes, (const pnn_winograd_block *block))                                           \
    X(depthwise_floats, (const pnn_depthwise *row))                                                \
    X(depthwise_integers, (const pnn_integer_depthwise *band))

#define PNN_WEIGHTED_STEPS(X) X(dense) X(depthwise) X(depthwise_integers) X(matrix_multiply) X(transposed)
/* clang-format on */

#endif
