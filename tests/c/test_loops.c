/* Loops: unrolled when a plan can count their turns, and stepped through when it cannot. */
#include <string.h>

#include "support/jobs.h"
#include "support/loops.h"
#include "support/support.h"

static tensor append_turn(graph *g, tensor value, tensor turn, const void *user) {
    (void)user;
    tensor one = node(g, FLOAT32, OPERANDS(node(g, FLOAT32, OPERANDS(turn), "cast"), INDEXES(g, 1)),
                      "reshape");
    return node(g, FLOAT32, OPERANDS(value, one), "concatenate");
}

TEST(loop_may_grow_its_values_whether_it_is_unrolled_or_not) {
    for (int is_computed = 0; is_computed < 2; is_computed++) {
        graph *g = new_graph(0);
        tensor x = input(g, FLOAT32, SHAPE(1)),
               turns = input(g, is_computed ? FLOAT32 : INT32, SCALAR);
        output(g, repeat(g, x, is_computed ? computed_turns(g, turns) : turns, append_turn, NULL));
        session s = start_graph(g, NULL);
        float in[] = {-1}, out[8];
        union {
            float real;
            int32_t integer;
        } count;
        BIND_INPUT(&s, 0, in), BIND_OUTPUT(&s, 0, out);
        bind_input(&s, 1, &count, sizeof count, NULL);
        for (int n = 0; n <= 8; n++) {
            if (is_computed)
                count.real = (float)n;
            else
                count.integer = n;
            memset(out, 0xff, sizeof out);
            assert_int_equal(plan(&s)->not_real_time != NULL, is_computed);
            assert_int_equal(TRY_RUN(&s), n < 8 ? PNN_OK : PNN_OUTPUT_TOO_SMALL);
            ASSERT_SHAPE(last_report(&s)->output_shapes[0], n + 1);
            assert_int_equal(last_report(&s)->output_lengths[0], 4 * (n + 1));
            for (int i = 0; n < 8 && i <= n; i++) assert_true(out[i] == (float)i - 1);
        }
        ASSERT_OK(TRY_OUTPUT(&s, .held = true));
        run(&s);
        const float *held = last_report(&s)->outputs[0];
        ASSERT_FLOATS(held, -1, 0, 1, 2, 3, 4, 5, 6, 7);
        bind_input(&s, 0, held, sizeof(float), NULL);
        ASSERT_FAILS(TRY_RUN(&s), PNN_INVALID_ARGUMENT, "overlaps the context's working memory");
        stop(&s);
    }
}

static tensor repeat_inside(graph *g, tensor value, tensor turn, const void *user) {
    return repeat(g, value, turn, increment, user);
}

TEST(nested_loops_too_long_to_unroll_give_the_same_sum_and_then_allocate_nothing) {
    static const int counts[] = {0, 5, 140};
    for (size_t i = 0; i < COUNT(counts); i++) {
        graph *g = new_graph(0);
        output(g,
               repeat(g, input(g, FLOAT32, SHAPE(2)), INTEGER(g, counts[i]), repeat_inside, NULL));
        session s = start_graph(g, NULL);
        float in[] = {0, 1}, out[2], sum = (float)(counts[i] * (counts[i] - 1)) / 2;
        BIND_INPUT(&s, 0, in), BIND_OUTPUT(&s, 0, out);
        assert_int_equal(plan(&s)->not_real_time != NULL, counts[i] == 140);
        run(&s);
        size_t allocations = shared_ledger.allocations;
        in[0] = 2;
        run(&s);
        ASSERT_FLOATS(out, sum + 2, sum + 1);
        assert_int_equal(shared_ledger.allocations, allocations);
        stop(&s);
    }
}

TEST(loop_may_swap_and_repeat_its_values) {
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SCALAR), y = input(g, FLOAT32, SCALAR);
    int bodies[2];
    for (int i = 0; i < 2; i++) {
        begin_body(g, "");
        tensor a = input(g, FLOAT32, SCALAR), b = input(g, FLOAT32, SCALAR);
        input(g, FLOAT32, SCALAR);
        tensor next = i ? node(g, FLOAT32, OPERANDS(a, b), "add")
                        : node(g, BOOL, OPERANDS(b, FLOAT(g, 100)), "less");
        if (i) output(g, b), output(g, next);
        output(g, next);
        bodies[i] = end_body(g);
    }
    tensor last[] = {result(g, FLOAT32), result(g, FLOAT32), result(g, FLOAT32)};
    char text[64] = "";
    append(text, sizeof text, "while condition=%d body=%d", bodies[0], bodies[1]);
    add_node(g, (operands){last, 3}, OPERANDS(x, y, x), text);
    for (int i = 0; i < 3; i++) output(g, last[i]);
    session s = start_graph(g, NULL);
    float one[] = {1}, out[3][1];
    BIND_INPUT(&s, 0, one), BIND_INPUT(&s, 1, one);
    for (size_t i = 0; i < 3; i++) BIND_OUTPUT(&s, i, out[i]);
    run(&s);
    ASSERT_FLOATS(out, 89, 144, 144);
    forbid_copies(&s);
    BIND_INPUT(&s, 0, one), BIND_INPUT(&s, 1, one);
    for (size_t i = 0; i < 3; i++) BIND_OUTPUT(&s, i, out[i]);
    ASSERT_FAILS(TRY_RUN(&s), PNN_COPY_FORBIDDEN, "a loop");
    stop(&s);
}

/* It never ends on a zero. */
static session start_doubling(float *in, float *out) {
    graph *g = new_graph(0);
    output(g, double_until(g, input(g, FLOAT32, SHAPE(1)), 100));
    session s = start_graph(g, NULL);
    bind_input(&s, 0, in, sizeof *in, NULL);
    bind_output(&s, 0, out, sizeof *out);
    return s;
}

TEST(endless_loop_stops_at_whichever_limit_comes_first) {
    float in = 0, out;
    session s = start_doubling(&in, &out);
    ASSERT_FAILS(TRY_RUN(&s, .loop_timeout_ns = MILLISECOND_NS, .deadline_ns = FAR_OFF),
                 PNN_LOOP_TIMED_OUT, "a loop timed out");
    ASSERT_FAILS(TRY_RUN(&s, .loop_timeout_ns = UINT64_MAX, .timeout_ns = MILLISECOND_NS),
                 PNN_TIMED_OUT, "timed out");
    in = 3;
    run(&s);
    assert_true(out == 192);
    stop(&s);
}

TEST(endless_loop_of_constants_with_no_nodes_times_out) {
    graph *g = new_graph(0);
    int bodies[2];
    for (int i = 0; i < 2; i++) {
        begin_body(g, "");
        output(g, input(g, BOOL, SCALAR));
        bodies[i] = end_body(g);
    }
    output(g, node(g, BOOL, OPERANDS(constant(g, BOOL, SCALAR, ARRAY(bool, true))),
                   "while condition=%d body=%d", bodies[0], bodies[1]));
    session s = start_graph(g, NULL);
    ASSERT_OK(TRY_OUTPUT(&s, .held = true));
    ASSERT_FAILS(TRY_RUN(&s, .loop_timeout_ns = MILLISECOND_NS), PNN_LOOP_TIMED_OUT, "loop");
    stop(&s);
}

TEST(submitted_loop_yields_to_a_higher_priority_and_can_be_cancelled) {
    float in = 0, out;
    session s = start_doubling(&in, &out);
    pnn_queue *queue = new_queue(1, 0);
    pnn_submit_options options = {.size = sizeof options,
                                  .priority = PNN_PRIORITY_LOW,
                                  .run = RUN_OPTIONS(.loop_timeout_ns = UINT64_MAX)};
    pnn_fence *fence;
    ASSERT_OK(pnn_queue_submit(queue, s.context, s.request, &options, &fence, why()));
    sleep_until(pnn_now_ns() + 5 * MILLISECOND_NS);
    for (int i = 0; i < 3; i++) {
        job *urgent = new_job('u', 2);
        SUBMIT(queue, urgent, .priority = PNN_PRIORITY_HIGH);
        ASSERT_DONE(urgent);
    }
    pnn_fence_cancel(fence);
    ASSERT_FAILS(pnn_fence_wait(fence, 0, why()), PNN_CANCELLED, "cancelled");
    in = 50;
    run(&s);
    assert_true(out == 100);
    pnn_fence_release(fence);
    pnn_queue_release(queue);
    release_jobs();
    stop(&s);
}

TEST(later_segments_take_every_layout_and_every_backend) {
    static const char *const lists[] = {"cpu,reference", "island,reference"};
    for (size_t i = 0; i < COUNT(lists); i++) {
        graph *graphs[2];
        for (int is_oracle = 0; is_oracle < 2; is_oracle++) {
            graph *g = graphs[is_oracle] = new_graph(0);
            tensor x = input(g, FLOAT32, SHAPE(1, 5, 6, 4)), seed = input(g, FLOAT32, SCALAR);
            tensor three = node(g, FLOAT32, OPERANDS(seed), "clamp minimum=3 maximum=3");
            tensor y =
                repeat(g, x, is_oracle ? INTEGER(g, 3) : computed_turns(g, three), increment, NULL);
            tensor sum = node(g, FLOAT32, OPERANDS(x, y), "add");
            output(g, x);
            output(g, node(g, FLOAT32, OPERANDS(x), "max_pool window=2,2"));
            output(g, sum);
        }
        session subject = start_graph(graphs[0], lists[i]),
                oracle = start_graph(graphs[1], "reference");
        generator random = {1};
        for (int round = 0; round < 12; round++) {
            arrays inputs = new_inputs(&oracle, &random, NULL);
            arrays right = run_on(&oracle, &inputs), found = new_outputs(&oracle, GUARD_END);
            run_in_random_layouts(&subject, &random, &inputs, &found);
            assert_true(same_bits(&found, &right));
            release_arrays(&inputs), release_arrays(&right), release_arrays(&found);
        }
        stop(&subject), stop(&oracle);
    }
}

TEST(loop_too_long_to_unroll_does_not_take_the_plan_of_a_short_one) {
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SHAPE(1));
    output(g, repeat(g, x, input(g, INT32, SCALAR), increment, NULL));
    session s = start_graph(g, NULL);
    float in[1] = {0};
    int32_t turns[] = {100000};
    BIND_INPUT(&s, 0, in), BIND_INPUT(&s, 1, turns);
    ASSERT_STEPS(&s, "continue");
    turns[0] = 2;
    ASSERT_STEPS(&s, "add add");
    stop(&s);
}

static tensor add_in_a_long_branch(graph *g, tensor value, tensor turn, const void *user) {
    int bodies[2];
    for (int i = 0; i < 2; i++) {
        begin_body(g, "");
        tensor sum = input(g, FLOAT32, ANY_SHAPE);
        for (int n = 0; n < 100; n++) sum = increment(g, sum, turn, user);
        output(g, sum);
        bodies[i] = end_body(g);
    }
    return node(g, FLOAT32, OPERANDS(node(g, BOOL, OPERANDS(turn), "cast"), value),
                "if then=%d else=%d", bodies[0], bodies[1]);
}

static tensor add_a_large_constant(graph *g, tensor value, tensor turn, const void *user) {
    (void)user;
    tensor real = node(g, FLOAT32, OPERANDS(turn), "cast");
    return node(g, FLOAT32,
                OPERANDS(value, node(g, FLOAT32, OPERANDS(real, INDEXES(g, 20000)), "broadcast")),
                "add");
}

TEST(unrolling_counts_the_nodes_of_branches_and_the_bytes_of_constants) {
    loop_body *const bodies[] = {add_in_a_long_branch, add_a_large_constant};
    for (size_t i = 0; i < COUNT(bodies); i++) {
        ledger accounts = {0};
        pnn_environment *environment = ledger_environment(&accounts, i ? 4 << 20 : 0);
        graph *g = new_graph_in(environment, 0);
        output(g, repeat(g, input(g, FLOAT32, SHAPE(1)), INTEGER(g, 300), bodies[i], NULL));
        session s = start_graph(g, NULL);
        ASSERT_STEPS(&s, "continue");
        stop(&s);
        pnn_environment_release(environment);
    }
}

TEST(copy_of_an_input_for_a_later_segment_is_counted) {
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SHAPE(1, 1));
    tensor flat = node(g, FLOAT32, OPERANDS(x, INDEXES(g, 1)), "reshape");
    output(g, node(g, FLOAT32, OPERANDS(double_until(g, x, 4), flat), "add"));
    session s = start_graph(g, NULL);
    float in[] = {1}, out[1];
    BIND_INPUT(&s, 0, in), BIND_OUTPUT(&s, 0, out);
    run(&s);
    ASSERT_FLOATS(out, 5);
    assert_int_equal(last_report(&s)->bytes_copied, sizeof in);
    stop(&s);
}
