/* The rules that every graph must keep, whichever reader or program built it. All failures are
 * PNN_BAD_MODEL or PNN_LIMIT_EXCEEDED. */
#ifndef PNN_MODEL_VERIFIER_H
#define PNN_MODEL_VERIFIER_H

#include "graph/graph.h"

/* Checks the type, the shape and the quantisation. A computed tensor's shape is only a
 * declaration, so its scales are checked against the inferred one instead. */
PNN_CHECKED pnn_status pnn_verify_tensor(const pnn_tensor_info *info, bool is_computed,
                                         pnn_error *error);

/* Checks the attributes against the operator's rules, and gives the node one for each rule. They
 * may point into `given`. */
PNN_CHECKED pnn_status pnn_verify_attributes(pnn_node *node, const pnn_attribute *given,
                                             size_t count, pnn_arena *arena, pnn_error *error);

/* For a graph's newest node. Checks operand counts, and that each tensor is defined once and before
 * it is used. Infers the shapes, and computes small constant results, though the node stays. */
PNN_CHECKED pnn_status pnn_verify_node(const pnn_graph *graph, pnn_node *node, pnn_arena *arena,
                                       pnn_error *error);

/* Checks the outputs, links the graph, and gives each input and output a name of its own. */
PNN_CHECKED pnn_status pnn_verify_graph(pnn_graph *graph, pnn_arena *arena, pnn_error *error);

/* Names a port whose name is empty or repeated for its `kind` and position. */
PNN_CHECKED pnn_status pnn_name_ports(pnn_port *ports, size_t count, const char *kind,
                                      pnn_arena *arena, pnn_error *error);

#endif
