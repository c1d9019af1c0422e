/* The library's objects for one invocation, made stage by stage. */
#ifndef PINNACE_CLI_SESSION_H
#define PINNACE_CLI_SESSION_H

#include "json.h"
#include "options.h"
#include "tensor.h"

typedef struct session {
    const options *options;
    pnn_error error; /* The library's last message, whole. */

    pnn_model *model;
    size_t entry_index; /* The one that --entry chose, else 0. */
    double load_ms;

    pnn_network *network;
    pnn_pool *pool; /* NULL for one thread. */
    size_t threads;
    double prepare_ms;

    const pnn_entry_info *entry; /* In the network. */
    pnn_request *request;
    pnn_context *context;
    const pnn_plan_info *plan;
    tensor *inputs, *outputs; /* One for each of the entry's. */
} session;

/* Loads the model. Close the session whether or not any stage succeeds. */
bool session_load(session *self, const options *chosen);
void session_close(session *self);

/* Prepares the network and its pool, and selects the chosen entry point. Adds "backends" and
 * "threads" to the report. */
bool session_prepare(session *self, cJSON *report);

/* Prints what session_prepare added. */
void session_print(const cJSON *report);

/* Starts afresh on an entry point, with tensors that have no memory yet. */
bool session_select(session *self, size_t entry_index);

/* Replaces the context. */
bool session_new_context(session *self, bool profile);

/* Plans for the inputs that are bound, and for the default shapes of the others. */
bool session_plan(session *self);

/* Binds the inputs, which must be allocated, plans, then allocates and binds the outputs. */
bool session_bind(session *self);

bool session_run(session *self);

#endif
