/* A transposed convolution, as ordinary ones. Along each axis, the output at
 * q * stride + phase - before takes only the taps phase + j * stride, from the inputs q - j. So
 * each phase is a convolution at stride 1 with its own part of the filter, and no zeros are
 * inserted.
 *
 * Neighbouring phases of a row that have equally many taps read the same inputs and write
 * neighbouring pixels, so they are one product with that many times the channels. */
#include <string.h>

#include "backends/cpu/steps/weighted/late_weights.h"
#include "backends/cpu/steps/weighted/panels.h"
#include "backends/cpu/steps/weighted/quads.h"
#include "backends/cpu/steps/weighted/staging.h"
#include "ops/weighted/convolution.h"

/* The filter's height and width, each with its stride. */
typedef struct filter {
    size_t channels;
    size_t inputs;
    size_t kernel[2];
    size_t stride[2];
} filter;

/* One phase of the rows, and some of the columns. */
typedef struct part {
    pnn_panels panels;
    size_t row_phase;
    size_t first_phase;
    size_t taps;   /* Along a row. */
    pnn_gemm gemm; /* Without the constants. */
} part;

typedef struct constants {
    const char *weights; /* One part's after another's. */
    pnn_requantization requantization;
} constants;

typedef struct transposed_step {
    pnn_staging staging;
    pnn_window window;
    constants packed;
    pnn_late_weights late;
    const part *parts;
    size_t parts_in_row;
    size_t band_rows;
    size_t lines_offset; /* In scratch, of the band's output rows for one phase, uncropped. */
    size_t pixel_bytes;
} transposed_step;

static filter filter_of(const pnn_node *node) {
    const int64_t *dims = pnn_input(node, 1)->shape.dims;
    const int64_t *strides = pnn_node_integers(node, "strides");
    return (filter){(size_t)dims[0],
                    (size_t)dims[3],
                    {(size_t)dims[1], (size_t)dims[2]},
                    {(size_t)strides[0], (size_t)strides[1]}};
}

static size_t taps_of(const filter *whole, int axis, size_t phase) {
    return pnn_divide_up(whole->kernel[axis] - phase, whole->stride[axis]);
}

static size_t parts_in_row(const filter *whole) {
    return whole->kernel[1] % whole->stride[1] ? 2 : 1;
}

static part part_of(const pnn_kernels *kernels, const pnn_node *node, pnn_weight_form form,
                    size_t index) {
    filter whole = filter_of(node);
    size_t longer = (whole.kernel[1] - 1) % whole.stride[1] + 1;
    bool is_second = index % parts_in_row(&whole);
    part made = {.row_phase = index / parts_in_row(&whole), .first_phase = is_second ? longer : 0};
    made.taps = taps_of(&whole, 1, made.first_phase);
    made.panels = (pnn_panels){kernels,
                               pnn_has_float_weights(node),
                               form,
                               (is_second ? whole.stride[1] - longer : longer) * whole.channels,
                               taps_of(&whole, 0, made.row_phase),
                               made.taps * whole.inputs};
    return made;
}

/* Inputs ascend as taps descend. */
static void pack_part(const pnn_node *node, const filter *whole, const part *at, void *packed) {
    for (size_t place = 0; place < at->panels.channels; place++)
        for (size_t run = 0; run < at->panels.runs; run++)
            for (size_t tap = 0; tap < at->taps; tap++) {
                size_t channel = place % whole->channels;
                size_t y = at->row_phase + (at->panels.runs - 1 - run) * whole->stride[0];
                size_t x = at->first_phase + place / whole->channels +
                           (at->taps - 1 - tap) * whole->stride[1];
                size_t pixel = (channel * whole->kernel[0] + y) * whole->kernel[1] + x;
                pnn_stretch stretch = {channel, {pixel * whole->inputs, 1}, whole->inputs, place,
                                       run,     tap * whole->inputs};
                pnn_panels_pack(&at->panels, node, stretch, packed);
            }
}

static size_t part_count(const filter *whole) { return whole->stride[0] * parts_in_row(whole); }

static pnn_packing packing_of(const pnn_node *node) {
    filter whole = filter_of(node);
    return (pnn_packing){.channels = whole.channels,
                         .places = whole.stride[1] * whole.channels,
                         .form = pnn_choose_form(node)};
}

static size_t weight_bytes(const pnn_kernels *kernels, const pnn_node *node, pnn_weight_form form) {
    filter whole = filter_of(node);
    size_t bytes = 0;
    for (size_t i = 0; i < part_count(&whole); i++) {
        part next = part_of(kernels, node, form, i);
        bytes = pnn_add_sizes(bytes, pnn_panels_bytes(&next.panels));
    }
    return bytes;
}

static void fill(const pnn_kernels *kernels, const pnn_node *node, pnn_weight_form form,
                 void *packed) {
    filter whole = filter_of(node);
    for (size_t i = 0; i < part_count(&whole); i++) {
        part next = part_of(kernels, node, form, i);
        pack_part(node, &whole, &next, packed);
        packed = (char *)packed + pnn_panels_bytes(&next.panels);
    }
}

static pnn_late_weights weights_of(const pnn_kernels *kernels, const pnn_node *node,
                                   pnn_weight_form form) {
    pnn_packing packing = packing_of(node);
    packing.form = form;
    return (pnn_late_weights){node, kernels, fill, packing,
                              .weight_bytes = weight_bytes(kernels, node, form)};
}

static pnn_status pack(const pnn_kernels *kernels, const pnn_node *node, pnn_packer *packer,
                       pnn_error *error) {
    if (pnn_cpu_check_constant_weights(node)) return PNN_OK;
    pnn_late_weights weights =
        weights_of(kernels, node, pnn_prefer_quads(kernels, node, packing_of(node).form));
    return pnn_pack_early(&weights, packer, error);
}

static void run_band(const transposed_step *step, const pnn_task *task, const constants *packed,
                     int64_t image, int64_t row, size_t rows) {
    const pnn_window *window = &step->window;
    char *lines = (char *)task->scratch + step->lines_offset;
    size_t line_bytes =
        (size_t)(step->staging.window.x.output * window->x.stride) * step->pixel_bytes;
    size_t row_bytes = (size_t)window->x.output * step->pixel_bytes;
    char *output = task->slots[pnn_late_inputs(&step->late)];
    const part *next = step->parts;
    const char *weights = packed->weights;
    for (int64_t phase = 0; phase < window->y.stride; phase++) {
        for (size_t i = 0; i < step->parts_in_row; i++, next++) {
            pnn_gemm gemm = next->gemm;
            gemm.weights = weights;
            gemm.requantization = packed->requantization;
            weights += pnn_panels_bytes(&next->panels);
            pnn_stage_band(&step->staging, task, image, row, rows, &gemm);
            gemm.output = lines + next->first_phase * step->pixel_bytes;
            pnn_panels_multiply(&next->panels, &gemm);
        }
        for (size_t i = 0; i < rows; i++) {
            int64_t y = (row + (int64_t)i) * window->y.stride + phase - window->y.before;
            if (y < 0 || y >= window->y.output) continue;
            memcpy(output + (size_t)(image * window->y.output + y) * row_bytes,
                   lines + i * line_bytes + (size_t)window->x.before * step->pixel_bytes,
                   row_bytes);
        }
    }
}

static pnn_status execute(const pnn_task *task, pnn_error *error) {
    (void)error;
    const transposed_step *step = task->config;
    size_t height = (size_t)step->staging.window.y.output;
    constants packed = step->packed;
    if (step->late.node)
        packed.weights = pnn_late_pack(&step->late, task, 1, &packed.requantization);
    pnn_staging_begin(&step->staging, task);
    for (size_t row = task->begin, rows; row < task->end; row += rows) {
        rows = pnn_min(pnn_min(task->end - row, height - row % height), step->band_rows);
        run_band(step, task, &packed, (int64_t)(row / height), (int64_t)(row % height), rows);
    }
    return PNN_OK;
}

/* The convolution that has an output for each q. */
static pnn_window_axis phase_axis(const pnn_window_axis *axis) {
    int64_t taps = (axis->kernel + axis->stride - 1) / axis->stride;
    int64_t outputs = (axis->output - 1 + axis->before) / axis->stride + 1;
    return (pnn_window_axis){axis->input, outputs, taps, 1, 1, taps - 1};
}

static pnn_status make_parts(const pnn_cpu_planner *cpu, const pnn_node *node,
                             transposed_step *step, pnn_error *error) {
    const pnn_staging *staging = &step->staging;
    const pnn_packing *packing = step->late.node ? &step->late.packing : pnn_cpu_packing(node);
    size_t count = (size_t)step->window.y.stride * step->parts_in_row;
    size_t most_runs = (size_t)staging->window.y.kernel;
    const size_t *row_offsets;
    void *memory;
    PNN_TRY(pnn_band_offsets(staging, step->band_rows, cpu->planner, &row_offsets, error));
    PNN_TRY(pnn_planner_allocate(cpu->planner, count * (sizeof(part) + most_runs * sizeof(size_t)),
                                 &memory, error));
    part *parts = memory;
    size_t *runs = (size_t *)(parts + count);
    for (part *next = parts; next < parts + count; next++) {
        *next = part_of(cpu->kernels, node, packing->form, (size_t)(next - parts));
        pnn_gemm *gemm = &next->gemm;
        *gemm = pnn_panels_gemm(&next->panels);
        gemm->row_offsets = row_offsets;
        gemm->run_offsets = runs;
        gemm->is_deep = packing->is_deep;
        gemm->output_gap = packing->places - gemm->channels;
        gemm->epilogue.bounds = pnn_node_bounds(node);
        for (size_t run = most_runs - gemm->runs; run < most_runs; run++)
            *runs++ = run * staging->tap_row_step +
                      ((size_t)staging->window.x.kernel - next->taps) * staging->tap_column_step;
    }
    step->parts = parts;
    return PNN_OK;
}

static pnn_status plan(const pnn_cpu_planner *cpu, const pnn_cpu_group *group, pnn_error *error) {
    const pnn_node *node = group->node;
    filter whole = filter_of(node);
    transposed_step step = {.window = pnn_transposed_window(node),
                            .parts_in_row = parts_in_row(&whole),
                            .pixel_bytes = whole.channels * pnn_type_size(pnn_output(node)->type)};
    if (pnn_cpu_packing(node))
        step.packed.weights = pnn_cpu_packed_weights(node, &step.packed.requantization);
    else
        step.late = weights_of(cpu->kernels, node, packing_of(node).form);
    pnn_window phases = step.window;
    phases.y = phase_axis(&step.window.y);
    phases.x = phase_axis(&step.window.x);
    step.staging = pnn_staging_for(cpu->kernels, node, phases);
    size_t width = (size_t)phases.x.output;
    step.band_rows = pnn_min(pnn_divide_up(PNN_MAX_GEMM_ROWS / 2, width), (size_t)phases.y.output);
    step.lines_offset = pnn_band_scratch(&step.staging, step.band_rows);
    PNN_TRY(make_parts(cpu, node, &step, error));
    size_t line_bytes =
        pnn_multiply_sizes(step.band_rows * width * whole.stride[1], step.pixel_bytes);
    size_t scratch_bytes = pnn_late_place(&step.late, pnn_add_sizes(step.lines_offset, line_bytes));
    return pnn_cpu_add_step(cpu, node, pnn_late_inputs(&step.late),
                            (pnn_step_spec){.config = &step,
                                            .config_bytes = sizeof step,
                                            .scratch_bytes = scratch_bytes,
                                            .units = (size_t)(phases.batch * phases.y.output),
                                            .cost_ns = pnn_product_cost(node),
                                            .execute = execute},
                            error);
}

static const char *claim(const pnn_node *node) {
    const char *reason = pnn_cpu_check_weights(node);
    if (reason) return reason;
    if (pnn_convolution_groups(node) != 1) return "the channels must be known to be in one group";
    filter whole = filter_of(node);
    for (int axis = 0; axis < 2; axis++)
        if (pnn_node_integers(node, "dilations")[axis] != 1 ||
            whole.kernel[axis] < whole.stride[axis] ||
            whole.kernel[axis] < (size_t)pnn_node_integers(node, "pads")[axis])
            return "the filter must be undilated, and no smaller than its stride or its padding";
    return NULL;
}

static bool handles(const pnn_node *node) { return node->op == &pnn_op_transposed_convolution; }

static size_t width_of(const pnn_node *node) {
    return pnn_has_float_weights(node) ? packing_of(node).places : 0;
}

const pnn_cpu_op pnn_cpu_transposed = {
    .handles = handles, .claim = claim, .width = width_of, .pack = pack, .plan = plan};
