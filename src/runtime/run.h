/* One run, from its checks to its report. It can pause between steps, and go on in another thread.
 */
#ifndef PNN_RUNTIME_RUN_H
#define PNN_RUNTIME_RUN_H

#include "runtime/context.h"

typedef struct pnn_active_run {
    /* Set by its maker, who has taken the request. The rest starts as zero. */
    pnn_context *context;
    pnn_request *request;
    pnn_run_options options;
    const atomic_bool *cancelled;
    /* For a submission. `ready_ns` stays 0 while it waits on fences. */
    uint64_t submitted_ns;
    uint64_t ready_ns;
    /* It pauses when `urgency` is the greater. Both may be NULL. */
    const atomic_int *priority;
    const atomic_int *urgency;
    uint64_t keeps_turn_until_ns; /* But not before this. */

    bool has_context;       /* From its start to its end. */
    size_t accessed;        /* Bindings whose access has begun. */
    pnn_instance *instance; /* Of the current segment. */
    size_t position;
    size_t dump_number;
    size_t tensors_shown;
} pnn_active_run;

/* Clears what the request's last run reported. */
void pnn_run_reset_report(pnn_request *request);

/* The earliest of the deadlines that apply now. */
pnn_deadline pnn_run_deadline(const pnn_active_run *run);

/* Starts the run or goes on with it. Returns PNN_PENDING if it pauses; otherwise it has ended. */
PNN_CHECKED pnn_status pnn_run_advance(pnn_active_run *run, pnn_error *error);

/* Ends a run, if it is paused or has not started, and brings its times up to now. */
void pnn_run_abandon(pnn_active_run *run);

#endif
