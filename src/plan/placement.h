/* Giving each node of a network to a backend. */
#ifndef PNN_PLAN_PLACEMENT_H
#define PNN_PLAN_PLACEMENT_H

#include "graph/graph.h"

/* Gives each node to the first device that claims it, or to none if planning resolves it. Each node
 * that cannot be placed is counted in `refused` and appended to the message. */
PNN_CHECKED pnn_status pnn_place_nodes(pnn_graph *graph, const pnn_device *const *devices,
                                       size_t device_count, pnn_arena *temporary, size_t *refused,
                                       pnn_error *error);

#endif
