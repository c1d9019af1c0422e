#include "ops/weighted/weighted.h"
#include "ops/window.h"

static const pnn_attribute_rule rules[] = {
    PNN_WINDOW_RULES, PNN_SIZES_RULE("dilations"), PNN_WEIGHTED_RULES, {0}};

/* Channels fall into groups; each output channel reads the input channels of its own. */
typedef struct filter_layout {
    int64_t output_channels;
    int64_t group_inputs;
    int64_t channel_stride; /* Between one output channel's weights and the next's. */
    int64_t tap_stride;
} filter_layout;

static filter_layout layout_of(const pnn_node *node) {
    const int64_t *dims = pnn_input(node, 1)->shape.dims;
    if (node->op == &pnn_op_depthwise_convolution) return (filter_layout){dims[3], 1, 1, dims[3]};
    return (filter_layout){dims[0], dims[3], dims[1] * dims[2] * dims[3], dims[3]};
}

static bool groups_fit(filter_layout layout, int64_t input_channels) {
    if (layout.group_inputs == 0 || input_channels == 0) return false;
    if (layout.group_inputs == PNN_OPEN || input_channels == PNN_OPEN) return true;
    return input_channels % layout.group_inputs == 0 &&
           (layout.output_channels == PNN_OPEN ||
            layout.output_channels % (input_channels / layout.group_inputs) == 0);
}

static pnn_status infer(const pnn_node *node, pnn_error *error) {
    PNN_TRY(pnn_require_rank(node, 0, 4, error));
    PNN_TRY(pnn_require_rank(node, 1, 4, error));
    const pnn_shape *input = &pnn_input(node, 0)->shape;
    const pnn_shape *filter = &pnn_input(node, 1)->shape;
    filter_layout layout = layout_of(node);
    if (!groups_fit(layout, input->dims[3]) ||
        (node->op == &pnn_op_depthwise_convolution && !pnn_dims_agree(filter->dims[0], 1)))
        return pnn_fail(error, PNN_BAD_MODEL, "the filter %s does not fit the input %s",
                        pnn_shape_text(filter).text, pnn_shape_text(input).text);
    PNN_TRY(pnn_check_bias(node, layout.output_channels, error));
    return pnn_infer_window(node, layout.output_channels, error);
}

static const char *check_convolution(const pnn_node *node) { return pnn_check_weighted(node, 0); }
static const char *check_depthwise(const pnn_node *node) { return pnn_check_weighted(node, 3); }

static uint64_t depth(const pnn_node *node) {
    const int64_t *dims = pnn_input(node, 1)->shape.dims;
    return (uint64_t)(dims[1] * dims[2] * layout_of(node).group_inputs);
}

static pnn_status convolve(const pnn_call *call) {
    pnn_window window = pnn_node_window(call->node);
    filter_layout layout = layout_of(call->node);
    int64_t group_outputs = layout.output_channels / (window.input_channels / layout.group_inputs);
    pnn_weighted_sum sum = pnn_weighted_begin(call);
    for (size_t i = call->begin; i < call->end; i++) {
        int64_t at[PNN_MAX_RANK];
        pnn_unravel(&pnn_output(call->node)->shape, i, at);
        int64_t channel = at[3];
        size_t first_input = (size_t)(channel / group_outputs * layout.group_inputs);
        pnn_taps rows = pnn_window_taps(&window.y, at[1]);
        pnn_taps columns = pnn_window_taps(&window.x, at[2]);
        for (int64_t y = rows.begin; y < rows.end; y++)
            for (int64_t x = columns.begin; x < columns.end; x++) {
                size_t pixel = pnn_window_pixel(&window, at[0], rows.first + y * window.y.dilation,
                                                columns.first + x * window.x.dilation);
                int64_t weight =
                    channel * layout.channel_stride + (y * window.x.kernel + x) * layout.tap_stride;
                pnn_weighted_add(&sum, (size_t)channel, pixel + first_input, (size_t)weight,
                                 (size_t)layout.group_inputs);
            }
        pnn_weighted_store(&sum, (size_t)channel, i);
    }
    return PNN_OK;
}

const pnn_op pnn_op_convolution = {
    .name = "convolution",
    .required_inputs = 2,
    .optional_inputs = 1,
    .flags = PNN_OP_WINDOWED,
    .attributes = rules,
    .infer = infer,
    .check = check_convolution,
    .reference = convolve,
    .depth = depth,
    .multiplies = true,
};

const pnn_op pnn_op_depthwise_convolution = {
    .name = "depthwise_convolution",
    .required_inputs = 2,
    .optional_inputs = 1,
    .flags = PNN_OP_WINDOWED,
    .attributes = rules,
    .infer = infer,
    .check = check_depthwise,
    .reference = convolve,
    .depth = depth,
    .multiplies = true,
};
