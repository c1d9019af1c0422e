#include "passes/passes.h"
#include "plan/planner.h"

static pnn_status resolve_shapes(pnn_plan *plan, pnn_error *error) {
    pnn_graph *graph = &plan->graph;
    PNN_TRY(pnn_graph_copy(plan->key.graph, &plan->arena, graph, error));
    for (size_t i = 0; i < graph->input_count; i++)
        graph->inputs[i].tensor->info.shape = plan->key.forms[i].shape;
    pnn_status status = pnn_fold_constants(graph, &plan->arena, error);
    if (status != PNN_BAD_MODEL) return status;
    pnn_error_prefix(error, "the model does not work at these input shapes: ");
    return PNN_INVALID_ARGUMENT;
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
    size_t binding_count = pnn_binding_count(key->graph);
    plan->key.forms = pnn_arena_copy(&plan->arena, key->forms, binding_count, sizeof(pnn_form));
    plan->bindings = pnn_arena_array(&plan->arena, pnn_planned_binding, binding_count);
    if (!plan->key.forms || !plan->bindings) return pnn_out_of_memory(error);
    plan->space_count = 1;
    PNN_TRY(resolve_shapes(plan, error));
    PNN_TRY(pnn_plan_storage(planner, error));
    PNN_TRY(pnn_plan_steps(planner, error));
    PNN_TRY(pnn_plan_outputs(planner, error));
    PNN_TRY(pnn_plan_memory(planner, error));
    PNN_TRY(pnn_plan_slots(planner, error));
    pnn_log(plan->arena.environment, PNN_LOG_INFO, "planned '%s': %zu steps, an arena of %zu bytes",
            key->graph->name, plan->info.step_count, plan->info.arena_bytes);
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
    if (plan->key.graph != key->graph || plan->key.threads != key->threads ||
        plan->key.unfused != key->unfused)
        return false;
    for (size_t i = 0; i < pnn_binding_count(key->graph); i++) {
        const pnn_form *a = &plan->key.forms[i];
        const pnn_form *b = &key->forms[i];
        if (a->row_stride != b->row_stride || a->misaligned != b->misaligned ||
            a->held != b->held ||
            (i < key->graph->input_count && !pnn_shapes_equal(&a->shape, &b->shape)))
            return false;
    }
    return true;
}
