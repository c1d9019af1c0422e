/* Walking a plan's steps. */
#ifndef PNN_RUNTIME_EXECUTOR_H
#define PNN_RUNTIME_EXECUTOR_H

#include "runtime/instance.h"

/* The instance's slots must all be set. `pool` has the plan's number of threads, or is NULL. */
PNN_CHECKED pnn_status pnn_execute(pnn_instance *instance, pnn_pool *pool, bool profile,
                                   pnn_error *error);

#endif
