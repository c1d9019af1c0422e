/* Once a row's shortlist is full, few elements get on it. Vectors skip over the others. */
#include "ops/search/top_k.h"
#include "backends/cpu/cpu.h"

typedef struct top_k_step {
    const pnn_kernels *kernels;
    const pnn_node *node;
    pnn_type type;
    size_t length;
    size_t k;
} top_k_step;

static size_t skip_low(const top_k_step *step, const void *row, size_t bar, size_t next) {
    if (step->type == PNN_FLOAT32)
        step->kernels->skip_low_floats(row, bar, &next, step->length);
    else
        step->kernels->skip_low_bytes(row, step->type == PNN_INT8 ? 0x80 : 0, bar, &next,
                                      step->length);
    return next;
}

static pnn_status execute(const pnn_task *task, pnn_error *error) {
    const top_k_step *step = task->config;
    pnn_call call = {
        .node = step->node, .inputs = task->slots, .outputs = task->slots + 1, .error = error};
    size_t row_bytes = step->length * pnn_type_size(step->type);
    for (size_t line = task->begin; line < task->end; line++) {
        const void *row = (const char *)task->slots[0] + line * row_bytes;
        pnn_shortlist list = {{task->scratch, 0}, step->k};
        for (size_t i = 0; i < step->length;) {
            uint64_t key = ~pnn_element_key(step->type, row, i);
            pnn_shortlist_offer(&list, (pnn_ranked){key, (uint32_t)i, (uint32_t)i});
            if (++i >= step->k) i = skip_low(step, row, list.heap.items[0].index, i);
        }
        pnn_top_k_write(&call, &list, line * step->length, line * step->k, 1);
    }
    return PNN_OK;
}

static pnn_status plan(const pnn_cpu_planner *cpu, const pnn_cpu_group *group, pnn_error *error) {
    const pnn_node *node = group->node;
    int axis = pnn_node_axis(node);
    top_k_step step = {.kernels = cpu->kernels,
                       .node = node,
                       .type = pnn_input(node, 0)->type,
                       .length = (size_t)pnn_input(node, 0)->shape.dims[axis],
                       .k = (size_t)pnn_output(node)->shape.dims[axis]};
    size_t rows = pnn_node_units(node);
    return pnn_cpu_add_step(cpu, node, 1,
                            (pnn_step_spec){.config = &step,
                                            .config_bytes = sizeof step,
                                            .scratch_bytes = pnn_node_scratch(node),
                                            .units = rows,
                                            .cost_ns = rows * (step.length / 8 + 100 * step.k),
                                            .execute = execute},
                            error);
}

static bool handles(const pnn_node *node) {
    return node->op == &pnn_op_top_k &&
           (pnn_is_float_node(node) || pnn_is_8_bit(pnn_output(node)->type)) &&
           pnn_node_integer(node, "axis") == -1 && !pnn_node_integer(node, "smallest");
}

const pnn_cpu_op pnn_cpu_top_k = {.handles = handles, .plan = plan};
