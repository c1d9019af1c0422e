/* Bindings, and what a run checks before it writes anything. */
#include "support/bindings.h"
#include "support/support.h"

typedef struct fixture {
    session s;
    float x[6], y[6], sum[6], product[6];
} fixture;

/* Two inputs and two outputs, all [2, 3]. Nothing is bound. */
static void set_up(fixture *f) {
    probe_reset();
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SHAPE(2, 3)), y = input(g, FLOAT32, SHAPE(2, 3));
    pnn_builder_output(g->builder, node(g, FLOAT32, OPERANDS(x, y), "add").id, "sum");
    pnn_builder_output(g->builder, node(g, FLOAT32, OPERANDS(x, y), "multiply").id, "product");
    *f = (fixture){.s = start_graph(g, "probe,reference"), .x = {1, 2}, .y = {3, 4}};
}

static void set_up_bound(fixture *f) {
    set_up(f);
    BIND_INPUT(&f->s, 0, f->x);
    BIND_INPUT(&f->s, 1, f->y);
    BIND_OUTPUT(&f->s, 0, f->sum);
    BIND_OUTPUT(&f->s, 1, f->product);
}

static void run_and_stop(fixture *f) {
    run(&f->s);
    ASSERT_FLOATS(f->sum, 4, 6, 0, 0, 0, 0);
    ASSERT_FLOATS(f->product, 3, 8, 0, 0, 0, 0);
    stop(&f->s);
}

static pnn_status try_run(const fixture *f) {
    return pnn_run(f->s.context, f->s.request, NULL, why());
}

TEST(bindings_are_found_by_name) {
    fixture f;
    set_up(&f);
    ASSERT_OK(TRY_INPUT(&f.s, .name = "input_1", .data = f.y, .length = sizeof f.y));
    ASSERT_OK(TRY_INPUT(&f.s, .name = "input_0", .index = 9, .data = f.x, .length = sizeof f.x));
    ASSERT_OK(TRY_OUTPUT(&f.s, .name = "product", .data = f.product, .length = sizeof f.product));
    ASSERT_OK(TRY_OUTPUT(&f.s, .name = "sum", .data = f.sum, .length = sizeof f.sum));
    run_and_stop(&f);
}

TEST(wrong_binding_is_refused_and_changes_nothing) {
    fixture f;
    set_up_bound(&f);
    float other[8] = {9, 9};
    const size_t length = sizeof f.x;
    const pnn_status invalid = PNN_INVALID_ARGUMENT;
    ASSERT_FAILS(TRY_INPUT(&f.s, .name = "sum", .data = other, .length = length), invalid, "'sum'");
    ASSERT_FAILS(TRY_INPUT(&f.s, .index = 2, .data = other, .length = length), invalid, "2");
    ASSERT_FAILS(TRY_INPUT(&f.s, .data = NULL, .length = length), invalid, "input_0", "NULL");
    ASSERT_FAILS(TRY_INPUT(&f.s, .data = other, .length = 20), invalid, "input_0", "20", "24");
    ASSERT_FAILS(TRY_INPUT(&f.s, .data = other, .length = 28), invalid, "input_0", "28", "24");
    ASSERT_FAILS(TRY_INPUT(&f.s, .data = other, .length = 20, .shape = &SHAPE(2, 3)), invalid, "20",
                 "24");
    ASSERT_FAILS(TRY_INPUT(&f.s, .data = other, .length = length, .type = PNN_INT32), invalid,
                 "int32", "float32");
    const pnn_shape shapes[] = {SHAPE(3, 2),        SHAPE(6),      SHAPE(1, 2, 3),
                                SHAPE(PNN_OPEN, 3), SHAPE(-2, -3), {.rank = PNN_MAX_RANK + 1},
                                {.rank = PNN_OPEN}};
    for (size_t i = 0; i < COUNT(shapes); i++) {
        ASSERT_FAILS(TRY_INPUT(&f.s, .data = other, .length = length, .shape = &shapes[i]), invalid,
                     "input_0");
    }
    ASSERT_FAILS(TRY_OUTPUT(&f.s, .name = "input_0", .data = other, .length = length), invalid,
                 "input_0");
    ASSERT_FAILS(TRY_OUTPUT(&f.s, .data = other, .length = length, .type = PNN_UINT8), invalid,
                 "uint8");

    const pnn_binding good_then_bad[] = {BINDING(.data = other, .length = length),
                                         BINDING(.index = 1, .data = other, .length = 1)};
    ASSERT_FAILS(pnn_request_bind_inputs(f.s.request, good_then_bad, 2, why()), invalid, "input_1");
    const pnn_binding repeated[] = {good_then_bad[0], good_then_bad[0]};
    ASSERT_FAILS(pnn_request_bind_inputs(f.s.request, repeated, 2, why()), invalid, "twice");
    ASSERT_FAILS(pnn_request_bind_inputs(f.s.request, NULL, 1, why()), invalid, "NULL");
    ASSERT_FAILS(pnn_request_bind_inputs(f.s.request, &(pnn_binding){0}, 1, why()), invalid,
                 "size");
    run_and_stop(&f);
}

TEST(output_of_the_wrong_shape_is_refused) {
    fixture f;
    set_up_bound(&f);
    pnn_status status =
        TRY_OUTPUT(&f.s, .data = f.sum, .length = sizeof f.sum, .shape = &SHAPE(3, 2));
    ASSERT_FAILS(status == PNN_OK ? try_run(&f) : status, PNN_INVALID_ARGUMENT, "sum");
    ASSERT_FLOATS(f.product, 0, 0);
    stop(&f.s);
}

TEST(longer_memory_is_used_only_as_far_as_the_tensor_goes) {
    fixture f;
    set_up_bound(&f);
    float x[7] = {5, 6}, sum[8] = {[6] = -1, -1};
    bind_input(&f.s, 0, x, sizeof x, &SHAPE(2, 3));
    BIND_OUTPUT(&f.s, 0, sum);
    run(&f.s);
    ASSERT_FLOATS(sum, 8, 10, 0, 0, 0, 0, -1, -1);
    assert_int_equal(pnn_request_report(f.s.request)->output_lengths[0], sizeof f.sum);
    stop(&f.s);
}

TEST(run_needs_everything_bound) {
    fixture f;
    set_up(&f);
    BIND_INPUT(&f.s, 0, f.x);
    BIND_OUTPUT(&f.s, 0, f.sum);
    ASSERT_FAILS(try_run(&f), PNN_INVALID_ARGUMENT, "input_1", "missing");
    BIND_INPUT(&f.s, 1, f.y);
    ASSERT_FAILS(try_run(&f), PNN_INVALID_ARGUMENT, "product", "missing");
    ASSERT_FLOATS(f.sum, 0, 0);
    BIND_OUTPUT(&f.s, 1, f.product);
    run_and_stop(&f);
}

TEST(output_that_overlaps_another_binding_is_refused) {
    fixture f;
    set_up_bound(&f);
    run(&f.s);
    float memory[18] = {[6] = 1, 2};
    for (int side = 0; side < 2; side++) {
        if (side) BIND_INPUT(&f.s, 0, f.x);
        if (side)
            bind_output(&f.s, 0, memory + 6, sizeof f.sum);
        else
            bind_input(&f.s, 0, memory + 6, sizeof f.x, NULL);
        for (int at = 1; at < 12; at += 5) {
            bind_output(&f.s, 1, memory + at, sizeof f.product);
            ASSERT_FAILS(try_run(&f), PNN_INVALID_ARGUMENT, "overlap", "product",
                         side ? "sum" : "input_0");
            ASSERT_FLOATS(memory + 6, 1, 2);
        }
        for (int at = 0; at <= 12; at += 12) {
            bind_output(&f.s, 1, memory + at, sizeof f.product);
            run(&f.s);
            ASSERT_FLOATS(memory + at, 3, 8);
        }
    }
    stop(&f.s);
}

TEST(inputs_may_overlap_each_other) {
    fixture f;
    set_up_bound(&f);
    BIND_INPUT(&f.s, 1, f.x);
    run(&f.s);
    ASSERT_FLOATS(f.product, 1, 4);
    stop(&f.s);
}

/* Calls that are made in the middle of a run. */
static struct intrusion {
    session running, idle;
    pnn_status statuses[6];
} intrusion;

static pnn_status intrude(const pnn_task *task, pnn_error *error) {
    (void)error;
    probe.on_task = NULL;
    const session *running = &intrusion.running, *idle = &intrusion.idle;
    pnn_binding binding = BINDING(.data = task->slots[0], .length = 6 * sizeof(float));
    pnn_status *status = intrusion.statuses;
    *status++ = pnn_run(running->context, idle->request, NULL, NULL);
    *status++ = pnn_context_plan(running->context, idle->request, NULL, NULL);
    *status++ = pnn_context_allocate(running->context, idle->request, NULL);
    *status++ = pnn_run(idle->context, running->request, NULL, NULL);
    *status++ = pnn_request_bind_inputs(running->request, &binding, 1, NULL);
    *status = pnn_request_bind_outputs(running->request, &binding, 1, NULL);
    return PNN_OK;
}

TEST(context_or_request_in_another_call_is_busy) {
    fixture f;
    set_up_bound(&f);
    intrusion = (struct intrusion){.running = f.s, .idle = start(f.s.network, NULL)};
    probe.on_task = intrude;
    run(&f.s);
    for (size_t i = 0; i < COUNT(intrusion.statuses); i++) {
        assert_int_equal(intrusion.statuses[i], PNN_BUSY);
    }
    plan(&intrusion.idle);
    stop(&intrusion.idle);
    run_and_stop(&f);
}

TEST(request_runs_on_any_context_of_its_network_and_no_other) {
    fixture f, stranger;
    set_up_bound(&f);
    set_up(&stranger);
    ASSERT_FAILS(pnn_run(stranger.s.context, f.s.request, NULL, why()), PNN_INVALID_ARGUMENT,
                 "network");
    stop(&stranger.s);

    session second = start(f.s.network, NULL);
    ASSERT_OK(pnn_run(second.context, f.s.request, NULL, why()));
    ASSERT_FLOATS(f.sum, 4, 6);
    stop(&second);
    f.sum[0] = f.product[0] = -1;
    run_and_stop(&f);
}

TEST(one_context_serves_every_entry_point) {
    static const char *const names[] = {"add", "multiply"};
    graph *g = new_graph(0);
    for (size_t i = 0; i < COUNT(names); i++) {
        pnn_builder_entry(g->builder, names[i]);
        tensor x = input(g, FLOAT32, SHAPE(1));
        x = node(g, FLOAT32, OPERANDS(x, x), "%s", names[i]);
        output(g, node(g, FLOAT32, OPERANDS(x, x), "%s", names[i]));
    }
    session first = start_graph(g, NULL), second = first;
    assert_string_equal(pnn_network_entry(first.network, 1)->name, "multiply");
    assert_null(pnn_network_entry(first.network, 2));
    pnn_request_options options = {.size = sizeof options, .entry = "divide"};
    ASSERT_FAILS(pnn_request_create(first.network, &options, &second.request, why()),
                 PNN_INVALID_ARGUMENT, "divide");
    assert_null(second.request);
    options.entry = "multiply";
    ASSERT_OK(pnn_request_create(first.network, &options, &second.request, why()));

    float x[1], y[2];
    for (size_t i = 0; i < 4; i++) {
        const session *s = i % 2 ? &second : &first;
        x[0] = (float)i;
        BIND_INPUT(s, 0, x);
        BIND_OUTPUT(s, 0, y);
        run(s);
        ASSERT_FLOATS(y, ARRAY(float, 0, 1, 8, 81)[i]);
    }
    pnn_request_release(second.request);
    stop(&first);
}

TEST(profile_times_each_step_in_order) {
    fixture f;
    set_up_bound(&f);
    run(&f.s);
    assert_null(pnn_context_profile(f.s.context));
    pnn_context_release(f.s.context);
    pnn_context_options options = {.size = sizeof options, .profile = true};
    ASSERT_OK(pnn_context_create(f.s.network, &options, &f.s.context, why()));
    assert_null(pnn_context_profile(f.s.context));
    assert_int_equal(plan(&f.s)->step_count, 2);
    run(&f.s);
    const pnn_step_time *times = pnn_context_profile(f.s.context);
    assert_true(times[0].start_ns > 0);
    assert_true(times[1].start_ns >= times[0].start_ns + times[0].duration_ns);
    stop(&f.s);
}

TEST(null_objects_are_refused) {
    fixture f;
    set_up_bound(&f);
    session none = f.s;
    ASSERT_FAILS(pnn_network_prepare(NULL, NULL, &none.network, why()), PNN_INVALID_ARGUMENT,
                 "NULL");
    ASSERT_FAILS(pnn_context_create(NULL, NULL, &none.context, why()), PNN_INVALID_ARGUMENT,
                 "NULL");
    ASSERT_FAILS(pnn_request_create(NULL, NULL, &none.request, why()), PNN_INVALID_ARGUMENT,
                 "NULL");
    assert_true(!none.network && !none.context && !none.request);
    ASSERT_FAILS(pnn_run(NULL, f.s.request, NULL, why()), PNN_INVALID_ARGUMENT, "NULL");
    ASSERT_FAILS(pnn_run(f.s.context, NULL, NULL, why()), PNN_INVALID_ARGUMENT, "NULL");
    run_and_stop(&f);
}
