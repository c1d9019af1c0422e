/* Loading plug-ins, and what the runtime moves to and from the example's memory. */
#include <stdalign.h>
#include <string.h>

#include "support/support.h"

enum { LENGTH = 16, BYTES = LENGTH * sizeof(float) };

/* 2 * (x + y) */
static graph *doubled_sum(void) {
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SHAPE(LENGTH)), y = input(g, FLOAT32, SHAPE(LENGTH));
    tensor sum = node(g, FLOAT32, OPERANDS(x, y), "add");
    tensor two = constant(g, FLOAT32, SCALAR, ARRAY(float, 2));
    output(g, node(g, FLOAT32, OPERANDS(two, sum), "multiply"));
    return g;
}

static pnn_status try_loading(const char *backends) {
    return try_prepare_graph(doubled_sum(), backends, why());
}

static void expect_the_example(const char *backends) {
    session s = start_graph(doubled_sum(), backends);
    const pnn_backend_info *info = pnn_network_backend(s.network, 0);
    assert_string_equal(info->name, "example");
    assert_string_equal(info->device, "a simulated accelerator");
    ASSERT_PLACEMENT(&s, "add@example multiply@example");
    stop(&s);
}

TEST(plugin_loads_by_name) { expect_the_example("example"); }

TEST(plugin_loads_by_path) { expect_the_example(EXAMPLE_PLUGIN ",cpu"); }

TEST(argument_reaches_the_plugin) {
    ASSERT_FAILS(try_loading("example:fast"), PNN_INVALID_ARGUMENT, "example", "no argument");
    ASSERT_FAILS(try_loading(EXAMPLE_PLUGIN ":fast"), PNN_INVALID_ARGUMENT, "no argument");
    ASSERT_FAILS(try_loading("example:with/slash"), PNN_INVALID_ARGUMENT, "no argument");
}

TEST(unknown_name_is_refused_with_the_choices) {
    ASSERT_FAILS(try_loading("abacus"), PNN_INVALID_ARGUMENT, "pinnace-backends/abacus.so", "cpu");
}

TEST(missing_file_is_refused) {
    ASSERT_FAILS(try_loading(TEST_PLUGINS "/absent.so"), PNN_INVALID_ARGUMENT,
                 "no plug-in " TEST_PLUGINS "/absent.so");
}

TEST(file_that_is_no_shared_object_is_refused) {
    ASSERT_FAILS(try_loading(__FILE__), PNN_INVALID_ARGUMENT, "test_plugins.c", "ELF");
}

TEST(shared_object_without_the_table_is_refused) {
    ASSERT_FAILS(try_loading(TEST_PLUGINS "/stranger.so"), PNN_INVALID_ARGUMENT, "/stranger.so",
                 "pnn_plugin");
}

TEST(other_version_is_refused) {
    ASSERT_FAILS(try_loading(TEST_PLUGINS "/future.so"), PNN_INVALID_ARGUMENT, "/future.so",
                 "version 42");
}

TEST(table_without_the_required_functions_is_refused) {
    ASSERT_FAILS(try_loading(TEST_PLUGINS "/incomplete.so"), PNN_INVALID_ARGUMENT, "/incomplete.so",
                 "claim");
}

TEST(refusals_give_the_plugins_reasons) {
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SHAPE(2, 3)), bytes = input(g, INT8(1, 0), SHAPE(3));
    output(g, node(g, FLOAT32, OPERANDS(x), "tanh"));
    output(g, node(g, bytes.encoding, OPERANDS(bytes, bytes), "add"));
    output(g, node(g, FLOAT32, OPERANDS(x, input(g, FLOAT32, SHAPE(3))), "add"));
    output(g, node(g, FLOAT32, OPERANDS(x, input(g, FLOAT32, SHAPE(PNN_OPEN, 3))), "add"));
    ASSERT_FAILS(try_prepare_graph(g, "example", why()), PNN_UNSUPPORTED,
                 "example: it only adds, multiplies and clamps", "it only computes in float32",
                 "it only broadcasts a single constant;", "open shapes may turn out to differ");
}

/* For x, y and the result in a row, with some to spare. */
typedef struct room {
    alignas(64) float values[4 * LENGTH];
} room;

static void bind_in(const session *s, float *values, pnn_buffer *buffer, size_t position) {
    pnn_binding binding = {.size = sizeof binding,
                           .index = position % 2,
                           .data = buffer ? NULL : values + position * LENGTH,
                           .buffer = buffer,
                           .offset = buffer ? position * BYTES : 0,
                           .length = BYTES};
    ASSERT_OK((position < 2 ? pnn_request_bind_inputs
                            : pnn_request_bind_outputs)(s->request, &binding, 1, why()));
}

static pnn_buffer *import(float *values) {
    pnn_buffer *buffer;
    ASSERT_OK(pnn_buffer_import_memory(values, (size_t)3 * BYTES, NULL, &buffer, why()));
    return buffer;
}

/* Runs `doubled_sum` on new values, and returns the bytes copied. */
static size_t run_doubled_sum(const session *s, float *values) {
    static generator random;
    fill_random(&random, PNN_FLOAT32, values, (size_t)3 * BYTES, 1);
    run(s);
    for (int i = 0; i < LENGTH; i++) {
        assert_true(values[2 * LENGTH + i] == 2 * (values[i] + values[LENGTH + i]));
    }
    assert_int_equal(pnn_request_report(s->request)->bytes_transferred, 0);
    return pnn_request_report(s->request)->bytes_copied;
}

TEST(plain_memory_is_uploaded_and_downloaded_and_counted) {
    room memory;
    session s = start_graph(doubled_sum(), "example");
    for (size_t i = 0; i < 3; i++) bind_in(&s, memory.values, NULL, i);
    ASSERT_STEPS(&s, "upload upload add multiply download");
    const pnn_plan_info *info = plan(&s);
    assert_null(info->steps[0]->backend);
    assert_string_equal(info->steps[2]->backend, "example");
    assert_ptr_equal(info->not_real_time, info->steps[0]);
    assert_int_equal(info->bytes_copied, 0);
    assert_int_equal(run_doubled_sum(&s, memory.values), 3 * BYTES);
    assert_int_equal(run_doubled_sum(&s, memory.values), 3 * BYTES);
    stop(&s);
}

TEST(each_imported_binding_saves_its_copy) {
    room memory;
    pnn_buffer *buffer = import(memory.values);
    session s = start_graph(doubled_sum(), "example");
    for (size_t i = 0; i < 3; i++) bind_in(&s, memory.values, NULL, i);
    for (size_t i = 0; i < 3; i++) {
        bind_in(&s, memory.values, buffer, i);
        assert_int_equal(run_doubled_sum(&s, memory.values), (2 - i) * BYTES);
    }
    bind_in(&s, memory.values, NULL, 0);
    assert_int_equal(run_doubled_sum(&s, memory.values), BYTES);
    pnn_buffer_release(buffer);
    stop(&s);
}

TEST(buffer_that_the_device_declines_is_copied) {
    room memory;
    pnn_buffer *buffer = import(memory.values + 1);
    session s = start_graph(doubled_sum(), "example");
    for (size_t i = 0; i < 3; i++) bind_in(&s, memory.values + 1, buffer, i);
    assert_int_equal(run_doubled_sum(&s, memory.values + 1), 3 * BYTES);
    pnn_buffer_release(buffer);
    stop(&s);
}

TEST(forbidding_copies_allows_only_imports) {
    room memory;
    pnn_buffer *buffer = import(memory.values);
    session s = start_graph(doubled_sum(), "example");
    pnn_request_release(s.request);
    pnn_request_options options = {.size = sizeof options, .forbid_copies = true};
    ASSERT_OK(pnn_request_create(s.network, &options, &s.request, why()));
    for (size_t i = 0; i < 3; i++) bind_in(&s, memory.values, i == 1 ? NULL : buffer, i);
    ASSERT_FAILS(pnn_run(s.context, s.request, NULL, why()), PNN_COPY_FORBIDDEN, "input_1");
    bind_in(&s, memory.values, buffer, 1);
    assert_int_equal(run_doubled_sum(&s, memory.values), 0);
    pnn_buffer_release(buffer);
    stop(&s);
}

TEST(tensors_between_backends_are_counted_apart) {
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SHAPE(4));
    tensor y =
        node(g, FLOAT32, OPERANDS(x, constant(g, FLOAT32, SCALAR, ARRAY(float, 1))), "subtract");
    y = node(g, FLOAT32, OPERANDS(y, y), "multiply");
    output(g, node(g, FLOAT32, OPERANDS(y, x), "subtract"));
    session s = start_graph(g, "example,reference");
    float given[] = {1, 2, 3, 5}, found[4];
    BIND_INPUT(&s, 0, given);
    BIND_OUTPUT(&s, 0, found);
    ASSERT_STEPS(&s, "subtract upload multiply download subtract");
    run(&s);
    ASSERT_FLOATS(found, -1, -1, 1, 11);
    assert_int_equal(pnn_request_report(s.request)->bytes_copied, 0);
    assert_int_equal(pnn_request_report(s.request)->bytes_transferred, 2 * sizeof given);
    stop(&s);
}
