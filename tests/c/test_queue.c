/* Submitting, the order of runs, callbacks, and closing. */
#include <pthread.h>
#include <string.h>

#include "support/jobs.h"
#include "support/support.h"

static void tear_down(pnn_queue *queue) {
    pnn_queue_release(queue);
    release_jobs();
}

TEST(submitting_does_not_wait_and_the_request_is_busy_until_the_run_ends) {
    pnn_queue *queue = new_queue(1, 0);
    job *running = occupy(queue), *a = new_job('a', 2);
    SUBMIT(queue, a);
    for (int i = 0; i < 2; i++) {
        job *j = i ? a : running;
        assert_true(is_pending(j));
        ASSERT_FAILS(TRY_SUBMIT(queue, j), PNN_BUSY, "request");
        ASSERT_FAILS(TRY_RUN(&j->s), PNN_BUSY, "request");
        ASSERT_FAILS(TRY_OUTPUT(&j->s, .held = true), PNN_BUSY, "request");
    }
    let_go(running);
    ASSERT_DONE(a);
    assert_string_equal(ending_journal(), ".a");
    run(&a->s);
    assert_true(take_result(a));
    tear_down(queue);
}

TEST(queue_runs_as_many_at_once_as_it_has_threads) {
    pnn_queue *queue = new_queue(3, 0);
    job *running[] = {occupy(queue), occupy(queue), occupy(queue)}, *a = new_job('a', 1);
    SUBMIT(queue, a);
    assert_int_equal(pnn_fence_wait(a->fence, pnn_now_ns() + 5 * MILLISECOND_NS, NULL),
                     PNN_PENDING);
    let_go(running[1]);
    ASSERT_DONE(a);
    let_go(running[0]), let_go(running[2]);
    tear_down(queue);
}

TEST(full_queue_says_so_at_once_and_has_room_when_a_fence_signals) {
    const size_t depths[][2] = {{1, 1}, {3, 3}, {0, 64}};
    for (size_t i = 0; i < COUNT(depths); i++) {
        pnn_queue *queue = new_queue(1, depths[i][0]);
        job *running = occupy(queue), *extra = new_job('x', 1);
        for (size_t j = 1; j < depths[i][1]; j++) SUBMIT(queue, new_job_of('a', extra->s.network));
        ASSERT_FAILS(TRY_SUBMIT(queue, extra, .priority = PNN_PRIORITY_HIGH), PNN_QUEUE_FULL,
                     "queue");
        run(&extra->s);
        let_go(running);
        ASSERT_DONE(running);
        SUBMIT(queue, extra);
        ASSERT_DONE(extra);
        assert_int_equal(extra->endings, 1);
        tear_down(queue);
    }
}

TEST(runs_of_one_context_keep_their_order_whatever_their_priorities_and_fences) {
    pnn_queue *queue = new_queue(3, 0);
    job *gate = occupy(queue), *a = new_job('a', 2), *apart = new_job('x', 1);
    job *b = new_job_in_stream('b', a), *c = new_job_in_stream('c', a);
    SUBMIT(queue, a, .priority = PNN_PRIORITY_LOW, AFTER(gate));
    SUBMIT(queue, b, .priority = PNN_PRIORITY_MEDIUM);
    SUBMIT(queue, c, .priority = PNN_PRIORITY_HIGH);
    SUBMIT(queue, apart, .priority = PNN_PRIORITY_LOW);
    ASSERT_DONE(apart);
    let_go(gate);
    ASSERT_DONE(c), ASSERT_DONE(b), ASSERT_DONE(a);
    assert_string_equal(step_journal(), ".xaabbcc");
    tear_down(queue);
}

TEST(failed_run_does_not_fail_the_next_of_its_context) {
    pnn_queue *queue = new_queue(2, 0);
    job *a = hold(new_job('a', 2)), *b = new_job_in_stream('b', a);
    a->fails = true;
    SUBMIT(queue, a);
    SUBMIT(queue, b);
    let_go(a);
    ASSERT_FAILS(outcome(a), PNN_BACKEND_FAILED, JOB_FAILURE);
    ASSERT_DONE(b);
    tear_down(queue);
}

static struct relay {
    pnn_queue *queue;
    atomic_int laps, faults;
    atomic_bool finished;
    char message[128];
} relay;

static void submit_again(void *user, pnn_status status, const char *message) {
    job *j = user;
    (void)message;
    relay.faults += status != PNN_OK || !take_result(j);
    pnn_submit_options options = {.size = sizeof options, .ended = submit_again, .user = j};
    if (++relay.laps == 50 ||
        pnn_queue_submit(relay.queue, j->s.context, j->s.request, &options, NULL, NULL) != PNN_OK)
        relay.finished = true;
}

TEST(callback_may_submit_its_own_request_again_even_at_depth_one) {
    relay = (struct relay){.queue = new_queue(2, 1)};
    job *a = new_job('a', 1);
    SUBMIT(relay.queue, a, .ended = submit_again, .user = a);
    ASSERT_SOON(relay.finished);
    assert_int_equal(relay.laps, 50);
    assert_int_equal(relay.faults, 0);
    tear_down(relay.queue);
}

static void look_around(void *user, pnn_status status, const char *message) {
    job *j = user;
    relay.faults += status != PNN_BACKEND_FAILED || !is_pending(j);
    relay.faults += TRY_OUTPUT(&j->s, .held = true) != PNN_OK;
    append(relay.message, sizeof relay.message, "%s", message);
    relay.laps++;
}

TEST(callback_hears_the_failure_after_the_request_is_free_and_before_the_fence_signals) {
    relay = (struct relay){.queue = new_queue(1, 0)};
    job *a = hold(new_job('a', 1));
    a->fails = true;
    SUBMIT(relay.queue, a, .ended = look_around, .user = a);
    let_go(a);
    ASSERT_FAILS(outcome(a), PNN_BACKEND_FAILED, JOB_FAILURE);
    assert_true(relay.laps == 1 && relay.faults == 0 && strstr(relay.message, JOB_FAILURE));
    tear_down(relay.queue);
}

static void *drain(void *queue) {
    pnn_queue_close(queue, PNN_CLOSE_DRAIN);
    return NULL;
}

static void *cancel(void *queue) {
    pnn_queue_close(queue, PNN_CLOSE_CANCEL);
    return NULL;
}

static void *release(void *queue) {
    pnn_queue_release(queue);
    return NULL;
}

/* A submission that is let in is cancelled, so that the next can try. */
static bool refuses_submissions(pnn_queue *queue, job *j) {
    if (j->fence) pnn_fence_cancel(j->fence);
    if (j->fence && outcome(j) != PNN_CANCELLED) FAIL("the run was not cancelled");
    return TRY_SUBMIT(queue, j) != PNN_OK;
}

TEST(draining_refuses_new_runs_and_finishes_the_others) {
    pnn_queue *queue = new_queue(1, 0);
    job *running = occupy(queue), *a = new_job('a', 2), *b = new_job('b', 1);
    job *late = new_job('x', 1);
    SUBMIT(queue, a);
    SUBMIT(queue, b, AFTER(a));
    pthread_t closer;
    assert_int_equal(pthread_create(&closer, NULL, drain, queue), 0);
    ASSERT_SOON(refuses_submissions(queue, late));
    let_go(running);
    pthread_join(closer, NULL);
    assert_false(is_pending(running) || is_pending(a) || is_pending(b));
    ASSERT_DONE(running), ASSERT_DONE(a), ASSERT_DONE(b);
    ASSERT_FAILS(TRY_SUBMIT(queue, late), PNN_INVALID_ARGUMENT, "closed");
    drain(queue);
    tear_down(queue);
}

TEST(closing_to_cancel_or_releasing_ends_running_waiting_and_fenced_runs) {
    for (int releases = 0; releases < 2; releases++) {
        pnn_queue *queue = new_queue(1, 0), *other = new_queue(1, 0);
        job *elsewhere = occupy(other), *running = hold(new_job('r', 2));
        job *waiting = new_job('w', 1), *fenced = new_job('f', 1);
        SUBMIT(queue, running);
        await_steps(running, 1);
        SUBMIT(queue, waiting);
        SUBMIT(queue, fenced, AFTER(elsewhere));
        pthread_t closer;
        assert_int_equal(pthread_create(&closer, NULL, releases ? release : cancel, queue), 0);
        ASSERT_FAILS(outcome(waiting), PNN_CANCELLED, "cancel");
        ASSERT_FAILS(outcome(fenced), PNN_CANCELLED, "cancel");
        let_go(running);
        pthread_join(closer, NULL);
        assert_false(is_pending(running));
        ASSERT_FAILS(outcome(running), PNN_CANCELLED, "cancel");
        assert_int_equal(strlen(ending_journal()), 3);
        if (!releases) pnn_queue_release(queue);

        let_go(elsewhere);
        ASSERT_DONE(elsewhere);
        assert_string_equal(step_journal(), ".r");
        pnn_fence_cancel(fenced->fence);
        run(&running->s);
        assert_true(take_result(running));
        tear_down(other);
    }
}

TEST(everything_else_may_be_released_while_runs_are_in_flight) {
    ledger accounts = {0};
    pnn_environment *environment = ledger_environment(&accounts, 0);
    pnn_queue_options options = {.size = sizeof options, .environment = environment, .threads = 1};
    pnn_queue *queue;
    ASSERT_OK(pnn_queue_create(&options, &queue, why()));
    graph *g = new_graph_in(environment, 0);
    tensor x = input(g, FLOAT32, SHAPE(2));
    output(g, node(g, FLOAT32, OPERANDS(x, x), "multiply"));
    pnn_network *network = prepare_graph(g, "probe");
    job *jobs[] = {hold(new_job_of('a', network)), new_job_of('b', network),
                   new_job_of('c', network)};
    SUBMIT(queue, jobs[0]);
    SUBMIT(queue, jobs[1]);
    SUBMIT(queue, jobs[2], AFTER(jobs[1]));
    await_steps(jobs[0], 1);

    pnn_environment_release(environment);
    pnn_network_release(network);
    for (size_t i = 0; i < COUNT(jobs); i++) {
        stop(&jobs[i]->s);
        pnn_fence_release(jobs[i]->fence);
        jobs[i]->s = (session){0};
        jobs[i]->fence = NULL;
    }
    let_go(jobs[0]);
    drain(queue);
    for (size_t i = 0; i < COUNT(jobs); i++) ASSERT_FLOATS(jobs[i]->y, 4, 1);
    tear_down(queue);
    assert_null(accounts.blocks);
}

TEST(bad_submission_is_refused_without_a_callback) {
    pnn_queue *queue = new_queue(1, 1);
    job *a = new_job('a', 1);
    const pnn_status invalid = PNN_INVALID_ARGUMENT;
    ASSERT_FAILS(TRY_SUBMIT(NULL, a), invalid, "NULL");
    /* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange) */
    ASSERT_FAILS(TRY_SUBMIT(queue, a, .priority = PNN_PRIORITY_HIGH + 1), invalid, "priority");
    ASSERT_FAILS(TRY_SUBMIT(queue, a, .fence_count = 1), invalid, "NULL");
    ASSERT_FAILS(TRY_SUBMIT(queue, a, AFTER(a)), invalid, "NULL");
    ASSERT_FAILS(TRY_SUBMIT(queue, a, .descriptor_count = 1), invalid, "NULL");
    ASSERT_FAILS(TRY_SUBMIT(queue, a, .run = &(pnn_run_options){0}), invalid, "size");
    ASSERT_OK(pnn_queue_submit(queue, a->s.context, a->s.request, NULL, NULL, why()));
    drain(queue);
    assert_true(take_result(a));
    assert_string_equal(ending_journal(), "");
    tear_down(queue);
}
