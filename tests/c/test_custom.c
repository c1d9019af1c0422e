/* Operators that a program registers. */
#include <string.h>

#include <pinnace/backend.h>

#include "support/bindings.h"
#include "support/support.h"

/* Repeats a float32 vector as many times as its one byte of options says, by way of scratch. */
static size_t repeats(const pnn_node *node) {
    return *(const uint8_t *)pnn_node_attribute(node, "options")->bytes;
}
static size_t length_of(const pnn_node *node) {
    return (size_t)pnn_tensor_describe(pnn_node_input(node, 0))->shape.dims[0];
}

static pnn_status plan_repeat(void *user, const pnn_node *node, pnn_shape *shapes,
                              size_t *scratch_bytes, pnn_error *error) {
    (void)user;
    if (length_of(node) > 4) return pnn_fail(error, PNN_BAD_MODEL, "too long to repeat");
    shapes[0] = SHAPE((int64_t)(repeats(node) * length_of(node)));
    *scratch_bytes = length_of(node) * sizeof(float);
    return PNN_OK;
}

static pnn_status repeat(void *calls, const pnn_node *node, const void *const *inputs,
                         void *const *outputs, void *scratch, pnn_error *error) {
    ++*(int *)calls;
    if (*(const float *)inputs[0] < 0)
        return pnn_fail(error, PNN_BAD_VALUE, "it starts below zero");
    size_t bytes = length_of(node) * sizeof(float);
    const void *from =
        pnn_node_input_count(node) > 1 ? inputs[0] : memcpy(scratch, inputs[0], bytes);
    for (size_t i = 0; i < repeats(node); i++) memcpy((char *)outputs[0] + i * bytes, from, bytes);
    return PNN_OK;
}

static int calls;
static const pnn_custom_operator planned = {sizeof planned, "Repeat", &calls,
                                            plan_repeat,    repeat,   true};
static const pnn_custom_operator declared = {sizeof declared, "Declared", &calls, NULL,
                                             repeat,          false};

static pnn_status try_register(const pnn_custom_operator *second, pnn_environment **environment) {
    const pnn_custom_operator *list[] = {&planned, second};
    return pnn_environment_create(
        &(pnn_environment_options){
            .size = sizeof(pnn_environment_options), .operators = list, .operator_count = 2},
        environment, why());
}

/* An operator without `plan` has no scratch; it is told so by a second input, which is left out. */
static graph *custom_graph(const char *name, pnn_shape input_shape, pnn_shape output_shape) {
    pnn_environment *environment;
    ASSERT_OK(try_register(&declared, &environment));
    graph *g = new_graph_in(environment, 0);
    pnn_environment_release(environment);
    tensor x = input(g, FLOAT32, input_shape);
    pnn_tensor_info info = {.size = sizeof info, .type = PNN_FLOAT32, .shape = output_shape};
    tensor y = {.id = pnn_builder_tensor(g->builder, &info)};
    pnn_attribute attributes[] = {{.name = "name", .text = name},
                                  {.name = "options", .bytes = "\2", .count = 1}};
    pnn_builder_node(g->builder, &(pnn_node_spec){sizeof(pnn_node_spec), "custom",
                                                  ARRAY(pnn_tensor_id, x.id, PNN_NO_TENSOR),
                                                  strcmp(name, "Repeat") == 0 ? 1 : 2, &y.id, 1,
                                                  attributes, 2, name, 7});
    output(g, node(g, FLOAT32, OPERANDS(y, y), "add"));
    return g;
}

TEST(custom_operator_sets_its_shapes_for_each_plan_and_may_fail) {
    session s = start_graph(custom_graph("Repeat", SHAPE(PNN_OPEN), ANY_SHAPE), NULL);
    ASSERT_PLACEMENT(&s, "custom@reference add@cpu");
    float in[5] = {1, 2, 3}, out[6];
    BIND_OUTPUT(&s, 0, out);
    bind_input(&s, 0, in, sizeof in, &SHAPE(3));
    calls = 0;
    run(&s);
    ASSERT_FLOATS(out, 2, 4, 6, 2, 4, 6);
    assert_int_equal(calls, 1);
    assert_null(plan(&s)->not_real_time);
    bind_input(&s, 0, in, sizeof in, &SHAPE(1));
    run(&s);
    ASSERT_SHAPE(last_report(&s)->output_shapes[0], 2);
    in[0] = -1;
    ASSERT_FAILS(TRY_RUN(&s), PNN_BAD_VALUE, "node 7 (Repeat): it starts below zero");
    bind_input(&s, 0, in, sizeof in, &SHAPE(5));
    ASSERT_FAILS(TRY_RUN(&s), PNN_INVALID_ARGUMENT, "node 7 (Repeat): too long to repeat");
    stop(&s);
}

TEST(custom_operator_without_a_shape_rule_needs_declared_shapes) {
    session s = start_graph(custom_graph("Declared", SHAPE(2), SHAPE(4)), NULL);
    float in[] = {1, 2}, out[4];
    BIND_INPUT(&s, 0, in), BIND_OUTPUT(&s, 0, out);
    run(&s);
    ASSERT_FLOATS(out, 2, 4, 2, 4);
    assert_string_equal(plan(&s)->not_real_time->nodes[0]->origin, "Declared");
    stop(&s);
    ASSERT_FAILS(
        try_prepare_graph(custom_graph("Declared", SHAPE(2), SHAPE(PNN_OPEN)), NULL, why()),
        PNN_UNSUPPORTED, "node 7 (Declared): the shape of output 0 is not known");
}

TEST(unregistered_and_wrongly_registered_operators_are_refused_by_name) {
    ASSERT_FAILS(try_prepare_graph(custom_graph("Absent", SHAPE(2), SHAPE(4)), NULL, why()),
                 PNN_UNSUPPORTED, "node 7 (Absent", "not registered");
    pnn_environment *environment;
    ASSERT_FAILS(try_register(&planned, &environment), PNN_INVALID_ARGUMENT,
                 "two custom operators are named 'Repeat'");
    ASSERT_FAILS(
        try_register(&(pnn_custom_operator){.size = sizeof planned, .name = "Idle"}, &environment),
        PNN_INVALID_ARGUMENT, "custom operator 1 lacks");
    ASSERT_FAILS(try_register(NULL, &environment), PNN_INVALID_ARGUMENT, "custom operator 1 lacks");
}

TEST(branch_with_no_outputs_is_kept_for_its_custom_node) {
    graph *g = new_graph(0);
    tensor flag = input(g, BOOL, SCALAR);
    for (int i = 0; i < 2; i++) {
        begin_body(g, "");
        node(g, FLOAT32, OPERANDS(FLOAT(g, 1)), "custom name=Absent");
        end_body(g);
    }
    add_node(g, (operands){0}, OPERANDS(flag), "if then=1 else=2");
    output(g, flag);
    ASSERT_FAILS(try_prepare_graph(g, NULL, why()), PNN_UNSUPPORTED, "2 unsupported nodes");
}
