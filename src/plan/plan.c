#include <string.h>

#include "plan/expansion.h"
#include "plan/planner.h"

pnn_status pnn_blame_inputs(pnn_status status, pnn_error *error) {
    if (status != PNN_BAD_MODEL) return status;
    pnn_error_prefix(error, "the model does not work at these input shapes: ");
    return PNN_INVALID_ARGUMENT;
}

static bool shapes_vary(const pnn_plan *plan) {
    const pnn_graph *source = plan->key.graph;
    if (!plan->is_whole) return true;
    for (size_t i = 0; i < source->input_count; i++)
        if (plan->forms[i].data ||
            (plan->forms[i].is_private && pnn_shape_is_open(&source->inputs[i].tensor->info.shape)))
            return true;
    return false;
}

static pnn_status describe(pnn_plan *plan, pnn_error *error) {
    pnn_plan_info *info = &plan->info;
    const pnn_step_info **steps =
        pnn_arena_array(&plan->arena, const pnn_step_info *, info->step_count);
    if (!steps) return pnn_out_of_memory(error);
    info->steps = steps;
    for (size_t i = info->step_count; i-- > 0;) {
        steps[i] = &plan->steps[i].info;
        if (!plan->steps[i].spec.real_time) info->not_real_time = steps[i];
    }
    /* A plan for one value of a variable is soon replaced, and no caller can allocate for the next.
     */
    for (size_t i = 0; !info->not_real_time && info->step_count && i < plan->graph.input_count; i++)
        if (plan->forms[i].is_private && plan->forms[i].data) info->not_real_time = steps[0];
    info->shapes_vary = shapes_vary(plan);
    return PNN_OK;
}

static pnn_status add_continuation(pnn_planner *planner, pnn_error *error) {
    const pnn_plan *plan = planner->plan;
    if (plan->is_whole || !pnn_is_request_key(&plan->key)) return PNN_OK;
    const pnn_node *blocked = plan->key.graph->nodes[plan->end_node];
    return pnn_append_step(planner, PNN_CONTINUE,
                           &(pnn_step_spec){.name = "continue", .nodes = &blocked, .node_count = 1},
                           NULL, error);
}

static pnn_status build(pnn_planner *planner, const pnn_plan_key *key, pnn_error *error) {
    pnn_plan *plan = planner->plan;
    plan->key = *key;
    plan->key.forms = NULL;
    PNN_TRY(pnn_blame_inputs(pnn_expand(plan, key, &planner->temporary, error), error));
    plan->bindings =
        pnn_arena_array(&plan->arena, pnn_planned_binding, pnn_binding_count(&plan->graph));
    if (!plan->bindings) return pnn_out_of_memory(error);
    plan->space_count = 1;
    PNN_TRY(pnn_plan_storage(planner, error));
    PNN_TRY(pnn_plan_steps(planner, error));
    PNN_TRY(pnn_plan_outputs(planner, error));
    PNN_TRY(add_continuation(planner, error));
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
    status = pnn_arena_explain(&planner.temporary, status, "planning", error);
    status = pnn_arena_explain(&planner.plan->arena, status, "the plan", error);
    pnn_uploads_finish(&planner.plan->constants);
    pnn_arena_free(&planner.temporary);
    if (status == PNN_OK)
        *plan = planner.plan;
    else
        pnn_plan_release(planner.plan);
    return status;
}

void pnn_plan_release(pnn_plan *plan) {
    if (!plan || !pnn_drop(&plan->references)) return;
    pnn_uploads_release(&plan->constants);
    pnn_arena_free(&plan->arena);
    pnn_free(plan->arena.environment, plan, sizeof *plan);
}

static bool input_matches(const pnn_form *ours, const pnn_form *given, const pnn_tensor *tensor) {
    if (ours->row_stride != given->row_stride || !pnn_shapes_equal(&ours->shape, &given->shape))
        return false;
    size_t bytes = ours->data ? pnn_tensor_bytes(tensor) : 0;
    return bytes == 0 || (given->data && memcmp(ours->data, given->data, bytes) == 0);
}

bool pnn_plan_matches(const pnn_plan *plan, const pnn_plan_key *key) {
    if (plan->key.graph != key->graph || plan->key.first_node != key->first_node ||
        plan->key.threads != key->threads || plan->key.unfused != key->unfused)
        return false;
    const pnn_graph *graph = &plan->graph;
    for (size_t i = 0; i < (plan->is_whole ? pnn_binding_count(graph) : graph->input_count); i++) {
        const pnn_form *ours = &plan->forms[i];
        const pnn_form *given = &key->forms[plan->origins[i]];
        if (ours->misaligned != given->misaligned || ours->held != given->held ||
            (i < graph->input_count && !input_matches(ours, given, graph->inputs[i].tensor)))
            return false;
    }
    return true;
}
