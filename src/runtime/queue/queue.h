/* What the parts of a queue share. One lock guards a queue and all of its submissions. */
#ifndef PNN_RUNTIME_QUEUE_QUEUE_H
#define PNN_RUNTIME_QUEUE_QUEUE_H

#include "base/float_mode.h"
#include "base/threads.h"
#include "runtime/run.h"

struct pnn_fence {
    pnn_references references;
    pnn_queue *queue;
    atomic_uint status; /* PNN_PENDING, until the run has ended and `message` is final. */
    atomic_bool has_sleepers;
    atomic_int descriptor; /* -1 until someone asks for it. */
    char message[512];
};

/* Something that a submission waits on. */
typedef struct pnn_wait {
    int descriptor;   /* Its own duplicate. */
    pnn_fence *fence; /* May be NULL. */
} pnn_wait;

typedef struct pnn_submission {
    pnn_fence fence; /* First, and what keeps the rest allocated. */
    size_t bytes;
    struct pnn_submission *previous;
    struct pnn_submission *next;
    /* Only the thread that set RUNNING or ENDING may touch the run, and it needs no lock. */
    enum { PNN_WAITING, PNN_READY, PNN_RUNNING, PNN_ENDING } state;
    bool has_started;
    atomic_bool cancelled;
    atomic_int priority;
    uint64_t float_mode; /* Of the thread that submitted it. */
    /* To tell streams and shared working memory apart. They may outlive what they point to. */
    const void *stream;
    const void *memory;
    size_t earlier_in_stream;
    pnn_status result;                 /* Once ENDING. */
    struct pnn_submission *next_ended; /* In a list of those that one thread has to end. */
    void (*ended)(void *user, pnn_status status, const char *message);
    void *user;
    pnn_active_run run;
    size_t wait_count;
    pnn_wait waits[];
} pnn_submission;

struct pnn_queue {
    pnn_references references; /* Its fences have one each. */
    pnn_environment *environment;
    pnn_arena arena;
    pnn_crew crew;
    size_t depth;
    atomic_size_t unended;
    atomic_int urgency; /* The highest priority that could run and has no thread, or 0. */

    pthread_mutex_t lock;
    pthread_cond_t has_work;
    pthread_cond_t is_empty;
    pnn_submission *first; /* In the order of their turns within a priority. */
    pnn_submission *last;
    size_t idle_workers;
    unsigned passed_over[PNN_PRIORITY_HIGH + 1];
    bool is_closed;
    bool is_stopping;

    int events; /* An epoll set: the timer, and every wait. */
    int timer;
    uint64_t timer_ns;
};

/* ---- schedule.c: who runs next. These need the lock. ---- */

/* Adds a submission after `place`, or at the end if that is NULL. */
void pnn_schedule_insert(pnn_queue *queue, pnn_submission *submission, pnn_submission *place);
void pnn_schedule_remove(pnn_queue *queue, pnn_submission *submission);

/* The stream's last submission, if that has not started. */
pnn_submission *pnn_schedule_find_replaceable(const pnn_queue *queue, const void *stream);

/* Chooses one to run, or returns NULL. */
pnn_submission *pnn_schedule_take(pnn_queue *queue);

/* After any change: returns whether an idle worker should be woken, and otherwise tells running
 * submissions whether to yield. */
bool pnn_schedule_review(pnn_queue *queue);

/* ---- watcher.c: descriptors and deadlines. These need the lock, but for the first two. ---- */

PNN_CHECKED pnn_status pnn_watcher_open(pnn_queue *queue, pnn_error *error);
void *pnn_watch(void *argument); /* The thread's function, for a queue. */

/* Adds the waits that are not already over. On failure, it adds none. */
PNN_CHECKED pnn_status pnn_watcher_add_waits(pnn_queue *queue, pnn_submission *submission,
                                             const pnn_submit_options *options, pnn_error *error);
void pnn_watcher_drop_waits(pnn_queue *queue, pnn_submission *submission);

/* Has the watcher look again by then. */
void pnn_watcher_wake_by(pnn_queue *queue, uint64_t ns);

/* ---- queue.c ---- */

/* With the lock: takes a submission to end with `status`, and adds it to a list; or if it is
 * running, cancels it. Its message is the usual one for a stopped run, unless it has one already.
 */
void pnn_queue_drop(pnn_queue *queue, pnn_submission *submission, pnn_status status,
                    pnn_submission **list);

/* Reviews the schedule, lets go of the lock, and then ends the list's submissions. */
void pnn_queue_unlock(pnn_queue *queue, pnn_submission *list);

/* Drops a reference to the queue's memory. */
void pnn_queue_let_go(pnn_queue *queue);

/* ---- fence.c ---- */

void pnn_fence_signal(pnn_fence *fence, pnn_status status);

#endif
