#include "backends/cpu/steps/weighted/dense.h"

/* With one input channel, a depthwise convolution is an ordinary one whose filter is transposed. */
static bool is_transposed(const pnn_node *node) {
    return node->op == &pnn_op_depthwise_convolution;
}

bool pnn_cpu_is_dense(const pnn_node *node) {
    pnn_type type = pnn_output(node)->type;
    return (node->op == &pnn_op_convolution || node->op == &pnn_op_fully_connected ||
            (is_transposed(node) && pnn_cpu_input_channels(node) == 1)) &&
           pnn_input(node, 1)->type == type;
}

pnn_dense_layout pnn_dense_layout_of(const pnn_node *node) {
    const int64_t *dims = pnn_input(node, 1)->shape.dims;
    pnn_dense_layout layout = {(size_t)dims[0], 1, 1, (size_t)dims[1], 0};
    if (node->op != &pnn_op_fully_connected) {
        size_t inputs = is_transposed(node) ? 1 : (size_t)dims[3];
        bool is_dilated = pnn_node_integers(node, "dilations")[1] > 1;
        layout.channels = (size_t)dims[is_transposed(node) ? 3 : 0];
        layout.runs_in_row = is_dilated ? (size_t)dims[2] : 1;
        layout.runs = (size_t)dims[1] * layout.runs_in_row;
        layout.run_length = is_dilated ? inputs : (size_t)dims[2] * inputs;
    }
    layout.padded_run_length = pnn_round_up(layout.run_length, pnn_is_float_node(node) ? 1 : 2);
    return layout;
}

/* Where one output channel's weights lie in the node, and in its panel. */
typedef struct channel_places {
    size_t channel;
    size_t source;
    size_t source_stride;
    size_t lane;
    size_t panel_width;
} channel_places;

static void pack_floats(const pnn_node *node, pnn_dense_layout layout, channel_places at,
                        float *panel) {
    const float *weights = (const float *)pnn_tensor_constant(pnn_node_input(node, 1)) + at.source;
    panel[at.lane] = pnn_cpu_float_bias(node, at.channel);
    for (size_t k = 0; k < layout.runs * layout.run_length; k++)
        panel[(1 + k) * at.panel_width + at.lane] = weights[k * at.source_stride];
}

static void pack_bytes(const pnn_node *node, pnn_dense_layout layout, channel_places at,
                       int16_t *panel) {
    const pnn_tensor_info *info = pnn_input(node, 1);
    const uint8_t *weights =
        (const uint8_t *)pnn_tensor_constant(pnn_node_input(node, 1)) + at.source;
    int32_t flip = pnn_byte_input_of(info).flip;
    int32_t offset = flip + pnn_zero_point(info, at.channel);
    for (size_t run = 0; run < layout.runs; run++)
        for (size_t i = 0; i < layout.run_length; i++) {
            size_t k = run * layout.padded_run_length + i;
            panel[(k / 2 * at.panel_width + at.lane) * 2 + k % 2] =
                (int16_t)((weights[(run * layout.run_length + i) * at.source_stride] ^ flip) -
                          offset);
        }
}

pnn_status pnn_dense_pack(const pnn_kernels *kernels, const pnn_node *node, pnn_packer *packer,
                          pnn_error *error) {
    size_t winograd_size = pnn_winograd_size(node);
    if (winograd_size) return pnn_winograd_pack(kernels, node, winograd_size, packer, error);
    pnn_dense_layout layout = pnn_dense_layout_of(node);
    bool is_float = pnn_is_float_node(node);
    size_t depth = layout.runs * layout.padded_run_length + is_float;
    size_t channel_bytes = depth * (is_float ? sizeof(float) : sizeof(int16_t));
    void *packed;
    PNN_TRY(pnn_cpu_begin_packing(
        node, layout.channels, 0,
        pnn_multiply_sizes(pnn_round_up(layout.channels, kernels->lanes), channel_bytes), packer,
        &packed, error));

    for (size_t first = 0, count; first < layout.channels; first += count) {
        count = pnn_panel_channels(first, layout.channels, kernels->lanes, is_float);
        void *panel = (char *)packed + first * channel_bytes;
        for (size_t lane = 0; lane < count; lane++) {
            size_t channel = first + lane;
            channel_places at = {
                .channel = channel,
                .source = is_transposed(node) ? channel : channel * layout.runs * layout.run_length,
                .source_stride = is_transposed(node) ? layout.channels : 1,
                .lane = lane,
                .panel_width = pnn_round_up(count, kernels->lanes)};
            if (is_float)
                pack_floats(node, layout, at, panel);
            else
                pack_bytes(node, layout, at, panel);
        }
    }
    return PNN_OK;
}
