/* Dividing work among a pool's threads. */
#ifndef PNN_BASE_POOL_H
#define PNN_BASE_POOL_H

#include <pinnace/pinnace.h>

typedef struct pnn_job {
    /* `thread` is below pnn_pool_threads, and no two calls for a job have the same one at once.
     * `resumed` is false on a thread's first call for the job. */
    void (*work)(void *argument, size_t thread, size_t begin, size_t end, bool resumed);
    void *argument;
    size_t units;
    size_t grain;   /* Fewer units than this are not worth a call of their own. */
    size_t longest; /* No call gets more. */
} pnn_job;

/* Returns when every unit is done. The caller works too, and waits only for calls that have begun,
 * so the job ends even if every other thread is busy, asleep or lost to a fork. `pool` may be NULL.
 */
void pnn_pool_run(pnn_pool *pool, const pnn_job *job);

/* Idle threads spin, rather than sleep, until at least then. */
void pnn_pool_keep_awake(pnn_pool *pool, uint64_t until_ns);

void pnn_pool_retain(pnn_pool *pool);

#endif
