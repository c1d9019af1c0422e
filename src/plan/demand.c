/* Finding a value that planning needs. Each input that this reads becomes part of the plan's key,
 * so it reads as few as it can: the operand itself, or the request's small integer inputs that a
 * few small nodes turn into it. Counters in the state or in a loop would make a new plan at every
 * turn. */
#include "graph/evaluate.h"
#include "plan/expansion.h"

enum { MOST_VISITS = 256 };

/* The tensor must be one of the plan's inputs, which are in the order of their tensors. */
static size_t find_input(const pnn_graph *graph, const pnn_tensor *tensor) {
    size_t first = 0;
    for (size_t count = graph->input_count; count > 1; count -= count / 2)
        if (graph->inputs[first + count / 2].tensor->index <= tensor->index) first += count / 2;
    return first;
}

static bool is_input(const pnn_tensor *tensor) { return !tensor->writer && !tensor->is_constant; }

static bool can_derive(const pnn_expansion *expansion, const pnn_tensor *tensor, size_t *visits) {
    if (!tensor || tensor->is_constant) return !tensor || tensor->data;
    if (++*visits > MOST_VISITS || pnn_tensor_elements(tensor) > PNN_MAX_DECIDING_ELEMENTS)
        return false;
    if (is_input(tensor)) {
        const pnn_form *form = &expansion->plan->forms[find_input(&expansion->plan->graph, tensor)];
        return pnn_is_request_key(expansion->key) && !form->is_private && !form->row_stride &&
               (pnn_is_integer(tensor->info.type) || tensor->info.type == PNN_BOOL) &&
               !tensor->info.quantization.count;
    }
    for (size_t i = 0; i < tensor->writer->input_count; i++)
        if (!can_derive(expansion, tensor->writer->inputs[i], visits)) return false;
    return pnn_node_can_fold(tensor->writer);
}

static pnn_status read_input(pnn_expansion *expansion, pnn_tensor *tensor) {
    pnn_plan *plan = expansion->plan;
    size_t input = find_input(&plan->graph, tensor);
    const pnn_form *given = &expansion->key->forms[plan->origins[input]];
    const char *name = plan->graph.inputs[input].name;
    size_t bytes = pnn_tensor_bytes(tensor);
    if (!given->is_private &&
        (given->row_stride || pnn_tensor_elements(tensor) > PNN_MAX_DECIDING_ELEMENTS))
        return pnn_fail(expansion->error, PNN_INVALID_ARGUMENT,
                        "input '%s' decides a shape or a branch, so it may have at most %d "
                        "elements, and no row stride",
                        name, PNN_MAX_DECIDING_ELEMENTS);
    if (bytes && !given->data)
        return pnn_fail(
            expansion->error, PNN_INPUT_NEEDED,
            "input '%s' decides a shape or a branch, so it must be bound before planning", name);
    plan->forms[input].data = tensor->data = pnn_arena_copy(&plan->arena, given->data, bytes, 1);
    tensor->is_constant = true;
    if (pnn_is_request_key(expansion->key)) expansion->was_read[input] = true;
    return tensor->data ? PNN_OK : pnn_out_of_memory(expansion->error);
}

static pnn_status derive(pnn_expansion *expansion, pnn_tensor *tensor) {
    if (!tensor || tensor->is_constant) return PNN_OK;
    if (is_input(tensor)) return read_input(expansion, tensor);
    pnn_node *writer = tensor->writer;
    for (size_t i = 0; i < writer->input_count; i++) PNN_TRY(derive(expansion, writer->inputs[i]));
    bool folded;
    PNN_TRY(pnn_node_fold(writer, &expansion->plan->arena, &folded, expansion->error));
    if (folded) expansion->plan->graph.nodes[writer->position] = NULL;
    return PNN_OK;
}

pnn_status pnn_demand_value(pnn_expansion *expansion, pnn_tensor *tensor) {
    if (is_input(tensor) || can_derive(expansion, tensor, &(size_t){0}))
        PNN_TRY(derive(expansion, tensor));
    if (!tensor->data) expansion->is_blocked = true;
    return PNN_OK;
}
