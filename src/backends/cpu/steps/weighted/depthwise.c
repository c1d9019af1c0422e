#include "backends/cpu/steps/weighted/weights.h"

typedef struct depthwise_step {
    void (*kernel)(const pnn_depthwise *row);
    pnn_window window;
    size_t element_size;
    pnn_depthwise row;
} depthwise_step;

static size_t taps_of(const pnn_node *node) {
    const int64_t *dims = pnn_input(node, 1)->shape.dims;
    return (size_t)(dims[1] * dims[2]);
}

static const char *claim(const pnn_node *node) {
    const char *reason = pnn_cpu_check_constant_weights(node);
    if (reason) return reason;
    if (pnn_cpu_input_channels(node) != pnn_input(node, 1)->shape.dims[3])
        return "the input's channels must be known, with one output for each";
    if (!pnn_is_float_node(node) && taps_of(node) > PNN_MAX_BYTE_TAPS)
        return "an 8-bit filter may have at most 256 taps";
    return NULL;
}

static float weight_at(const pnn_node *node, size_t index, size_t channel) {
    const pnn_tensor_info *info = pnn_input(node, 1);
    const void *weights = pnn_tensor_constant(pnn_node_input(node, 1));
    if (info->type == PNN_FLOAT32) return ((const float *)weights)[index];
    return (float)(pnn_load_integer(info->type, weights, index) - pnn_zero_point(info, channel));
}

static pnn_status pack(const pnn_kernels *kernels, const pnn_node *node, pnn_packer *packer,
                       pnn_error *error) {
    size_t channels = (size_t)pnn_input(node, 1)->shape.dims[3];
    size_t taps = taps_of(node);
    size_t lanes = kernels->lanes;
    size_t count = pnn_min(channels, lanes);
    void *packed;
    PNN_TRY(pnn_cpu_begin_packing(
        node, channels, 0,
        pnn_multiply_sizes(pnn_round_up(channels, lanes), (1 + taps) * sizeof(float)), packer,
        &packed, error));
    for (size_t group = 0; group < channels; group += lanes)
        for (size_t lane = 0; lane < count; lane++) {
            size_t channel = pnn_min(group, channels - count) + lane;
            float *weights = (float *)packed + group * (1 + taps) + lane;
            if (pnn_is_float_node(node)) weights[0] = pnn_cpu_float_bias(node, channel);
            for (size_t tap = 0; tap < taps; tap++)
                weights[(1 + tap) * lanes] = weight_at(node, tap * channels + channel, channel);
        }
    return PNN_OK;
}

static pnn_status execute(const pnn_task *task, pnn_error *error) {
    (void)error;
    const depthwise_step *step = task->config;
    const pnn_window *window = &step->window;
    pnn_depthwise row = step->row;
    size_t output_row_bytes = (size_t)window->x.output * row.channels * step->element_size;
    for (size_t i = task->begin; i < task->end; i++) {
        int64_t image = (int64_t)i / window->y.output;
        pnn_taps taps = pnn_window_taps(&window->y, (int64_t)i % window->y.output);
        row.first_row = (size_t)taps.begin;
        row.rows = window->x.input ? (size_t)(taps.end - taps.begin) : 0;
        if (row.rows)
            row.input =
                (const char *)task->slots[0] +
                pnn_window_pixel(window, image, taps.first + taps.begin * window->y.dilation, 0) *
                    step->element_size;
        row.output = (char *)task->slots[1] + i * output_row_bytes;
        step->kernel(&row);
    }
    return PNN_OK;
}

static pnn_status plan(const pnn_cpu_planner *cpu, const pnn_cpu_group *group, pnn_error *error) {
    const pnn_node *node = group->node;
    pnn_window window = pnn_node_window(node);
    size_t channels = (size_t)window.input_channels;
    depthwise_step step = {
        .kernel = pnn_is_float_node(node) ? cpu->kernels->depthwise_floats
                                          : cpu->kernels->depthwise_bytes,
        .window = window,
        .element_size = pnn_type_size(pnn_output(node)->type),
        .row = {.row_stride = (size_t)window.y.dilation * (size_t)window.row_stride,
                .kernel_rows = (size_t)window.y.kernel,
                .x = window.x,
                .channels = channels,
                .bounds = pnn_node_bounds(node),
                .byte_input = pnn_byte_input_of(pnn_input(node, 0))},
    };
    step.row.weights = pnn_cpu_packed_weights(node, channels, &step.row.requantization);
    return pnn_cpu_add_step(cpu, node, 1,
                            (pnn_step_spec){.config = &step,
                                            .config_bytes = sizeof step,
                                            .units = (size_t)(window.batch * window.y.output),
                                            .cost_ns = pnn_node_multiply_adds(node) / 20,
                                            .execute = execute},
                            error);
}

static bool handles(const pnn_node *node) {
    return node->op == &pnn_op_depthwise_convolution && !pnn_cpu_is_dense(node);
}

const pnn_cpu_op pnn_cpu_depthwise = {
    .handles = handles, .claim = claim, .pack = pack, .plan = plan};
