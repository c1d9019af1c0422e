/* A product works through its output a band of rows at a time: it stages the band's inputs, and
 * then multiplies blocks of its pixels by the weights. */
#include "backends/cpu/steps/weighted/dense.h"

#include "backends/cpu/chain/chain.h"
#include "backends/cpu/steps/weighted/staging.h"
#include "ops/weighted/convolution.h"

enum {
    /* Weights that take more than this are read from far away, and so once for many pixels. */
    HEAVY_WEIGHT_BYTES = 262144,
    HEAVY_BAND_PIXELS = 144,
};

typedef struct dense_step {
    pnn_staging staging;
    pnn_dense_layout layout;
    pnn_gemm gemm;
    pnn_late_weights late;
    size_t band_rows;
    /* A unit of work is so many rows of one part of the channels. A part is a panel, or all. */
    size_t unit_rows;
    size_t parts;
    size_t units;
} dense_step;

static void multiply_groups(const dense_step *step, const pnn_gemm *first) {
    const pnn_panels *panels = &step->layout.panels;
    pnn_gemm gemm = *first;
    for (size_t group = 0; group < step->layout.groups; group++) {
        pnn_panels_multiply(panels, &gemm);
        gemm.input = (const char *)gemm.input + panels->run_length * step->staging.element_size;
        gemm.weights = (const char *)gemm.weights + pnn_panels_bytes(panels);
        gemm.output = (char *)gemm.output + gemm.channels * gemm.requantization.output_size;
        pnn_scaling_skip(&gemm.requantization, gemm.channels);
    }
}

/* The units lie in one group of rows, or else take whole rows. */
static void multiply_units(const pnn_task *task, const pnn_gemm *whole, size_t first,
                           size_t count) {
    const dense_step *step = task->config;
    const pnn_window *window = &step->staging.window;
    size_t height = (size_t)window->y.output;
    size_t row = first / step->parts * step->unit_rows;
    size_t end = pnn_min(pnn_divide_up(first + count, step->parts) * step->unit_rows,
                         (size_t)window->batch * height);
    size_t part = first % step->parts;
    size_t width = 2 * step->staging.kernels->lanes;
    pnn_gemm gemm = *whole;
    gemm.first_channel = part * width;
    if (part + count < step->parts) gemm.end_channel = (part + count) * width;

    for (size_t rows; row < end; row += rows) {
        rows = pnn_min(pnn_min(end - row, height - row % height), step->band_rows);
        pnn_stage_band(&step->staging, task, (int64_t)(row / height), (int64_t)(row % height), rows,
                       &gemm);
        size_t pixel = row * (size_t)window->x.output;
        gemm.output = (char *)task->slots[PNN_DENSE_OUTPUT] +
                      pixel * pnn_gemm_output_stride(&gemm) * gemm.requantization.output_size;
        if (gemm.epilogue.residual_channels)
            gemm.epilogue.residual = (const float *)task->slots[PNN_DENSE_RESIDUAL] +
                                     pixel * gemm.epilogue.residual_channels;
        if (step->layout.groups > 1)
            multiply_groups(step, &gemm);
        else
            pnn_panels_multiply(&step->layout.panels, &gemm);
    }
}

static pnn_status execute(const pnn_task *task, pnn_error *error) {
    (void)error;
    const dense_step *step = task->config;
    pnn_gemm gemm = step->gemm;
    gemm.epilogue.slopes = task->slots[PNN_DENSE_SLOPES];
    if (step->late.node)
        gemm.weights = pnn_late_pack(&step->late, task, PNN_DENSE_WEIGHTS, &gemm.requantization);
    pnn_staging_begin(&step->staging, task);
    for (size_t unit = task->begin, count; unit < task->end; unit += count) {
        count = task->end - unit;
        if (step->parts > 1) count = pnn_min(count, step->parts - unit % step->parts);
        multiply_units(task, &gemm, unit, count);
    }
    return PNN_OK;
}

static bool is_pointwise(const pnn_window_axis *axis) {
    return axis->kernel == 1 && axis->stride == 1 && axis->input == axis->output;
}

/* Where neighbours do not matter, the pixels are rows of a matrix, so that bands can cut anywhere.
 * Images that are quantised at run time stay apart. */
static pnn_staging staging_of(const pnn_kernels *kernels, const pnn_cpu_group *group,
                              const pnn_dense_layout *layout) {
    const pnn_node *node = group->node;
    size_t images = 1;
    if (node->op != &pnn_op_fully_connected) {
        pnn_window window = pnn_node_window(node);
        if (!is_pointwise(&window.y) || !is_pointwise(&window.x) || group->transpose ||
            pnn_node_row_stride(node))
            return pnn_staging_for_convolution(kernels, node, group->transpose != NULL);
        if (pnn_node_arithmetic(node) == PNN_ARITHMETIC_DYNAMIC) images = (size_t)window.batch;
    }
    size_t depth = layout->groups * layout->panels.run_length;
    size_t rows = pnn_tensor_elements(pnn_node_input(node, 0)) / depth / images;
    return pnn_staging_for_matrices(kernels, node, images, rows, depth, false);
}

static void choose_sizes(const pnn_cpu_planner *cpu, const pnn_node *node, dense_step *step) {
    const pnn_window *window = &step->staging.window;
    size_t unit_rows = pnn_divide_up(cpu->kernels->tile_rows, (size_t)window->x.output);
    step->band_rows = pnn_band_rows(&step->staging, cpu, node, unit_rows);

    /* Threads that share out rows each read all of the weights; those that share out channels each
     * read all of the input. */
    size_t rows = (size_t)(window->batch * window->y.output);
    size_t row_units = pnn_divide_up(rows, unit_rows);
    size_t panels = pnn_panels_count(&step->layout.panels);
    step->parts = 1;
    if (step->staging.kind == PNN_READ_IN_PLACE &&
        pnn_panels_bytes(&step->layout.panels) > HEAVY_WEIGHT_BYTES) {
        size_t most_units = pnn_max(HEAVY_BAND_PIXELS / (unit_rows * (size_t)window->x.output), 1);
        unit_rows *= pnn_divide_up(row_units, pnn_divide_up(row_units, most_units));
        step->band_rows = pnn_min(unit_rows, (size_t)window->y.output);
        step->parts = panels;
    } else if (panels > row_units && row_units < 8 * pnn_planner_threads(cpu->planner)) {
        unit_rows = rows;
        step->parts = panels;
    }
    step->unit_rows = unit_rows;
    step->units = pnn_divide_up(rows, unit_rows) * step->parts;
}

/* An input that is quantised at run time is first read whole, for its range. */
static pnn_cpu_order order_of(const dense_step *step) {
    const pnn_staging *staging = &step->staging;
    bool reads_rows = pnn_is_row_for_row(&staging->window.y) && !staging->is_planar &&
                      staging->arithmetic != PNN_ARITHMETIC_DYNAMIC;
    return (pnn_cpu_order){.unit_rows = step->parts == 1 ? step->unit_rows : 0,
                           .images = staging->window.batch,
                           .rows = staging->window.y,
                           .inputs = reads_rows << PNN_DENSE_INPUT,
                           .weight_bytes =
                               step->layout.groups * pnn_panels_bytes(&step->layout.panels)};
}

static pnn_status make_offsets(pnn_planner *planner, dense_step *step, pnn_error *error) {
    const pnn_staging *staging = &step->staging;
    size_t runs_in_row = step->layout.runs_in_row;
    void *memory;
    PNN_TRY(pnn_planner_allocate(planner, step->gemm.runs * sizeof(size_t), &memory, error));
    size_t *runs = memory;
    for (size_t i = 0; i < step->gemm.runs; i++)
        runs[i] =
            i / runs_in_row * staging->tap_row_step + i % runs_in_row * staging->tap_column_step;
    step->gemm.run_offsets = runs;
    return pnn_band_offsets(staging, step->band_rows, planner, &step->gemm.row_offsets, error);
}

pnn_epilogue pnn_dense_epilogue(const pnn_cpu_group *group) {
    pnn_epilogue epilogue = {.bounds = pnn_node_bounds(group->add ? group->add : group->node)};
    if (group->residual) {
        const pnn_shape *shape = &pnn_tensor_describe(group->residual)->shape;
        epilogue.residual_channels = (size_t)shape->dims[shape->rank - 1];
    }
    return epilogue;
}

pnn_status pnn_dense_add_step(const pnn_cpu_planner *cpu, const pnn_cpu_group *group,
                              pnn_step_spec spec, pnn_cpu_order order, pnn_error *error) {
    const pnn_node *members[] = {group->transpose, group->node, group->residual_pad, group->add,
                                 group->prelu};
    size_t count = 0;
    for (size_t i = 0; i < PNN_COUNT(members); i++)
        if (members[i]) members[count++] = members[i];
    const pnn_tensor *operands[] = {[PNN_DENSE_INPUT] = pnn_node_input(members[0], 0),
                                    [PNN_DENSE_RESIDUAL] = group->residual,
                                    [PNN_DENSE_SLOPES] =
                                        group->prelu ? pnn_node_input(group->prelu, 1) : NULL,
                                    [PNN_DENSE_OUTPUT] = pnn_node_output(members[count - 1], 0)};
    if (!pnn_cpu_packing(group->node)) {
        operands[PNN_DENSE_WEIGHTS] = pnn_node_input(group->node, 1);
        operands[PNN_DENSE_BIASES] = pnn_node_input(group->node, 2);
    }
    spec.size = sizeof spec;
    spec.nodes = members;
    spec.node_count = count;
    spec.operands = operands;
    spec.input_count = PNN_DENSE_OUTPUT;
    spec.output_count = 1;
    spec.in_place_inputs = 1 << PNN_DENSE_RESIDUAL;
    spec.strided_inputs = members[0]->op->flags & PNN_OP_WINDOWED ? 1 << PNN_DENSE_INPUT : 0;
    spec.real_time = true;
    return pnn_chain_offer(cpu, &spec, &order, error);
}

/* That step packs only a panel at a time, so it is the better one where it applies. */
static bool is_matrix_multiply(const pnn_node *node) {
    return node->op == &pnn_op_fully_connected && !pnn_cpu_matrix_multiply.claim(node);
}

static pnn_late_weights late_weights_of(const pnn_kernels *kernels, const pnn_node *node) {
    pnn_dense_layout layout = pnn_dense_layout_of(kernels, node, PNN_WORD_WEIGHTS);
    size_t channels = layout.groups * layout.panels.channels;
    return (pnn_late_weights){
        .node = node,
        .kernels = kernels,
        .fill = pnn_dense_fill,
        .packing = {.channels = channels, .places = channels, .form = PNN_WORD_WEIGHTS},
        .weight_bytes = pnn_multiply_sizes(layout.groups, pnn_panels_bytes(&layout.panels))};
}

static pnn_status plan(const pnn_cpu_planner *cpu, const pnn_cpu_group *group, pnn_error *error) {
    const pnn_node *node = group->node;
    const pnn_packing *packing = pnn_cpu_packing(node);
    if (!packing && is_matrix_multiply(node))
        return pnn_cpu_matrix_multiply.plan(cpu, group, error);
    pnn_late_weights late = packing ? (pnn_late_weights){0} : late_weights_of(cpu->kernels, node);
    if (!packing) packing = &late.packing;
    if (pnn_winograd_suits_bytes(cpu->kernels, group))
        return pnn_winograd_plan_bytes(cpu, group, error);
    if (packing->winograd_size) return pnn_winograd_plan(cpu, group, packing->winograd_size, error);
    pnn_dense_layout layout = pnn_dense_layout_of(cpu->kernels, node, packing->form);
    dense_step step = {.staging = staging_of(cpu->kernels, group, &layout),
                       .layout = layout,
                       .gemm = pnn_panels_gemm(&layout.panels),
                       .late = late};
    step.gemm.is_deep = packing->is_deep;
    step.gemm.output_gap = packing->channels - step.gemm.channels;
    step.gemm.epilogue = pnn_dense_epilogue(group);
    if (!late.node) step.gemm.weights = pnn_cpu_packed_weights(node, &step.gemm.requantization);
    choose_sizes(cpu, node, &step);
    PNN_TRY(make_offsets(cpu->planner, &step, error));
    size_t scratch_bytes =
        pnn_late_place(&step.late, pnn_band_scratch(&step.staging, step.band_rows));
    return pnn_dense_add_step(cpu, group,
                              (pnn_step_spec){.name = pnn_node_describe(node)->name,
                                              .config = &step,
                                              .config_bytes = sizeof step,
                                              .scratch_bytes = scratch_bytes,
                                              .units = step.units,
                                              .cost_ns = pnn_product_cost(node),
                                              .execute = execute},
                              order_of(&step), error);
}

static const char *claim(const pnn_node *node) {
    const char *reason = pnn_cpu_check_weights(node);
    if (node->op == &pnn_op_fully_connected) return is_matrix_multiply(node) ? NULL : reason;
    if (!reason && !pnn_convolution_groups(node)) return "the number of groups must be known";
    return reason;
}

/* Integer products gain from their wider set's instructions, however few their channels. Float
 * tiles lose little by a short last vector, so only the number of narrower ones counts. */
static size_t width_of(const pnn_node *node) {
    if (!pnn_has_float_weights(node) || pnn_cpu_check_packable(node)) return 0;
    size_t channels = pnn_dense_layout_of(NULL, node, PNN_WORD_WEIGHTS).panels.channels;
    return pnn_round_up(channels, PNN_MAX_LANES / 2);
}

const pnn_cpu_op pnn_cpu_dense = {.handles = pnn_cpu_is_dense,
                                  .claim = claim,
                                  .width = width_of,
                                  .pack = pnn_dense_pack,
                                  .plan = plan};
