/* The tensors and nodes of one entry point or body. A model, a network and a plan each have their
 * own graph, copied from the one before, and each keeps it in its arena. */
#ifndef PNN_GRAPH_GRAPH_H
#define PNN_GRAPH_GRAPH_H

#include <pinnace/metadata.h>

#include "base/arena.h"
#include "graph/op.h"
#include "graph/types.h"

#define PNN_MAX_NODES 1000000

typedef struct pnn_graph pnn_graph;

struct pnn_tensor {
    pnn_tensor_info info;
    size_t index; /* In the graph's list. */
    bool is_constant;
    const void *data;  /* NULL for a constant that only packed weights still hold. */
    size_t row_stride; /* See pnn_tensor_row_stride. Only a plan sets it. */
    /* Kept by pnn_graph_link. */
    pnn_node *writer;
    size_t uses;
    size_t last_use; /* The position of its last reader. SIZE_MAX for an output. */
};

struct pnn_node {
    pnn_node_info info;
    const pnn_op *op;
    pnn_tensor **inputs; /* NULL where one is left out. */
    size_t input_count;
    pnn_tensor **outputs;
    size_t output_count;
    pnn_attribute *attributes; /* One for each of the operator's rules. */
    size_t attribute_count;
    pnn_graph *bodies[2]; /* In the order of their attributes, or NULL. */
    const pnn_custom_operator *custom;
    /* In a body: it broke a rule at the declared shapes, which matters only to a plan that reaches
     * it. */
    bool is_faulty;
    size_t position; /* Kept by pnn_graph_link. */
    /* From preparing. A node without a device is resolved by planning. */
    const pnn_device *device;
    const void *packed;
    size_t packed_bytes;
    size_t packed_number; /* The same for nodes that share a block. They count from 1, in order. */
    void *uploaded;       /* The block, in its device's own memory. */
    uint64_t absorbed;    /* A bit for each input that `packed` replaces. */
};

/* An input or an output of the graph. */
typedef struct pnn_port {
    const char *name;
    pnn_tensor *tensor;
    size_t variable;                   /* For a port of the state: its index. */
    const pnn_port_metadata *metadata; /* Only in a model, and only if a file has said. */
} pnn_port;

/* A graph is a pure function: variables are passed in and out like any other values. */
struct pnn_graph {
    const char *name;
    size_t index; /* In its program. */
    bool is_body;
    pnn_tensor **tensors;
    size_t tensor_count;
    pnn_node **nodes; /* In the order of execution. Rewrites may leave NULL until the next link. */
    size_t node_count;
    pnn_port *inputs;
    size_t input_count;
    pnn_port *outputs;
    size_t output_count;
    /* An entry point's last ports are the variables that it reads, and those that it writes. */
    size_t state_inputs;
    size_t state_outputs;
    const pnn_entry_info *description; /* From pnn_graph_describe. A plan's graph has none. */
};

/* The ports that a caller binds. */
static inline size_t pnn_public_inputs(const pnn_graph *graph) {
    return graph->input_count - graph->state_inputs;
}
static inline size_t pnn_public_outputs(const pnn_graph *graph) {
    return graph->output_count - graph->state_outputs;
}

/* Both need a shape that is not open. */
static inline size_t pnn_tensor_elements(const pnn_tensor *tensor) {
    return (size_t)pnn_shape_elements(&tensor->info.shape);
}

static inline size_t pnn_tensor_bytes(const pnn_tensor *tensor) {
    return pnn_count_bytes(tensor->info.type, &tensor->info.shape);
}

/* Attributes that the node's operator is known to have. */
static inline int64_t pnn_node_integer(const pnn_node *node, const char *name) {
    return pnn_node_attribute(node, name)->integer;
}

static inline const int64_t *pnn_node_integers(const pnn_node *node, const char *name) {
    return pnn_node_attribute(node, name)->integers;
}

static inline float pnn_node_real(const pnn_node *node, const char *name) {
    return pnn_node_attribute(node, name)->real;
}

/* For rewrites, on a node that pnn_graph_copy has made. */
static inline pnn_attribute *pnn_node_edit_attribute(pnn_node *node, const char *name) {
    return &node->attributes[pnn_node_attribute(node, name) - node->attributes];
}

/* Whether the input is there, and the shape rule reads its elements. */
static inline bool pnn_node_shape_depends_on(const pnn_node *node, size_t input) {
    return input < 32 && (node->op->shape_inputs | node->op->value_inputs) >> input & 1 &&
           node->inputs[input];
}

/* Whether every output is known to have no elements. */
bool pnn_node_is_empty(const pnn_node *node);

/* The units of work and the scratch that the reference kernel takes, and about how many elements it
 * reads. */
size_t pnn_node_units(const pnn_node *node);
size_t pnn_node_scratch(const pnn_node *node);
uint64_t pnn_node_work(const pnn_node *node);

/* Puts "node 3 (CONV_2D): " before the message. */
void pnn_error_at_node(pnn_error *error, const pnn_node *node);

/* Puts "entry point 'main': " or "body 'step': " before the message. */
void pnn_error_at_graph(pnn_error *error, const pnn_graph *graph);

/* Closes the gaps in the list of nodes, and recounts positions, writers and uses. */
void pnn_graph_link(pnn_graph *graph);

/* Copies the tensors, nodes and attributes. Names, constants, quantisation and lists of integers
 * are still the source's. */
PNN_CHECKED pnn_status pnn_graph_copy(const pnn_graph *source, pnn_arena *arena, pnn_graph *copy,
                                      pnn_error *error);

/* Drops the tensors that are not in use, and moves all the rest of the graph, but for constants'
 * elements, into `arena`. */
PNN_CHECKED pnn_status pnn_graph_detach(pnn_graph *graph, pnn_arena *arena, pnn_error *error);

/* Each replaces what its subject points to with copies in `arena`, and returns whether it could. */
bool pnn_tensor_info_detach(pnn_tensor_info *info, pnn_arena *arena);
bool pnn_node_detach(pnn_node *node, pnn_arena *arena);

/* Fills in the public description of an entry point, and makes those of its bodies. */
PNN_CHECKED pnn_status pnn_graph_describe(pnn_graph *graph, pnn_arena *arena, pnn_entry_info *entry,
                                          pnn_error *error);

#endif
