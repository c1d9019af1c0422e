/* A product works through its output a band of rows at a time: it stages the band's inputs, and
 * then multiplies blocks of its pixels by the weights. */
#include "backends/cpu/steps/weighted/dense.h"

#include "backends/cpu/steps/weighted/staging.h"

enum {
    /* Weights this small stay in the first cache, so short blocks, which write their outputs in
     * order, cost nothing. Larger ones are best read once for many rows. */
    CACHED_WEIGHT_BYTES = 16384,
    SHORT_BLOCK_ROWS = 48,
    BAND_BYTES = 131072,
};

typedef struct dense_step {
    pnn_staging staging;
    pnn_gemm gemm;
    size_t band_rows;
    size_t block_pixels;
    size_t unit_rows; /* In a unit of work, or 0 if a unit is a panel of channels. */
    size_t panels;
} dense_step;

static void multiply_band(const dense_step *step, const pnn_task *task, pnn_gemm *gemm,
                          size_t first_pixel, size_t pixels) {
    size_t size = step->staging.is_float ? sizeof(float) : 1;
    size_t tile_rows = step->staging.kernels->tile_rows;
    for (size_t done = 0; done < pixels; done += gemm->rows) {
        /* A last few pixels are not worth their own pass over the weights. */
        gemm->rows =
            pixels - done < step->block_pixels + tile_rows ? pixels - done : step->block_pixels;
        gemm->row_offsets = step->gemm.row_offsets + done;
        size_t pixel = first_pixel + done;
        gemm->output = (char *)task->slots[PNN_DENSE_OUTPUT] + pixel * gemm->channels * size;
        if (gemm->epilogue.residual_channels)
            gemm->epilogue.residual = (const float *)task->slots[PNN_DENSE_RESIDUAL] +
                                      pixel * gemm->epilogue.residual_channels;
        (step->staging.is_float ? step->staging.kernels->gemm_floats
                                : step->staging.kernels->gemm_bytes)(gemm);
    }
}

static pnn_status execute(const pnn_task *task, pnn_error *error) {
    (void)error;
    const dense_step *step = task->config;
    const pnn_window *window = &step->staging.window;
    size_t height = (size_t)window->y.output;
    size_t width = (size_t)window->x.output;
    pnn_gemm gemm = step->gemm;
    gemm.epilogue.slopes = task->slots[PNN_DENSE_SLOPES];
    size_t row = 0;
    size_t end = (size_t)window->batch * height;
    bool is_staged_already = false;
    if (step->unit_rows) {
        row = task->begin * step->unit_rows;
        end = pnn_min(task->end * step->unit_rows, end);
    } else {
        gemm.first_channel = task->begin * 2 * step->staging.kernels->lanes;
        if (task->end < step->panels)
            gemm.end_channel = task->end * 2 * step->staging.kernels->lanes;
        is_staged_already = task->resumed && step->staging.kind != PNN_READ_IN_PLACE &&
                            window->batch == 1 && step->band_rows >= height;
    }

    for (size_t rows; row < end; row += rows) {
        rows = pnn_min(pnn_min(end - row, height - row % height), step->band_rows);
        gemm.input = is_staged_already
                         ? task->scratch
                         : pnn_stage_band(&step->staging, task->slots[PNN_DENSE_INPUT],
                                          (int64_t)(row / height), (int64_t)(row % height), rows,
                                          task->scratch);
        multiply_band(step, task, &gemm, row * width, rows * width);
    }
    return PNN_OK;
}

static bool is_pointwise(const pnn_window_axis *axis) {
    return axis->kernel == 1 && axis->stride == 1 && axis->input == axis->output;
}

/* Where neighbours do not matter, the pixels are one tall column, so that bands can cut anywhere.
 */
static pnn_window window_of(const pnn_node *node, pnn_dense_layout layout) {
    if (node->op != &pnn_op_fully_connected) {
        pnn_window window = pnn_node_window(node);
        if (!is_pointwise(&window.y) || !is_pointwise(&window.x) ||
            pnn_tensor_row_stride(pnn_node_input(node, 0)))
            return window;
    }
    int64_t pixels = (int64_t)(pnn_tensor_elements(pnn_node_output(node, 0)) / layout.channels);
    return (pnn_window){1,
                        {pixels, pixels, 1, 1, 1, 0},
                        {1, 1, 1, 1, 1, 0},
                        (int64_t)layout.run_length,
                        (int64_t)layout.channels,
                        (int64_t)layout.run_length};
}

/* Returns the units of work. */
static size_t choose_sizes(const pnn_cpu_planner *cpu, const pnn_node *node, dense_step *step) {
    const pnn_window *window = &step->staging.window;
    size_t tile_rows = cpu->kernels->tile_rows;
    size_t height = (size_t)window->y.output;
    size_t width = (size_t)window->x.output;
    size_t weight_bytes =
        step->gemm.runs * step->gemm.run_length * step->gemm.channels * step->staging.element_size;
    step->block_pixels = weight_bytes <= CACHED_WEIGHT_BYTES
                             ? SHORT_BLOCK_ROWS
                             : (PNN_MAX_GEMM_ROWS / tile_rows - 1) * tile_rows;

    size_t room = BAND_BYTES;
    if (step->staging.kind != PNN_READ_IN_PLACE)
        room = pnn_min(room, pnn_cpu_scratch_allowance(cpu, node));
    size_t unit_rows = pnn_divide_up(tile_rows, width);
    size_t wanted = pnn_max(PNN_MAX_GEMM_ROWS / width, 4 * (size_t)(window->y.kernel - 1));
    size_t rows = unit_rows;
    while (rows < height && rows < wanted &&
           pnn_band_bytes(&step->staging, rows + unit_rows) <= room)
        rows += unit_rows;
    step->band_rows = pnn_min(rows, height);

    /* Threads that share out rows each read all of the weights; those that share out channels each
     * read all of the input. */
    size_t threads = pnn_planner_threads(cpu->planner);
    size_t row_units = pnn_divide_up((size_t)window->batch * height, unit_rows);
    for (size_t first = 0; first < step->gemm.channels; step->panels++)
        first += pnn_panel_channels(first, step->gemm.channels, cpu->kernels->lanes,
                                    step->staging.is_float);
    bool by_channels = step->panels > row_units && row_units < 8 * threads;
    step->unit_rows = by_channels ? 0 : unit_rows;
    return by_channels ? step->panels : row_units;
}

static pnn_status make_offsets(pnn_planner *planner, pnn_dense_layout layout, dense_step *step,
                               pnn_error *error) {
    const pnn_staging *staging = &step->staging;
    size_t width = (size_t)staging->window.x.output;
    size_t pixels = step->band_rows * width;
    void *memory;
    PNN_TRY(pnn_planner_allocate(planner, (pixels + layout.runs) * sizeof(size_t), &memory, error));
    size_t *rows = memory;
    size_t *runs = rows + pixels;
    for (size_t i = 0; i < pixels; i++)
        rows[i] = i / width * staging->output_row_step + i % width * staging->output_column_step;
    for (size_t i = 0; i < layout.runs; i++)
        runs[i] = i / layout.runs_in_row * staging->tap_row_step +
                  i % layout.runs_in_row * staging->tap_column_step;
    step->gemm.row_offsets = rows;
    step->gemm.run_offsets = runs;
    return PNN_OK;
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
                              pnn_step_spec spec, pnn_error *error) {
    const pnn_node *members[] = {group->node, group->residual_pad, group->add, group->prelu};
    size_t count = 0;
    for (size_t i = 0; i < PNN_COUNT(members); i++)
        if (members[i]) members[count++] = members[i];
    const pnn_tensor *operands[] = {[PNN_DENSE_INPUT] = pnn_node_input(group->node, 0),
                                    [PNN_DENSE_RESIDUAL] = group->residual,
                                    [PNN_DENSE_SLOPES] =
                                        group->prelu ? pnn_node_input(group->prelu, 1) : NULL,
                                    [PNN_DENSE_OUTPUT] = pnn_node_output(members[count - 1], 0)};
    spec.size = sizeof spec;
    spec.nodes = members;
    spec.node_count = count;
    spec.operands = operands;
    spec.input_count = PNN_DENSE_OUTPUT;
    spec.output_count = 1;
    spec.in_place_inputs = 1 << PNN_DENSE_RESIDUAL;
    spec.strided_inputs = group->node->op->flags & PNN_OP_WINDOWED ? 1 << PNN_DENSE_INPUT : 0;
    spec.real_time = true;
    return pnn_planner_add_step(cpu->planner, &spec, error);
}

static pnn_status plan(const pnn_cpu_planner *cpu, const pnn_cpu_group *group, pnn_error *error) {
    const pnn_node *node = group->node;
    size_t winograd_size = pnn_cpu_packed_form(node);
    if (winograd_size) return pnn_winograd_plan(cpu, group, winograd_size, error);
    pnn_dense_layout layout = pnn_dense_layout_of(node);
    dense_step step = {
        .staging = pnn_staging_for(cpu->kernels, node, window_of(node, layout)),
        .gemm = {.runs = layout.runs,
                 .run_length = layout.padded_run_length,
                 .end_channel = layout.channels,
                 .channels = layout.channels,
                 .epilogue = pnn_dense_epilogue(group)},

    };
    step.gemm.weights = pnn_cpu_packed_weights(node, layout.channels, &step.gemm.requantization);
    size_t units = choose_sizes(cpu, node, &step);
    PNN_TRY(make_offsets(cpu->planner, layout, &step, error));
    pnn_step_spec spec = {
        .name = pnn_node_describe(node)->name,
        .config = &step,
        .config_bytes = sizeof step,
        .units = units,
        .cost_ns = pnn_node_multiply_adds(node) / 40 +
                   pnn_tensor_elements(pnn_node_output(node, 0)) / 8 +
                   pnn_tensor_elements(pnn_node_input(node, 1)) / 16,
        .execute = execute,
    };
    /* One more element, for the junk that may end the last run. */
    if (step.staging.kind != PNN_READ_IN_PLACE)
        spec.scratch_bytes =
            pnn_add_sizes(pnn_band_bytes(&step.staging, step.band_rows), sizeof(int16_t));
    return pnn_dense_add_step(cpu, group, spec, error);
}

static const char *claim(const pnn_node *node) {
    const char *reason = pnn_cpu_check_constant_weights(node);
    if (!reason && node->op == &pnn_op_convolution &&
        pnn_cpu_input_channels(node) != pnn_input(node, 1)->shape.dims[3])
        return "the input's channels must be known, and in one group";
    return reason;
}

const pnn_cpu_op pnn_cpu_dense = {
    .handles = pnn_cpu_is_dense, .claim = claim, .pack = pnn_dense_pack, .plan = plan};
