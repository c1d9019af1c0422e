#include "runtime/plan_cache.h"

#include <string.h>
#include <unistd.h>

/* A fork may leave the lock with a thread that is gone. The cache only saves work, so a child that
 * finds it taken does without. */
static bool lock(pnn_plan_cache *cache) {
    return (cache->process == getpid() ? pthread_mutex_lock
                                       : pthread_mutex_trylock)(&cache->lock) == 0;
}

void pnn_plan_cache_create(pnn_plan_cache *cache) {
    *cache = (pnn_plan_cache){.lock = PTHREAD_MUTEX_INITIALIZER, .process = getpid()};
}

/* Puts `plan` first, and returns the one that was at `index`. */
static pnn_plan *promote(pnn_plan_cache *cache, size_t index, pnn_plan *plan) {
    pnn_plan *displaced = cache->plans[index];
    memmove(cache->plans + 1, cache->plans, index * sizeof(pnn_plan *));
    cache->plans[0] = plan;
    pnn_retain(&plan->references);
    return displaced;
}

static size_t find(const pnn_plan_cache *cache, const pnn_plan_key *key) {
    for (size_t i = 0; i < PNN_CACHED_PLANS && cache->plans[i]; i++)
        if (pnn_plan_matches(cache->plans[i], key)) return i;
    return PNN_CACHED_PLANS;
}

pnn_status pnn_plan_cache_get(pnn_plan_cache *cache, const pnn_environment *environment,
                              const pnn_plan_key *key, pnn_plan **plan, pnn_error *error) {
    *plan = NULL;
    if (lock(cache)) {
        size_t index = find(cache, key);
        if (index < PNN_CACHED_PLANS) *plan = promote(cache, index, cache->plans[index]);
        pthread_mutex_unlock(&cache->lock);
    }
    if (*plan) return PNN_OK;

    /* Planning is outside the lock, so two threads may both do it; the later replaces the earlier.
     */
    PNN_TRY(pnn_plan_create(environment, key, plan, error));
    if (lock(cache)) {
        size_t index = find(cache, key);
        pnn_plan *displaced = promote(cache, index - (index == PNN_CACHED_PLANS), *plan);
        pthread_mutex_unlock(&cache->lock);
        pnn_plan_release(displaced);
    }
    return PNN_OK;
}

/* A list that a fork caught in the middle of a change cannot be trusted, and is left. */
void pnn_plan_cache_destroy(pnn_plan_cache *cache) {
    if (!lock(cache)) return;
    for (size_t i = 0; i < PNN_CACHED_PLANS; i++) pnn_plan_release(cache->plans[i]);
    pthread_mutex_unlock(&cache->lock);
}
