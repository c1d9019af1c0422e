/* Where each tensor lies before any step is added: in a constant, a binding or the arena. */
#include "ops/ops.h"
#include "plan/planner.h"

static pnn_status place_input(pnn_planner *planner, size_t index, pnn_error *error) {
    const pnn_form *form = &planner->plan->forms[index];
    pnn_tensor *tensor = planner->plan->graph.inputs[index].tensor;
    pnn_storage *storage = pnn_storage_of(planner, tensor);
    if (tensor->is_constant) return PNN_OK;
    if (!form->row_stride && !form->misaligned) {
        storage->dense.location = pnn_in_binding(index);
        storage->dense.is_written = true;
        return PNN_OK;
    }
    if (!form->misaligned) tensor->row_stride = form->row_stride / pnn_type_size(tensor->info.type);
    return pnn_new_replica(planner, pnn_in_binding(index), storage->dense.bytes, &storage->input,
                           error);
}

static bool repeats_nothing(const pnn_node *node) {
    return node->op == &pnn_op_broadcast &&
           pnn_tensor_elements(node->outputs[0]) == pnn_tensor_elements(node->inputs[0]);
}

/* A view still counts as a use of its input, so that no backend fuses that tensor away. */
static void resolve_views(pnn_planner *planner) {
    pnn_graph *graph = &planner->plan->graph;
    size_t count = 0;
    for (size_t n = 0; n < graph->node_count; n++) {
        pnn_node *node = graph->nodes[n];
        bool is_view = node->op->flags & PNN_OP_VIEW || repeats_nothing(node);
        if (is_view)
            planner->storage[node->outputs[0]->index].owner =
                pnn_storage_of(planner, node->inputs[0]);
        if (is_view || pnn_node_is_empty(node)) {
            for (size_t i = 0; i < node->output_count; i++) node->outputs[i]->writer = NULL;
        } else {
            node->position = count;
            graph->nodes[count++] = node;
        }
    }
    graph->node_count = count;
}

pnn_status pnn_plan_storage(pnn_planner *planner, pnn_error *error) {
    const pnn_plan *plan = planner->plan;
    const pnn_graph *graph = &plan->graph;
    planner->storage = pnn_arena_array(&planner->temporary, pnn_storage, graph->tensor_count);
    planner->held = pnn_arena_array(&planner->temporary, pnn_replica *, graph->output_count);
    if (!planner->storage || !planner->held) return pnn_out_of_memory(error);
    for (size_t i = 0; i < graph->tensor_count; i++) {
        pnn_tensor *tensor = graph->tensors[i];
        size_t bytes = pnn_tensor_bytes(tensor);
        /* Before a backend spends time on a step that could never run. */
        if (tensor->writer && !(tensor->writer->op->flags & PNN_OP_VIEW))
            PNN_TRY(pnn_check_memory_limit(plan->arena.environment, bytes, "a tensor", error));
        tensor->uses += plan->key.unfused;
        planner->storage[i] = (pnn_storage){
            .owner = &planner->storage[i],
            .dense = {.location = {.kind = tensor->is_constant ? PNN_IN_CONSTANT : PNN_IN_ARENA,
                                   .constant = tensor->data},
                      .bytes = bytes,
                      .is_written = tensor->is_constant || bytes == 0}};
    }
    for (size_t i = 0; i < graph->input_count; i++) PNN_TRY(place_input(planner, i, error));
    resolve_views(planner);

    for (size_t i = 0; i < pnn_binding_count(graph); i++)
        pnn_storage_of(planner, pnn_binding_port(graph, i)->tensor)->is_binding |=
            !plan->forms[i].held && !plan->forms[i].is_private;

    /* The first output that can take a computed tensor, or a view of one, is where it lives. The
     * state leaves it to a held one. */
    for (size_t i = graph->input_count; i < pnn_binding_count(graph); i++) {
        const pnn_form *form = &plan->forms[i];
        pnn_storage *storage = pnn_storage_of(planner, pnn_binding_port(graph, i)->tensor);
        storage->dense.is_held |= form->held;
        bool yields = form->held || (form->is_private && storage->dense.is_held);
        if (storage->dense.location.kind == PNN_IN_ARENA && !form->misaligned && !yields)
            storage->dense.location = pnn_in_binding(i);
    }
    return PNN_OK;
}
