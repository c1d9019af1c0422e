/* All the graphs and variables of a model, or of a network. */
#ifndef PNN_GRAPH_PROGRAM_H
#define PNN_GRAPH_PROGRAM_H

#include "graph/graph.h"

#define PNN_MAX_NESTING 32

typedef struct pnn_variable {
    pnn_tensor_info info;
    const void *first_value; /* Of the default shape. NULL for real zeros. */
} pnn_variable;

typedef struct pnn_program {
    pnn_graph **graphs; /* The entry points, then the bodies. Each body belongs to one node. */
    size_t graph_count;
    pnn_entry_info *entries;
    size_t entry_count;
    pnn_variable *variables;
    size_t variable_count;
} pnn_program;

/* Appends the graph, and sets its index. */
PNN_CHECKED pnn_status pnn_program_add(pnn_program *program, pnn_graph *graph, pnn_arena *arena,
                                       pnn_error *error);

/* Fills in `entries`. */
PNN_CHECKED pnn_status pnn_program_describe(pnn_program *program, pnn_arena *arena,
                                            pnn_error *error);

/* Says which graph a failure is in, if there are several. */
PNN_CHECKED pnn_status pnn_program_blame(const pnn_program *program, const pnn_graph *graph,
                                         pnn_status status, pnn_error *error);

static inline const pnn_entry_info *pnn_program_entry(const pnn_program *program, size_t index) {
    return index < program->entry_count ? &program->entries[index] : NULL;
}

static inline const pnn_tensor_info *pnn_program_variable(const pnn_program *program,
                                                          size_t index) {
    return index < program->variable_count ? &program->variables[index].info : NULL;
}

static inline size_t pnn_first_value_bytes(const pnn_variable *variable) {
    return pnn_count_bytes(variable->info.type, variable->info.default_shape);
}

#endif
