/* Runs a graph, asserting that each call succeeds. */
#ifndef TESTS_SESSION_H
#define TESTS_SESSION_H

#include "graph.h"
#include "guarded.h"

pnn_network *prepare(const pnn_model *model, const char *backends);

/* These two finish the graph, and release its model. */
pnn_network *prepare_graph(graph *g, const char *backends);
pnn_status try_prepare_graph(graph *g, const char *backends, pnn_error *error);

/* A context and a request for entry 0. They keep the network alive. */
typedef struct session {
    pnn_network *network;
    const pnn_entry_info *entry;
    pnn_context *context;
    pnn_request *request;
} session;

session start(pnn_network *network, pnn_pool *pool);
session start_graph(graph *g, const char *backends);
void stop(const session *s);

/* Binds C arrays. */
#define BIND_INPUT(s, index, values) bind_input(s, index, values, sizeof(values), NULL)
#define BIND_OUTPUT(s, index, values) bind_output(s, index, values, sizeof(values))
void bind_input(const session *s, size_t index, const void *data, size_t length,
                const pnn_shape *shape);
void bind_output(const session *s, size_t index, void *data, size_t length);

const pnn_plan_info *plan(const session *s);
void run(const session *s);

enum { MOST_ARRAYS = 48 };

/* All of the inputs, or all of the outputs. */
typedef struct arrays {
    size_t count;
    array items[MOST_ARRAYS];
} arrays;

typedef struct input_recipe {
    edge guard;
    bool extreme;
    float magnitude; /* Of floats. The default is 1. */
    pnn_shape open;  /* The size that an open dimension takes, by its axis. */
} input_recipe;

/* Makes read-only inputs, and binds them. `recipe` may be NULL. */
arrays new_inputs(const session *s, generator *random, const input_recipe *recipe);

/* Plans for the bound inputs, makes poisoned outputs of the planned shapes, and binds them. */
arrays new_outputs(const session *s, edge guard);

void bind_arrays(const session *s, const arrays *inputs, const arrays *outputs);

/* Runs on these inputs, into new outputs. */
arrays run_on(const session *s, const arrays *inputs);

/* Binds and runs without asserting anything, so that any thread may call it. */
pnn_status try_run_on(const session *s, const arrays *inputs, const arrays *outputs);

bool same_bits(const arrays *left, const arrays *right);
void release_arrays(const arrays *values);

/* Each takes the names with spaces between them. A placement reads "add@cpu reshape". */
#define ASSERT_STEPS(s, names) assert_string_equal(list_steps(s), names)
#define ASSERT_PLACEMENT(s, names) assert_string_equal(list_placement(s), names)
const char *list_steps(const session *s);
const char *list_placement(const session *s);

#define ASSERT_SHAPE(shape, ...) assert_true(same_shape(shape, SHAPE(__VA_ARGS__)))
bool same_shape(pnn_shape left, pnn_shape right);

#define ASSERT_FLOATS(values, ...)                                                                 \
    assert_memory_equal(values, ARRAY(float, __VA_ARGS__), sizeof ARRAY(float, __VA_ARGS__))

#endif
