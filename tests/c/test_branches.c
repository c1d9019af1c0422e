/* Branches and shapes that depend on values: settled by a plan when it can, or else by the run. */
#include "support/bindings.h"
#include "support/loops.h"
#include "support/support.h"

static tensor choose(graph *g, tensor condition, tensor x, const char *yes, const char *no) {
    int bodies[2];
    for (int i = 0; i < 2; i++) {
        begin_body(g, i ? no : yes);
        tensor value = input(g, FLOAT32, ANY_SHAPE);
        output(g, node(g, FLOAT32, OPERANDS(value, value), "%s", i ? no : yes));
        bodies[i] = end_body(g);
    }
    return node(g, FLOAT32, OPERANDS(condition, x), "if then=%d else=%d", bodies[0], bodies[1]);
}

TEST(branch_that_a_small_input_decides_is_inlined_and_real_time) {
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SHAPE(2)), rate = input(g, INT32, SCALAR);
    output(g, choose(g, node(g, BOOL, OPERANDS(rate, INTEGER(g, 16000)), "less"), x, "add",
                     "multiply"));
    session s = start_graph(g, NULL);
    ASSERT_FAILS(pnn_context_plan(s.context, s.request, NULL, why()), PNN_INPUT_NEEDED,
                 "input 'input_1' decides");
    float in[] = {3, 5}, out[2];
    int32_t hertz[] = {8000};
    BIND_INPUT(&s, 0, in), BIND_INPUT(&s, 1, hertz), BIND_OUTPUT(&s, 0, out);
    for (int round = 0; round < 2; round++) {
        size_t allocations = shared_ledger.allocations;
        hertz[0] = 8000;
        run(&s);
        ASSERT_FLOATS(out, 6, 10);
        ASSERT_STEPS(&s, "add");
        hertz[0] = 16000;
        run(&s);
        ASSERT_FLOATS(out, 9, 25);
        ASSERT_STEPS(&s, "multiply");
        assert_null(plan(&s)->not_real_time);
        assert_true(plan(&s)->shapes_vary);
        assert_true(round == 0 || shared_ledger.allocations == allocations);
    }
    stop(&s);
}

TEST(branch_that_the_run_decides_names_its_node_and_copies_nothing_before_it) {
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SHAPE(1));
    tensor early = node(g, FLOAT32, OPERANDS(x, FLOAT(g, 1)), "add");
    tensor chosen =
        choose(g, node(g, BOOL, OPERANDS(early, FLOAT(g, 0)), "less"), x, "add", "multiply");
    output(g, early);
    output(g, node(g, FLOAT32, OPERANDS(chosen, early), "subtract"));
    session s = start_graph(g, NULL);
    forbid_copies(&s);
    float in[1], first[1], second[1];
    BIND_INPUT(&s, 0, in), BIND_OUTPUT(&s, 0, first), BIND_OUTPUT(&s, 1, second);
    ASSERT_STEPS(&s, "add less continue");
    assert_string_equal(plan(&s)->not_real_time->nodes[0]->name, "if");
    for (int i = -6; i < 6; i += 3) {
        in[0] = (float)i;
        run(&s);
        ASSERT_FLOATS(first, (float)i + 1);
        ASSERT_FLOATS(second, (float)((i + 1 < 0 ? i + i : i * i) - (i + 1)));
        ASSERT_SHAPE(last_report(&s)->output_shapes[1], 1);
    }
    stop(&s);
}

TEST(fault_in_a_branch_fails_only_the_runs_that_take_it) {
    for (int is_computed = 0; is_computed < 2; is_computed++) {
        graph *g = new_graph(0);
        tensor x = input(g, FLOAT32, SHAPE(2)),
               flag = input(g, is_computed ? FLOAT32 : INT32, SCALAR);
        begin_body(g, "wrong");
        tensor value = input(g, FLOAT32, SHAPE(2));
        output(g, node(g, FLOAT32, OPERANDS(value, random_constant(g, FLOAT32, SHAPE(3))), "add"));
        int wrong = end_body(g);
        begin_body(g, "right");
        output(g, input(g, FLOAT32, SHAPE(2)));
        int right = end_body(g);
        output(g, node(g, FLOAT32, OPERANDS(node(g, BOOL, OPERANDS(flag), "cast"), x),
                       "if then=%d else=%d", wrong, right));
        session s = start_graph(g, NULL);
        float in[] = {1, 2}, out[2] = {0};
        int32_t bits[] = {0x3f800000};
        BIND_INPUT(&s, 0, in), BIND_INPUT(&s, 1, bits), BIND_OUTPUT(&s, 0, out);
        ASSERT_FAILS(TRY_RUN(&s), PNN_INVALID_ARGUMENT, "body 'wrong'", "do not broadcast");
        bits[0] = 0;
        run(&s);
        ASSERT_FLOATS(out, 1, 2);
        assert_int_equal(last_report(&s)->bytes_copied, sizeof out);
        stop(&s);
    }
}

TEST(faulty_node_is_named_whatever_the_size_of_its_input) {
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SHAPE(1000));
    int bodies[2];
    for (int i = 0; i < 2; i++) {
        begin_body(g, "wrong");
        output(g, node(g, FLOAT32, OPERANDS(input(g, FLOAT32, SHAPE(1000)), INDEXES(g, 1, 0)),
                       "transpose"));
        bodies[i] = end_body(g);
    }
    output(g, node(g, FLOAT32, OPERANDS(constant(g, BOOL, SCALAR, ARRAY(bool, true)), x),
                   "if then=%d else=%d", bodies[0], bodies[1]));
    ASSERT_FAILS(try_prepare_graph(g, NULL, why()), PNN_INVALID_ARGUMENT, "(transpose)");
}

static void nest(graph *g, int depth) {
    tensor flag = input(g, BOOL, SCALAR);
    int bodies[2];
    for (int i = 0; depth > 0 && i < 2; i++) {
        begin_body(g, "");
        nest(g, i ? 0 : depth - 1);
        bodies[i] = end_body(g);
    }
    output(g, depth
                  ? node(g, BOOL, OPERANDS(flag, flag), "if then=%d else=%d", bodies[0], bodies[1])
                  : flag);
}

static pnn_status try_build(graph *g) {
    pnn_model *model;
    pnn_status status = try_finish(g, &model, why());
    pnn_model_release(model);
    return status;
}

TEST(bodies_nest_to_the_limit_and_belong_to_one_node) {
    graph *g = new_graph(0);
    nest(g, 32);
    session s = start_graph(g, NULL);
    bool in[] = {true}, out[] = {false};
    BIND_INPUT(&s, 0, in), BIND_OUTPUT(&s, 0, out);
    run(&s);
    assert_true(out[0]);
    stop(&s);
    nest(g = new_graph(0), 33);
    ASSERT_FAILS(try_build(g), PNN_LIMIT_EXCEEDED, "32 deep");

    static const struct {
        const char *text, *message;
    } cases[] = {
        {"if then=1 else=1", "'else' is 1, which is no unused body"},
        {"if then=1", "'else' is 0"},
        {"if then=1 else=3", "'else' is 3"},
        {"while condition=1 body=2", "2 inputs and 1 outputs"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        g = new_graph(0);
        tensor flag = input(g, BOOL, SCALAR);
        for (int body = 0; body < 2; body++) begin_body(g, ""), nest(g, 0), end_body(g);
        output(g, node(g, BOOL, OPERANDS(flag, flag), "%s", cases[i].text));
        ASSERT_FAILS(try_build(g), PNN_BAD_MODEL, cases[i].message);
    }
    begin_body(g = new_graph(0), "open");
    ASSERT_FAILS(try_build(g), PNN_INVALID_ARGUMENT, "body 'open' has not ended");
    end_body(g = new_graph(0));
    ASSERT_FAILS(try_build(g), PNN_INVALID_ARGUMENT, "no body has begun");
}

TEST(shape_that_the_run_computes_is_planned_when_it_is_known) {
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SHAPE(PNN_OPEN)), rows = input(g, FLOAT32, SHAPE(1));
    tensor size = node(g, INT32, OPERANDS(x), "shape");
    tensor shape = node(g, INT32, OPERANDS(computed_turns(g, rows), INDEXES(g, -1)), "concatenate");
    tensor table = node(g, FLOAT32, OPERANDS(x, shape), "reshape");
    output(g, node(g, FLOAT32, OPERANDS(table, INDEXES(g, 1)), "mean"));
    /* Only planning computes this, and by then its input is an earlier segment's output. */
    output(g, node(g, INT32, OPERANDS(size, size), "multiply"));
    session s = start_graph(g, NULL);
    float in[] = {1, 2, 3, 4, 5, 6}, count[] = {2}, out[3];
    int32_t square[1];
    bind_input(&s, 0, in, sizeof in, &SHAPE(6));
    BIND_INPUT(&s, 1, count), BIND_OUTPUT(&s, 0, out), BIND_OUTPUT(&s, 1, square);
    run(&s);
    ASSERT_FLOATS(out, 2, 5);
    assert_int_equal(square[0], 36);
    count[0] = 4;
    ASSERT_FAILS(TRY_RUN(&s), PNN_INVALID_ARGUMENT, "[6] cannot be reshaped to [4, ?]");
    count[0] = 3;
    run(&s);
    ASSERT_FLOATS(out, 1.5F, 3.5F, 5.5F);
    stop(&s);
}
