/* The system calls that go around a run's use of its buffers: syncing dma-bufs, and flushing files.
 * Ordinary and shared memory need none. */
#ifndef PNN_RUNTIME_ACCESS_H
#define PNN_RUNTIME_ACCESS_H

#include "runtime/request.h"

/* Begins access to the bindings from `begun` up to `end`, and counts them there. */
PNN_CHECKED pnn_status pnn_begin_access(const pnn_request *request, size_t *begun, size_t end,
                                        pnn_error *error);

/* Ends all that has begun. The first failure is the one that is reported, starting with `status`.
 */
PNN_CHECKED pnn_status pnn_end_access(const pnn_request *request, size_t begun, pnn_status status,
                                      pnn_error *error);

#endif
