#include "partition.h"

#include <math.h>

#include "operators/operators.h"
#include "step.h"

clamp_arguments clamp_of(const pnn_node *node) {
    const pnn_tensor *output = pnn_node_output(node, 0);
    if (is_quantized_byte(output)) {
        int32_t bounds[2];
        pnn_node_stored_bounds(node, bounds);
        return (clamp_arguments){(float)(bounds[0] - zero_point_of(output, 0)),
                                 (float)(bounds[1] - zero_point_of(output, 0))};
    }
    if (!is_float(output)) return ANY_BYTE;
    return (clamp_arguments){real_of(node, "minimum", -INFINITY),
                             real_of(node, "maximum", INFINITY)};
}

launch *add_launch(partition *self, const pnn_node *node, const char *kernel) {
    launch *added = &self->launches[self->launch_count++];
    added->recipe = recipe_of(node);
    added->kernel = kernel;
    added->weights = pnn_node_uploaded(node);
    added->operands[OUTPUT] = pnn_node_output(node, 0);
    added->common.clamp = clamp_of(node);
    return added;
}

const pnn_node *sole_reader(const partition *self, const pnn_tensor *tensor) {
    if (self->next == self->node_count || pnn_tensor_uses(tensor) != 1) return NULL;
    const pnn_node *next = self->nodes[self->next];
    for (size_t i = 0; i < pnn_node_input_count(next); i++)
        if (pnn_node_input(next, i) == tensor) return next;
    return NULL;
}

/* The index of the tensor's writer among the nodes, or their count. */
static size_t writer_index(const partition *self, const pnn_tensor *tensor) {
    const pnn_node *writer = tensor ? pnn_tensor_writer(tensor) : NULL;
    size_t index =
        writer ? pnn_node_position(writer) - pnn_node_position(self->nodes[0]) : SIZE_MAX;
    return index < self->node_count ? index : self->node_count;
}

/* Floats may be narrowed where nothing but these kernels sees them. */
static bool is_narrow(const partition *self, const pnn_tensor *tensor) {
    size_t index = writer_index(self, tensor);
    return self->device->narrows && is_float(tensor) && index < self->node_count &&
           pnn_node_output_count(self->nodes[index]) == 1 &&
           self->inner_uses[index] == pnn_tensor_uses(tensor);
}

static operand_form form_of(const partition *self, const pnn_tensor *tensor) {
    if (!tensor) return (operand_form){0};
    return (operand_form){.flip = type_of(tensor) == PNN_INT8 ? 128 : 0,
                          .zero_point = is_quantized_byte(tensor) ? zero_point_of(tensor, 0) : 0,
                          .is_narrow = type_of(tensor) == PNN_FLOAT16 || is_narrow(self, tensor)};
}

/* Counts the inner uses, and gives the most launches that the nodes can need. */
static pnn_status survey(partition *self, size_t *most_launches, pnn_error *error) {
    for (size_t n = 0; n < self->node_count; n++) {
        const pnn_node *node = self->nodes[n];
        const char *reason = check_sizes(node);
        if (reason)
            return pnn_fail(error, PNN_LIMIT_EXCEEDED, "node %zu (%s): %s",
                            pnn_node_describe(node)->origin_index, pnn_node_describe(node)->origin,
                            reason);
        size_t inputs = pnn_node_input_count(node), outputs = pnn_node_output_count(node);
        *most_launches += inputs > outputs ? inputs : outputs;
        for (size_t i = 0; i < inputs; i++)
            self->inner_uses[writer_index(self, pnn_node_input(node, i))]++;
    }
    return PNN_OK;
}

static pnn_status add_step(const partition *self, pnn_planner *planner, pnn_error *error) {
    launch_list list = {self->launches, self->launch_count};
    void *memory;
    TRY(pnn_planner_allocate(planner, list.count * OPERANDS * (sizeof(void *) + sizeof(uint32_t)),
                             &memory, error));
    const pnn_tensor **operands = memory;
    uint32_t *stages = (void *)(operands + list.count * OPERANDS);
    for (size_t i = 0; i < list.count; i++)
        for (size_t operand = 0; operand < OPERANDS; operand++) {
            const pnn_tensor *tensor = self->launches[i].operands[operand];
            self->launches[i].common.forms[operand] = form_of(self, tensor);
            operands[slot_of(&list, i, operand)] = tensor;
            stages[slot_of(&list, i, operand)] = (uint32_t)i;
        }
    pnn_step_spec spec = {.size = sizeof spec,
                          .name = "partition",
                          .nodes = self->nodes,
                          .node_count = self->node_count,
                          .operands = operands,
                          .input_count = list.count * OUTPUT,
                          .output_count = list.count,
                          .config = &list,
                          .config_bytes = sizeof list,
                          .stages = stages};
    set_step_functions(&spec);
    return pnn_planner_add_step(planner, &spec, error);
}

pnn_status plan_partition(void *device, const pnn_node *const *nodes, size_t count,
                          pnn_planner *planner, pnn_error *error) {
    void *memory;
    TRY(pnn_planner_allocate(planner, (count + 1) * sizeof(size_t), &memory, error));
    partition self = {device, nodes, count, .inner_uses = memory};
    size_t most_launches = 0;
    TRY(survey(&self, &most_launches, error));
    TRY(pnn_planner_allocate(planner, most_launches * sizeof(launch), &memory, error));
    self.launches = memory;
    while (self.next < count) {
        const pnn_node *node = nodes[self.next++];
        operator_of(node)->family->plan(&self, node);
    }
    return add_step(&self, planner, error);
}
