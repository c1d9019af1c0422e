/* The operators that tell a transformer the order of its tokens. */
#include "formats/onnx/lower/transformer.h"

/* ---- RotaryEmbedding ---- */

static pnn_onnx_value cut(pnn_onnx_node *node, pnn_onnx_value value, pnn_onnx_value begin,
                          pnn_onnx_value end, int64_t step) {
    pnn_onnx_value steps = INTEGERS(node, step);
    return APPLY(node, "slice_axes", value, begin, end, steps, INTEGERS(node, -1));
}

/* The cosines or the sines, with an axis for the heads. */
static pnn_onnx_value angles(pnn_onnx_node *node, size_t input, int64_t head_axis) {
    pnn_onnx_value table = node->inputs[input];
    if (node->inputs[3].id) table = APPLY(node, "gather", table, node->inputs[3]);
    return APPLY(node, "expand_dims", table, INTEGERS(node, head_axis));
}

static pnn_onnx_value combine(pnn_onnx_node *node, const char *name, const pnn_onnx_value pair[2],
                              pnn_onnx_value first_factor, pnn_onnx_value second_factor) {
    pnn_onnx_value first = APPLY(node, "multiply", pair[0], first_factor);
    return APPLY(node, name, first, APPLY(node, "multiply", pair[1], second_factor));
}

void pnn_onnx_rotary_embedding(pnn_onnx_node *node) {
    pnn_onnx_value input = node->inputs[0];
    bool is_packed = pnn_onnx_rank(node, input) == 3;
    if (is_packed) input = split_heads(node, input, count_of(node, "num_heads", 0));
    pnn_onnx_value cosines = angles(node, 1, is_packed ? 2 : 1);
    pnn_onnx_value sines = angles(node, 2, is_packed ? 2 : 1);
    bool is_partial = pnn_onnx_integer(node, "rotary_embedding_dim", 0);
    bool is_interleaved = pnn_onnx_integer(node, "interleaved", 0);
    pnn_onnx_value end = is_partial ? INTEGERS(node, count_of(node, "rotary_embedding_dim", 0))
                                    : size_of(node, input, -1);
    pnn_onnx_value second =
        is_interleaved ? INTEGERS(node, 1) : APPLY(node, "divide", end, INTEGERS(node, 2));
    pnn_onnx_value pair[2];
    pair[0] =
        cut(node, input, INTEGERS(node, 0), is_interleaved ? end : second, 1 + is_interleaved);
    pair[1] = cut(node, input, second, end, 1 + is_interleaved);
    pnn_onnx_value real = combine(node, "subtract", pair, cosines, sines);
    pnn_onnx_value imaginary = combine(node, "add", pair, sines, cosines);
    pnn_onnx_value result =
        is_interleaved
            ? merge_last_axes(node,
                              APPLY_WITH(node, "stack", ATTRIBUTES({.name = "axis", .integer = 4}),
                                         real, imaginary))
            : JOIN(node, 3, real, imaginary);
    if (is_partial)
        result = JOIN(node, 3, result, cut(node, input, end, INTEGERS(node, PNN_ONNX_END), 1));
    node->outputs[0] = is_packed ? merge_last_axes(node, result) : result;
}

/* ---- CausalConvWithState ---- */

static pnn_onnx_value silent_past(pnn_onnx_node *node, int64_t dilation) {
    pnn_onnx_value input = node->inputs[0];
    pnn_onnx_value taps = size_of(node, node->inputs[1], -1);
    pnn_onnx_value gaps = APPLY(node, "subtract", taps, INTEGERS(node, 1));
    pnn_onnx_value length = APPLY(node, "multiply", gaps, INTEGERS(node, dilation));
    pnn_onnx_value shape = JOIN(node, 0, pnn_onnx_sizes(node, input, 0, 2), length);
    return APPLY(node, "broadcast", pnn_onnx_scalar(node, input.type, 0), shape);
}

void pnn_onnx_causal_convolution(pnn_onnx_node *node) {
    pnn_onnx_value input = node->inputs[0];
    bool is_activated = CHOICE(node, "activation", "none", "silu", "swish") != 0;
    int64_t dilation = count_of(node, "dilation", 1);
    pnn_onnx_value past = node->inputs[3].id ? node->inputs[3] : silent_past(node, dilation);
    pnn_onnx_value samples = JOIN(node, 2, past, input);
    pnn_onnx_value length = size_of(node, input, -1);
    node->outputs[1] = cut(node, samples, length, INTEGERS(node, PNN_ONNX_END), 1);

    pnn_onnx_value image = pnn_onnx_move_axis(node, samples, 1, 2);
    image = APPLY(node, "expand_dims", image, INTEGERS(node, 1));
    pnn_onnx_value filter = pnn_onnx_move_axis(node, node->inputs[1], 0, 2);
    filter = APPLY(node, "expand_dims", filter, INTEGERS(node, 0));
    /* One padded sample gives even an empty input a window. Its result is cut off. */
    image = APPLY_WITH(
        node, "depthwise_convolution",
        ATTRIBUTES({.name = "dilations", .integers = (int64_t[]){1, dilation}, .count = 2},
                   {.name = "pads", .integers = (int64_t[]){0, 0, 0, 1}, .count = 4}),
        image, filter, node->inputs[2]);
    pnn_onnx_value result =
        pnn_onnx_move_axis(node, APPLY(node, "squeeze", image, INTEGERS(node, 1)), 2, 1);
    result = cut(node, result, INTEGERS(node, 0), INTEGERS(node, -1), 1);
    node->outputs[0] =
        is_activated ? APPLY(node, "multiply", result, APPLY(node, "logistic", result)) : result;
}
