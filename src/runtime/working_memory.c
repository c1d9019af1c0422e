/* A context's arena: its own, or one that is supplied. */
#include "base/pages.h"
#include "base/sizes.h"
#include "runtime/context.h"

void pnn_context_drop_arena(pnn_context *context) {
    pnn_buffer *supplied = atomic_exchange(&context->supplied, NULL);
    /* Supplied memory stays locked, since another context may have locked it too. */
    if (!supplied && context->is_locked) pnn_unlock_pages(context->arena, context->arena_bytes);
    if (!supplied) pnn_free(context->network->environment, context->arena, context->arena_bytes);
    context->arena = NULL;
    context->arena_bytes = 0;
    context->touched_bytes = 0;
    context->is_locked = false;
    pnn_buffer_release(supplied);
}

pnn_status pnn_context_make_resident(pnn_context *context, size_t bytes, pnn_error *error) {
    if (context->lock_memory && !context->is_locked) {
        PNN_TRY(pnn_network_lock(context->network, error));
        PNN_TRY(pnn_state_lock(&context->variables, error));
        PNN_TRY(pnn_lock_pages(context->arena, context->arena_bytes, error));
        context->is_locked = true;
    }
    if (bytes > context->touched_bytes) {
        pnn_touch_memory(context->arena, bytes);
        context->touched_bytes = bytes;
    }
    return PNN_OK;
}

static pnn_status reserve_state(pnn_context *context, const pnn_plan *plan, pnn_request *request,
                                pnn_error *error) {
    const pnn_graph *graph = request->graph;
    for (size_t i = pnn_public_outputs(graph); i < graph->output_count; i++)
        PNN_TRY(pnn_state_reserve(&context->variables, graph->outputs[i].variable,
                                  &plan->graph.outputs[i].tensor->info.shape,
                                  &request->regions[graph->input_count + i].data, error));
    return PNN_OK;
}

pnn_status pnn_context_reserve(pnn_context *context, pnn_instance *instance, pnn_request *request,
                               pnn_error *error) {
    size_t bytes = instance->plan->info.arena_bytes;
    pnn_buffer *supplied = context->supplied;
    pnn_region used = {.data = context->arena,
                       .span =
                           supplied ? pnn_min(bytes, context->arena_bytes) : context->arena_bytes,
                       .buffer = supplied};
    PNN_TRY(pnn_request_check_apart(request, &used, error));
    if (!context->arena || context->arena_bytes < bytes) {
        if (supplied)
            return pnn_fail(
                error, PNN_INVALID_ARGUMENT,
                "the working memory that was supplied has %zu bytes, and the plan needs %zu",
                context->arena_bytes, bytes);
        char *arena = pnn_allocate(context->network->environment, bytes);
        if (!arena)
            return pnn_fail(error, PNN_OUT_OF_MEMORY, "cannot allocate %zu bytes of working memory",
                            bytes);
        pnn_context_drop_arena(context);
        pnn_populate(arena, bytes);
        context->arena = arena;
        context->arena_bytes = bytes;
        if (context->is_allocated) PNN_TRY(pnn_context_make_resident(context, bytes, error));
    }
    if (instance->plan->is_whole) PNN_TRY(reserve_state(context, instance->plan, request, error));
    return pnn_instance_allocate(instance, context->arena, error);
}

/* Takes the context without its shared memory, which it is about to give up. */
static pnn_status replace_arena(pnn_context *context, pnn_buffer *memory, pnn_error *error) {
    PNN_TRY(pnn_context_take(context, error));
    if (memory) pnn_retain(&memory->references);
    for (size_t i = 0; i < PNN_PINNED_PLANS && context->instances[i]; i++)
        pnn_instance_free(context->instances[i]);
    pnn_flow_destroy(context->flow);
    context->flow = NULL;
    pnn_context_drop_arena(context);
    context->is_allocated = false;
    if (memory) {
        context->arena = memory->info.data;
        context->arena_bytes = memory->info.length;
        context->supplied = memory;
    }
    pnn_context_give_back(context);
    return PNN_OK;
}

pnn_status pnn_context_free(pnn_context *context, pnn_error *error) {
    return replace_arena(context, NULL, error);
}

pnn_status pnn_context_supply(pnn_context *context, pnn_buffer *memory, pnn_error *error) {
    if (!memory) return pnn_fail(error, PNN_INVALID_ARGUMENT, "`memory` is NULL");
    if (memory->info.read_only)
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "working memory cannot be read-only");
    /* Held outputs are read between runs, when nothing has a dma-buf open for the processor. */
    if (memory->info.is_dma_buf)
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "working memory cannot be a dma-buf");
    if ((uintptr_t)memory->info.data % PNN_ALIGNMENT)
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "working memory must be aligned to %d bytes",
                        PNN_ALIGNMENT);
    return replace_arena(context, memory, error);
}
