/* Seeing inside: warm-up, dumps, the trace and the log. */
#include <stdlib.h>
#include <string.h>

#include "support/bindings.h"
#include "support/support.h"
#include "support/system.h"

static int tasks_on_zeros;

static pnn_status count_zeros(const pnn_task *task, pnn_error *error) {
    (void)error;
    const float *x = task->slots[0];
    tasks_on_zeros += x[0] == 0 && x[1] == 0;
    return PNN_OK;
}

TEST(warm_up_runs_once_on_zeros_and_allocates_for_later_runs) {
    probe.on_task = count_zeros;
    session s = start_graph(square_graph(2), "probe");
    ASSERT_OK(pnn_context_warm_up(s.context, s.request, why()));
    assert_int_equal(tasks_on_zeros, 1);
    ASSERT_FAILS(TRY_RUN(&s), PNN_INVALID_ARGUMENT, "missing");

    float x[] = {2, 3}, y[] = {-1, -1};
    BIND_INPUT(&s, 0, x);
    BIND_OUTPUT(&s, 0, y);
    for (int i = 2; i < 4; i++) {
        y[0] = y[1] = -1;
        ASSERT_OK(pnn_context_warm_up(s.context, s.request, why()));
        assert_int_equal(tasks_on_zeros, i);
        ASSERT_FLOATS(y, -1, -1);
        size_t allocations = shared_ledger.allocations;
        run(&s);
        ASSERT_FLOATS(y, 4, 9);
        assert_int_equal(shared_ledger.allocations, allocations);
    }
    stop(&s);
    probe_reset();
}

static tensor named(graph *g, const char *name, const char *text, tensor x) {
    pnn_tensor_info info = {
        .size = sizeof info, .name = name, .type = PNN_FLOAT32, .shape = {.rank = PNN_OPEN}};
    tensor y = {.id = pnn_builder_tensor(g->builder, &info), .encoding = FLOAT32};
    add_node(g, OPERANDS(y), OPERANDS(x, x), text);
    return y;
}

/* "sum" = x + x, "../a b" = sum * sum, and the output "y" is twice that. */
static graph *three_steps(pnn_environment *environment) {
    graph *g = new_graph_in(environment, 0);
    tensor x = named(g, "sum", "add", input(g, FLOAT32, SHAPE(1, 2, 1, 1)));
    output(g, named(g, "y", "add", named(g, "../a b", "multiply", x)));
    return g;
}

static void assert_dump(const path *folder, const char *name, float first, float second) {
    size_t length;
    char *bytes = load_bytes(path_in(folder, name).text, &length);
    assert_int_equal(length % 64, 2 * sizeof(float));
    assert_memory_equal(bytes, "\x93NUMPY\1\0", 8);
    assert_int_equal((uint8_t)bytes[8] + 10, length - 2 * sizeof(float));
    assert_true(strstr(bytes + 10, "'<f4'") && strstr(bytes + 10, "(1,2,1,1,)"));
    ASSERT_FLOATS(bytes + length - 2 * sizeof(float), first, second);
    free(bytes);
}

TEST(dumps_hold_each_runs_inputs_and_outputs_however_they_are_bound) {
    path root = scratch_folder(), folder = path_in(&root, "new/dumps");
    session s = start_graph(three_steps(shared_environment()), NULL);
    RENEW_CONTEXT(&s, .dump_folder = folder.text);
    ASSERT_OK(pnn_context_warm_up(s.context, s.request, why()));
    float x[] = {1, 2}, y[2];
    BIND_INPUT(&s, 0, x);
    BIND_OUTPUT(&s, 0, y);
    run(&s);

    RENEW_CONTEXT(&s, .dump_folder = folder.text);
    pnn_buffer *rows = memory_buffer((float[]){0, 3, 99, 4}, 4 * sizeof(float), true);
    ASSERT_OK(TRY_INPUT(&s, .buffer = rows, .offset = 4, .row_stride = 8));
    ASSERT_OK(TRY_OUTPUT(&s, .held = true));
    run(&s);
    assert_string_equal(list_folder(&folder), "000000-input-0-input_0.npy 000000-output-0-y.npy "
                                              "000001-input-0-input_0.npy 000001-output-0-y.npy");
    assert_dump(&folder, "000000-input-0-input_0.npy", 1, 2);
    assert_dump(&folder, "000000-output-0-y.npy", 8, 32);
    assert_dump(&folder, "000001-input-0-input_0.npy", 3, 4);
    assert_dump(&folder, "000001-output-0-y.npy", 72, 128);
    pnn_buffer_release(rows);
    stop(&s);
    remove_scratch_folder(&root);
}

/* The name of the file that ends so. */
static const char *find_dump(const path *folder, const char *ending) {
    static char name[256];
    const char *names = list_folder(folder), *end = strstr(names, ending), *begin = end;
    if (!end) FAIL("no %s among: %s", ending, names);
    while (begin > names && begin[-1] != ' ') begin--;
    name[0] = '\0';
    append(name, sizeof name, "%.*s%s", (int)(end - begin), begin, ending);
    return name;
}

TEST(tensors_are_dumped_before_they_are_overwritten_also_from_a_backends_own_memory) {
    const char *const lists[] = {"cpu", "reference", "island"};
    for (size_t i = 0; i < COUNT(lists); i++) {
        path folder = scratch_folder();
        session s = start_graph(three_steps(shared_environment()), lists[i]);
        RENEW_CONTEXT(&s, .dump_folder = folder.text, .dump_tensors = true);
        float x[] = {1, 2}, y[2];
        BIND_INPUT(&s, 0, x);
        BIND_OUTPUT(&s, 0, y);
        run(&s);
        assert_non_null(strstr(find_dump(&folder, "-sum.npy"), "000000-tensor-"));
        assert_dump(&folder, find_dump(&folder, "-sum.npy"), 2, 4);
        assert_dump(&folder, find_dump(&folder, "_a_b.npy"), 4, 16);
        assert_dump(&folder, "000000-output-0-y.npy", 8, 32);
        stop(&s);
        remove_scratch_folder(&folder);
    }
}

TEST(dumping_tensors_undoes_fusion_and_changes_no_result) {
    path folder = scratch_folder();
    graph *g = new_graph(1);
    add_classifier(g, PNN_FLOAT32, 1);
    session s = start_graph(g, "cpu");
    arrays inputs = new_inputs(&s, &(generator){1}, NULL), right = run_on(&s, &inputs);
    assert_true(plan(&s)->step_count < s.entry->node_count);
    RENEW_CONTEXT(&s, .dump_folder = folder.text, .dump_tensors = true);
    arrays outputs = run_on(&s, &inputs);
    assert_true(same_bits(&outputs, &right));
    size_t dumped = 0;
    for (const char *at = list_folder(&folder); (at = strstr(at, "-tensor-")); at++) dumped++;
    assert_in_range(dumped, s.entry->node_count - outputs.count, s.entry->node_count);
    stop(&s);
    release_arrays(&inputs), release_arrays(&right), release_arrays(&outputs);
    remove_scratch_folder(&folder);
}

TEST(dump_that_cannot_be_written_fails_the_run) {
    path root = scratch_folder(), folder = path_in(&root, "dumps");
    session s = start_graph(square_graph(2), NULL);
    RENEW_CONTEXT(&s, .dump_folder = folder.text);
    float x[] = {1, 2}, y[2];
    BIND_INPUT(&s, 0, x);
    BIND_OUTPUT(&s, 0, y);
    run(&s);
    remove_scratch_folder(&folder);
    save_bytes(folder.text, "", 0);
    ASSERT_FAILS(TRY_RUN(&s), PNN_SYSTEM_ERROR, folder.text);
    stop(&s);
    remove_scratch_folder(&root);
}

static size_t occurrences(const char *text, const char *piece) {
    size_t count = 0;
    for (; (text = strstr(text, piece)); text++) count++;
    return count;
}

TEST(trace_has_an_event_for_each_step_and_keeps_names_as_text) {
    path folder = scratch_folder(), file = path_in(&folder, "trace.json");
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SHAPE(2)), y = result(g, FLOAT32);
    pnn_builder_node(g->builder, &(pnn_node_spec){.size = sizeof(pnn_node_spec),
                                                  .name = "tanh",
                                                  .inputs = &x.id,
                                                  .input_count = 1,
                                                  .outputs = &y.id,
                                                  .output_count = 1,
                                                  .origin = "A\"B\\C\tD\xff"});
    output(g, y);
    output(g, y);
    session s = start_graph(g, NULL);
    arrays inputs = new_inputs(&s, &(generator){1}, NULL), outputs = run_on(&s, &inputs);
    ASSERT_FAILS(pnn_context_write_trace(s.context, file.text, why()), PNN_INVALID_ARGUMENT,
                 "profil");
    RENEW_CONTEXT(&s, .profile = true);
    run(&s);
    ASSERT_FAILS(pnn_context_write_trace(s.context, folder.text, why()), PNN_SYSTEM_ERROR,
                 folder.text);
    ASSERT_OK(pnn_context_write_trace(s.context, file.text, why()));

    size_t length;
    char *text = load_bytes(file.text, &length);
    assert_int_equal(occurrences(text, "\"dur\""), 2);
    assert_true(strstr(text, "\"traceEvents\"") && strstr(text, "\"copy\""));
    assert_false(strstr(text, "A\"B") || strstr(text, "B\\C") || strpbrk(text, "\t\xff"));
    free(text);
    stop(&s);
    release_arrays(&inputs), release_arrays(&outputs);
    remove_scratch_folder(&folder);
}

enum { LOG_BYTES = 4096 };

static void keep_line(void *user, pnn_log_level level, const char *message) {
    assert_null(strchr(message, '\n'));
    append(user, LOG_BYTES, "%s: %s\n", level == PNN_LOG_WARNING ? "warning" : "info", message);
}

TEST(log_tells_of_choices_and_troubles_but_not_from_an_allocated_run) {
    char lines[LOG_BYTES] = "";
    pnn_environment_options setting = {.size = sizeof setting,
                                       .backends = (const pnn_backend *[]){&probe_backend},
                                       .backend_count = 1,
                                       .log = keep_line,
                                       .log_user = lines};
    pnn_environment *environment;
    ASSERT_OK(pnn_environment_create(&setting, &environment, why()));
    pnn_model *model = finish(three_steps(environment));
    pnn_network *network = prepare(model, "probe,cpu");
    assert_int_equal(occurrences(lines, PROBE_REFUSAL), 2);
    assert_int_equal(occurrences(lines, "info: planned"), 1);
    assert_null(strstr(lines, "warning"));

    session s = start(network, NULL);
    ASSERT_OK(pnn_context_allocate(s.context, s.request, why()));
    lines[0] = '\0';
    arrays inputs = new_inputs(&s, &(generator){1}, NULL), outputs = run_on(&s, &inputs);
    assert_string_equal(lines, "");
    stop(&s);
    pnn_network_release(network);

    path folder = scratch_folder(), file = path_in(&folder, "not\na folder");
    save_bytes(file.text, "", 0);
    pnn_network_options options = {.size = sizeof options, .cache_folder = file.text};
    ASSERT_OK(pnn_network_prepare(model, &options, &network, why()));
    assert_true(strstr(lines, "warning") && strstr(lines, "not?a folder"));
    remove_scratch_folder(&folder);
    release_arrays(&inputs), release_arrays(&outputs);
    pnn_network_release(network);
    pnn_model_release(model);
    pnn_environment_release(environment);
}
