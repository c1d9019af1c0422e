#include <string.h>

#include "base/clock.h"
#include "base/pages.h"
#include "base/pool.h"
#include "runtime/executor.h"
#include "runtime/request.h"

enum { PINNED_PLANS = 8 };

struct pnn_context {
    atomic_bool busy;
    pnn_network *network;
    pnn_pool *pool;
    bool profile;
    pnn_instance *instances[PINNED_PLANS]; /* The most recent first. */
    char *arena;                           /* Serves them all, so it only grows. */
    size_t arena_bytes;
    bool is_touched;
};

pnn_status pnn_context_create(pnn_network *network, const pnn_context_options *options,
                              pnn_context **context, pnn_error *error) {
    if (context) *context = NULL;
    if (!network || !context)
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "`network` or `context` is NULL");
    pnn_context_options chosen;
    PNN_TRY(pnn_read_sized(&chosen, sizeof chosen, options, "pnn_context_options", error));
    pnn_context *made = pnn_allocate(network->environment, sizeof *made);
    if (!made) return pnn_out_of_memory(error);
    *made = (pnn_context){.network = network, .pool = chosen.pool, .profile = chosen.profile};
    pnn_retain(&network->references);
    if (chosen.pool) pnn_pool_retain(chosen.pool);
    *context = made;
    return PNN_OK;
}

void pnn_context_release(pnn_context *context) {
    if (!context) return;
    pnn_network *network = context->network;
    for (size_t i = 0; i < PINNED_PLANS; i++) pnn_instance_destroy(context->instances[i]);
    pnn_pool_release(context->pool);
    pnn_free(network->environment, context->arena, context->arena_bytes);
    pnn_free(network->environment, context, sizeof *context);
    pnn_network_release(network);
}

static void leave(pnn_context *context, pnn_request *request) {
    pnn_request_leave(request);
    atomic_store_explicit(&context->busy, false, memory_order_release);
}

static pnn_status enter(pnn_context *context, pnn_request *request, pnn_error *error) {
    if (!context || !request)
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "`context` or `request` is NULL");
    if (context->network != request->network)
        return pnn_fail(error, PNN_INVALID_ARGUMENT,
                        "the context and the request belong to different networks");
    PNN_TRY(pnn_request_enter(request, error));
    if (!atomic_exchange_explicit(&context->busy, true, memory_order_acquire)) return PNN_OK;
    pnn_request_leave(request);
    return pnn_fail(error, PNN_BUSY, "the context is in use");
}

/* Makes the first instance that of the request's shapes. */
static pnn_status choose_plan(pnn_context *context, const pnn_request *request, pnn_error *error) {
    pnn_network *network = context->network;
    pnn_instance **instances = context->instances;
    pnn_plan_key key = {request->graph, pnn_pool_threads(context->pool), request->shapes};
    size_t index = 0;
    while (index < PINNED_PLANS && instances[index] &&
           !pnn_plan_matches(instances[index]->plan, &key))
        index++;
    pnn_instance *chosen = index < PINNED_PLANS ? instances[index] : NULL;
    if (!chosen) {
        pnn_plan *plan;
        PNN_TRY(pnn_plan_cache_get(&network->plans, network->environment, &key, &plan, error));
        PNN_TRY(pnn_instance_create(plan, &chosen, error));
        if (index == PINNED_PLANS) pnn_instance_destroy(instances[--index]);
    }
    for (; index > 0; index--) instances[index] = instances[index - 1];
    instances[0] = chosen;
    return PNN_OK;
}

static pnn_status plan_request(pnn_context *context, pnn_request *request, pnn_error *error) {
    PNN_TRY(choose_plan(context, request, error));
    pnn_request_report_shapes(request, context->instances[0]->plan);
    return PNN_OK;
}

/* Allocates all that the first instance needs. */
static pnn_status reserve(pnn_context *context, pnn_error *error) {
    pnn_instance *instance = context->instances[0];
    size_t bytes = instance->plan->info.arena_bytes;
    if (!context->arena || context->arena_bytes < bytes) {
        const pnn_environment *environment = context->network->environment;
        char *arena = pnn_allocate(environment, bytes);
        if (!arena)
            return pnn_fail(error, PNN_OUT_OF_MEMORY, "cannot allocate %zu bytes of working memory",
                            bytes);
        pnn_free(environment, context->arena, context->arena_bytes);
        context->arena = arena;
        context->arena_bytes = bytes;
        context->is_touched = false;
    }
    PNN_TRY(pnn_instance_create_data(instance, error));
    pnn_instance_set_arena(instance, context->arena);
    return PNN_OK;
}

pnn_status pnn_context_plan(pnn_context *context, pnn_request *request, const pnn_plan_info **plan,
                            pnn_error *error) {
    if (plan) *plan = NULL;
    PNN_TRY(enter(context, request, error));
    pnn_status status = plan_request(context, request, error);
    if (status == PNN_OK && plan) *plan = &context->instances[0]->plan->info;
    leave(context, request);
    return status;
}

pnn_status pnn_context_allocate(pnn_context *context, pnn_request *request, pnn_error *error) {
    PNN_TRY(enter(context, request, error));
    pnn_status status = plan_request(context, request, error);
    if (status == PNN_OK) status = reserve(context, error);
    if (status == PNN_OK && !context->is_touched) {
        pnn_touch_memory(context->arena, context->arena_bytes);
        pnn_touch_code_and_stack();
        (void)pnn_now_ns(); /* The clock has pages of its own. */
        context->is_touched = true;
    }
    leave(context, request);
    return status;
}

static pnn_status run(pnn_context *context, pnn_request *request, pnn_error *error) {
    request->report.bytes_copied = 0;
    if (request->is_checked) {
        PNN_TRY(choose_plan(context, request, error));
    } else {
        PNN_TRY(pnn_request_check_bound(request, error));
        PNN_TRY(plan_request(context, request, error));
        PNN_TRY(pnn_request_check(request, context->instances[0]->plan, error));
    }
    PNN_TRY(reserve(context, error));
    pnn_instance *instance = context->instances[0];
    for (size_t i = 0; i < request->graph->input_count + request->graph->output_count; i++)
        pnn_instance_set_binding(instance, i, request->regions[i].data);
    PNN_TRY(pnn_execute(instance, context->pool, context->profile, error));
    request->report.bytes_copied = instance->plan->info.bytes_copied;
    return PNN_OK;
}

pnn_status pnn_run(pnn_context *context, pnn_request *request, pnn_error *error) {
    PNN_TRY(enter(context, request, error));
    pnn_status status = run(context, request, error);
    leave(context, request);
    return status;
}

const pnn_step_time *pnn_context_profile(const pnn_context *context) {
    return context && context->profile && context->instances[0] ? context->instances[0]->times
                                                                : NULL;
}
