/* What can end a run early. */
#ifndef PNN_RUNTIME_STOP_H
#define PNN_RUNTIME_STOP_H

#include <stdatomic.h>

#include "base/error.h"

/* What a context is doing. */
enum { PNN_IDLE, PNN_IN_CALL, PNN_IN_CANCELLED_CALL };

typedef struct pnn_deadline {
    uint64_t ns; /* UINT64_MAX for none. */
    pnn_status status;
} pnn_deadline;

typedef struct pnn_stop {
    const atomic_int *context_state;
    const atomic_bool *cancelled; /* The submission's, or NULL. */
    pnn_deadline deadline;
} pnn_stop;

/* PNN_OK, or why the run must stop. It reads the clock only if there is a deadline. */
static inline pnn_status pnn_stop_check(const pnn_stop *stop) {
    if (atomic_load_explicit(stop->context_state, memory_order_relaxed) == PNN_IN_CANCELLED_CALL ||
        (stop->cancelled && atomic_load_explicit(stop->cancelled, memory_order_relaxed)))
        return PNN_CANCELLED;
    return stop->deadline.ns != UINT64_MAX && pnn_now_ns() >= stop->deadline.ns
               ? stop->deadline.status
               : PNN_OK;
}

/* For the statuses of a run that was stopped or dropped. */
static inline const char *pnn_stop_message(pnn_status status) {
    switch (status) {
    case PNN_DEADLINE_MISSED: return "the run missed its deadline";
    case PNN_START_MISSED: return "the run did not start by its start deadline";
    case PNN_TIMED_OUT: return "the run timed out";
    case PNN_LOOP_TIMED_OUT: return "a loop timed out";
    case PNN_SUPERSEDED: return "a newer submission superseded the run";
    default: return "the run was cancelled";
    }
}

static inline pnn_status pnn_stop_if_due(const pnn_stop *stop, pnn_error *error) {
    pnn_status status = pnn_stop_check(stop);
    return status == PNN_OK ? PNN_OK : pnn_fail(error, status, "%s", pnn_stop_message(status));
}

#endif
