/* How a graph's inputs and outputs reach the caller's memory, and when that takes a copy. */
#include <string.h>

#include "support/bindings.h"
#include "support/support.h"

static const char *const backend_lists[] = {"cpu,reference", "reference"};

enum { LENGTH = 4, BYTES = LENGTH * sizeof(float) };

static tensor plus_one(graph *g, tensor x) {
    return node(g, FLOAT32, OPERANDS(x, constant(g, FLOAT32, SCALAR, ARRAY(float, 1))), "add");
}

static void check_copies(const session *s, const arrays *inputs, const arrays *outputs,
                         size_t copied) {
    const pnn_plan_info *info = plan(s);
    assert_int_equal(info->bytes_copied, copied);
    assert_int_equal(pnn_request_report(s->request)->bytes_copied, copied);
    assert_int_equal(strstr(list_steps(s), "copy") != NULL, copied > 0);

    session strict = *s;
    pnn_request_options options = {.size = sizeof options, .forbid_copies = true};
    ASSERT_OK(pnn_request_create(s->network, &options, &strict.request, why()));
    bind_arrays(&strict, inputs, outputs);
    if (copied)
        ASSERT_FAILS(pnn_run(s->context, strict.request, NULL, why()), PNN_COPY_FORBIDDEN, "cop");
    else
        run(&strict);
    pnn_request_release(strict.request);
}

/* The same results, at the same cost, with everything in imported memory. */
static void check_imported(const session *s, const arrays *inputs, const arrays *right,
                           size_t copied) {
    layout imported[MOST_ARRAYS];
    for (size_t i = 0; i < COUNT(imported); i++) imported[i] = (layout){.in_buffer = true};
    arrays outputs = new_outputs(s, GUARD_END);
    run_laid_out(s, inputs, imported, &outputs, imported);
    assert_true(same_bits(&outputs, right));
    assert_int_equal(last_report(s)->bytes_copied, copied);
    release_arrays(&outputs);
}

/* Every input is 1, 2, 3, 4. `answers` holds all of the outputs, one after another. */
static void check_wiring(graph *g, size_t copied, const float *answers) {
    pnn_model *model = finish(g);
    for (size_t b = 0; b < COUNT(backend_lists); b++) {
        pnn_network *network = prepare(model, backend_lists[b]);
        session s = start(network, NULL);
        for (edge guard = GUARD_END; guard <= GUARD_START; guard++) {
            arrays inputs = {.count = s.entry->input_count};
            for (size_t i = 0; i < inputs.count; i++) {
                inputs.items[i] = new_array(PNN_FLOAT32, s.entry->inputs[i]->shape, guard);
                memcpy(inputs.items[i].data, ARRAY(float, 1, 2, 3, 4), BYTES);
                make_read_only(&inputs.items[i]);
            }
            bind_arrays(&s, &inputs, NULL);
            arrays outputs = new_outputs(&s, guard);
            run(&s);
            const float *answer = answers;
            for (size_t i = 0; i < outputs.count; i++) {
                assert_memory_equal(outputs.items[i].data, answer, outputs.items[i].length);
                answer += pnn_shape_elements(&outputs.items[i].shape);
            }
            check_copies(&s, &inputs, &outputs, copied);
            check_imported(&s, &inputs, &outputs, copied);
            release_arrays(&inputs);
            release_arrays(&outputs);
        }
        stop(&s);
        pnn_network_release(network);
    }
    pnn_model_release(model);
}

TEST(output_that_feeds_a_later_node_is_written) {
    graph *g = new_graph(0);
    tensor y = plus_one(g, input(g, FLOAT32, SHAPE(LENGTH)));
    output(g, y);
    output(g, node(g, FLOAT32, OPERANDS(y, constant(g, FLOAT32, SCALAR, ARRAY(float, 2))),
                   "multiply"));
    check_wiring(g, 0, ARRAY(float, 2, 3, 4, 5, 4, 6, 8, 10));
}

TEST(tensor_bound_to_two_outputs_is_copied_once) {
    graph *g = new_graph(0);
    tensor y = plus_one(g, input(g, FLOAT32, SHAPE(LENGTH)));
    output(g, y);
    output(g, y);
    check_wiring(g, BYTES, ARRAY(float, 2, 3, 4, 5, 2, 3, 4, 5));
}

TEST(input_wired_to_an_output_is_a_counted_copy) {
    graph *g = new_graph(0);
    output(g, input(g, FLOAT32, SHAPE(LENGTH)));
    check_wiring(g, BYTES, ARRAY(float, 1, 2, 3, 4));

    g = new_graph(0);
    output(g,
           node(g, FLOAT32, OPERANDS(input(g, FLOAT32, SHAPE(2, 2)), INDEXES(g, -1)), "reshape"));
    check_wiring(g, BYTES, ARRAY(float, 1, 2, 3, 4));
}

TEST(constant_wired_to_an_output_is_a_counted_copy) {
    graph *g = new_graph(0);
    output(g, constant(g, FLOAT32, SHAPE(2), ARRAY(float, 7, 8)));
    check_wiring(g, 2 * sizeof(float), ARRAY(float, 7, 8));
}

TEST(input_may_go_unread_or_be_read_twice) {
    graph *g = new_graph(0);
    input(g, FLOAT32, SHAPE(LENGTH));
    tensor x = input(g, FLOAT32, SHAPE(LENGTH));
    output(g, node(g, FLOAT32, OPERANDS(x, x), "multiply"));
    check_wiring(g, 0, ARRAY(float, 1, 4, 9, 16));
}

TEST(leading_activation_does_not_write_into_the_input) {
    graph *g = new_graph(0);
    tensor x = node(g, FLOAT32, OPERANDS(input(g, FLOAT32, SHAPE(2, 2)), INDEXES(g, 4)), "reshape");
    output(g, plus_one(g, node(g, FLOAT32, OPERANDS(x), "clamp maximum=2")));
    check_wiring(g, 0, ARRAY(float, 2, 3, 3, 3));
}

TEST(every_part_of_a_split_is_written_in_place) {
    for (int axis = 0; axis < 2; axis++) {
        graph *g = new_graph(0);
        tensor y = plus_one(g, input(g, FLOAT32, SHAPE(2, 2)));
        tensor first = result(g, FLOAT32), second = result(g, FLOAT32);
        add_node(g, OPERANDS(first, second), OPERANDS(y), axis ? "split axis=1" : "split axis=0");
        output(g, first);
        output(g, second);
        check_wiring(g, 0, axis ? ARRAY(float, 2, 4, 3, 5) : ARRAY(float, 2, 3, 4, 5));
    }
}

TEST(reshaped_output_is_written_in_place_unless_its_source_is_an_output_too) {
    for (size_t both = 0; both < 2; both++) {
        graph *g = new_graph(0);
        tensor y = plus_one(g, input(g, FLOAT32, SHAPE(LENGTH)));
        output(g, node(g, FLOAT32, OPERANDS(y, INDEXES(g, 2, 2)), "reshape"));
        if (both) output(g, y);
        check_wiring(g, both * BYTES, ARRAY(float, 2, 3, 4, 5, 2, 3, 4, 5));
    }
}

TEST(classifier_runs_without_a_copy_at_every_alignment) {
    for (size_t t = 0; t < COUNT(kernel_types); t++) {
        graph *g = new_graph(t);
        add_classifier(g, kernel_types[t], 1);
        session s = start_graph(g, NULL);
        arrays inputs = new_inputs(&s, &(generator){1}, NULL), right = run_on(&s, &inputs);
        size_t size = pnn_type_size(kernel_types[t]);
        for (size_t offset = size; offset < 64; offset = 2 * offset + size) {
            static _Alignas(64) char memory[3][8192];
            memset(memory, 0xff, sizeof memory);
            arrays moved = inputs, outputs = right;
            moved.items[0].data =
                memcpy(memory[2] + offset, inputs.items[0].data, inputs.items[0].length);
            for (size_t i = 0; i < outputs.count; i++) outputs.items[i].data = memory[i] + offset;
            bind_arrays(&s, &moved, &outputs);
            run(&s);
            assert_true(same_bits(&outputs, &right));
            check_copies(&s, &moved, &outputs, 0);
        }
        release_arrays(&inputs);
        release_arrays(&right);
        stop(&s);
    }
}
