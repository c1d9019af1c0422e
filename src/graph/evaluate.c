#include "graph/evaluate.h"

#include "base/sizes.h"

static bool has_wrong_shape_operand(const pnn_node *node, size_t input) {
    return pnn_node_shape_depends_on(node, input) && node->op->shape_inputs >> input & 1 &&
           !pnn_is_index_type(node->inputs[input]->info.type);
}

static bool can_infer(const pnn_node *node) {
    for (size_t i = 0; i < node->input_count; i++) {
        const pnn_tensor *input = node->inputs[i];
        if (!input) continue;
        if (input->info.shape.rank == PNN_OPEN) return false;
        if ((pnn_node_shape_depends_on(node, i) && !input->data) ||
            has_wrong_shape_operand(node, i))
            return false;
    }
    return true;
}

void pnn_node_open_outputs(const pnn_node *node) {
    for (size_t i = 0; i < node->output_count; i++)
        node->outputs[i]->info.shape = (pnn_shape){.rank = PNN_OPEN};
}

pnn_status pnn_defer_fault(const pnn_graph *graph, pnn_node *node, pnn_status status,
                           const char *message, pnn_error *error) {
    if (status == PNN_OK) return PNN_OK;
    if (status == PNN_BAD_VALUE) status = PNN_BAD_MODEL;
    if (!graph->is_body || (status != PNN_BAD_MODEL && status != PNN_LIMIT_EXCEEDED))
        return pnn_fail(error, status, "%s", message);
    node->is_faulty = true;
    pnn_node_open_outputs(node);
    return PNN_OK;
}

static void infer_rank(const pnn_node *node) {
    pnn_node_open_outputs(node);
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] && node->inputs[i]->info.shape.rank == PNN_OPEN) return;
    pnn_shape shape = {.rank = node->op->rank ? node->op->rank(node) : PNN_OPEN};
    if (shape.rank < 0 || shape.rank > PNN_MAX_RANK) return;
    for (int axis = 0; axis < shape.rank; axis++) shape.dims[axis] = PNN_OPEN;
    for (size_t i = 0; i < node->output_count; i++) node->outputs[i]->info.shape = shape;
}

static pnn_status infer_outputs(pnn_node *node, pnn_error *error) {
    if (!node->op->infer) return PNN_OK;
    if (!can_infer(node)) {
        infer_rank(node);
        return PNN_OK;
    }
    PNN_TRY(node->op->infer(node, error));
    for (size_t i = 0; i < node->output_count; i++) {
        const pnn_tensor_info *info = &node->outputs[i]->info;
        const pnn_shape *shape = &info->shape;
        if (!pnn_shape_is_valid(shape))
            return pnn_fail(error, PNN_LIMIT_EXCEEDED, "the output's shape %s is too large: %s",
                            pnn_shape_text(shape).text, PNN_SHAPE_LIMITS);
        const pnn_quantization *quantization = &info->quantization;
        if (quantization->count > 1 && shape->rank != PNN_OPEN &&
            (quantization->axis >= shape->rank ||
             (shape->dims[quantization->axis] != PNN_OPEN &&
              shape->dims[quantization->axis] != (int64_t)quantization->count)))
            return pnn_fail(error, PNN_BAD_MODEL, "%zu scales do not fit axis %d of the output %s",
                            quantization->count, quantization->axis, pnn_shape_text(shape).text);
    }
    return PNN_OK;
}

pnn_status pnn_node_infer(pnn_node *node, pnn_error *error) {
    pnn_status status = infer_outputs(node, error);
    if (status != PNN_OK) pnn_error_at_node(error, node);
    return status;
}

const char *pnn_node_check(const pnn_node *node) {
    const char *reason = node->op->check(node);
    for (size_t i = 0; !reason && i < node->input_count; i++) {
        if (has_wrong_shape_operand(node, i))
            reason = "an operand that decides the shape must be int32 or int64";
        if (node->inputs[i] && node->inputs[i]->info.type == PNN_INT4 &&
            !(node->op->flags & PNN_OP_TAKES_INT4))
            reason = "it does not take int4";
    }
    for (size_t i = 0; !reason && i < node->output_count; i++)
        if (node->outputs[i]->info.type == PNN_INT4) reason = "only a constant may be int4";
    return reason;
}

static bool inputs_are_known(const pnn_node *node) {
    if (!pnn_node_can_fold(node)) return false;
    if (node->op->flags & PNN_OP_READS_SHAPE)
        return !pnn_shape_is_open(&node->inputs[0]->info.shape);
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] && !node->inputs[i]->data) return false;
    return true;
}

static pnn_status run_reference(const pnn_node *node, void *const *addresses,
                                const pnn_environment *environment, pnn_error *error) {
    size_t bytes = pnn_node_scratch(node);
    void *scratch = bytes ? pnn_allocate(environment, bytes) : NULL;
    if (bytes && !scratch) return pnn_out_of_memory(error);
    pnn_status status = node->op->reference(&(pnn_call){
        node, addresses, addresses + node->input_count, 0, pnn_node_units(node), scratch, error});
    pnn_free(environment, scratch, bytes);
    if (status != PNN_OK) pnn_error_at_node(error, node);
    return status;
}

pnn_status pnn_tensor_align(pnn_tensor *tensor, pnn_arena *arena, pnn_error *error) {
    if (!tensor || !tensor->data || pnn_is_aligned_for(tensor->info.type, tensor->data))
        return PNN_OK;
    void *aligned = pnn_arena_allocate(arena, pnn_tensor_bytes(tensor), 1);
    if (!aligned) return pnn_out_of_memory(error);
    pnn_copy_and_evict(arena->files, aligned, tensor->data, pnn_tensor_bytes(tensor));
    tensor->data = aligned;
    return PNN_OK;
}

static pnn_status compute_constants(pnn_node *node, pnn_arena *arena, pnn_error *error) {
    void **addresses = pnn_arena_array(arena, void *, node->input_count + node->output_count);
    if (!addresses) return pnn_out_of_memory(error);
    void **outputs = addresses + node->input_count;
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i]) addresses[i] = (void *)node->inputs[i]->data;
    for (size_t i = 0; i < node->output_count; i++) {
        size_t bytes = pnn_tensor_bytes(node->outputs[i]);
        PNN_TRY(pnn_check_memory_limit(arena->environment, pnn_add_sizes(arena->bytes, bytes),
                                       "folding constants", error));
        outputs[i] = pnn_arena_allocate(arena, bytes, 1);
        if (!outputs[i]) return pnn_out_of_memory(error);
    }
    if (!pnn_node_is_empty(node))
        PNN_TRY(run_reference(node, addresses, arena->environment, error));
    for (size_t i = 0; i < node->output_count; i++) node->outputs[i]->data = outputs[i];
    for (size_t i = 0; i < node->input_count; i++)
        if (addresses[i]) pnn_evict(arena->files, addresses[i], pnn_tensor_bytes(node->inputs[i]));
    return PNN_OK;
}

pnn_status pnn_node_fold(pnn_node *node, pnn_arena *arena, bool *folded, pnn_error *error) {
    *folded = false;
    PNN_TRY(pnn_node_infer(node, error));
    if (!inputs_are_known(node) || pnn_node_check(node)) return PNN_OK;
    size_t first_read = node->op->flags & (PNN_OP_COPIES_BYTES | PNN_OP_READS_SHAPE) ? 1 : 0;
    for (size_t i = first_read; i < node->input_count; i++)
        PNN_TRY(pnn_tensor_align(node->inputs[i], arena, error));
    if (node->op->flags & PNN_OP_VIEW)
        node->outputs[0]->data = node->inputs[0]->data;
    else
        PNN_TRY(compute_constants(node, arena, error));
    for (size_t i = 0; i < node->output_count; i++) node->outputs[i]->is_constant = true;
    *folded = true;
    return PNN_OK;
}

enum { MAX_TABULATED_INPUTS = 3 };

static bool find_varying_input(const pnn_node *node, size_t *varying) {
    size_t found = 0;
    for (size_t i = 0; i < node->input_count; i++) {
        const pnn_tensor *input = node->inputs[i];
        if (!input || (input->data && pnn_tensor_elements(input) == 1)) continue;
        if (!pnn_is_8_bit(input->info.type) || input->info.quantization.count > 1) return false;
        *varying = i;
        found++;
    }
    return found == 1;
}

bool pnn_node_tabulate(const pnn_node *node, size_t *input, uint8_t table[256]) {
    if (!(node->op->flags & PNN_OP_ELEMENTWISE) || node->input_count > MAX_TABULATED_INPUTS ||
        !pnn_is_8_bit(node->outputs[0]->info.type) || !find_varying_input(node, input))
        return false;
    uint8_t unwanted[256];

    /* The same node, on a vector of every byte. */
    uint8_t bytes[256];
    for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = (uint8_t)i;
    pnn_tensor tensors[MAX_TABULATED_INPUTS];
    pnn_tensor *operands[MAX_TABULATED_INPUTS] = {0};
    void *addresses[MAX_TABULATED_INPUTS] = {0};
    for (size_t i = 0; i < node->input_count; i++) {
        if (!node->inputs[i]) continue;
        tensors[i] = *node->inputs[i];
        tensors[i].info.shape = (pnn_shape){1, {i == *input ? 256 : 1}};
        operands[i] = &tensors[i];
        addresses[i] = i == *input ? bytes : (void *)tensors[i].data;
    }
    pnn_tensor output = *node->outputs[0];
    output.info.shape = (pnn_shape){1, {256}};
    pnn_node copy = *node;
    copy.inputs = operands;
    copy.outputs = (pnn_tensor *[]){&output};
    return node->op->reference(&(pnn_call){.node = &copy,
                                           .inputs = addresses,
                                           .outputs = (void *[]){table ? table : unwanted},
                                           .end = 256}) == PNN_OK;
}
