/* A unit of work is a row of the output. Indexes are checked a few dozen at a time, and then their
 * rows are copied or widened. */
#include "ops/movement/gather.h"

#include "backends/cpu/cpu.h"

enum { PICKS_AT_ONCE = 64 };

typedef struct gather_step {
    const pnn_kernels *kernels;
    const pnn_node *node;
    pnn_gathering gathering;
    size_t table_rows;
    size_t row_bytes; /* In the output. */
    bool widens;
} gather_step;

static pnn_status read_picks(const pnn_task *task, size_t first_tuple, size_t count, size_t *picks,
                             pnn_error *error) {
    const gather_step *step = task->config;
    const pnn_shape *rows = &step->gathering.rows;
    pnn_type type = pnn_input(step->node, 1)->type;
    if (rows->rank == 1 && pnn_is_index_type(type)) {
        const uint32_t *narrow = task->slots[1];
        const uint64_t *wide = task->slots[1];
        size_t highest = 0;
        for (size_t i = 0; i < count; i++) {
            picks[i] = type == PNN_INT32 ? narrow[first_tuple + i] : wide[first_tuple + i];
            highest = pnn_max(highest, picks[i]);
        }
        if (highest < step->table_rows) return PNN_OK;
    }
    pnn_indexes indexes = pnn_indexes_of(step->node, task->slots, 1);
    for (size_t i = 0; i < count; i++)
        PNN_TRY(pnn_load_position(&indexes, first_tuple + i, rows->rank, rows, &picks[i], error));
    return PNN_OK;
}

static void widen(const gather_step *step, const void *data, size_t row, float *to) {
    const pnn_tensor_info *table = pnn_input(step->node, 0);
    size_t length = step->gathering.row_length;
    step->kernels->widen_row(&(pnn_narrow_row){table->type, data, row * length, length,
                                               pnn_zero_point(table, row), pnn_scale(table, row)},
                             to);
}

static pnn_status execute(const pnn_task *task, pnn_error *error) {
    const gather_step *step = task->config;
    const pnn_gathering *gathering = &step->gathering;
    for (size_t unit = task->begin, count; unit < task->end; unit += count) {
        size_t table = unit / gathering->picks;
        size_t pick = unit % gathering->picks;
        count = pnn_min(pnn_min(gathering->picks - pick, task->end - unit), PICKS_AT_ONCE);
        size_t picks[PICKS_AT_ONCE];
        PNN_TRY(read_picks(task, table / gathering->tables_in_batch * gathering->picks + pick,
                           count, picks, error));
        size_t first_row = table * step->table_rows;
        char *to = (char *)task->slots[2] + unit * step->row_bytes;
        if (step->widens)
            for (size_t i = 0; i < count; i++)
                widen(step, task->slots[0], first_row + picks[i],
                      (void *)(to + i * step->row_bytes));
        else
            step->kernels->copy_picked(picks, count, step->row_bytes,
                                       (const char *)task->slots[0] + first_row * step->row_bytes,
                                       to);
    }
    return PNN_OK;
}

static bool widens(const pnn_node *node) {
    return pnn_input(node, 0)->type != pnn_output(node)->type;
}

static pnn_status plan(const pnn_cpu_planner *cpu, const pnn_cpu_group *group, pnn_error *error) {
    const pnn_node *node = group->node;
    gather_step step = {.kernels = cpu->kernels, .node = node, .gathering = pnn_gathering_of(node)};
    step.table_rows = (size_t)pnn_shape_elements(&step.gathering.rows);
    step.row_bytes = step.gathering.row_length * pnn_type_size(pnn_output(node)->type);
    step.widens = widens(node);
    size_t rows = step.gathering.tables * step.gathering.picks;
    return pnn_cpu_add_step(cpu, node, 2,
                            (pnn_step_spec){.config = &step,
                                            .config_bytes = sizeof step,
                                            .units = rows,
                                            .cost_ns = rows + pnn_moving_ns(rows, step.row_bytes),
                                            .execute = execute},
                            error);
}

static bool handles(const pnn_node *node) {
    return node->op == &pnn_op_gather || node->op == &pnn_op_gather_nd;
}

static const char *claim(const pnn_node *node) {
    if (!widens(node)) return NULL;
    const pnn_tensor_info *table = pnn_input(node, 0);
    if (!pnn_is_float_node(node) || table->type == PNN_INT16)
        return "it widens only 4 and 8 bits, to float32";
    bool has_row_scales = node->op == &pnn_op_gather && pnn_node_integer(node, "axis") == 0 &&
                          table->quantization.axis == 0;
    return table->quantization.count == 1 || has_row_scales ? NULL : "a row must have one scale";
}

const pnn_cpu_op pnn_cpu_gather = {.handles = handles, .claim = claim, .plan = plan};
