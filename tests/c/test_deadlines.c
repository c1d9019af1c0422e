/* Deadlines and cancellation: before the start, while waiting, and during the run. */
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "support/jobs.h"
#include "support/support.h"

#define SOON (pnn_now_ns() + 2 * MILLISECOND_NS)

static void tear_down(pnn_queue *queue) {
    pnn_queue_release(queue);
    release_jobs();
}

static void assert_runs_again(job *j) {
    let_go(j);
    run(&j->s);
    assert_true(take_result(j));
}

TEST(deadline_in_the_past_stops_a_run_before_its_first_step) {
    pnn_queue *queue = new_queue(1, 0);
    job *a = new_job('a', 2);
    ASSERT_FAILS(TRY_RUN(&a->s, .deadline_ns = 1), PNN_DEADLINE_MISSED, "deadline");
    ASSERT_FAILS(TRY_RUN(&a->s, .start_deadline_ns = 1), PNN_START_MISSED, "start");
    SUBMIT(queue, a, .run = RUN_OPTIONS(.deadline_ns = 1));
    ASSERT_FAILS(outcome(a), PNN_DEADLINE_MISSED, "deadline");
    SUBMIT(queue, a, .run = RUN_OPTIONS(.start_deadline_ns = 1));
    ASSERT_FAILS(outcome(a), PNN_START_MISSED, "start");
    assert_string_equal(step_journal(), "");

    const pnn_run_options *lenient =
        RUN_OPTIONS(.deadline_ns = UINT64_MAX, .start_deadline_ns = FAR_OFF,
                    .timeout_ns = UINT64_MAX);
    ASSERT_OK(pnn_run(a->s.context, a->s.request, lenient, why()));
    SUBMIT(queue, a, .run = lenient);
    ASSERT_DONE(a);
    tear_down(queue);
}

TEST(deadlines_pass_while_a_run_waits_for_a_worker_a_fence_a_descriptor_or_its_context) {
    pnn_queue *queue = new_queue(1, 0);
    job *running = occupy(queue), *patient = new_job('p', 1);
    job *a = new_job('a', 1), *in_stream = new_job_in_stream('s', running);
    int never = eventfd(0, EFD_CLOEXEC);
    SUBMIT(queue, patient, .run = RUN_OPTIONS(.deadline_ns = FAR_OFF));
    for (int wait = 0; wait < 4; wait++) {
        job *j = wait == 3 ? in_stream : a;
        pnn_submit_options options = {.size = sizeof options, AFTER(running), WHEN_READABLE(never)};
        options.fence_count = wait == 1;
        options.descriptor_count = wait == 2;
        for (int start_only = 0; start_only < 2; start_only++) {
            uint64_t deadline = SOON;
            options.run = RUN_OPTIONS(.deadline_ns = start_only ? FAR_OFF : deadline,
                                      .start_deadline_ns = start_only ? deadline : FAR_OFF);
            ASSERT_OK(submit_job(queue, j, options));
            assert_int_equal(outcome(j), start_only ? PNN_START_MISSED : PNN_DEADLINE_MISSED);
            assert_true(pnn_now_ns() >= deadline);
        }
    }
    SUBMIT(queue, a, .run = RUN_OPTIONS(.timeout_ns = MILLISECOND_NS));
    ASSERT_FAILS(outcome(a), PNN_TIMED_OUT, "time");

    let_go(running);
    ASSERT_DONE(running), ASSERT_DONE(patient);
    assert_string_equal(step_journal(), ".p");
    assert_runs_again(a);
    close(never);
    tear_down(queue);
}

/* Holds a run in its first step until the limit has passed. A slow machine may miss the limit
 * before the start, and then gets a longer one. */
static pnn_status overstay(pnn_queue *queue, job *j, pnn_run_options limit) {
    for (uint64_t span = 5 * MILLISECOND_NS;; span *= 2) {
        uint64_t end = pnn_now_ns() + span;
        int entered = hold(j)->entered;
        SUBMIT(queue, j,
               .run = RUN_OPTIONS(.deadline_ns = limit.deadline_ns ? end : 0,
                                  .start_deadline_ns = limit.start_deadline_ns ? end : 0,
                                  .timeout_ns = limit.timeout_ns ? span : 0));
        ASSERT_SOON(j->entered > entered || !is_pending(j));
        if (j->entered == entered) continue;
        sleep_until(pnn_now_ns() + span);
        assert_true(is_pending(j));
        let_go(j);
        return outcome(j);
    }
}

TEST(started_run_is_stopped_by_its_deadline_or_timeout_but_not_by_its_start_deadline) {
    pnn_queue *queue = new_queue(1, 0);
    job *a = new_job('a', 2), *b = new_job('b', 2), *c = new_job('c', 2);
    ASSERT_FAILS(overstay(queue, a, (pnn_run_options){.deadline_ns = 1}), PNN_DEADLINE_MISSED,
                 "deadline");
    ASSERT_FAILS(overstay(queue, b, (pnn_run_options){.timeout_ns = 1}), PNN_TIMED_OUT, "time");
    ASSERT_OK(overstay(queue, c, (pnn_run_options){.start_deadline_ns = 1}));
    assert_runs_again(a);
    assert_runs_again(b);
    tear_down(queue);
}

TEST(timeout_counts_from_the_last_fence) {
    pnn_queue *queue = new_queue(2, 0);
    job *a = new_job('a', 1);
    pnn_status status = PNN_TIMED_OUT;
    for (uint64_t span = 10 * MILLISECOND_NS; status == PNN_TIMED_OUT; span *= 2) {
        assert_true(span < PATIENCE_NS);
        job *gate = occupy(queue);
        SUBMIT(queue, a, AFTER(gate), .run = RUN_OPTIONS(.timeout_ns = span));
        assert_int_equal(pnn_fence_wait(a->fence, pnn_now_ns() + 2 * span, NULL), PNN_PENDING);
        let_go(gate);
        status = outcome(a);
    }
    ASSERT_DONE(a);
    tear_down(queue);
}

TEST(cancelling_a_fence_ends_that_run_alone_wherever_it_is) {
    pnn_queue *queue = new_queue(1, 0);
    job *a = hold(new_job('a', 2)), *b = new_job_in_stream('b', a), *c = new_job_in_stream('c', a);
    job *waiting = new_job('w', 1), *fenced = new_job('f', 1);
    SUBMIT(queue, a);
    SUBMIT(queue, b);
    SUBMIT(queue, c);
    SUBMIT(queue, waiting);
    SUBMIT(queue, fenced, AFTER(c));
    await_steps(a, 1);
    job *const idle[] = {b, waiting, fenced};
    for (size_t i = 0; i < COUNT(idle); i++) {
        pnn_fence_cancel(idle[i]->fence);
        pnn_fence_cancel(idle[i]->fence);
        ASSERT_FAILS(outcome(idle[i]), PNN_CANCELLED, "cancel");
    }
    pnn_fence_cancel(a->fence);
    assert_true(is_pending(a));
    hold(c);
    let_go(a);
    ASSERT_FAILS(outcome(a), PNN_CANCELLED, "cancel");

    await_steps(c, 1);
    pnn_fence_cancel(a->fence);
    let_go(c);
    ASSERT_DONE(c);
    pnn_fence_cancel(c->fence);
    ASSERT_OK(outcome(c));
    assert_string_equal(step_journal(), "acc");
    assert_string_equal(ending_journal(), "bwfac");
    tear_down(queue);
}

static pnn_context *_Atomic to_cancel;

static void cancel_on_signal(int number) {
    (void)number;
    pnn_context_cancel(to_cancel); /* NOLINT(bugprone-signal-handler): its contract allows this. */
}

TEST(cancelling_a_context_ends_its_current_run_alone_even_from_a_signal_handler) {
    pnn_queue *queue = new_queue(2, 0);
    job *a = new_job('a', 2), *next = new_job_in_stream('n', a);
    job *neighbour = hold(new_job_of('x', a->s.network));
    pnn_context_cancel(a->s.context);
    assert_runs_again(a);

    SUBMIT(queue, hold(a));
    SUBMIT(queue, next);
    SUBMIT(queue, neighbour);
    await_steps(a, 3);
    await_steps(neighbour, 1);
    to_cancel = a->s.context;
    signal(SIGUSR1, cancel_on_signal);
    raise(SIGUSR1);
    let_go(a), let_go(neighbour);
    ASSERT_FAILS(outcome(a), PNN_CANCELLED, "cancel");
    assert_int_equal(a->entered, 3);
    ASSERT_DONE(next), ASSERT_DONE(neighbour);
    tear_down(queue);
}
