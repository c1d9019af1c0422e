/* The smallest graph, with a backend whose kernel can also be called without the runtime. */
#ifndef BENCH_ONE_NODE_H
#define BENCH_ONE_NODE_H

#include <pinnace/backend.h>

enum { ONE_NODE_ELEMENTS = 4 };

/* Replaces negative floats by zero. `backend` is a built-in one, or "trivial". */
pnn_network *prepare_one_node(const char *backend);

/* The kernel of "trivial". */
pnn_status trivial_execute(const pnn_task *task, pnn_error *error);

#endif
