/* A backend named "witness", which claims every node and computes none. It notes where each operand
 * lies at each step, and fills each output with its label (see graph.h), which it needs. */
#ifndef TESTS_WITNESS_H
#define TESTS_WITNESS_H

#include <pinnace/backend.h>

#include "graph.h"

extern const pnn_backend witness_backend;

/* Runs the graph in random layouts, and fails the test if two tensors, or a tensor and scratch,
 * share a byte while both are live. Finishes the graph. Returns how many pairs of tensors shared
 * memory in turn. */
size_t check_lifetimes(graph *g);

#endif
