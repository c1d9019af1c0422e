/* Starting the library's threads, and putting threads to sleep. */
#ifndef PNN_BASE_THREADS_H
#define PNN_BASE_THREADS_H

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

#include "base/arena.h"

#define PNN_MAX_THREADS 1024

/* The threads of one pool or queue. */
typedef struct pnn_crew {
    pid_t process;
    pthread_t *threads;
    size_t count; /* Started, and not yet joined. */
} pnn_crew;

/* Checks a number of threads from an options struct, and replaces 0 with what the machine allows.
 */
PNN_CHECKED pnn_status pnn_choose_thread_count(size_t *count, pnn_error *error);

PNN_CHECKED pnn_status pnn_crew_create(pnn_crew *crew, size_t capacity, pnn_arena *arena,
                                       pnn_error *error);

/* Starts one more, with every signal blocked but those of its own faults. `scheduling` may be NULL.
 * If the system refuses that, the call fails but the thread is running. */
PNN_CHECKED pnn_status pnn_crew_start(pnn_crew *crew, void *(*function)(void *), void *argument,
                                      const pnn_thread_options *scheduling, pnn_error *error);

/* False in a forked child, which has none of the threads. */
bool pnn_crew_is_here(const pnn_crew *crew);

/* Waits for the threads to return, if they are here. */
void pnn_crew_join(pnn_crew *crew);

/* Sleeps if `word` holds `value`, until it is woken, a signal comes or the deadline, if any,
 * passes. */
void pnn_sleep_while(atomic_uint *word, unsigned value, uint64_t deadline_ns);
void pnn_wake_all(atomic_uint *word);

static inline struct timespec pnn_timespec(uint64_t ns) {
    return (struct timespec){(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
}

#endif
