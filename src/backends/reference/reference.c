/* Runs each node by its operator's definition. */
#include <string.h>

#include "backends/backends.h"
#include "graph/graph.h"

typedef struct reference_step {
    const pnn_node *node;
} reference_step;

static const char *describe(void *device) {
    (void)device;
    return "plain C";
}

static const char *claim(void *device, const pnn_node *node) {
    (void)device;
    return node->op->flags & PNN_OP_OPAQUE && !node->custom
               ? "this custom operator is not registered"
               : NULL;
}

static pnn_status execute(const pnn_task *task, pnn_error *error) {
    const pnn_node *node = ((const reference_step *)task->config)->node;
    return node->op->reference(&(pnn_call){node, task->slots, task->slots + node->input_count,
                                           task->begin, task->end, task->scratch, error});
}

static pnn_status plan_node(const pnn_node *node, pnn_planner *planner, pnn_error *error) {
    void *memory;
    PNN_TRY(pnn_planner_allocate(planner, (node->input_count + node->output_count) * sizeof(void *),
                                 &memory, error));
    const pnn_tensor **operands = memory;
    memcpy(operands, node->inputs, node->input_count * sizeof(void *));
    memcpy(operands + node->input_count, node->outputs, node->output_count * sizeof(void *));
    pnn_step_spec spec = {
        .size = sizeof spec,
        .name = node->op->name,
        .nodes = &node,
        .node_count = 1,
        .operands = operands,
        .input_count = node->input_count,
        .output_count = node->output_count,
        .strided_inputs = node->op->flags & PNN_OP_WINDOWED ? 1 : 0,
        .config = &(reference_step){node},
        .config_bytes = sizeof(reference_step),
        .scratch_bytes = pnn_node_scratch(node),
        .units = pnn_node_units(node),
        .cost_ns = pnn_node_work(node) + 10 * pnn_tensor_elements(node->outputs[0]),
        .real_time = !node->custom || node->custom->real_time,
        .execute = execute,
    };
    if (node->op->flags & PNN_OP_ELEMENTWISE)
        for (size_t i = 0; i < node->input_count && i < 32; i++)
            if (node->inputs[i] && node->inputs[i]->info.type == node->outputs[0]->info.type)
                spec.in_place_inputs |= 1U << i;
    return pnn_planner_add_step(planner, &spec, error);
}

static pnn_status plan(void *device, const pnn_node *const *nodes, size_t count,
                       pnn_planner *planner, pnn_error *error) {
    (void)device;
    for (size_t i = 0; i < count; i++) PNN_TRY(plan_node(nodes[i], planner, error));
    return PNN_OK;
}

const pnn_backend pnn_reference_backend = {
    .size = sizeof(pnn_backend),
    .version = PNN_BACKEND_VERSION,
    .name = "reference",
    .describe = describe,
    .claim = claim,
    .plan = plan,
};
