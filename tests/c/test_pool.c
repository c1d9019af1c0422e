#include <pthread.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

#include "support/bindings.h"
#include "support/support.h"
#include "support/system.h"

enum { PATIENCE_MS = 20000 };

static pnn_pool *new_pool(size_t threads) {
    pnn_pool *pool;
    pnn_pool_options options = {.size = sizeof options, .threads = threads};
    ASSERT_OK(pnn_pool_create(&options, &pool, why()));
    return pool;
}

static pnn_network *square(int64_t length) { return prepare_graph(square_graph(length), "probe"); }

enum { THREADS = 3, UNITS = 10007 };

static struct meeting {
    atomic_int arrivals;
    void *scratch[THREADS];
    atomic_int visits[UNITS];
} meeting;

/* Holds each thread's first task until every thread has one. */
static pnn_status meet(const pnn_task *task, pnn_error *error) {
    for (size_t i = task->begin; i < task->end; i++) meeting.visits[i]++;
    if (task->resumed) return PNN_OK;
    int seat = meeting.arrivals++;
    if (seat < THREADS) meeting.scratch[seat] = task->scratch;
    for (int waited = 0; meeting.arrivals < THREADS; waited++) {
        if (waited == PATIENCE_MS)
            return pnn_fail(error, PNN_BACKEND_FAILED, "a thread never came");
        usleep(1000);
    }
    return PNN_OK;
}

static void run_on_every_thread(pnn_pool *pool) {
    static float x[UNITS], y[UNITS];
    meeting = (struct meeting){0};
    probe.on_task = meet;
    pnn_network *network = square(UNITS);
    session s = start(network, pool);
    BIND_INPUT(&s, 0, x);
    BIND_OUTPUT(&s, 0, y);
    run(&s);
    stop(&s);
    pnn_network_release(network);
    probe_reset();
}

TEST(every_thread_takes_part_with_its_own_scratch_and_each_unit_is_done_once) {
    run_on_every_thread(shared_pool());
    for (size_t i = 0; i < UNITS; i++) assert_int_equal(meeting.visits[i], 1);
    for (size_t i = 0; i < THREADS; i++) {
        assert_ptr_not_equal(meeting.scratch[i], meeting.scratch[(i + 1) % THREADS]);
        assert_int_equal((uintptr_t)meeting.scratch[i] % PNN_ALIGNMENT, 0);
    }
}

static pthread_t caller;

static pnn_status stay_home(const pnn_task *task, pnn_error *error) {
    if (pthread_equal(pthread_self(), caller) && task->begin == 0 && task->end == 8) return PNN_OK;
    return pnn_fail(error, PNN_BACKEND_FAILED, "the step was divided");
}

TEST(short_step_stays_whole_on_the_calling_thread) {
    caller = pthread_self();
    probe.on_task = stay_home;
    pnn_network *network = square(8);
    session s = start(network, shared_pool());
    float x[8] = {3}, y[8];
    BIND_INPUT(&s, 0, x);
    BIND_OUTPUT(&s, 0, y);
    run(&s);
    ASSERT_FLOATS(y, 9, 0);
    stop(&s);
    pnn_network_release(network);
    probe_reset();
}

TEST(pool_serves_more_contexts_at_once_than_it_has_threads) {
    graph *g = new_graph_in(NULL, 1);
    add_classifier(g, PNN_FLOAT32, PNN_OPEN);
    pnn_network *network = prepare_graph(g, "cpu");
    check_streams(network, shared_pool(), 5, network);
    pnn_network_release(network);
}

static struct crowd {
    session sessions[THREADS + 2];
    atomic_size_t started;
} crowd;

/* Starts the next run from inside this one, so that all of them are under way at once. */
static pnn_status start_next_run(const pnn_task *task, pnn_error *error) {
    size_t next = task->begin == 0 ? ++crowd.started : SIZE_MAX;
    if (next >= COUNT(crowd.sessions)) return PNN_OK;
    return pnn_run(crowd.sessions[next].context, crowd.sessions[next].request, NULL, error);
}

TEST(run_never_waits_for_other_runs_to_leave_the_pool) {
    static float x[UNITS] = {[UNITS - 1] = 3}, y[COUNT(crowd.sessions)][UNITS];
    pnn_network *network = square(UNITS);
    for (size_t i = 0; i < COUNT(y); i++) {
        crowd.sessions[i] = start(network, shared_pool());
        BIND_INPUT(&crowd.sessions[i], 0, x);
        BIND_OUTPUT(&crowd.sessions[i], 0, y[i]);
    }
    probe.on_task = start_next_run;
    run(&crowd.sessions[0]);
    probe_reset();
    for (size_t i = 0; i < COUNT(y); i++) {
        ASSERT_FLOATS(&y[i][UNITS - 1], 9);
        stop(&crowd.sessions[i]);
    }
    pnn_network_release(network);
}

TEST(threads_sleep_between_runs_and_wake_for_the_next) {
    for (int round = 0; round < 2; round++) {
        run_on_every_thread(shared_pool());
        assert_true(is_idle() || is_idle() || is_idle());
    }
}

static uint64_t processor_ns(clockid_t clock) {
    struct timespec time;
    assert_int_equal(clock_gettime(clock, &time), 0);
    return (uint64_t)time.tv_sec * 1000 * MILLISECOND_NS + (uint64_t)time.tv_nsec;
}

static uint64_t other_threads_ns(void) {
    uint64_t own = processor_ns(CLOCK_THREAD_CPUTIME_ID);
    return processor_ns(CLOCK_PROCESS_CPUTIME_ID) - own;
}

TEST(burst_keeps_the_pool_awake_between_frames_and_no_longer_than_asked) {
    static float x[UNITS], y[UNITS];
    const uint64_t awake[] = {PATIENCE_NS, 20 * MILLISECOND_NS};
    for (size_t i = 0; i < COUNT(awake); i++) {
        pnn_pool *pool = new_pool(2);
        session s = start_graph(square_graph(UNITS), "probe");
        RENEW_CONTEXT(&s, .pool = pool);
        pnn_pool_release(pool);
        BIND_INPUT(&s, 0, x);
        BIND_OUTPUT(&s, 0, y);
        for (int frame = 1; frame < 4; frame++) {
            x[UNITS - 1] = (float)frame;
            ASSERT_OK(TRY_RUN(&s, .keep_awake_ns = awake[i]));
            ASSERT_FLOATS(&y[UNITS - 1], (float)(frame * frame));
        }
        uint64_t spun = other_threads_ns() + 30 * MILLISECOND_NS;
        ASSERT_SOON(i == 0 ? other_threads_ns() > spun : is_idle());

        /* Releasing a pool does not wait for it to stop spinning. */
        uint64_t before = pnn_now_ns();
        stop(&s);
        assert_true(pnn_now_ns() - before < PATIENCE_NS / 2);
    }
}

TEST(only_a_pool_starts_threads_and_releasing_it_ends_them) {
    shared_pool(); /* A sanitizer may start a thread of its own along with the first. */
    size_t before = count_threads();
    graph *g = new_graph_in(NULL, 1);
    add_classifier(g, PNN_INT8, 1);
    session s = start_graph(g, NULL);
    arrays inputs = new_inputs(&s, &(generator){1}, NULL), outputs = run_on(&s, &inputs);
    assert_in_range(count_threads(), 1, before);

    pnn_pool *pool = new_pool(9);
    assert_int_equal(pnn_pool_threads(pool), 9);
    assert_in_range(count_threads(), 9, before + 8);
    pnn_pool_release(pool);
    /* The kernel lists a joined thread for a moment longer. */
    ASSERT_SOON(count_threads() <= before);
    release_arrays(&inputs);
    release_arrays(&outputs);
    stop(&s);
}

TEST(automatic_size_follows_the_affinity_mask) {
    cpu_set_t allowed, one;
    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    pnn_pool *wide = new_pool(0);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    pnn_pool *narrow = new_pool(0);
    assert_int_equal(sched_setaffinity(0, sizeof allowed, &allowed), 0);

    assert_in_range(pnn_pool_threads(wide), 1, CPU_COUNT(&allowed));
    assert_int_equal(pnn_pool_threads(narrow), 1);
    pnn_pool_release(wide);
    pnn_pool_release(narrow);
}

TEST(too_many_threads_are_refused) {
    pnn_pool *pool = shared_pool();
    pnn_pool_options options = {.size = sizeof options, .threads = 1025};
    ASSERT_FAILS(pnn_pool_create(&options, &pool, why()), PNN_LIMIT_EXCEEDED, "1024");
    assert_null(pool);
}
