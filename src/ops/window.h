/* The geometry that convolutions and pools share. */
#ifndef PNN_OPS_WINDOW_H
#define PNN_OPS_WINDOW_H

#include "ops/rules.h"

/* clang-format off */
#define PNN_SIZES_RULE(sizes)                                                                      \
    {.name = (sizes), .kind = PNN_ATTRIBUTE_INTEGERS, .count = 2, .lowest = 1,                     \
     .highest = PNN_MAX_DIMENSION, .standard = 1}
#define PNN_WINDOW_RULES                                                                           \
    PNN_SIZES_RULE("strides"),                                                                     \
    {.name = "padding", .highest = PNN_PADDING_SAME},                                              \
    {.name = "pads", .kind = PNN_ATTRIBUTE_INTEGERS, .count = 4, .highest = PNN_MAX_DIMENSION}
/* clang-format on */

/* Output `o` reads the inputs at o * stride + k * dilation - before, for each k below `kernel`. */
typedef struct pnn_window_axis {
    int64_t input;
    int64_t output;
    int64_t kernel;
    int64_t stride;
    int64_t dilation;
    int64_t before;
} pnn_window_axis;

typedef struct pnn_window {
    int64_t batch;
    pnn_window_axis y;
    pnn_window_axis x;
    int64_t input_channels;
    int64_t output_channels;
    int64_t row_stride; /* Of the input, in elements. */
} pnn_window;

/* The kernel's size is the attribute "window", or else the middle dimensions of input 1. */
pnn_window pnn_node_window(const pnn_node *node);

/* Sets the output's shape, for an input of rank 4. */
PNN_CHECKED pnn_status pnn_infer_window(const pnn_node *node, int64_t output_channels,
                                        pnn_error *error);

/* Inputs that one window spans. */
static inline int64_t pnn_window_extent(const pnn_window_axis *axis) {
    return (axis->kernel - 1) * axis->dilation + 1;
}

/* The taps of one output that fall inside the input: k from `begin` up to `end`, each reading
 * first + k * dilation. */
typedef struct pnn_taps {
    int64_t first;
    int64_t begin;
    int64_t end;
} pnn_taps;

static inline pnn_taps pnn_window_taps(const pnn_window_axis *axis, int64_t output) {
    pnn_taps taps = {output * axis->stride - axis->before, 0, axis->kernel};
    int64_t dilation = axis->dilation;
    if (taps.first < 0) taps.begin = pnn_clamp((dilation - 1 - taps.first) / dilation, 0, taps.end);
    if (taps.first + pnn_window_extent(axis) > axis->input)
        taps.end =
            pnn_clamp((axis->input - taps.first + dilation - 1) / dilation, taps.begin, taps.end);
    return taps;
}

/* The index of the first channel of an input pixel. */
static inline size_t pnn_window_pixel(const pnn_window *window, int64_t image, int64_t y,
                                      int64_t x) {
    return (size_t)((image * window->y.input + y) * window->row_stride +
                    x * window->input_channels);
}

#endif
