/* Variables: each context's own, changed only by a run that succeeds, and saved and restored. */
#include <string.h>

#include "support/bindings.h"
#include "support/loops.h"
#include "support/support.h"
#include "support/system.h"

/* total += x; the output is total[index], which fails for a wild index. */
static graph *accumulator(pnn_environment *environment, const char *name) {
    graph *g = new_graph_in(environment, 0);
    variable total = new_variable(g, name, FLOAT32, SHAPE(2), SHAPE(2), ARRAY(float, 10, 20));
    tensor x = input(g, FLOAT32, SHAPE(2)), index = input(g, INT32, SCALAR);
    write_variable(g, total, node(g, FLOAT32, OPERANDS(read_variable(g, total), x), "add"));
    output(g, node(g, FLOAT32, OPERANDS(read_variable(g, total), index), "gather"));
    return g;
}

static pnn_status try_add(const session *s, float amount, int32_t index, float *total) {
    bind_input(s, 0, ARRAY(float, amount, amount), 2 * sizeof(float), NULL);
    bind_input(s, 1, &index, sizeof index, NULL);
    bind_output(s, 0, total, sizeof *total);
    return TRY_RUN(s);
}

static int add(const session *s, float amount) {
    float total;
    ASSERT_OK(try_add(s, amount, 0, &total));
    return (int)total;
}

TEST(contexts_keep_their_states_apart_and_can_be_reset) {
    session a = start_graph(accumulator(shared_environment(), "total"), NULL),
            b = start(a.network, NULL);
    assert_int_equal(a.entry->input_count, 2);
    assert_int_equal(a.entry->output_count, 1);
    assert_string_equal(pnn_network_variable(a.network, 0)->name, "total");
    assert_null(pnn_network_variable(a.network, 1));
    ASSERT_FAILS(TRY_INPUT(&a, .index = 2), PNN_INVALID_ARGUMENT, "no input 2");
    ASSERT_FAILS(TRY_OUTPUT(&a, .name = "total"), PNN_INVALID_ARGUMENT, "no output 'total'");
    forbid_copies(&a);
    assert_int_equal(add(&a, 1), 11);
    assert_int_equal(add(&b, 5), 15);
    assert_int_equal(add(&a, 1), 12);
    session crossed = {a.network, a.entry, b.context, a.request};
    assert_int_equal(add(&crossed, 5), 20);
    ASSERT_OK(pnn_context_reset(a.context, why()));
    assert_int_equal(add(&a, 2), 12);
    assert_int_equal(add(&b, 0), 20);
    assert_false(plan(&a)->shapes_vary);
    stop(&a), stop(&b);
}

TEST(only_a_run_that_succeeds_changes_the_state) {
    session s = start_graph(accumulator(shared_environment(), "total"), NULL);
    assert_int_equal(add(&s, 1), 11);
    float total;
    ASSERT_FAILS(try_add(&s, 100, 2, &total), PNN_BAD_VALUE, "gather", "index 2");
    ASSERT_OK(pnn_context_warm_up(s.context, s.request, why()));
    ASSERT_OK(pnn_context_free(s.context, why()));
    pnn_buffer *memory = new_buffer(4096);
    ASSERT_OK(pnn_context_supply(s.context, memory, why()));
    pnn_buffer_release(memory);
    assert_int_equal(add(&s, 1), 12);
    stop(&s);
}

static tensor count_turn(graph *g, tensor value, tensor turn, const void *counter) {
    variable count = *(const variable *)counter;
    write_variable(g, count, increment(g, read_variable(g, count), turn, NULL));
    return value;
}

TEST(bodies_and_entry_points_share_variables_and_a_stopped_loop_leaves_them) {
    for (int is_computed = 0; is_computed < 2; is_computed++) {
        graph *g = new_graph(0);
        variable count = new_variable(g, "count", FLOAT32, SCALAR, SCALAR, NULL);
        tensor turns = input(g, is_computed ? FLOAT32 : INT32, SCALAR);
        repeat(g, FLOAT(g, 0), is_computed ? computed_turns(g, turns) : turns, count_turn, &count);
        pnn_builder_entry(g->builder, "read");
        output(g, read_variable(g, count));
        session s = start_graph(g, NULL), reader = s;
        ASSERT_OK(pnn_request_create(
            s.network, &(pnn_request_options){.size = sizeof(pnn_request_options), .entry = "read"},
            &reader.request, why()));
        float out[1];
        BIND_OUTPUT(&reader, 0, out);
        static const int counts[] = {3, 2000000000, 4};
        for (size_t i = 0; i < COUNT(counts); i++) {
            float real = (float)counts[i];
            bind_input(&s, 0, is_computed ? (const void *)&real : &counts[i], 4, NULL);
            assert_int_equal(TRY_RUN(&s, .loop_timeout_ns = i == 1 ? MILLISECOND_NS : 0),
                             i == 1 ? PNN_LOOP_TIMED_OUT : PNN_OK);
            run(&reader);
            ASSERT_FLOATS(out, i == 2 ? 7 : 3);
        }
        pnn_request_release(reader.request);
        stop(&s);
    }
}

/* Appends its input to the state, and gives all of that. */
static session start_history(pnn_shape declared) {
    graph *g = new_graph(0);
    variable history = new_variable(g, "history", INT8(1, -3), declared, SHAPE(1), NULL);
    tensor longer = node(g, history.encoding,
                         OPERANDS(read_variable(g, history), input(g, history.encoding, SHAPE(1))),
                         "concatenate");
    write_variable(g, history, longer);
    output(g, longer);
    session s = start_graph(g, NULL);
    static const int8_t seven[] = {7};
    BIND_INPUT(&s, 0, seven);
    ASSERT_OK(TRY_OUTPUT(&s, .held = true));
    return s;
}

TEST(variable_starts_at_real_zero_and_may_grow_only_where_it_is_open) {
    session s = start_history(SHAPE(PNN_OPEN)), other = start_history(SHAPE(PNN_OPEN));
    assert_true(plan(&s)->shapes_vary);
    for (int i = 0; i < 40; i++) run(&s);
    char saved[256];
    size_t length;
    ASSERT_OK(pnn_context_save(s.context, saved, sizeof saved, &length, why()));
    ASSERT_OK(pnn_context_restore(other.context, saved, length, why()));
    run(&other);
    ASSERT_SHAPE(last_report(&other)->output_shapes[0], 42);
    assert_memory_equal(last_report(&other)->outputs[0], ARRAY(int8_t, -3, 7, 7), 3);
    assert_int_equal(last_report(&other)->bytes_copied, 0);
    stop(&s), stop(&other);
    s = start_history(SHAPE(1));
    ASSERT_FAILS(TRY_RUN(&s), PNN_INVALID_ARGUMENT,
                 "variable 'history' would be [2], and must be [1]");
    ASSERT_FAILS(pnn_context_restore(s.context, saved, length, why()), PNN_INVALID_ARGUMENT,
                 "would be [41]");
    stop(&s);
}

/* Format 1, as docs/state.md gives it, for "total" at 11 and 21. Every later version must read it.
 */
static const uint8_t format_1[] = {
    'P', 'N', 'N', 'S', 'T', 'A', 'T',  'E',  1,    0,    0,    0,    1,    0,    0,   0, 69, 0,
    0,   0,   0,   0,   0,   0,   0xb5, 0xcf, 0x8a, 0x4e, 0xd5, 0x8e, 0x34, 0xca, 1,   0, 0,  0,
    1,   0,   0,   0,   5,   0,   0,    0,    0,    0,    0,    0,    2,    0,    0,   0, 0,  0,
    0,   0,   't', 'o', 't', 'a', 'l',  0,    0,    0x30, 0x41, 0,    0,    0xa8, 0x41};

TEST(saved_state_has_the_documented_format_and_goes_to_any_backend) {
    session s = start_graph(accumulator(shared_environment(), "total"), NULL);
    session other = start_graph(accumulator(shared_environment(), "total"), "reference");
    add(&s, 1);
    uint8_t saved[sizeof format_1];
    size_t length, allocations = shared_ledger.allocations;
    ASSERT_OK(pnn_context_save(s.context, NULL, 0, &length, why()));
    assert_int_equal(length, sizeof saved);
    ASSERT_FAILS(pnn_context_save(s.context, saved, length - 1, &length, why()),
                 PNN_OUTPUT_TOO_SMALL, "needs 69 bytes");
    ASSERT_OK(pnn_context_save(s.context, saved, length, &length, why()));
    assert_memory_equal(saved, format_1, length);
    ASSERT_OK(pnn_context_restore(other.context, format_1, length, why()));
    assert_int_equal(shared_ledger.allocations, allocations);
    assert_int_equal(add(&other, 1), 12);
    stop(&s), stop(&other);
}

TEST(damaged_or_foreign_state_is_refused_and_changes_nothing) {
    session s = start_graph(accumulator(shared_environment(), "total"), NULL);
    add(&s, 5);
    for (size_t i = 0; i < sizeof format_1; i++) {
        uint8_t bytes[sizeof format_1];
        memcpy(bytes, format_1, sizeof bytes);
        assert_int_equal(pnn_context_restore(s.context, bytes, i, why()), PNN_INVALID_ARGUMENT);
        bytes[i] ^= 2;
        assert_int_not_equal(pnn_context_restore(s.context, bytes, sizeof bytes, why()), PNN_OK);
    }
    assert_int_equal(add(&s, 0), 15);
    stop(&s);
    s = start_graph(accumulator(shared_environment(), "other"), NULL);
    ASSERT_FAILS(pnn_context_restore(s.context, format_1, sizeof format_1, why()),
                 PNN_INVALID_ARGUMENT, "another model", "float32 variable 'total'");
    stop(&s);
    s = start_graph(square_graph(2), NULL);
    ASSERT_FAILS(pnn_context_restore(s.context, format_1, sizeof format_1, why()),
                 PNN_INVALID_ARGUMENT, "1 variables, and this model has 0");
    stop(&s);
}

/* Returns the first failure. `count` is what the model's variable came to. */
static pnn_status count_in_a_loop(pnn_environment *environment, float *count) {
    pnn_builder *builder;
    pnn_status status = pnn_builder_create(environment, &builder, NULL);
    if (status != PNN_OK) return status;
    graph *g = wrap_builder(builder, 0);
    variable counter = new_variable(g, "count", FLOAT32, SCALAR, SCALAR, ARRAY(float, 1));
    repeat(g, FLOAT(g, 0), computed_turns(g, input(g, FLOAT32, SCALAR)), count_turn, &counter);
    output(g, read_variable(g, counter));
    pnn_model *model;
    session s = {0};
    status = try_finish(g, &model, NULL);
    if (status == PNN_OK) status = pnn_network_prepare(model, NULL, &s.network, NULL);
    if (status == PNN_OK) status = pnn_context_create(s.network, NULL, &s.context, NULL);
    if (status == PNN_OK) status = pnn_request_create(s.network, NULL, &s.request, NULL);
    if (status == PNN_OK) {
        static const float turns[] = {3};
        BIND_INPUT(&s, 0, turns);
        bind_output(&s, 0, count, sizeof *count);
        status = TRY_RUN(&s);
        if (status != PNN_OK) run(&s);
    }
    stop(&s);
    pnn_network_release(s.network);
    pnn_model_release(model);
    return status;
}

TEST(failing_each_allocation_of_a_stateful_loop_leaks_nothing_and_counts_once) {
    pnn_status status = PNN_OUT_OF_MEMORY;
    for (size_t failure = 2; status != PNN_OK; failure++) {
        ledger accounts = {.fail_at = failure};
        pnn_environment *environment = ledger_environment(&accounts, 0);
        float count = 4;
        status = count_in_a_loop(environment, &count);
        assert_true(status == PNN_OUT_OF_MEMORY ||
                    (status == PNN_OK && accounts.allocations < failure));
        assert_true(count == 4);
        pnn_environment_release(environment);
        assert_int_equal(accounts.live_bytes, 0);
    }
}

TEST(copy_into_the_state_is_not_counted) {
    graph *g = new_graph(0);
    variable last = new_variable(g, "last", FLOAT32, SHAPE(2), SHAPE(2), NULL);
    tensor x = input(g, FLOAT32, SHAPE(2));
    output(g, node(g, FLOAT32, OPERANDS(x, read_variable(g, last)), "subtract"));
    write_variable(g, last, x);
    session s = start_graph(g, NULL);
    ASSERT_STEPS(&s, "subtract copy");
    assert_int_equal(plan(&s)->bytes_copied, 0);
    stop(&s);
}

TEST(plan_for_one_value_of_a_variable_is_not_real_time) {
    graph *g = new_graph(0);
    variable position = new_variable(g, "position", INT32, SHAPE(1), SHAPE(1), NULL);
    tensor begin = read_variable(g, position);
    output(g,
           node(g, FLOAT32, OPERANDS(input(g, FLOAT32, SHAPE(3)), begin, INDEXES(g, 1)), "slice"));
    write_variable(g, position, node(g, INT32, OPERANDS(begin, INTEGER(g, 1)), "add"));
    session s = start_graph(g, NULL);
    float in[] = {5, 6, 7}, out[1];
    BIND_INPUT(&s, 0, in), BIND_OUTPUT(&s, 0, out);
    for (size_t i = 0; i < COUNT(in); i++) {
        assert_non_null(plan(&s)->not_real_time);
        run(&s);
        ASSERT_FLOATS(out, in[i]);
    }
    stop(&s);
}
