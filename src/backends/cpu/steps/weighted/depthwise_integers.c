/* A depthwise convolution with integer weights. The usual 8-bit ones read their input in place. For
 * the rest it is staged a band at a time, as a product's is, and then for a multiplier each element
 * of the band is repeated. */
#include <string.h>

#include "backends/cpu/steps/weighted/late_weights.h"
#include "backends/cpu/steps/weighted/staging.h"
#include "ops/weighted/convolution.h"

typedef struct depthwise_step {
    pnn_staging staging;
    pnn_integer_depthwise band;
    pnn_late_weights late;
    size_t multiplier;
    size_t band_rows;
    size_t repeated_offset; /* In scratch. */
} depthwise_step;

static size_t taps_of(const pnn_node *node) {
    const int64_t *dims = pnn_input(node, 1)->shape.dims;
    return (size_t)(dims[1] * dims[2]);
}

static size_t channels_of(const pnn_node *node) {
    return (size_t)pnn_input(node, 1)->shape.dims[3];
}

static const char *claim(const pnn_node *node) {
    const char *reason = pnn_cpu_check_weights(node);
    if (reason) return reason;
    if (!pnn_convolution_groups(node)) return "the multiplier must be known";
    if (taps_of(node) > PNN_MAX_BYTE_TAPS) return "an integer filter may have at most 256 taps";
    bool is_wide = pnn_input(node, 0)->type == PNN_INT16 && pnn_output(node)->type == PNN_INT16;
    if (is_wide && pnn_smallest_form(node) == PNN_WORD_WEIGHTS)
        return "from int16 to int16, the weights must be symmetric";
    return NULL;
}

static pnn_packing packing_of(const pnn_node *node) {
    return (pnn_packing){.channels = channels_of(node), .places = channels_of(node)};
}

static size_t weight_bytes(const pnn_kernels *kernels, const pnn_node *node) {
    return pnn_multiply_sizes(pnn_round_up(channels_of(node), 2 * kernels->lanes),
                              1 + taps_of(node));
}

static void fill(const pnn_kernels *kernels, const pnn_node *node, pnn_weight_form form,
                 void *packed) {
    (void)form;
    const pnn_tensor_info *info = pnn_input(node, 1);
    const uint8_t *weights = pnn_tensor_constant(pnn_node_input(node, 1));
    const size_t channels = channels_of(node), taps = taps_of(node), group = 2 * kernels->lanes;
    const int32_t rise = info->type == PNN_UINT8 ? 0 : 128;
    const bool is_int4 = info->type == PNN_INT4;
    const size_t count = pnn_min(channels, group);
    for (size_t place = 0; place < pnn_round_up(channels, count); place++) {
        size_t lane = place % count, c = pnn_min(place - lane, channels - count) + lane;
        uint8_t *to = (uint8_t *)packed + (place - lane) * (1 + taps) + lane;
        *to = (uint8_t)(pnn_zero_point(info, c) + rise);
        for (size_t tap = 0, from = c; tap < taps; tap++, from += channels)
            to[(1 + tap) * group] =
                (uint8_t)((is_int4 ? pnn_load_integer(PNN_INT4, weights, from) : weights[from]) +
                          rise);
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

static const int16_t *repeat_each(const int16_t *from, int16_t *to, size_t count, size_t times) {
    for (size_t i = 0; i < count; i++)
        for (size_t copy = 0; copy < times; copy++) to[i * times + copy] = from[i];
    return to;
}

static void stage(const pnn_task *task, size_t image, size_t row, pnn_integer_depthwise *band) {
    const depthwise_step *step = task->config;
    pnn_gemm staged;
    pnn_stage_band(&step->staging, task, (int64_t)image, (int64_t)row, band->rows, &staged);
    band->input = staged.input;
    band->ring = SIZE_MAX;
    band->requantization.row_scales = staged.requantization.row_scales;
    if (step->multiplier > 1)
        band->input = repeat_each(
            band->input, (int16_t *)((char *)task->scratch + step->repeated_offset),
            pnn_band_bytes(&step->staging, band->rows) / sizeof(int16_t), step->multiplier);
}

static pnn_status execute(const pnn_task *task, pnn_error *error) {
    (void)error;
    const depthwise_step *step = task->config;
    const size_t height = (size_t)step->staging.window.y.output;
    pnn_integer_depthwise band = step->band;
    if (step->late.node) band.weights = pnn_late_pack(&step->late, task, 1, &band.requantization);
    size_t row_bytes = band.columns * band.channels * band.requantization.output_size;
    band.padding = task->scratch;
    band.input = task->slots[0];
    band.ring = pnn_multiply_sizes(pnn_ring_rows(task), (size_t)step->staging.window.row_stride);
    if (band.type == PNN_INT16)
        pnn_staging_begin(&step->staging, task);
    else if (!task->resumed)
        memset(task->scratch, band.zero_point, band.ends[1]);
    for (size_t row = task->begin; row < task->end; row += band.rows) {
        band.rows = pnn_min(pnn_min(task->end - row, height - row % height), step->band_rows);
        if (band.type == PNN_INT16) {
            stage(task, row / height, row % height, &band);
        } else {
            band.image = row / height * band.ends[0];
            band.corner[0] = step->band.corner[0] + row % height * band.output_steps[0];
        }
        band.output = (char *)task->slots[pnn_late_inputs(&step->late)] + row * row_bytes;
        step->staging.kernels->depthwise_integers(&band);
    }
    return PNN_OK;
}

/* Returns the scratch that the step needs, or 0 if it cannot read in place. */
static size_t read_in_place(const pnn_node *node, depthwise_step *step) {
    const pnn_window *window = &step->staging.window;
    pnn_integer_depthwise *band = &step->band;
    const pnn_window_axis *axes[] = {&window->y, &window->x};
    const size_t units[] = {(size_t)window->row_stride, band->channels};
    band->type = pnn_input(node, 0)->type;
    band->zero_point = (int16_t)pnn_zero_point(pnn_input(node, 0), 0);
    for (size_t i = 0; i < 2; i++) {
        band->corner[i] = (size_t)-axes[i]->before * units[i];
        band->ends[i] = (size_t)axes[i]->input * units[i];
        band->output_steps[i] = (size_t)axes[i]->stride * units[i];
        band->tap_steps[i] = (size_t)axes[i]->dilation * units[i];
    }
    step->band_rows = (size_t)window->y.output;
    bool can = pnn_is_8_bit(band->type) && step->multiplier == 1 &&
               band->channels >= 2 * step->staging.kernels->lanes && pnn_sweep_stride(band);
    return can ? band->ends[1] : 0;
}

/* Returns the scratch that the step needs. */
static size_t read_staged(const pnn_cpu_planner *cpu, const pnn_node *node, depthwise_step *step) {
    const pnn_staging *staging = &step->staging;
    pnn_integer_depthwise *band = &step->band;
    const size_t times = step->multiplier;
    band->type = PNN_INT16;
    band->zero_point = 0;
    band->corner[0] = band->corner[1] = 0;
    band->ends[0] = SIZE_MAX;
    band->ends[1] = pnn_inputs_spanned(&staging->window.x, band->columns) * band->channels;
    band->output_steps[0] = times * staging->output_row_step;
    band->output_steps[1] = times * staging->output_column_step;
    band->tap_steps[0] = times * staging->tap_row_step;
    band->tap_steps[1] = times * staging->tap_column_step;
    step->band_rows = pnn_divide_up(pnn_band_rows(staging, cpu, node, 1), times);
    size_t bytes = step->repeated_offset = pnn_band_scratch(staging, step->band_rows);
    return pnn_add_sizes(times > 1 ? pnn_multiply_sizes(bytes, 1 + times) : bytes,
                         2 * cpu->kernels->lanes * sizeof(int16_t));
}

static pnn_status plan(const pnn_cpu_planner *cpu, const pnn_cpu_group *group, pnn_error *error) {
    const pnn_node *node = group->node;
    pnn_window window = pnn_node_window(node);
    depthwise_step step = {.staging = pnn_staging_for(cpu->kernels, node, window),
                           .band = {.kernel = {(size_t)window.y.kernel, (size_t)window.x.kernel},
                                    .columns = (size_t)window.x.output,
                                    .channels = (size_t)window.output_channels},
                           .multiplier = (size_t)(window.output_channels / window.input_channels)};
    if (pnn_cpu_packing(node))
        step.band.weights = pnn_cpu_packed_weights(node, &step.band.requantization);
    else
        step.late = weights_of(cpu->kernels, node);
    size_t scratch_bytes = read_in_place(node, &step);
    if (!scratch_bytes) scratch_bytes = read_staged(cpu, node, &step);
    scratch_bytes = pnn_late_place(&step.late, scratch_bytes);
    pnn_cpu_order order = {1, window.batch, window.y, step.band.type != PNN_INT16,
                           weight_bytes(cpu->kernels, node)};
    return pnn_cpu_add_ordered_step(
        cpu, node, pnn_late_inputs(&step.late),
        (pnn_step_spec){.config = &step,
                        .config_bytes = sizeof step,
                        .scratch_bytes = scratch_bytes,
                        .units = (size_t)(window.batch * window.y.output),
                        .cost_ns = pnn_node_multiply_adds(node) / 30,
                        .execute = execute},
        order, error);
}

static bool handles(const pnn_node *node) {
    return node->op == &pnn_op_depthwise_convolution && !pnn_cpu_is_dense(node) &&
           !pnn_has_float_weights(node);
}

/* The kernel takes two vectors of channels at a time. */
static size_t width_of(const pnn_node *node) { return pnn_divide_up(channels_of(node), 2); }

const pnn_cpu_op pnn_cpu_depthwise_integers = {
    .handles = handles, .claim = claim, .width = width_of, .pack = pack, .plan = plan};
