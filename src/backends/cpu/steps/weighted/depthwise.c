/* Float32. A unit of work is an output row. The input is read in place, unless its channels must be
 * repeated for a multiplier. Then the rows that a band of outputs reads are staged in scratch. */
#include "backends/cpu/steps/weighted/late_weights.h"
#include "backends/cpu/steps/weighted/staging.h"
#include "ops/weighted/convolution.h"

enum { BAND_BYTES = 65536 };

typedef struct depthwise_step {
    const pnn_kernels *kernels;
    pnn_window window;
    size_t multiplier;
    size_t row_stride; /* As the kernel reads them. */
    size_t band_rows;  /* 0 if nothing is staged. */
    pnn_depthwise row;
    pnn_late_weights late;
} depthwise_step;

static size_t taps_of(const pnn_node *node) {
    const int64_t *dims = pnn_input(node, 1)->shape.dims;
    return (size_t)(dims[1] * dims[2]);
}

static const char *claim(const pnn_node *node) {
    const char *reason = pnn_cpu_check_weights(node);
    return reason || pnn_convolution_groups(node) ? reason : "the multiplier must be known";
}

static pnn_packing packing_of(const pnn_node *node) {
    size_t channels = (size_t)pnn_input(node, 1)->shape.dims[3];
    return (pnn_packing){.channels = channels, .places = channels};
}

static size_t weight_bytes(const pnn_kernels *kernels, const pnn_node *node) {
    return pnn_multiply_sizes(pnn_round_up(packing_of(node).channels, kernels->lanes),
                              (1 + taps_of(node)) * sizeof(float));
}

static void fill(const pnn_kernels *kernels, const pnn_node *node, pnn_weight_form form,
                 void *packed) {
    (void)form;
    const float *weights = pnn_tensor_constant(pnn_node_input(node, 1));
    size_t channels = packing_of(node).channels;
    size_t taps = taps_of(node);
    size_t lanes = kernels->lanes;
    size_t count = pnn_min(channels, lanes);
    for (size_t group = 0; group < channels; group += lanes) {
        size_t first = pnn_min(group, channels - count);
        float *to = (float *)packed + group * (1 + taps);
        for (size_t lane = 0; lane < count; lane++) {
            to[lane] = pnn_cpu_float_bias(node, first + lane);
            for (size_t i = 0; i < taps; i++)
                to[(1 + i) * lanes + lane] = weights[i * channels + first + lane];
        }
    }
}

static pnn_late_weights weights_of(const pnn_kernels *kernels, const pnn_node *node) {
    return (pnn_late_weights){node, kernels, fill, packing_of(node),
                              .weight_bytes = weight_bytes(kernels, node)};
}

static pnn_status pack(const pnn_kernels *kernels, const pnn_node *node, pnn_packer *packer,
                       pnn_error *error) {
    if (pnn_cpu_check_constant_weights(node)) return PNN_OK;
    pnn_late_weights weights = weights_of(kernels, node);
    return pnn_pack_early(&weights, packer, error);
}

/* Stages the input rows from `first` up to `end`. */
static void stage(const depthwise_step *step, const pnn_task *task, int64_t image, int64_t first,
                  int64_t end) {
    const pnn_window *window = &step->window;
    size_t count = (size_t)(window->x.input * window->input_channels);
    float *to = task->scratch;
    for (int64_t y = first; count && y < end; y++) {
        const float *from = (const float *)task->slots[0] + pnn_window_pixel(window, image, y, 0);
        for (size_t i = 0; i < count; i++)
            for (size_t copy = 0; copy < step->multiplier; copy++) *to++ = from[i];
    }
}

static pnn_status execute(const pnn_task *task, pnn_error *error) {
    (void)error;
    const depthwise_step *step = task->config;
    const pnn_window_axis *y = &step->window.y;
    pnn_depthwise row = step->row;
    if (step->late.node)
        row.weights = pnn_late_pack(&step->late, task, 1, &(pnn_requantization){0});
    size_t ring_rows = pnn_ring_rows(task);
    row.input = step->band_rows ? task->scratch : task->slots[0];
    row.ring = pnn_multiply_sizes(ring_rows, step->row_stride);
    int64_t first = 0; /* The image's row that the input starts with. */
    for (size_t i = task->begin, band_end = i; i < task->end; i++) {
        int64_t image = (int64_t)i / y->output;
        int64_t output = (int64_t)i % y->output;
        pnn_taps taps = pnn_window_taps(y, output);
        if (!step->band_rows) {
            first = -image * y->input;
        } else if (i == band_end) {
            size_t rows =
                pnn_min(pnn_min(task->end - i, (size_t)(y->output - output)), step->band_rows);
            band_end = i + rows;
            first = pnn_clamp(taps.first, 0, y->input);
            stage(step, task, image, first,
                  pnn_clamp(taps.first + (int64_t)pnn_inputs_spanned(y, rows), first, y->input));
        }
        row.first_row = (size_t)taps.begin;
        row.rows = row.x.input ? (size_t)(taps.end - taps.begin) : 0;
        row.first_offset =
            (size_t)(taps.first + taps.begin * y->dilation - first) % ring_rows * step->row_stride;
        row.output = (float *)task->slots[pnn_late_inputs(&step->late)] +
                     i * (size_t)row.x.output * row.channels;
        step->kernels->depthwise_floats(&row);
    }
    return PNN_OK;
}

static size_t band_bytes(const depthwise_step *step, size_t rows) {
    const pnn_window_axis *y = &step->window.y;
    return rows ? pnn_multiply_sizes(pnn_min(pnn_inputs_spanned(y, rows), (size_t)y->input),
                                     step->row_stride * sizeof(float))
                : 0;
}

static pnn_status plan(const pnn_cpu_planner *cpu, const pnn_cpu_group *group, pnn_error *error) {
    const pnn_node *node = group->node;
    pnn_window window = pnn_node_window(node);
    size_t channels = (size_t)window.output_channels;
    depthwise_step step = {
        .kernels = cpu->kernels,
        .window = window,
        .multiplier = channels / (size_t)window.input_channels,
        .row = {.kernel_rows = (size_t)window.y.kernel,
                .x = window.x,
                .channels = channels,
                .bounds = pnn_node_bounds(node)},
    };
    size_t bytes = weight_bytes(cpu->kernels, node);
    if (pnn_cpu_packing(node))
        step.row.weights = pnn_cpu_packed_weights(node, &(pnn_requantization){0});
    else
        step.late = weights_of(cpu->kernels, node);
    bool is_staged = step.multiplier > 1;
    step.row_stride = is_staged ? (size_t)window.x.input * channels : (size_t)window.row_stride;
    step.row.row_stride = (size_t)window.y.dilation * step.row_stride;
    step.band_rows = is_staged;
    while (is_staged && step.band_rows < (size_t)window.y.output &&
           band_bytes(&step, 2 * step.band_rows) <= pnn_max(BAND_BYTES, 2 * band_bytes(&step, 1)))
        step.band_rows *= 2;
    size_t scratch_bytes = pnn_late_place(&step.late, band_bytes(&step, step.band_rows));
    return pnn_cpu_add_ordered_step(
        cpu, node, pnn_late_inputs(&step.late),
        (pnn_step_spec){.config = &step,
                        .config_bytes = sizeof step,
                        .scratch_bytes = scratch_bytes,
                        .units = (size_t)(window.batch * window.y.output),
                        .cost_ns = pnn_node_multiply_adds(node) / 20,
                        .execute = execute},
        (pnn_cpu_order){1, window.batch, window.y, !is_staged, bytes}, error);
}

static bool handles(const pnn_node *node) {
    return node->op == &pnn_op_depthwise_convolution && !pnn_cpu_is_dense(node) &&
           pnn_has_float_weights(node);
}

static size_t width_of(const pnn_node *node) { return (size_t)pnn_input(node, 1)->shape.dims[3]; }

const pnn_cpu_op pnn_cpu_depthwise = {
    .handles = handles, .claim = claim, .width = width_of, .pack = pack, .plan = plan};
