/* The times in a report. Each is bounded by the test's own readings of the clock. */
#include "support/jobs.h"
#include "support/support.h"

/* Returns how long it was. */
static uint64_t pause_briefly(void) {
    uint64_t start = pnn_now_ns();
    sleep_until(start + 3 * MILLISECOND_NS);
    return pnn_now_ns() - start;
}

TEST(direct_run_is_timed_only_when_asked) {
    job *a = new_job('a', 3);
    const pnn_report *report = last_report(&a->s);
    uint64_t start = pnn_now_ns();
    ASSERT_OK(TRY_RUN(&a->s, .timed = true));
    assert_in_range(report->runtime_ns, 1, pnn_now_ns() - start);
    assert_in_range(report->device_ns, 1, report->runtime_ns);
    assert_int_equal(report->since_fences_ns, report->runtime_ns);
    assert_int_equal(report->since_submit_ns, report->runtime_ns);

    run(&a->s);
    assert_false(report->device_ns || report->runtime_ns);
    assert_false(report->since_fences_ns || report->since_submit_ns);
    release_jobs();
}

TEST(runtimes_own_steps_are_not_device_time) {
    graph *g = new_graph(0);
    output(g, input(g, FLOAT32, SHAPE(1000)));
    session s = start_graph(g, NULL);
    arrays inputs = new_inputs(&s, &(generator){1}, NULL), outputs = new_outputs(&s, GUARD_END);
    ASSERT_OK(TRY_RUN(&s, .timed = true));
    assert_true(last_report(&s)->device_ns == 0 && last_report(&s)->runtime_ns > 0);
    stop(&s);
    release_arrays(&inputs), release_arrays(&outputs);
}

TEST(fenced_run_tells_apart_its_fences_its_wait_its_steps_and_its_yielding) {
    pnn_queue *queue = new_queue(1, 0), *other = new_queue(1, 0);
    job *gate = occupy(other), *running = occupy(queue);
    job *a = hold(new_job('a', 2)), *urgent = hold(new_job('u', 1));
    uint64_t start = pnn_now_ns();
    SUBMIT(queue, a, AFTER(gate), .run = RUN_OPTIONS(.timed = true));
    uint64_t fenced = pause_briefly();
    let_go(gate);
    ASSERT_DONE(gate);
    /* By the time that the queue sees a later deadline pass, it has seen the fence. */
    SUBMIT(queue, urgent, .run = RUN_OPTIONS(.deadline_ns = 1));
    assert_int_equal(outcome(urgent), PNN_DEADLINE_MISSED);
    uint64_t queued = pause_briefly();
    let_go(running);
    await_steps(a, 1);
    uint64_t stepping = pause_briefly();
    SUBMIT(queue, urgent, .priority = PNN_PRIORITY_HIGH);
    let_go(a);
    await_steps(urgent, 1);
    uint64_t yielded = pause_briefly();
    let_go(urgent);
    ASSERT_DONE(a);

    const pnn_report *report = last_report(&a->s);
    assert_in_range(report->since_submit_ns, fenced, pnn_now_ns() - start);
    assert_in_range(report->since_fences_ns, queued + yielded, report->since_submit_ns - fenced);
    assert_in_range(report->runtime_ns, stepping, report->since_fences_ns - queued - yielded);
    assert_in_range(report->device_ns, stepping, report->runtime_ns);
    pnn_queue_release(queue), pnn_queue_release(other);
    release_jobs();
}
