#include "plan/placement.h"

#include "base/sizes.h"
#include "graph/evaluate.h"

/* `known` says, by tensor index, which tensors a plan will hold as constants. */
static bool planning_computes(const pnn_node *node, const bool *known) {
    if (node->op->flags & PNN_OP_READS_SHAPE) return true;
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] && !known[node->inputs[i]->index]) return false;
    return true;
}

static const char *check_node(const pnn_node *node, const bool *known) {
    const char *reason = pnn_node_check(node);
    for (size_t i = 0; !reason && i < node->input_count; i++)
        if (pnn_node_shape_depends_on(node, i) && !known[node->inputs[i]->index])
            reason = "an operand that decides the shape is not known until the run";
    return reason;
}

static void append_types(pnn_error *error, pnn_tensor *const *tensors, size_t count) {
    const char *separator = "";
    for (size_t i = 0; i < count; i++) {
        if (!tensors[i]) continue;
        pnn_error_append(error, "%s%s", separator, pnn_type_name(tensors[i]->info.type));
        separator = ", ";
    }
    if (!*separator) pnn_error_append(error, "none");
}

static void append_node(pnn_error *error, const pnn_node *node, bool is_first) {
    pnn_error_append(error, "%snode %zu (%s: ", is_first ? "" : "; ", node->info.origin_index,
                     node->info.origin);
    append_types(error, node->inputs, node->input_count);
    pnn_error_append(error, " -> ");
    append_types(error, node->outputs, node->output_count);
    pnn_error_append(error, "): ");
}

static bool find_device(pnn_node *node, const pnn_device *const *devices, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (devices[i]->backend.claim(devices[i]->handle, node)) continue;
        node->device = devices[i];
        node->info.backend = devices[i]->info.name;
        return true;
    }
    return false;
}

pnn_status pnn_place_nodes(pnn_graph *graph, const pnn_device *const *devices, size_t device_count,
                           pnn_arena *temporary, size_t *refused, pnn_error *error) {
    bool *known = pnn_arena_array(temporary, bool, graph->tensor_count);
    if (!known) return pnn_out_of_memory(error);
    for (size_t i = 0; i < graph->tensor_count; i++) known[i] = graph->tensors[i]->is_constant;

    for (size_t n = 0; n < graph->node_count; n++) {
        pnn_node *node = graph->nodes[n];
        bool computed = planning_computes(node, known);
        for (size_t i = 0; i < node->output_count; i++) known[node->outputs[i]->index] = computed;
        const char *reason = check_node(node, known);
        if (!reason &&
            (computed || node->op->flags & PNN_OP_VIEW || find_device(node, devices, device_count)))
            continue;

        append_node(error, node, (*refused)++ == 0);
        if (reason) pnn_error_append(error, "%s", reason);
        for (size_t i = 0; !reason && i < device_count; i++)
            pnn_error_append(error, "%s%s: %s", i ? ", and " : "", devices[i]->info.name,
                             devices[i]->backend.claim(devices[i]->handle, node));
    }
    return PNN_OK;
}

struct pnn_packer {
    pnn_node *node;
    pnn_arena *weights;
    uint64_t absorbed; /* A bit for each input. */
};

pnn_status pnn_packer_allocate(pnn_packer *packer, size_t bytes, void **packed, pnn_error *error) {
    pnn_arena *weights = packer->weights;
    if (packer->node->packed)
        return pnn_fail(error, PNN_BACKEND_FAILED, "a node has only one block of packed weights");
    PNN_TRY(pnn_check_memory_limit(weights->environment, pnn_add_sizes(weights->bytes, bytes),
                                   "packing the weights", error));
    packer->node->packed = *packed = pnn_arena_allocate(weights, pnn_max(bytes, PNN_ALIGNMENT), 1);
    packer->node->packed_bytes = bytes;
    return *packed ? PNN_OK : pnn_out_of_memory(error);
}

void pnn_packer_absorb(pnn_packer *packer, size_t input) {
    if (input < 64 && pnn_node_input(packer->node, input) &&
        !pnn_node_shape_depends_on(packer->node, input))
        packer->absorbed |= UINT64_C(1) << input;
}

pnn_status pnn_pack_nodes(pnn_graph *graph, pnn_arena *weights, pnn_arena *temporary,
                          pnn_error *error) {
    size_t *absorbed_uses = pnn_arena_array(temporary, size_t, graph->tensor_count);
    if (!absorbed_uses) return pnn_out_of_memory(error);
    for (size_t n = 0; n < graph->node_count; n++) {
        pnn_node *node = graph->nodes[n];
        if (!node->device || !node->device->backend.pack) continue;
        pnn_packer packer = {node, weights, 0};
        pnn_status status = node->device->backend.pack(node->device->handle, node, &packer, error);
        if (status != PNN_OK) {
            pnn_error_at_node(error, node);
            return status;
        }
        for (size_t i = 0; packer.absorbed; i++, packer.absorbed >>= 1) {
            pnn_tensor *input = node->inputs[i];
            if (packer.absorbed & 1 && ++absorbed_uses[input->index] == input->uses)
                input->data = NULL;
        }
    }
    return PNN_OK;
}
