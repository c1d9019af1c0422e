#include "jobs.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "probe.h"
#include "shared.h"

enum { MOST_JOBS = 128, JOURNAL_BYTES = 4096 };

static job *jobs[MOST_JOBS];
static size_t job_count;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static char steps_entered[JOURNAL_BYTES], endings[JOURNAL_BYTES];

/* With the lock held. Returns false if the count never gets there. */
static bool await_count(const atomic_int *count, int least) {
    struct timespec limit = {.tv_sec = time(NULL) + (time_t)(PATIENCE_NS / MILLISECOND_NS / 1000)};
    while (*count < least && pthread_cond_timedwait(&changed, &lock, &limit) == 0) continue;
    return *count >= least;
}

static pnn_status pass_gate(const pnn_task *task, pnn_error *error) {
    job *j = task->slots[1];
    pthread_mutex_lock(&lock);
    append(steps_entered, sizeof steps_entered, "%c", j->name);
    int number = ++j->entered;
    pthread_cond_broadcast(&changed);
    bool passed = await_count(&j->allowed, number);
    pthread_mutex_unlock(&lock);
    if (!passed) return pnn_fail(error, PNN_BACKEND_FAILED, "'%c' was never let go", j->name);
    return j->fails ? pnn_fail(error, PNN_BACKEND_FAILED, JOB_FAILURE) : PNN_OK;
}

pnn_network *chain_network(int steps, pnn_priority priority) {
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SHAPE(2)), y = x;
    for (int i = 0; i < steps; i++) y = node(g, FLOAT32, OPERANDS(y, x), "multiply");
    output(g, y);
    pnn_model *model = finish(g);
    pnn_network_options options = {
        .size = sizeof options, .backends = "probe", .priority = priority};
    pnn_network *network;
    ASSERT_OK(pnn_network_prepare(model, &options, &network, why()));
    pnn_model_release(model);
    return network;
}

job *new_job_of(char name, pnn_network *network) {
    if (job_count == 0) probe.on_task = pass_gate;
    job *j = job_count < MOST_JOBS ? malloc(sizeof *j) : NULL;
    if (!j) FAIL("too many jobs");
    *j = (job){.x = {2, -1},
               .name = name,
               .s = start(network, NULL),
               .owns_context = true,
               .allowed = INT_MAX};
    BIND_INPUT(&j->s, 0, j->x);
    BIND_OUTPUT(&j->s, 0, j->y);
    return jobs[job_count++] = j;
}

job *new_job(char name, int steps) {
    pnn_network *network = chain_network(steps, PNN_PRIORITY_DEFAULT);
    job *j = new_job_of(name, network);
    pnn_network_release(network);
    return j;
}

job *new_job_in_stream(char name, const job *first) {
    job *j = new_job_of(name, first->s.network);
    pnn_context_release(j->s.context);
    j->s.context = first->s.context;
    j->owns_context = false;
    return j;
}

void release_jobs(void) {
    while (job_count) {
        job *j = jobs[--job_count];
        pnn_fence_release(j->fence);
        pnn_request_release(j->s.request);
        if (j->owns_context) pnn_context_release(j->s.context);
        free(j);
    }
    probe.on_task = NULL;
    steps_entered[0] = endings[0] = '\0';
}

static void set_allowed(job *j, int allowed) {
    pthread_mutex_lock(&lock);
    j->allowed = allowed;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

job *hold(job *j) {
    set_allowed(j, j->entered);
    return j;
}

void allow_steps(job *j, int more) { set_allowed(j, j->allowed + more); }

void let_go(job *j) { set_allowed(j, INT_MAX); }

void await_steps(const job *j, int entered) {
    pthread_mutex_lock(&lock);
    bool arrived = await_count(&j->entered, entered);
    pthread_mutex_unlock(&lock);
    if (!arrived) FAIL("'%c' never entered step %d: %s", j->name, entered, step_journal());
}

static const char *read_journal(const char *journal) {
    static char text[JOURNAL_BYTES];
    text[0] = '\0';
    pthread_mutex_lock(&lock);
    append(text, sizeof text, "%s", journal);
    pthread_mutex_unlock(&lock);
    return text;
}

const char *step_journal(void) { return read_journal(steps_entered); }

const char *ending_journal(void) { return read_journal(endings); }

pnn_queue *new_queue(size_t threads, size_t depth) {
    pnn_queue_options options = {.size = sizeof options,
                                 .environment = shared_environment(),
                                 .threads = threads,
                                 .depth = depth};
    pnn_queue *queue;
    ASSERT_OK(pnn_queue_create(&options, &queue, why()));
    return queue;
}

static void record_ending(void *user, pnn_status status, const char *message) {
    (void)message;
    job *j = user;
    pthread_mutex_lock(&lock);
    append(endings, sizeof endings, "%c", j->name);
    j->last_status = status;
    j->endings++;
    pthread_mutex_unlock(&lock);
}

pnn_status submit_job(pnn_queue *queue, job *j, pnn_submit_options options) {
    if (!options.ended) {
        options.ended = record_ending;
        options.user = j;
    }
    pnn_fence *fence;
    pnn_status status =
        pnn_queue_submit(queue, j->s.context, j->s.request, &options, &fence, why());
    if (status != PNN_OK) {
        assert_null(fence);
        return status;
    }
    pnn_fence_release(j->fence);
    j->fence = fence;
    return PNN_OK;
}

job *occupy(pnn_queue *queue) {
    job *j = hold(new_job('.', 1));
    SUBMIT(queue, j);
    await_steps(j, 1);
    return j;
}

pnn_status outcome(const job *j) {
    return pnn_fence_wait(j->fence, pnn_now_ns() + PATIENCE_NS, why());
}

bool is_pending(const job *j) { return pnn_fence_wait(j->fence, 1, NULL) == PNN_PENDING; }

bool take_result(job *j) {
    bool right = true;
    for (size_t i = 0; i < COUNT(j->y); i++) {
        right = right && j->y[i] == powf(j->x[i], (float)j->s.entry->node_count + 1);
        j->y[i] = 0;
    }
    return right;
}
