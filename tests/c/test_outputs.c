/* Outputs whose size the caller does not know beforehand. */
#include "support/jobs.h"
#include "support/support.h"

static const float numbers[] = {1, 2, 3, 4, 5, 6};

/* The outputs are y = x * x, z = (y + y) * x + x, and x itself. */
static session start_open(const char *backends) {
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SHAPE(PNN_OPEN)), y = node(g, FLOAT32, OPERANDS(x, x), "multiply");
    output(g, y);
    tensor z = node(g, FLOAT32, OPERANDS(node(g, FLOAT32, OPERANDS(y, y), "add"), x), "multiply");
    output(g, node(g, FLOAT32, OPERANDS(z, x), "add"));
    output(g, x);
    session s = start_graph(g, backends);
    for (size_t i = 0; i < 3; i++) ASSERT_OK(TRY_OUTPUT(&s, .index = i, .held = true));
    return s;
}

static void bind_numbers(const session *s, int64_t count) {
    bind_input(s, 0, numbers, sizeof numbers, &SHAPE(count));
}

static void assert_held(const session *s, int64_t count) {
    const pnn_report *report = last_report(s);
    const float *const answers[] = {ARRAY(float, 1, 4, 9, 16, 25, 36),
                                    ARRAY(float, 3, 18, 57, 132, 255, 438), numbers};
    for (size_t i = 0; i < COUNT(answers); i++) {
        ASSERT_SHAPE(report->output_shapes[i], count);
        assert_int_equal(report->output_lengths[i], count * sizeof(float));
        assert_memory_equal(report->outputs[i], answers[i], report->output_lengths[i]);
    }
}

TEST(held_outputs_take_any_size_and_survive_the_later_steps) {
    const char *const lists[] = {"cpu", "reference", "island", "island:add,probe"};
    for (size_t i = 0; i < COUNT(lists); i++) {
        session s = start_open(lists[i]);
        const int64_t counts[] = {2, 6, 0, 1, 6};
        for (size_t j = 0; j < COUNT(counts); j++) {
            bind_numbers(&s, counts[j]);
            run(&s);
            assert_held(&s, counts[j]);
            if (counts[j]) assert_ptr_not_equal(last_report(&s)->outputs[2], numbers);
        }
        stop(&s);
    }
}

TEST(computed_output_is_held_without_a_copy_in_the_contexts_own_memory) {
    session s = start_graph(square_graph(6), NULL), other = start(s.network, NULL);
    forbid_copies(&s);
    BIND_INPUT(&s, 0, numbers);
    ASSERT_OK(TRY_OUTPUT(&s, .held = true));
    run(&s);
    const float *first = last_report(&s)->outputs[0];
    assert_true(plan(&s)->arena_bytes >= sizeof numbers);

    float zeros[6] = {0};
    BIND_INPUT(&s, 0, zeros);
    ASSERT_OK(pnn_run(other.context, s.request, NULL, why()));
    ASSERT_FLOATS(last_report(&s)->outputs[0], 0, 0, 0, 0, 0, 0);
    ASSERT_FLOATS(first, 1, 4, 9, 16, 25, 36);
    stop(&other);
    stop(&s);
}

TEST(held_output_of_one_context_feeds_another) {
    session first = start_graph(square_graph(6), NULL), second = start(first.network, NULL);
    BIND_INPUT(&first, 0, numbers);
    ASSERT_OK(TRY_OUTPUT(&first, .held = true));
    run(&first);
    bind_input(&second, 0, last_report(&first)->outputs[0], sizeof numbers, NULL);
    ASSERT_OK(TRY_OUTPUT(&second, .held = true));
    run(&second);
    ASSERT_FLOATS(last_report(&second)->outputs[0], 1, 16, 81);
    stop(&second);
    stop(&first);
}

TEST(submitted_output_that_does_not_fit_reports_the_size_needed) {
    pnn_queue *queue = new_queue(1, 0);
    job j = {.s = start_open(NULL)};
    pnn_buffer *small = new_buffer(20);
    ASSERT_OK(TRY_OUTPUT(&j.s, .index = 1, .buffer = small));
    bind_numbers(&j.s, 6);
    SUBMIT(queue, &j);
    ASSERT_FAILS(outcome(&j), PNN_OUTPUT_TOO_SMALL, "output_1", "24");
    ASSERT_FLOATS(buffer_at(small, 0), 0, 0, 0, 0, 0);
    for (size_t i = 0; i < 3; i++) ASSERT_SHAPE(last_report(&j.s)->output_shapes[i], 6);

    pnn_buffer *large = new_buffer(last_report(&j.s)->output_lengths[1]);
    ASSERT_OK(TRY_OUTPUT(&j.s, .index = 1, .buffer = large));
    SUBMIT(queue, &j);
    ASSERT_OK(outcome(&j));
    assert_held(&j.s, 6);
    pnn_buffer_release(small), pnn_buffer_release(large);
    pnn_fence_release(j.fence);
    pnn_queue_release(queue);
    stop(&j.s);
}
