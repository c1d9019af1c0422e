/* The library's objects for one invocation, made stage by stage. */
#ifndef PINNACE_CLI_SESSION_H
#define PINNACE_CLI_SESSION_H

#include "json.h"
#include "options.h"
#include "picture.h"
#include "tensor.h"

/* What an input was made from. In each, `input` is NULL if there is none. */
typedef struct scene {
    tensor *input;
    picture source;
    pnn_placement placement;
} scene;

typedef struct recording {
    tensor *input; /* Its length is the window's. */
    float *samples;
    size_t count, hop;
    int rate;
} recording;

typedef void observer(void *user, const pnn_node_info *node, const pnn_tensor_info *tensor,
                      const void *data);

typedef struct session {
    const options *options;
    const struct session *parent; /* For a further stream, the owner of all that it shares. */
    pnn_error error;              /* The library's last message, whole. */

    pnn_environment *environment;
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
    observer *observe;        /* For the next new context. */
    void *observe_user;

    scene shown; /* The first input that is a picture. */
    recording sound;
    const char
        *folder; /* Whose files go in turn to `folder_input`. Each has a report of its own. */
    tensor *folder_input;
    pnn_labels **labels; /* See names.h. */
    size_t label_count;
    bool has_findings; /* The report is worth printing even if the subcommand fails. */
} session;

/* Loads the model. Close the session whether or not any stage succeeds. */
bool session_load(session *self, const options *chosen);
void session_close(session *self);

/* Prepares the network and its pool, and selects the chosen entry point. Adds "backends",
 * "threads" and "cache" to the report. */
bool session_prepare(session *self, cJSON *report);

/* Print what session_prepare added: all of it, or a part. */
void session_print_backends(const char *field, const cJSON *report);
void session_print(const cJSON *report);
void session_print_cache(const cJSON *report);

/* Starts afresh on an entry point, with tensors that have no memory yet. */
bool session_select(session *self, size_t entry_index);

/* Replaces the context. */
bool session_new_context(session *self, bool profile);

/* Plans for the inputs that are bound, and for the default shapes of the others. */
bool session_plan(session *self);

/* Binds the inputs, which must be allocated, plans, then allocates and binds the outputs. One whose
 * shape depends on values is held by the context instead. */
bool session_bind(session *self);

/* Does nothing without --warm-up. */
bool session_warm_up(session *self);

bool session_run(session *self);

/* Copies the held outputs of the last run to the session's tensors. */
bool session_fetch_outputs(session *self);

/* Adds the last run's "bytes_copied" and "bytes_transferred" to the report. */
void session_report_copies(const session *self, cJSON *report);

/* Writes the last run of a profiling context where --trace says, and adds "trace" to the report. */
bool session_write_trace(session *self, cJSON *report);

const pnn_port_metadata *session_input_metadata(const session *self, const tensor *input);

/* Frees the picture or the recording, if it is this input's. */
void session_forget_source(session *self, const tensor *input);

/* Makes `other` a further stream on the same network, pool and inputs, with a bound request, an
 * allocated context and outputs of its own. Close it first, whether or not this succeeds. */
bool session_add_stream(const session *self, session *other);

/* Says what went wrong, if `status` is from a call that was given the session's `error`. */
bool session_check(const session *self, pnn_status status);

#endif
