/* An 8-bit 3x3 convolution at stride 1, with four ninths of the multiplications and the same bits.
 * A unit of work is a row of 2x2 tiles. */
#include "backends/cpu/steps/weighted/dense.h"
#include "backends/cpu/steps/weighted/staging.h"

enum { SIDE = 4, POINTS = SIDE * SIDE, MOST_BAND_TILES = 4 * PNN_WINOGRAD_BLOCK };

typedef struct winograd_step {
    pnn_staging staging; /* For a whole number of tiles. */
    pnn_winograd_band band;
    size_t band_units;
    size_t points_offset; /* In scratch. */
    size_t sums_offset;
} winograd_step;

/* For each point. */
static pnn_panels panels_of(const pnn_kernels *kernels, const pnn_node *node) {
    const int64_t *dims = pnn_input(node, 1)->shape.dims;
    return (pnn_panels){kernels, false, PNN_WORD_WEIGHTS, (size_t)dims[0], 1, (size_t)dims[3]};
}

static void transform_taps(const int32_t *taps, int32_t *points, size_t stride) {
    points[0] = 2 * taps[0];
    points[stride] = taps[0] + taps[stride] + taps[2 * stride];
    points[2 * stride] = taps[0] - taps[stride] + taps[2 * stride];
    points[3 * stride] = 2 * taps[2 * stride];
}

static void pack_filter(const pnn_node *node, size_t channel, size_t input, int16_t *packed,
                        size_t point_weights) {
    const pnn_tensor_info *info = pnn_input(node, 1);
    const void *filters = pnn_tensor_constant(pnn_node_input(node, 1));
    size_t inputs = (size_t)info->shape.dims[3];
    int32_t half_done[3 * SIDE];
    int32_t points[POINTS];
    for (size_t y = 0; y < 3; y++) {
        int32_t taps[3];
        for (size_t x = 0; x < 3; x++)
            taps[x] = (int32_t)pnn_load_integer(info->type, filters,
                                                ((channel * 3 + y) * 3 + x) * inputs + input) -
                      pnn_zero_point(info, channel);
        transform_taps(taps, half_done + y * SIDE, 1);
    }
    for (size_t x = 0; x < SIDE; x++) transform_taps(half_done + x, points + x, SIDE);
    for (size_t i = 0; i < POINTS; i++) packed[i * point_weights] = (int16_t)points[i];
}

pnn_status pnn_winograd_pack_bytes(const pnn_kernels *kernels, const pnn_node *node,
                                   pnn_packer *packer, pnn_error *error) {
    pnn_panels panels = panels_of(kernels, node);
    size_t channels = panels.channels;
    size_t point_bytes = pnn_panels_bytes(&panels);
    void *packed;
    PNN_TRY(pnn_cpu_begin_packing(
        node, (pnn_packing){.channels = channels, .places = channels, .winograd_size = 2},
        POINTS * point_bytes, packer, &packed, error));
    for (size_t first = 0, count; first < channels; first += count) {
        count = pnn_panel_channels(first, channels, kernels->lanes, false);
        size_t width = pnn_round_up(count, kernels->lanes);
        int16_t *panel = (int16_t *)packed + first * pnn_round_up(panels.run_length, 2);
        for (size_t k = 0; k < panels.run_length; k++)
            for (size_t lane = 0; lane < count; lane++)
                pack_filter(node, first + lane, k, panel + (k / 2 * width + lane) * 2 + k % 2,
                            point_bytes / sizeof *panel);
    }
    return PNN_OK;
}

static pnn_status execute(const pnn_task *task, pnn_error *error) {
    (void)error;
    const winograd_step *step = task->config;
    size_t height = step->band.height;
    size_t in_image = pnn_divide_up(height, 2);
    pnn_winograd_band band = step->band;
    size_t row_bytes = band.width * band.gemm.channels * band.gemm.requantization.output_size;
    band.points = (int16_t *)((char *)task->scratch + step->points_offset);
    band.sums = (int32_t *)((char *)task->scratch + step->sums_offset);
    pnn_staging_begin(&step->staging, task);
    for (size_t unit = task->begin, units; unit < task->end; unit += units) {
        size_t image = unit / in_image;
        size_t row = unit % in_image * 2;
        units = pnn_min(pnn_min(task->end - unit, in_image - row / 2), step->band_units);
        pnn_stage_band(&step->staging, task, (int64_t)image, (int64_t)row, 2 * units, &band.gemm);
        band.height = pnn_min(2 * units, height - row);
        band.gemm.output =
            (char *)task->slots[PNN_DENSE_OUTPUT] + (image * height + row) * row_bytes;
        step->staging.kernels->winograd_bytes(&band);
    }
    return PNN_OK;
}

pnn_status pnn_winograd_plan_bytes(const pnn_cpu_planner *cpu, const pnn_cpu_group *group,
                                   pnn_error *error) {
    const pnn_node *node = group->node;
    pnn_panels panels = panels_of(cpu->kernels, node);
    pnn_window window = pnn_node_window(node);
    /* An odd number of cache lines, so that a tile's points fall in different sets. There is room
     * for the junk that may end the last run. */
    size_t line = PNN_ALIGNMENT / sizeof(int16_t);
    size_t point_lines = pnn_divide_up(PNN_WINOGRAD_BLOCK * panels.run_length + 1, line) | 1;
    winograd_step step = {.band = {.gemm = pnn_panels_gemm(&panels),
                                   .inputs = panels.run_length,
                                   .height = (size_t)window.y.output,
                                   .width = (size_t)window.x.output,
                                   .point_stride = point_lines * line,
                                   .point_weights = pnn_panels_bytes(&panels) / sizeof(int16_t)}};
    window.y.output += window.y.output % 2;
    window.x.output += window.x.output % 2;
    step.staging = pnn_staging_for(cpu->kernels, node, window);
    step.band.row_stride = step.staging.tap_row_step;
    step.band.gemm.weights = pnn_cpu_packed_weights(node, &step.band.gemm.requantization);
    size_t in_image = (size_t)window.y.output / 2;
    step.band_units =
        pnn_min(pnn_max(MOST_BAND_TILES / ((size_t)window.x.output / 2), 2), in_image);
    step.points_offset = pnn_band_scratch(&step.staging, 2 * step.band_units);
    step.sums_offset = pnn_add_sizes(step.points_offset, POINTS * point_lines * PNN_ALIGNMENT);

    void *memory;
    PNN_TRY(
        pnn_planner_allocate(cpu->planner, PNN_WINOGRAD_BLOCK * sizeof(size_t), &memory, error));
    size_t *offsets = memory;
    for (size_t i = 0; i < PNN_WINOGRAD_BLOCK; i++) offsets[i] = i * panels.run_length;
    step.band.gemm.row_offsets = step.band.gemm.run_offsets = offsets;
    size_t sums = 2 * cpu->kernels->lanes * PNN_WINOGRAD_BLOCK * (POINTS + 4);
    return pnn_dense_add_step(
        cpu, group,
        (pnn_step_spec){.name = "winograd_convolution",
                        .config = &step,
                        .config_bytes = sizeof step,
                        .scratch_bytes = pnn_add_sizes(step.sums_offset, sums * sizeof(int32_t)),
                        .units = (size_t)window.batch * in_image,
                        .cost_ns = pnn_node_multiply_adds(node) / 60,
                        .execute = execute},
        error);
}
