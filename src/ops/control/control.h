#ifndef PNN_OPS_CONTROL_CONTROL_H
#define PNN_OPS_CONTROL_CONTROL_H

#include "ops/rules.h"

/* Indexes into a node's bodies. */
enum { PNN_THEN = 0, PNN_ELSE = 1, PNN_CONDITION = 0, PNN_LOOP_BODY = 1 };

/* Checks that the node's operands and its bodies' ports correspond in number. */
PNN_CHECKED pnn_status pnn_verify_bodies(const pnn_node *node, pnn_error *error);

/* Both fail with PNN_BAD_MODEL. The first is for a value that is about to enter a body. */
PNN_CHECKED pnn_status pnn_check_argument(const pnn_graph *body, size_t input,
                                          const pnn_shape *shape, pnn_error *error);
PNN_CHECKED pnn_status pnn_check_condition(const pnn_shape *shape, pnn_error *error);

/* Gives a node "custom" the operator that the environment has under its name, if any. */
void pnn_resolve_custom(pnn_node *node, const pnn_environment *environment);

#endif
