#include "base/sizes.h"
#include "passes/passes.h"
#include "plan/planner.h"

static pnn_status resolve_shapes(pnn_plan *plan, pnn_error *error) {
    pnn_graph *graph = &plan->graph;
    PNN_TRY(pnn_graph_copy(plan->key.graph, &plan->arena, graph, error));
    for (size_t i = 0; i < graph->input_count; i++)
        graph->inputs[i].tensor->info.shape = plan->key.input_shapes[i];
    pnn_status status = pnn_fold_constants(graph, &plan->arena, error);
    if (status != PNN_BAD_MODEL) return status;
    pnn_error_prefix(error, "the model does not work at these input shapes: ");
    return PNN_INVALID_ARGUMENT;
}

/* Leaves in the graph only the nodes that a backend must compute. A view still counts as a use of
 * its input, so that no backend fuses that tensor away. */
static void resolve_views(pnn_planner *planner) {
    pnn_graph *graph = &planner->plan->graph;
    size_t count = 0;
    for (size_t n = 0; n < graph->node_count; n++) {
        pnn_node *node = graph->nodes[n];
        bool is_view = node->op->flags & PNN_OP_VIEW;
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

static pnn_status set_up_storage(pnn_planner *planner, pnn_error *error) {
    const pnn_graph *graph = &planner->plan->graph;
    planner->storage = pnn_arena_array(&planner->temporary, pnn_storage,
                                       graph->tensor_count + graph->output_count);
    if (!planner->storage) return pnn_out_of_memory(error);
    for (size_t i = 0; i < graph->tensor_count; i++) {
        const pnn_tensor *tensor = graph->tensors[i];
        pnn_storage *storage = &planner->storage[i];
        *storage = (pnn_storage){.owner = storage,
                                 .location = {.kind = PNN_IN_ARENA},
                                 .is_written = tensor->is_constant || !pnn_tensor_elements(tensor)};
        if (tensor->is_constant)
            storage->location = (pnn_location){PNN_IN_CONSTANT, .constant = tensor->data};
    }
    for (size_t i = 0; i < graph->input_count; i++) {
        pnn_storage *storage = pnn_storage_of(planner, graph->inputs[i].tensor);
        storage->location = (pnn_location){PNN_IN_BINDING, .binding = i};
        storage->is_written = true;
    }
    resolve_views(planner);
    /* The first output to name a computed tensor, or a view of one, is where that tensor lives. */
    for (size_t i = 0; i < graph->output_count; i++) {
        pnn_location *location = &pnn_storage_of(planner, graph->outputs[i].tensor)->location;
        if (location->kind == PNN_IN_ARENA)
            *location = (pnn_location){PNN_IN_BINDING, .binding = graph->input_count + i};
    }
    return PNN_OK;
}

static pnn_status describe(pnn_plan *plan, pnn_error *error) {
    const pnn_graph *graph = &plan->graph;
    pnn_plan_info *info = &plan->info;
    const pnn_step_info **steps =
        pnn_arena_array(&plan->arena, const pnn_step_info *, info->step_count);
    plan->output_shapes = pnn_arena_array(&plan->arena, pnn_shape, graph->output_count);
    plan->output_lengths = pnn_arena_array(&plan->arena, size_t, graph->output_count);
    if (!steps || !plan->output_shapes || !plan->output_lengths) return pnn_out_of_memory(error);
    info->steps = steps;
    for (size_t i = info->step_count; i-- > 0;) {
        steps[i] = &plan->steps[i].info;
        if (!plan->steps[i].spec.real_time) info->not_real_time = steps[i];
    }
    for (size_t i = 0; i < graph->output_count; i++) {
        plan->output_shapes[i] = graph->outputs[i].tensor->info.shape;
        plan->output_lengths[i] = pnn_tensor_bytes(graph->outputs[i].tensor);
    }
    return PNN_OK;
}

static pnn_status build(pnn_planner *planner, const pnn_plan_key *key, pnn_error *error) {
    pnn_plan *plan = planner->plan;
    plan->key = *key;
    plan->key.input_shapes =
        pnn_arena_copy(&plan->arena, key->input_shapes, key->graph->input_count, sizeof(pnn_shape));
    if (!plan->key.input_shapes) return pnn_out_of_memory(error);
    PNN_TRY(resolve_shapes(plan, error));
    PNN_TRY(set_up_storage(planner, error));
    PNN_TRY(pnn_plan_steps(planner, error));
    PNN_TRY(pnn_plan_memory(planner, error));
    PNN_TRY(pnn_plan_slots(planner, error));
    return describe(plan, error);
}

pnn_status pnn_plan_create(const pnn_environment *environment, const pnn_plan_key *key,
                           pnn_plan **plan, pnn_error *error) {
    *plan = NULL;
    pnn_planner planner = {.plan = pnn_allocate_zeroed(environment, sizeof(pnn_plan)),
                           .temporary = {.environment = environment}};
    if (!planner.plan) return pnn_out_of_memory(error);
    planner.plan->arena.environment = environment;
    pnn_status status = build(&planner, key, error);
    pnn_arena_free(&planner.temporary);
    if (status == PNN_OK)
        *plan = planner.plan;
    else
        pnn_plan_release(planner.plan);
    return status;
}

void pnn_plan_release(pnn_plan *plan) {
    if (!plan || !pnn_drop(&plan->references)) return;
    pnn_arena_free(&plan->arena);
    pnn_free(plan->arena.environment, plan, sizeof *plan);
}

bool pnn_plan_matches(const pnn_plan *plan, const pnn_plan_key *key) {
    if (plan->key.graph != key->graph || plan->key.threads != key->threads) return false;
    for (size_t i = 0; i < key->graph->input_count; i++)
        if (!pnn_shapes_equal(&plan->key.input_shapes[i], &key->input_shapes[i])) return false;
    return true;
}
