/* Takes a `concatenate` of one input, which is a copy, and nothing else. Listed first, it splits a
 * graph even for a backend that claims every operator. */
#include <string.h>

#include <pinnace/backend.h>

static const char *claim(void *device, const pnn_node *node) {
    (void)device;
    bool is_copy = strcmp(pnn_node_describe(node)->name, "concatenate") == 0 &&
                   pnn_node_input_count(node) == 1;
    return is_copy ? NULL : "it only copies";
}

static pnn_status execute(const pnn_task *task, pnn_error *error) {
    (void)error;
    memcpy(task->slots[1], task->slots[0], *(const size_t *)task->config);
    return PNN_OK;
}

static pnn_status plan(void *device, const pnn_node *const *nodes, size_t count,
                       pnn_planner *planner, pnn_error *error) {
    (void)device;
    pnn_status status = PNN_OK;
    for (size_t i = 0; i < count && status == PNN_OK; i++) {
        const pnn_tensor *operands[] = {pnn_node_input(nodes[i], 0), pnn_node_output(nodes[i], 0)};
        const pnn_tensor_info *info = pnn_tensor_describe(operands[1]);
        size_t bytes = (size_t)pnn_shape_elements(&info->shape) * pnn_type_size(info->type);
        pnn_step_spec spec = {.size = sizeof spec,
                              .name = "pass",
                              .nodes = &nodes[i],
                              .node_count = 1,
                              .operands = operands,
                              .input_count = 1,
                              .output_count = 1,
                              .config = &bytes,
                              .config_bytes = sizeof bytes,
                              .execute = execute};
        status = pnn_planner_add_step(planner, &spec, error);
    }
    return status;
}

const pnn_backend pnn_plugin = {.size = sizeof(pnn_backend),
                                .version = PNN_BACKEND_VERSION,
                                .name = "neighbour",
                                .claim = claim,
                                .plan = plan};
