#ifndef PNN_RUNTIME_CONTEXT_H
#define PNN_RUNTIME_CONTEXT_H

#include "runtime/flow.h"
#include "runtime/state.h"

#define PNN_PINNED_PLANS 8

struct pnn_context {
    pnn_references references;
    atomic_int state;
    pnn_network *network;
    pnn_pool *pool;
    bool profile;
    bool lock_memory;
    bool flush_denormals;
    bool dump_tensors;
    void (*observe)(void *user, const pnn_node_info *node, const pnn_tensor_info *tensor,
                    const void *data);
    void *observe_user;
    pnn_instance *instances[PNN_PINNED_PLANS]; /* The most recent first. */
    pnn_flow *flow;                            /* Made by the first run whose plan is not whole. */
    pnn_state variables;
    /* The working memory serves them all. The context's own only grows. */
    char *arena;
    size_t arena_bytes;
    pnn_buffer *_Atomic supplied; /* Where the arena is, or NULL if it is the context's own. */
    bool is_allocated; /* By pnn_context_allocate, so a larger arena gets the same care. */
    size_t touched_bytes;
    bool is_locked;
    size_t bytes;
    char dump_folder[]; /* Empty for none. */
};

/* Whether each node is a step of its own, whose results are dumped or observed. */
static inline bool pnn_context_shows_tensors(const pnn_context *context) {
    return context->dump_tensors || context->observe;
}

/* Checks that the two can be used together. */
PNN_CHECKED pnn_status pnn_check_pair(const pnn_context *context, const pnn_request *request,
                                      pnn_error *error);

/* Takes the context for one call that does not use the working memory, or fails with PNN_BUSY. */
PNN_CHECKED pnn_status pnn_context_take(pnn_context *context, pnn_error *error);
void pnn_context_give_back(pnn_context *context);

/* Takes the context for one call, with any working memory that it shares, or fails with PNN_BUSY.
 */
PNN_CHECKED pnn_status pnn_context_enter(pnn_context *context, pnn_error *error);
void pnn_context_leave(pnn_context *context);

/* Moves the instance for this key to the front of a list, making it if need be. */
PNN_CHECKED pnn_status pnn_context_find_instance(pnn_context *context, pnn_instance **instances,
                                                 size_t capacity, const pnn_graph *graph,
                                                 size_t first_node, const pnn_form *forms,
                                                 pnn_error *error);

/* Makes the first instance that of the request's forms and the context's state. */
PNN_CHECKED pnn_status pnn_context_choose_plan(pnn_context *context, pnn_request *request,
                                               pnn_error *error);

/* Allocates all that the instance needs, if the request has nothing bound in it. For a whole plan,
 * that includes the state's next values, which it binds in the request. */
PNN_CHECKED pnn_status pnn_context_reserve(pnn_context *context, pnn_instance *instance,
                                           pnn_request *request, pnn_error *error);

/* Locks what the context asks to have locked, and touches the arena's first `bytes`. Of supplied
 * memory, only what a plan uses is ours to write. */
PNN_CHECKED pnn_status pnn_context_make_resident(pnn_context *context, size_t bytes,
                                                 pnn_error *error);

/* Lets go of the arena, whoever owns it. */
void pnn_context_drop_arena(pnn_context *context);

/* Calls `function` with both objects taken, and the request planned. */
PNN_CHECKED pnn_status pnn_with_plan(pnn_context *context, pnn_request *request,
                                     pnn_status (*function)(pnn_context *context, void *argument,
                                                            pnn_error *error),
                                     void *argument, pnn_error *error);

#endif
