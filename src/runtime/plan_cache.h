/* The plans that a network's contexts have asked for most recently. Safe from any thread. */
#ifndef PNN_RUNTIME_PLAN_CACHE_H
#define PNN_RUNTIME_PLAN_CACHE_H

#include <sys/types.h>

#include "plan/plan.h"

#define PNN_CACHED_PLANS 16

typedef struct pnn_plan_cache {
    pthread_mutex_t lock;
    pid_t process;                     /* That made it. */
    pnn_plan *plans[PNN_CACHED_PLANS]; /* The most recent first. */
} pnn_plan_cache;

void pnn_plan_cache_create(pnn_plan_cache *cache);
void pnn_plan_cache_destroy(pnn_plan_cache *cache);

/* Finds or makes the plan, and gives the caller a reference to it. */
PNN_CHECKED pnn_status pnn_plan_cache_get(pnn_plan_cache *cache, const pnn_environment *environment,
                                          const pnn_plan_key *key, pnn_plan **plan,
                                          pnn_error *error);

#endif
