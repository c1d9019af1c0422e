#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/jobs.h"
#include "support/support.h"

static void assert_results(const session *s, const arrays *inputs, const arrays *right) {
    arrays outputs = run_on(s, inputs);
    assert_true(same_bits(&outputs, right));
    release_arrays(&outputs);
}

/* ThreadSanitizer gives up if a new thread has the handle of one that the fork lost. A handle lies
 * in its thread's stack, and the C library reuses only a stack that is large enough. */
static void avoid_lost_threads_stacks(void) {
#ifdef __SANITIZE_THREAD__
    pthread_attr_t attributes;
    size_t bytes;
    assert_int_equal(pthread_getattr_default_np(&attributes), 0);
    assert_int_equal(pthread_attr_getstacksize(&attributes, &bytes), 0);
    assert_int_equal(pthread_attr_setstacksize(&attributes, 2 * bytes), 0);
    assert_int_equal(pthread_setattr_default_np(&attributes), 0);
    pthread_attr_destroy(&attributes);
#endif
}

/* Returns true in the child, and false in the parent once the child has succeeded. */
static bool in_child(void) {
    pid_t child = fork();
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", true); /* Or a failure would run the other tests here. */
        alarm(60);
        avoid_lost_threads_stacks();
        return true;
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    return false;
}

static _Noreturn void carry_on_in_child(const session *s, const arrays *inputs,
                                        const arrays *right) {
    assert_results(s, inputs, right);

    pnn_pool *pool;
    pnn_pool_options options = {
        .size = sizeof options, .environment = shared_environment(), .threads = 2};
    ASSERT_OK(pnn_pool_create(&options, &pool, why()));
    session fresh = start(s->network, pool);
    assert_results(&fresh, inputs, right);

    /* The new thread may have taken over the handle of one that the old pool lost. */
    stop(s);
    release_shared();
    assert_results(&fresh, inputs, right);
    stop(&fresh);
    pnn_pool_release(pool);
    _exit(shared_ledger.blocks ? EXIT_FAILURE : EXIT_SUCCESS);
}

TEST(child_of_a_live_pool_runs_makes_a_new_pool_and_releases_everything) {
    graph *g = new_graph(1);
    add_classifier(g, PNN_FLOAT32, 2);
    pnn_network *network = prepare_graph(g, "cpu");
    session s = start(network, shared_pool());
    pnn_network_release(network);
    arrays inputs = new_inputs(&s, &(generator){1}, NULL), right = run_on(&s, &inputs);

    /* Catches the workers both spinning and asleep. */
    for (int round = 0; round < 6; round++) {
        assert_results(&s, &inputs, &right);
        if (round % 2) usleep(5000);
        if (in_child()) carry_on_in_child(&s, &inputs, &right);
    }
    release_arrays(&inputs);
    release_arrays(&right);
    stop(&s);
}

/* The jobs' gate has a waiter that the child lacks, so the child runs on another backend. */
static _Noreturn void leave_queue_in_child(pnn_queue *inherited) {
    job j = {.x = {2, 3}, .s = start_graph(square_graph(2), "cpu")};
    RENEW_CONTEXT(&j.s, .pool = shared_pool());
    BIND_INPUT(&j.s, 0, j.x);
    BIND_OUTPUT(&j.s, 0, j.y);
    ASSERT_FAILS(TRY_SUBMIT(inherited, &j), PNN_INVALID_ARGUMENT, "fork");
    run(&j.s);
    assert_true(take_result(&j));

    pnn_queue *fresh = new_queue(2, 0);
    pnn_queue_release(inherited);
    assert_string_equal(ending_journal(), "");
    release_jobs();
    SUBMIT(fresh, &j);
    ASSERT_DONE(&j);
    pnn_fence_release(j.fence);
    stop(&j.s);
    pnn_queue_release(fresh);
    release_shared();
    _exit(EXIT_SUCCESS);
}

TEST(child_of_a_live_queue_releases_it_and_makes_another_without_disturbing_the_parent) {
    pnn_queue *queue = new_queue(1, 0);
    ASSERT_SOON(is_idle());
    if (in_child()) leave_queue_in_child(queue);

    job *running = occupy(queue), *waiting = new_job('w', 1), *fenced = new_job('f', 1);
    int event = eventfd(0, EFD_CLOEXEC), ended;
    SUBMIT(queue, waiting);
    SUBMIT(queue, fenced, AFTER(waiting), WHEN_READABLE(event));
    ASSERT_OK(pnn_fence_descriptor(fenced->fence, &ended, why()));
    ASSERT_SOON(is_idle());
    if (in_child()) leave_queue_in_child(queue);

    assert_false(is_readable(ended));
    let_go(running);
    assert_int_equal(eventfd_write(event, 1), 0);
    ASSERT_DONE(running), ASSERT_DONE(waiting), ASSERT_DONE(fenced);
    close(event);
    pnn_queue_release(queue);
    release_jobs();
}

/* Holds a thread just after it takes its first lock in the library. */
static _Thread_local bool stops_at_lock;
static atomic_bool holds_lock, may_go_on;

int real_lock(pthread_mutex_t *lock) __asm__("__real_pthread_mutex_lock");
int fake_lock(pthread_mutex_t *lock) __asm__("__wrap_pthread_mutex_lock");
int fake_lock(pthread_mutex_t *lock) {
    int result = real_lock(lock);
    if (stops_at_lock) holds_lock = true;
    while (stops_at_lock && !may_go_on) sleep_until(pnn_now_ns() + MILLISECOND_NS);
    return result;
}

static pnn_environment *environment;
static session parents;

static void *plan_once(void *unused) {
    stops_at_lock = true;
    return pnn_context_plan(parents.context, parents.request, NULL, NULL) ? &parents : unused;
}

static void *open_reference(void *unused) {
    stops_at_lock = true;
    const pnn_backend_info *info;
    return pnn_environment_open(environment, "reference", &info, NULL) ? &parents : unused;
}

static _Noreturn void plan_and_prepare_in_child(const pnn_model *model) {
    session inherited = start(parents.network, NULL), fresh = start(prepare(model, "cpu"), NULL);
    float x[64] = {3}, y[64];
    for (int64_t length = 1; length <= 64; length++) {
        const session *s = length % 8 ? &inherited : &fresh;
        bind_input(s, 0, x, sizeof x, &SHAPE(length));
        BIND_OUTPUT(s, 0, y);
        run(s);
        ASSERT_FLOATS(y, 9);
    }
    _exit(EXIT_SUCCESS);
}

TEST(child_plans_and_prepares_though_a_lost_thread_holds_a_lock) {
    ASSERT_OK(pnn_environment_create(NULL, &environment, why()));
    graph *g = new_graph_in(environment, 0);
    tensor x = input(g, FLOAT32, SHAPE(PNN_OPEN));
    output(g, node(g, FLOAT32, OPERANDS(x, x), "multiply"));
    pnn_model *model = finish(g);
    parents = start(prepare(model, "cpu"), NULL);
    void *(*const errands[])(void *) = {plan_once, open_reference};
    for (size_t i = 0; i < COUNT(errands); i++) {
        holds_lock = may_go_on = false;
        pthread_t thread;
        void *failure;
        assert_int_equal(pthread_create(&thread, NULL, errands[i], NULL), 0);
        ASSERT_SOON(holds_lock);
        if (in_child()) plan_and_prepare_in_child(model);
        may_go_on = true;
        pthread_join(thread, &failure);
        assert_null(failure);
    }
    stop(&parents);
    pnn_network_release(parents.network);
    pnn_model_release(model);
    pnn_environment_release(environment);
}
