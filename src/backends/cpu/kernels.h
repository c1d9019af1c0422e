/* The kernels that each instruction set provides, and their arguments. Strides and offsets count
 * elements. No kernel touches memory outside what its arguments describe, and no result depends on
 * how the work is cut into calls. */
#ifndef PNN_CPU_KERNELS_H
#define PNN_CPU_KERNELS_H

#include "ops/binary.h"
#include "ops/resize.h"
#include "ops/window.h"

#define PNN_MAX_LANES 16

/* How to read 8-bit elements of either type: (byte ^ flip) - offset is the centred value. */
typedef struct pnn_byte_input {
    int32_t flip;
    int32_t offset;
} pnn_byte_input;

/* How to write them: a centred value plus the zero point, clamped to the range. */
typedef struct pnn_byte_output {
    int32_t zero_point;
    pnn_range range;
} pnn_byte_output;

/* Takes 32-bit sums to bytes. The arrays have an element for each channel, and may be read up to
 * 2 * PNN_MAX_LANES past the last. */
typedef struct pnn_requantization {
    enum pnn_requantization_kind {
        PNN_REQUANTIZE_TWICE,
        /* The same result, sooner, when every exponent is negative and the clamp hides every
         * negative value. */
        PNN_REQUANTIZE_RECTIFIED,
        PNN_REQUANTIZE_ONCE
    } kind;
    const int32_t *biases;
    const int32_t *mantissas;
    const int32_t *exponents;
    const double *factors; /* In place of those two, for ONCE. */
    pnn_byte_output output;
} pnn_requantization;

/* What follows a float32 product, in this order. */
typedef struct pnn_epilogue {
    const float *residual; /* Added. It may have fewer channels than the output, or none. */
    size_t residual_channels;
    pnn_bounds bounds;
    const float *slopes; /* For negative results, or NULL. */
} pnn_epilogue;

/* A matrix product: each row of inputs times the weights of some output channels.
 *
 * A row is several runs of `run_length` elements, at input + row_offsets[row] + run_offsets[run].
 * Weights lie in panels of two vectors of channels, in the order of use. A last lone vector joins
 * the float panel before it, since three vectors keep more sums in flight than one.
 *
 *   float32: a panel is its biases, then one weight a channel for each input.
 *   8-bit:   inputs and weights are centred int16. A panel has two weights a channel for each two
 *            inputs. `run_length` is even, so a run may end with a junk input, whose weight is 0.
 */
typedef struct pnn_gemm {
    const void *input;
    const size_t *row_offsets;
    size_t rows;
    const size_t *run_offsets;
    size_t runs;
    size_t run_length;
    const void *weights;
    size_t first_channel; /* Both at panel boundaries. */
    size_t end_channel;
    void *output; /* Channel 0 of the first row. */
    size_t channels;
    pnn_epilogue epilogue;
    pnn_requantization requantization;
} pnn_gemm;

#define PNN_MAX_GEMM_ROWS 192

/* The channels in the panel that starts at `first`, counting only those that exist. */
static inline size_t pnn_panel_channels(size_t first, size_t channels, size_t lanes,
                                        bool is_float) {
    size_t rest = channels - first;
    return rest <= (is_float ? 3 : 2) * lanes ? rest : 2 * lanes;
}

/* A tile of an image with at least a vector of channels, and its transformed points. Points may be
 * read to the end of a vector. */
typedef struct pnn_winograd_tile {
    size_t size; /* Of the output tile's side: 2 or 4. */
    float *image;
    int64_t height;
    int64_t width;
    size_t channels;
    size_t row_stride; /* Of an input. */
    int64_t y; /* The top left pixel. Inputs outside the image are zero, and outputs are dropped. */
    int64_t x;
    float *points;
    size_t point_stride;
} pnn_winograd_tile;

/* One output row of a depthwise convolution.
 *
 * Weights are float32 for every type, since sums of up to PNN_MAX_BYTE_TAPS products of centred
 * bytes are exact in it. Each vector of channels has its biases, then its taps. If the channels
 * fill one vector but not the last, the last moves back to end with them. */
typedef struct pnn_depthwise {
    const void *input; /* The first row of the window that is inside the image. */
    size_t first_row;  /* That row's place in the kernel. */
    size_t rows;       /* Rows of the window that are inside. */
    size_t row_stride;
    size_t kernel_rows;
    pnn_window_axis x;
    size_t channels;
    const float *weights;
    void *output;
    pnn_bounds bounds;
    pnn_byte_input byte_input;
    pnn_requantization requantization;
} pnn_depthwise;

#define PNN_MAX_BYTE_TAPS 256

/* Some channels of one output row of a pool. */
typedef struct pnn_pooling {
    const void *input; /* The first row of the window that is inside the image. */
    size_t rows;
    pnn_window_axis x;
    size_t channels;
    size_t pixel_stride;
    size_t row_stride;
    void *output;
    bool averages;
    pnn_bounds bounds;
    pnn_byte_input byte_input; /* Giving stored values. */
    pnn_range range;
} pnn_pooling;

#define PNN_MAX_BYTE_POOL (1 << 23)

/* The mean of `count` 8-bit rows. */
typedef struct pnn_byte_mean {
    const uint8_t *input;
    size_t count;
    size_t stride;
    size_t channels;
    uint8_t *output;
    pnn_byte_input byte_input;
    pnn_multiplier multiplier;
    pnn_byte_output byte_output;
} pnn_byte_mean;

/* One output row of a bilinear resize, from the two rows that `y` chose. */
typedef struct pnn_resizing {
    const void *lower;
    const void *upper;
    float y_weight;
    const pnn_resize_tap *columns;
    size_t width;
    size_t channels;
    void *output;
    pnn_type type;
} pnn_resizing;

typedef enum pnn_binary_kind {
    PNN_ADD,
    PNN_SUBTRACT,
    PNN_MULTIPLY,
    PNN_DIVIDE,
    PNN_MAXIMUM,
    PNN_MINIMUM,
    PNN_PRELU
} pnn_binary_kind;

/* Rows of an elementwise operator. The output is dense. */
typedef struct pnn_binary {
    pnn_binary_kind kind;
    const void *inputs[2];
    size_t row_strides[2];
    bool repeats[2]; /* One element serves the whole row. */
    void *output;
    size_t rows;
    size_t length;
    pnn_bounds bounds;
    pnn_byte_input byte_inputs[2];
    pnn_sum_multipliers multipliers; /* A product uses only the output's. */
    pnn_byte_output byte_output;
} pnn_binary;

typedef enum pnn_unary_kind {
    PNN_CLAMP,
    PNN_LOGISTIC,
    PNN_TANH,
    PNN_HARD_SWISH,
    PNN_QUANTIZE,   /* Float32 to bytes. */
    PNN_DEQUANTIZE, /* Bytes to float32. */
    PNN_LOOK_UP,    /* Bytes to bytes. */
    PNN_ADD_BYTE    /* A table that adds its first entry, modulo 256. */
} pnn_unary_kind;

typedef struct pnn_unary {
    pnn_unary_kind kind;
    pnn_bounds bounds;
    float scale;
    pnn_byte_input byte_input;
    pnn_byte_output byte_output;
    const uint8_t *table;
} pnn_unary;

typedef struct pnn_softmax {
    size_t length;
    float beta;
    const int32_t *exponentials;
    pnn_byte_input byte_input;
    pnn_byte_output byte_output;
} pnn_softmax;

/* clang-format off */
#define PNN_FOR_EACH_KERNEL(X)                                                                     \
    X(gemm_floats, (const pnn_gemm *gemm))                                                         \
    X(gemm_bytes, (const pnn_gemm *gemm))                                                          \
    X(centre_bytes, (const uint8_t *input, int16_t *output, size_t count, pnn_byte_input reading)) \
    /* Rows of sums for the channels from `first`. Sums may be read to the end of a vector. */     \
    X(requantize, (const pnn_requantization *how, const int32_t *sums, size_t sums_stride,         \
                   uint8_t *output, size_t output_stride, size_t rows, size_t first, size_t count))\
    X(winograd_inputs, (const pnn_winograd_tile *tile))                                            \
    X(winograd_outputs, (const pnn_winograd_tile *tile, const pnn_epilogue *epilogue))             \
    X(depthwise_floats, (const pnn_depthwise *row))                                                \
    X(depthwise_bytes, (const pnn_depthwise *row))                                                 \
    X(pool_floats, (const pnn_pooling *row))                                                       \
    X(pool_bytes, (const pnn_pooling *row))                                                        \
    X(mean_bytes, (const pnn_byte_mean *mean))                                                     \
    X(resize, (const pnn_resizing *row))                                                           \
    X(binary_floats, (const pnn_binary *binary))                                                   \
    X(binary_bytes, (const pnn_binary *binary))                                                    \
    X(unary, (const pnn_unary *unary, const void *input, void *output, size_t count))              \
    X(softmax_floats, (const pnn_softmax *softmax, const float *input, float *output))             \
    X(softmax_bytes, (const pnn_softmax *softmax, const uint8_t *input, uint8_t *output))          \
    /* Does about `count` multiply-adds on registers, and sets it to how many. */                 \
    X(saturate_multipliers, (uint64_t *count))
/* clang-format on */

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define PNN_KERNEL_POINTER(name, parameters) void(*name) parameters;

typedef struct pnn_kernels {
    const char *name;
    size_t lanes;
    size_t tile_rows; /* Products are fastest in multiples of this many rows. */
    PNN_FOR_EACH_KERNEL(PNN_KERNEL_POINTER)
} pnn_kernels;

#endif
