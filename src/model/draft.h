/* What the parts of the builder share. Its functions report to the builder's own error. */
#ifndef PNN_MODEL_DRAFT_H
#define PNN_MODEL_DRAFT_H

#include "model/model.h"

/* What a graph has done with one variable so far. */
typedef struct pnn_access {
    size_t variable;
    pnn_tensor *incoming; /* Its value when the graph starts, if that is needed. */
    pnn_tensor *current;
} pnn_access;

/* A graph that is being built. */
typedef struct pnn_draft {
    pnn_graph graph;
    struct pnn_draft *outer; /* For a body. */
    size_t depth;
    bool has_node; /* A body that a node has taken. */
    pnn_access *accesses;
    size_t access_count;
} pnn_draft;

struct pnn_builder {
    pnn_environment *environment;
    pnn_model *model; /* NULL once finished. */
    pnn_arena temporary;
    pnn_draft *draft;   /* What is being added to. */
    pnn_draft **bodies; /* Those that have ended, so inner ones first. */
    size_t body_count;
    pnn_status status; /* The first failure. */
    pnn_error error;
    char message[512];
};

static inline bool pnn_builder_is_usable(const pnn_builder *builder) {
    return builder && builder->status == PNN_OK;
}

/* The graph being built, or NULL if the builder has failed. */
pnn_draft *pnn_current_draft(pnn_builder *builder);

/* Checks a caller's description, and copies it into the model. An input is given a default shape.
 */
typedef enum pnn_tensor_role { PNN_INPUT, PNN_COPIED, PNN_BORROWED, PNN_COMPUTED } pnn_tensor_role;
PNN_CHECKED pnn_status pnn_draft_read_info(pnn_builder *builder, const pnn_tensor_info *given,
                                           pnn_tensor_role role, pnn_tensor_info *info);

/* `info` must already be the model's own. */
PNN_CHECKED pnn_status pnn_draft_add_tensor(pnn_builder *builder, pnn_graph *graph,
                                            const pnn_tensor_info *info, pnn_tensor **tensor);
PNN_CHECKED pnn_status pnn_draft_add_port(pnn_builder *builder, pnn_port **ports, size_t *count,
                                          pnn_port port);
PNN_CHECKED pnn_status pnn_draft_find_tensor(pnn_builder *builder, pnn_tensor_id id,
                                             pnn_tensor **tensor);

/* Gives a new node the bodies that its attributes name. */
PNN_CHECKED pnn_status pnn_draft_attach_bodies(pnn_builder *builder, pnn_node *node);

/* Passes the variables that a node's bodies use in and out, as further operands. */
PNN_CHECKED pnn_status pnn_draft_pass_variables(pnn_builder *builder, pnn_node *node);

/* Names the variables, and gives each entry point ports for those that it uses. */
PNN_CHECKED pnn_status pnn_draft_add_state(pnn_builder *builder);

static inline pnn_draft *pnn_draft_of(pnn_graph *graph) { return (pnn_draft *)graph; }

#endif
