/* The threads of queues and pools: how many, how they are scheduled, and many callers at once. */
#include <pthread.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "support/jobs.h"
#include "support/support.h"

TEST(queue_sleeps_when_idle_or_waiting_and_its_threads_end_with_it) {
    pnn_queue_release(new_queue(1, 0)); /* A sanitizer may start a thread along with the first. */
    size_t before = count_threads();
    pnn_queue *queue = new_queue(3, 0);
    assert_in_range(count_threads(), 5, before + 4);
    job *a = new_job('a', 1);
    const int descriptors[] = {eventfd(1, EFD_CLOEXEC), eventfd(0, EFD_CLOEXEC)};
    SUBMIT(queue, a, .descriptors = descriptors, .descriptor_count = 2,
           .run = RUN_OPTIONS(.deadline_ns = FAR_OFF));
    ASSERT_SOON(is_idle());
    assert_int_equal(eventfd_write(descriptors[1], 1), 0);
    ASSERT_DONE(a);
    ASSERT_SOON(is_idle());
    close(descriptors[0]), close(descriptors[1]);
    pnn_queue_release(queue);
    release_jobs();
    ASSERT_SOON(count_threads() <= before);
}

static pthread_t caller;
static int chosen_cpu;
static atomic_int seen_right, seen_wrong;

static pnn_status look_at_thread(const pnn_task *task, pnn_error *error) {
    (void)task, (void)error;
    if (pthread_equal(pthread_self(), caller)) return PNN_OK;
    cpu_set_t allowed;
    bool right = sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_COUNT(&allowed) == 1 &&
                 CPU_ISSET(chosen_cpu, &allowed) && sched_getscheduler(0) == SCHED_BATCH;
    ++*(right ? &seen_right : &seen_wrong);
    return PNN_OK;
}

TEST(affinity_and_policy_reach_the_threads_of_a_queue_and_a_pool_but_not_the_caller) {
    caller = pthread_self();
    chosen_cpu = sched_getcpu();
    int policy = sched_getscheduler(0);
    pnn_thread_options scheduling = {sizeof scheduling, &chosen_cpu, 1, PNN_POLICY_BATCH, 0};
    pnn_queue_options for_queue = {
        .size = sizeof for_queue, .threads = 2, .scheduling = &scheduling};
    pnn_pool_options for_pool = {.size = sizeof for_pool, .threads = 2, .scheduling = &scheduling};
    pnn_queue *queue;
    pnn_pool *pool;
    ASSERT_OK(pnn_queue_create(&for_queue, &queue, why()));
    ASSERT_OK(pnn_pool_create(&for_pool, &pool, why()));
    probe.on_task = look_at_thread;
    static float x[100000], y[100000];
    job j = {.s = start_graph(square_graph(COUNT(x)), "probe")};
    BIND_INPUT(&j.s, 0, x);
    BIND_OUTPUT(&j.s, 0, y);
    SUBMIT(queue, &j);
    ASSERT_OK(outcome(&j));
    assert_true(seen_right > 0);

    seen_right = 0;
    RENEW_CONTEXT(&j.s, .pool = pool);
    ASSERT_SOON((run(&j.s), seen_right + seen_wrong > 0));
    assert_int_equal(seen_wrong, 0);
    assert_int_equal(sched_getscheduler(0), policy);
    pnn_fence_release(j.fence);
    stop(&j.s);
    pnn_queue_release(queue);
    pnn_pool_release(pool);
    probe_reset();
}

static void assert_refused(pnn_thread_options scheduling, pnn_status status, const char *word) {
    scheduling.size = sizeof scheduling;
    size_t threads = count_threads(), descriptors = count_descriptors();
    pnn_queue_options for_queue = {sizeof for_queue, shared_environment(), 2, 0, &scheduling};
    pnn_pool_options for_pool = {sizeof for_pool, shared_environment(), 3, &scheduling};
    pnn_queue *queue;
    pnn_pool *pool;
    ASSERT_FAILS(pnn_queue_create(&for_queue, &queue, why()), status, word);
    ASSERT_FAILS(pnn_pool_create(&for_pool, &pool, why()), status, word);
    assert_true(!queue && !pool);
    assert_int_equal(count_descriptors(), descriptors);
    ASSERT_SOON(count_threads() <= threads);
}

TEST(scheduling_that_cannot_be_had_is_an_error_and_leaves_no_thread) {
    assert_refused((pnn_thread_options){.cpus = ARRAY(int, -1), .cpu_count = 1},
                   PNN_INVALID_ARGUMENT, "cpus");
    assert_refused((pnn_thread_options){.cpus = ARRAY(int, 8191), .cpu_count = 1}, PNN_SYSTEM_ERROR,
                   "affinity");
    assert_refused((pnn_thread_options){.policy = PNN_POLICY_FIFO, .priority = 1000},
                   PNN_SYSTEM_ERROR, "policy");
}

enum { CALLERS = 4, REQUESTS = 3, SUBMISSIONS = 400 };

typedef struct caller_state {
    pnn_queue *const *queues;
    job *jobs[REQUESTS];
    generator random;
    pthread_t thread;
    int accepted, succeeded, faults;
} caller_state;

static void collect(caller_state *self, job *j) {
    if (!j->fence) return;
    pnn_status status = outcome(j);
    self->succeeded += status == PNN_OK;
    bool was_stopped = status >= PNN_CANCELLED && status <= PNN_SUPERSEDED;
    self->faults += status != j->last_status || !(status == PNN_OK ? take_result(j) : was_stopped);
    pnn_fence_release(j->fence);
    j->fence = NULL;
}

/* The first two requests are one stream on the first queue, and the third is on the other. */
static void *submit_at_random(void *argument) {
    caller_state *self = argument;
    generator *random = &self->random;
    for (int i = 0; i < SUBMISSIONS; i++) {
        int index = random_between(random, 0, REQUESTS - 1);
        job *j = self->jobs[index], *other = PICK(random, self->jobs);
        collect(self, j);
        uint64_t span = (uint64_t)random_between(random, 1, 200000);
        pnn_run_options limits = {.size = sizeof limits, .timed = one_in(random, 2)};
        if (one_in(random, 8)) limits.deadline_ns = pnn_now_ns() + span;
        if (one_in(random, 8)) limits.start_deadline_ns = pnn_now_ns() + span;
        if (one_in(random, 8)) limits.timeout_ns = span;
        pnn_submit_options options = {
            .size = sizeof options, .run = &limits, .fences = &other->fence};
        options.priority = (pnn_priority)random_between(random, 0, PNN_PRIORITY_HIGH);
        options.replace = one_in(random, 3);
        options.fence_count = one_in(random, 3) && other->fence;
        int descriptor = -1;
        options.descriptors = &descriptor;
        options.descriptor_count = one_in(random, 4) && other->fence &&
                                   pnn_fence_descriptor(other->fence, &descriptor, NULL) == PNN_OK;
        pnn_status status = submit_job(self->queues[index / 2], j, options);
        self->accepted += status == PNN_OK;
        self->faults += status != PNN_OK && status != PNN_QUEUE_FULL;
        if (one_in(random, 8) && other->fence) pnn_fence_cancel(other->fence);
        if (one_in(random, 16)) pnn_context_cancel(other->s.context);
    }
    for (size_t i = 0; i < REQUESTS; i++) collect(self, self->jobs[i]);
    return NULL;
}

TEST(every_submission_ends_exactly_once_while_threads_submit_replace_and_cancel) {
    pnn_queue *const queues[] = {new_queue(2, 6), new_queue(1, 0)};
    pnn_buffer *arena = new_buffer(4096);
    caller_state callers[CALLERS];
    for (size_t i = 0; i < CALLERS; i++) {
        job *first = new_job('a', 4);
        if (i % 2) ASSERT_OK(pnn_context_supply(first->s.context, arena, why()));
        first->x[0] = (float)i;
        callers[i] = (caller_state){.queues = queues,
                                    .jobs = {first, new_job_in_stream('b', first), new_job('c', 2)},
                                    .random = {i}};
    }
    for (size_t i = 0; i < CALLERS; i++) {
        assert_int_equal(pthread_create(&callers[i].thread, NULL, submit_at_random, &callers[i]),
                         0);
    }
    for (size_t i = 0; i < CALLERS; i++) pthread_join(callers[i].thread, NULL);
    for (const caller_state *each = callers; each < callers + CALLERS; each++) {
        assert_int_equal(each->faults, 0);
        assert_true(each->succeeded > 0);
        assert_int_equal(each->jobs[0]->endings + each->jobs[1]->endings + each->jobs[2]->endings,
                         each->accepted);
    }
    pnn_buffer_release(arena);
    pnn_queue_release(queues[0]), pnn_queue_release(queues[1]);
    release_jobs();
}
