/* The geometry that convolutions and pools share. */
#ifndef PNN_OPS_WINDOW_H
#define PNN_OPS_WINDOW_H

#include "ops/rules.h"

/* clang-format off */
#define PNN_SIZES_RULE_FOR(sizes, axes)                                                            \
    {.name = (sizes), .kind = PNN_ATTRIBUTE_INTEGERS, .count = (axes), .lowest = 1,                \
     .highest = PNN_MAX_DIMENSION, .standard = 1}
#define PNN_WINDOW_RULES_FOR(axes)                                                                 \
    PNN_SIZES_RULE_FOR("strides", axes),                                                           \
    {.name = "padding", .highest = PNN_PADDING_SAME},                                              \
    {.name = "pads", .kind = PNN_ATTRIBUTE_INTEGERS, .count = (size_t)2 * (axes),                  \
     .highest = PNN_MAX_DIMENSION}
#define PNN_SIZES_RULE(sizes) PNN_SIZES_RULE_FOR(sizes, 2)
#define PNN_WINDOW_RULES PNN_WINDOW_RULES_FOR(2)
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

/* How many spatial axes the operator has. */
static inline int pnn_window_axes(const pnn_node *node) {
    return (int)pnn_node_attribute(node, "strides")->count;
}

/* The kernel's size is the attribute "window", or else the middle dimensions of input 1. */
pnn_window_axis pnn_node_window_axis(const pnn_node *node, int index);

/* Of an operator on images. */
pnn_window pnn_node_window(const pnn_node *node);

/* Sets the output's shape, for an input of rank 4. */
PNN_CHECKED pnn_status pnn_infer_window(const pnn_node *node, int64_t output_channels,
                                        pnn_error *error);

/* Inputs that one window spans. */
static inline int64_t pnn_window_extent(const pnn_window_axis *axis) {
    return (axis->kernel - 1) * axis->dilation + 1;
}

/* What PNN_PADDING_SAME puts before `size` inputs. */
static inline int64_t pnn_window_same_padding(const pnn_window_axis *axis, int64_t size) {
    int64_t missing = pnn_window_extent(axis) - 1 - (size + axis->stride - 1) % axis->stride;
    return missing > 0 ? missing / 2 : 0;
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
