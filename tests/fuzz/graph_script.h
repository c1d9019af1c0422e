/* A script that drives the builder. Its lines are
 *
 *     input TENSOR             constant TENSOR          tensor TENSOR
 *     output t3                entry NAME               begin ... end b1
 *     variable TENSOR          read t4 t1               write t1 t4
 *     OPERATOR t1 t0 t2 > t3 ATTRIBUTE VALUE...
 *
 * t0 is no tensor. A body and an entry point have names of their own, and so do the variables. */
#ifndef TESTS_FUZZ_GRAPH_SCRIPT_H
#define TESTS_FUZZ_GRAPH_SCRIPT_H

#include "exercise.h"
#include "script.h"

/* NULL if the builder refuses it. Gives the trial its inputs, which last as long as the script. */
pnn_model *build_script(script *text, trial *self);

size_t mutate_graph(uint8_t *data, size_t size, size_t capacity, unsigned seed);

/* A word_kind. */
const char *operator_name(size_t index);

#endif
