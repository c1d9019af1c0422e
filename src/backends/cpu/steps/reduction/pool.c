/* Pools, and means, which are pools over everything between their outer and inner axes. A unit of
 * work is some of an output row's channels. */
#include "backends/cpu/cpu.h"
#include "ops/reduction/mean.h"

enum { UNIT_CHANNELS = 64 };

typedef struct pool_step {
    const pnn_kernels *kernels;
    pnn_window window;
    size_t element_size;
    size_t units_in_row;
    pnn_pooling row;
    bool is_byte_mean;
    pnn_byte_mean mean;
} pool_step;

static pnn_status execute(const pnn_task *task, pnn_error *error) {
    (void)error;
    const pool_step *step = task->config;
    const pnn_window *window = &step->window;
    size_t size = step->element_size;
    size_t channels = (size_t)window->input_channels;
    pnn_pooling row = step->row;
    for (size_t unit = task->begin; unit < task->end;) {
        int64_t index = (int64_t)(unit / step->units_in_row);
        size_t part = unit % step->units_in_row;
        size_t parts = pnn_min(step->units_in_row - part, task->end - unit);
        size_t first = part * UNIT_CHANNELS;
        unit += parts;

        pnn_taps taps = pnn_window_taps(&window->y, index % window->y.output);
        size_t pixel =
            pnn_window_pixel(window, index / window->y.output, taps.first + taps.begin, 0);
        row.input = (const char *)task->slots[0] + (pixel + first) * size;
        row.rows = (size_t)(taps.end - taps.begin);
        row.channels = pnn_min(channels - first, parts * UNIT_CHANNELS);
        row.output =
            (char *)task->slots[1] + ((size_t)(index * window->x.output) * channels + first) * size;
        if (step->is_byte_mean) {
            pnn_byte_mean mean = step->mean;
            mean.input = row.input;
            mean.channels = row.channels;
            mean.output = row.output;
            step->kernels->mean_bytes(&mean);
        } else {
            (size == 1 ? step->kernels->pool_bytes : step->kernels->pool_floats)(&row);
        }
    }
    return PNN_OK;
}

static pnn_status add_step(const pnn_cpu_planner *cpu, const pnn_node *node, pool_step *step,
                           pnn_error *error) {
    const pnn_window *window = &step->window;
    int32_t flip = pnn_byte_input_of(pnn_input(node, 0)).flip;
    step->kernels = cpu->kernels;
    step->element_size = pnn_type_size(pnn_output(node)->type);
    step->units_in_row = pnn_divide_up((size_t)window->input_channels, UNIT_CHANNELS);
    step->row = (pnn_pooling){.x = window->x,
                              .pixel_stride = (size_t)window->input_channels,
                              .row_stride = (size_t)window->row_stride,
                              .averages = node->op != &pnn_op_max_pool,
                              .bounds = pnn_node_bounds(node),
                              .byte_input = {flip, flip}};
    if (!pnn_is_float_node(node)) step->row.range = pnn_node_range(node);
    return pnn_cpu_add_step(
        cpu, node, 1,
        (pnn_step_spec){.config = step,
                        .config_bytes = sizeof *step,
                        .units = (size_t)(window->batch * window->y.output) * step->units_in_row,
                        .cost_ns = pnn_node_work(node) / 8,
                        .execute = execute},
        error);
}

static const char *claim_pool(const pnn_node *node) {
    const int64_t *size = pnn_node_integers(node, "window");
    return !pnn_is_float_node(node) && size[0] * size[1] > PNN_MAX_BYTE_POOL
               ? "the window is too large for 32-bit sums"
               : NULL;
}

static pnn_status plan_pool(const pnn_cpu_planner *cpu, const pnn_cpu_group *group,
                            pnn_error *error) {
    return add_step(cpu, group->node, &(pool_step){.window = pnn_node_window(group->node)}, error);
}

static const char *claim_mean(const pnn_node *node) {
    if (pnn_input(node, 0)->shape.rank == PNN_OPEN || !pnn_tensor_constant(pnn_node_input(node, 1)))
        return "the input's rank and the axes must be known";
    unsigned axes = pnn_mean_axes(node);
    /* Adding the lowest bit carries through all of them only if they are adjacent. */
    return (axes + (axes & -axes)) & axes ? "the axes must be adjacent" : NULL;
}

static pnn_status plan_mean(const pnn_cpu_planner *cpu, const pnn_cpu_group *group,
                            pnn_error *error) {
    const pnn_node *node = group->node;
    const pnn_shape *shape = &pnn_input(node, 0)->shape;
    unsigned axes = pnn_mean_axes(node);
    int begin = axes ? __builtin_ctz(axes) : 0;
    int end = begin + __builtin_popcount(axes);
    int64_t count = pnn_shape_product(shape, begin, end);
    int64_t inner = pnn_shape_product(shape, end, shape->rank);
    pool_step step = {.window = {pnn_shape_product(shape, 0, begin),
                                 {1, 1, 1, 1, 1, 0},
                                 {count, 1, count, 1, 1, 0},
                                 inner,
                                 inner,
                                 count * inner},
                      .is_byte_mean = !pnn_is_float_node(node)};
    if (step.is_byte_mean)
        step.mean = (pnn_byte_mean){.count = (size_t)count,
                                    .stride = (size_t)inner,
                                    .byte_input = pnn_byte_input_of(pnn_input(node, 0)),
                                    .multiplier = pnn_mean_multiplier(node, (size_t)count),
                                    .byte_output = pnn_byte_output_of(node)};
    return add_step(cpu, node, &step, error);
}

static bool is_pool(const pnn_node *node) {
    return (node->op == &pnn_op_average_pool || node->op == &pnn_op_max_pool) &&
           pnn_output(node)->type != PNN_INT16;
}

static bool is_mean(const pnn_node *node) {
    return node->op == &pnn_op_mean && pnn_output(node)->type != PNN_INT16;
}

const pnn_cpu_op pnn_cpu_pool = {.handles = is_pool, .claim = claim_pool, .plan = plan_pool};
const pnn_cpu_op pnn_cpu_mean = {.handles = is_mean, .claim = claim_mean, .plan = plan_mean};
