/* Runs that a test can watch and hold still, so that it decides what happens when:
 *
 *     job *first = occupy(queue), *a = new_job('a', 2);
 *     SUBMIT(queue, a, .priority = PNN_PRIORITY_HIGH);
 *     let_go(first);
 *     ASSERT_DONE(a);
 *     assert_string_equal(step_journal(), ".aa");
 */
#ifndef TESTS_JOBS_H
#define TESTS_JOBS_H

#include <stdatomic.h>

#include "bindings.h"
#include "system.h"

#define JOB_FAILURE "the job was told to fail"

typedef struct job {
    float x[2], y[2]; /* Each step multiplies by x. It comes first, so that a step finds its job. */
    char name;
    session s;
    pnn_fence *fence; /* Of its last submission. */
    bool fails;
    bool owns_context;
    atomic_int entered, allowed; /* Steps, over all of its runs. */
    atomic_int endings;
    _Atomic pnn_status last_status; /* As the callback heard it. */
} job;

/* A chain of steps on the probe backend. */
pnn_network *chain_network(int steps, pnn_priority priority);

/* Jobs last until `release_jobs`, which also empties the journals. */
job *new_job(char name, int steps);
job *new_job_of(char name, pnn_network *network);
job *new_job_in_stream(char name, const job *first); /* Another request, for the same context. */
void release_jobs(void);

/* A held job enters its next step, and stays there until it is allowed to finish it. */
job *hold(job *j);
void await_steps(const job *j, int entered);
void allow_steps(job *j, int more);
void let_go(job *j);

/* The job's name for each step that was entered, and for each callback. */
const char *step_journal(void);
const char *ending_journal(void);

pnn_queue *new_queue(size_t threads, size_t depth);

/* Takes fields of pnn_submit_options, if any. The default callback keeps the journal. */
#define TRY_SUBMIT(queue, j, ...)                                                                  \
    submit_job(queue, j, (pnn_submit_options){.size = sizeof(pnn_submit_options), __VA_ARGS__})
#define SUBMIT(queue, j, ...) ASSERT_OK(TRY_SUBMIT(queue, j, __VA_ARGS__))
#define AFTER(j) .fences = &(j)->fence, .fence_count = 1
#define WHEN_READABLE(descriptor) .descriptors = &(descriptor), .descriptor_count = 1
pnn_status submit_job(pnn_queue *queue, job *j, pnn_submit_options options);

/* Returns a held job named '.' that has taken one of the queue's threads. */
job *occupy(pnn_queue *queue);

/* Waits for the job's fence, and leaves the message for ASSERT_FAILS. */
pnn_status outcome(const job *j);
bool is_pending(const job *j);

/* Checks the output, and spoils it for the next run. */
bool take_result(job *j);
#define ASSERT_DONE(j) (ASSERT_OK(outcome(j)), assert_true(take_result(j)))

#endif
