/* Getting a context ready for its first run. */
#include "base/pages.h"
#include "runtime/context.h"
#include "runtime/executor.h"

static pnn_status allocate(pnn_context *context, void *request, pnn_error *error) {
    pnn_instance *instance = context->instances[0];
    PNN_TRY(pnn_context_reserve(context, instance, request, error));
    PNN_TRY(pnn_context_make_resident(context, instance->plan->info.arena_bytes, error));
    if (context->is_allocated) return PNN_OK;
    pnn_touch_code_and_stack();
    (void)pnn_now_ns(); /* The clock has pages of its own. */
    context->is_allocated = true;
    return PNN_OK;
}

pnn_status pnn_context_allocate(pnn_context *context, pnn_request *request, pnn_error *error) {
    return pnn_with_plan(context, request, allocate, request, error);
}

static pnn_status run_on_zeros(pnn_context *context, pnn_arena *temporary, pnn_error *error) {
    pnn_instance *instance = context->instances[0];
    const pnn_plan *plan = instance->plan;
    const pnn_graph *graph = &plan->graph;
    for (size_t i = 0; i < pnn_binding_count(graph); i++) {
        const pnn_tensor *tensor = pnn_binding_port(graph, i)->tensor;
        size_t bytes = i < graph->input_count ? pnn_input_span(tensor->info.type, &plan->forms[i])
                                              : pnn_tensor_bytes(tensor);
        pnn_region region = {.data = pnn_arena_allocate(temporary, bytes, 1)};
        if (!region.data) return pnn_out_of_memory(error);
        pnn_instance_bind(instance, i, &region);
    }
    pnn_stop stop = {.context_state = &context->state, .deadline = {UINT64_MAX, PNN_OK}};
    char text[512];
    for (size_t i = 0; i < plan->info.step_count; i++) {
        pnn_status status = pnn_execute_step(instance, i, context->pool, &stop, &(pnn_report){0},
                                             NULL, &(pnn_error){text, sizeof text, 0});
        /* Zeros are not the caller's values, so an operator may refuse them. */
        if (status == PNN_BAD_VALUE) break;
        if (status != PNN_OK) return pnn_fail(error, status, "%s", text);
    }
    return PNN_OK;
}

static pnn_status warm_up(pnn_context *context, void *request, pnn_error *error) {
    PNN_TRY(allocate(context, request, error));
    pnn_arena temporary = {.environment = context->network->environment};
    pnn_status status = run_on_zeros(context, &temporary, error);
    pnn_arena_free(&temporary);
    return status;
}

pnn_status pnn_context_warm_up(pnn_context *context, pnn_request *request, pnn_error *error) {
    return pnn_with_plan(context, request, warm_up, request, error);
}
