#include "runtime/context.h"

#include <string.h>

#include "base/file.h"
#include "base/pool.h"

pnn_status pnn_context_create(pnn_network *network, const pnn_context_options *options,
                              pnn_context **context, pnn_error *error) {
    if (context) *context = NULL;
    if (!network || !context)
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "`network` or `context` is NULL");
    pnn_context_options chosen;
    PNN_TRY(pnn_read_sized(&chosen, sizeof chosen, options, "pnn_context_options", error));
    if (chosen.dump_tensors && !chosen.dump_folder)
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "`dump_tensors` needs a `dump_folder`");
    if (chosen.dump_folder) PNN_TRY(pnn_make_folder(chosen.dump_folder, error));
    const char *folder = chosen.dump_folder ? chosen.dump_folder : "";
    size_t bytes = sizeof(pnn_context) + strlen(folder) + 1;
    pnn_context *made = pnn_allocate(network->environment, bytes);
    if (!made) return pnn_out_of_memory(error);
    *made = (pnn_context){.network = network,
                          .pool = chosen.pool,
                          .profile = chosen.profile,
                          .lock_memory = chosen.lock_memory,
                          .flush_denormals = chosen.flush_denormals,
                          .dump_tensors = chosen.dump_tensors,
                          .observe = chosen.observe,
                          .observe_user = chosen.observe_user,
                          .bytes = bytes};
    memcpy(made->dump_folder, folder, bytes - sizeof(pnn_context));
    pnn_retain(&network->references);
    if (chosen.pool) pnn_pool_retain(chosen.pool);
    pnn_status status = pnn_state_create(&made->variables, network, error);
    if (status == PNN_OK)
        *context = made;
    else
        pnn_context_release(made);
    return status;
}

void pnn_context_release(pnn_context *context) {
    if (!context || !pnn_drop(&context->references)) return;
    pnn_network *network = context->network;
    for (size_t i = 0; i < PNN_PINNED_PLANS; i++) pnn_instance_destroy(context->instances[i]);
    pnn_flow_destroy(context->flow);
    pnn_state_destroy(&context->variables);
    pnn_context_drop_arena(context);
    pnn_pool_release(context->pool);
    pnn_free(network->environment, context, context->bytes);
    pnn_network_release(network);
}

pnn_status pnn_check_pair(const pnn_context *context, const pnn_request *request,
                          pnn_error *error) {
    if (!context || !request)
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "`context` or `request` is NULL");
    if (context->network != request->network)
        return pnn_fail(error, PNN_INVALID_ARGUMENT,
                        "the context and the request belong to different networks");
    return PNN_OK;
}

pnn_status pnn_context_take(pnn_context *context, pnn_error *error) {
    if (!context) return pnn_fail(error, PNN_INVALID_ARGUMENT, "`context` is NULL");
    if (!atomic_compare_exchange_strong(&context->state, &(int){PNN_IDLE}, PNN_IN_CALL))
        return pnn_fail(error, PNN_BUSY, "the context is in use");
    return PNN_OK;
}

void pnn_context_give_back(pnn_context *context) {
    atomic_store_explicit(&context->state, PNN_IDLE, memory_order_release);
}

pnn_status pnn_context_enter(pnn_context *context, pnn_error *error) {
    PNN_TRY(pnn_context_take(context, error));
    pnn_buffer *shared = context->supplied;
    if (!shared || !atomic_exchange(&shared->is_working_memory, true)) return PNN_OK;
    pnn_context_give_back(context);
    return pnn_fail(error, PNN_BUSY, "another context is using the working memory");
}

void pnn_context_leave(pnn_context *context) {
    pnn_buffer *shared = context->supplied;
    if (shared) atomic_store_explicit(&shared->is_working_memory, false, memory_order_release);
    pnn_context_give_back(context);
}

void pnn_context_cancel(pnn_context *context) {
    if (context)
        atomic_compare_exchange_strong(&context->state, &(int){PNN_IN_CALL}, PNN_IN_CANCELLED_CALL);
}

pnn_status pnn_context_find_instance(pnn_context *context, pnn_instance **instances,
                                     size_t capacity, const pnn_graph *graph, size_t first_node,
                                     const pnn_form *forms, pnn_error *error) {
    pnn_network *network = context->network;
    pnn_plan_key key = {graph, first_node, pnn_pool_threads(context->pool),
                        pnn_context_shows_tensors(context), forms};
    size_t index = 0;
    while (index < capacity && instances[index] && !pnn_plan_matches(instances[index]->plan, &key))
        index++;
    pnn_instance *chosen = index < capacity ? instances[index] : NULL;
    if (!chosen) {
        pnn_plan *plan;
        PNN_TRY(pnn_plan_cache_get(&network->plans, network->environment, &key, &plan, error));
        PNN_TRY(pnn_instance_create(plan, &chosen, error));
        if (index == capacity) pnn_instance_destroy(instances[--index]);
    }
    for (; index > 0; index--) instances[index] = instances[index - 1];
    instances[0] = chosen;
    return PNN_OK;
}

pnn_status pnn_context_choose_plan(pnn_context *context, pnn_request *request, pnn_error *error) {
    pnn_state_offer(&context->variables, request);
    return pnn_context_find_instance(context, context->instances, PNN_PINNED_PLANS, request->graph,
                                     0, request->forms, error);
}

pnn_status pnn_with_plan(pnn_context *context, pnn_request *request,
                         pnn_status (*function)(pnn_context *context, void *argument,
                                                pnn_error *error),
                         void *argument, pnn_error *error) {
    PNN_TRY(pnn_check_pair(context, request, error));
    PNN_TRY(pnn_request_enter(request, error));
    pnn_status status = pnn_context_enter(context, error);
    if (status == PNN_OK) {
        status = pnn_context_choose_plan(context, request, error);
        if (status == PNN_OK) {
            pnn_request_report_shapes(request, context->instances[0]->plan);
            status = function(context, argument, error);
        }
        pnn_context_leave(context);
    }
    pnn_request_leave(request);
    return status;
}

static pnn_status give_plan(pnn_context *context, void *plan, pnn_error *error) {
    (void)error;
    if (plan) *(const pnn_plan_info **)plan = &context->instances[0]->plan->info;
    return PNN_OK;
}

pnn_status pnn_context_plan(pnn_context *context, pnn_request *request, const pnn_plan_info **plan,
                            pnn_error *error) {
    if (plan) *plan = NULL;
    return pnn_with_plan(context, request, give_plan, plan, error);
}

const pnn_step_time *pnn_context_profile(const pnn_context *context) {
    return context && context->profile && context->instances[0] ? context->instances[0]->times
                                                                : NULL;
}
