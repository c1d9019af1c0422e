/* Work that moves to another thread is done in the caller's floating-point mode. */
#include <fenv.h>
#include <float.h>
#include <string.h>

#include "support/jobs.h"
#include "support/support.h"

enum { LENGTH = 1 << 20 };

TEST(pool_and_queue_round_as_their_caller_does) {
    pnn_pool *pool;
    ASSERT_OK(
        pnn_pool_create(&(pnn_pool_options){sizeof(pnn_pool_options), .threads = 3}, &pool, why()));
    pnn_queue *queue = new_queue(1, 0);
    session s = start_graph(square_graph(LENGTH), NULL);
    arrays inputs = new_inputs(&s, &(generator){1}, NULL);
    arrays nearest = run_on(&s, &inputs);

    fesetround(FE_UPWARD);
    arrays upward = run_on(&s, &inputs);
    RENEW_CONTEXT(&s, .pool = pool);
    arrays divided = run_on(&s, &inputs);
    arrays queued = new_outputs(&s, GUARD_END);
    ASSERT_OK(pnn_queue_submit(queue, s.context, s.request, NULL, NULL, why()));
    fesetround(FE_TONEAREST);
    pnn_queue_close(queue, PNN_CLOSE_DRAIN);
    arrays nearest_again = run_on(&s, &inputs);

    assert_false(same_bits(&upward, &nearest));
    assert_true(same_bits(&divided, &upward));
    assert_true(same_bits(&queued, &upward));
    assert_true(same_bits(&nearest_again, &nearest));
    const arrays *all[] = {&inputs, &nearest, &upward, &divided, &queued, &nearest_again};
    for (size_t i = 0; i < COUNT(all); i++) release_arrays(all[i]);
    stop(&s);
    pnn_queue_release(queue);
    pnn_pool_release(pool);
}

/* Doubles each element, and then picks one of the results, which fails if there is none. */
static graph *doubling_graph(void) {
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SHAPE(LENGTH));
    tensor doubled = node(g, FLOAT32, OPERANDS(x, x), "add");
    output(g, doubled);
    output(g, node(g, FLOAT32, OPERANDS(doubled, input(g, INT32, SCALAR)), "gather"));
    return g;
}

static bool this_thread_flushes(void) {
    volatile float denormal = FLT_TRUE_MIN;
    return denormal * 0x1p100F == 0;
}

static size_t count_zeros(const float *values) {
    size_t count = 0;
    for (size_t i = 0; i < LENGTH; i++) count += values[i] == 0;
    return count;
}

static void note_mode(void *flushes, pnn_status status, const char *message) {
    (void)status, (void)message;
    *(bool *)flushes = this_thread_flushes();
}

static void check_flushing(const char *backend, pnn_pool *pool, pnn_queue *queue) {
    static float in[LENGTH], out[LENGTH];
    for (size_t i = 0; i < LENGTH; i++) in[i] = FLT_TRUE_MIN;
    int32_t index = 0;
    float picked;
    session s = start_graph(doubling_graph(), backend);
    BIND_INPUT(&s, 0, in), BIND_OUTPUT(&s, 0, out);
    bind_input(&s, 1, &index, sizeof index, NULL);
    bind_output(&s, 1, &picked, sizeof picked);
    for (int flushes = 1; flushes >= 0; flushes--) {
        RENEW_CONTEXT(&s, .pool = pool, .flush_denormals = flushes);
        memset(out, 0xff, sizeof out);
        if (queue) {
            bool callback_flushes = true;
            pnn_submit_options options = {sizeof options, .ended = note_mode,
                                          .user = &callback_flushes};
            pnn_fence *fence;
            ASSERT_OK(pnn_queue_submit(queue, s.context, s.request, &options, &fence, why()));
            ASSERT_OK(pnn_fence_wait(fence, 0, why()));
            pnn_fence_release(fence);
            assert_false(callback_flushes);
        } else {
            run(&s);
        }
        assert_false(this_thread_flushes());
        assert_int_equal(count_zeros(out), flushes ? LENGTH : 0);
    }
    stop(&s);
}

TEST(denormals_are_flushed_on_every_thread_of_a_context_that_asks_and_of_no_other) {
    pnn_pool *pool;
    ASSERT_OK(
        pnn_pool_create(&(pnn_pool_options){sizeof(pnn_pool_options), .threads = 3}, &pool, why()));
    pnn_queue *queue = new_queue(1, 0);
    check_flushing("reference", NULL, NULL);
    check_flushing("cpu", pool, NULL);
    check_flushing("cpu", pool, queue);
    pnn_queue_release(queue);
    pnn_pool_release(pool);
}

TEST(caller_gets_its_mode_and_its_flags_back_however_the_run_ends) {
    static float in[LENGTH], out[LENGTH];
    int32_t index = 0;
    float picked;
    session s = start_graph(doubling_graph(), NULL);
    RENEW_CONTEXT(&s, .flush_denormals = true);
    BIND_INPUT(&s, 0, in), BIND_OUTPUT(&s, 0, out);
    bind_input(&s, 1, &index, sizeof index, NULL);
    bind_output(&s, 1, &picked, sizeof picked);
    fesetround(FE_DOWNWARD);
    feraiseexcept(FE_DIVBYZERO);
    run(&s);
    assert_false(this_thread_flushes());
    index = LENGTH;
    ASSERT_FAILS(TRY_RUN(&s), PNN_BAD_VALUE, "index");
    assert_false(this_thread_flushes());
    assert_int_equal(fegetround(), FE_DOWNWARD);
    assert_true(fetestexcept(FE_DIVBYZERO));
    fesetround(FE_TONEAREST);
    stop(&s);
}
