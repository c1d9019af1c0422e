/* Takes a run past the end of a plan that is not whole: plans each later segment when its inputs
 * are there, and steps through the branches and loops that no plan could inline. Its place is kept
 * here, not on the stack, so that the run can pause. */
#ifndef PNN_RUNTIME_FLOW_H
#define PNN_RUNTIME_FLOW_H

#include "runtime/frame.h"
#include "runtime/instance.h"
#include "runtime/stop.h"

#define PNN_PINNED_SEGMENTS 256

typedef struct pnn_flow {
    pnn_arena arena;
    pnn_frame **frames; /* By graph index, each made when it is first needed. */
    pnn_frame *top;
    pnn_cells cells;
    uint64_t loop_timeout_ns;
    pnn_instance *instances[PNN_PINNED_SEGMENTS]; /* The most recent first. */
} pnn_flow;

void pnn_flow_destroy(pnn_flow *flow);

/* Binds the outputs of the context's first instance, whose plan is not whole. */
PNN_CHECKED pnn_status pnn_flow_begin(pnn_context *context, pnn_request *request,
                                      uint64_t loop_timeout_ns, pnn_error *error);

/* Once a segment has run, gives the next, with its slots set. After the last it gives NULL, and the
 * outputs are in the request's memory and report. */
PNN_CHECKED pnn_status pnn_flow_next(pnn_context *context, pnn_request *request,
                                     const pnn_stop *stop, pnn_instance **instance,
                                     pnn_error *error);

/* The run's conditions for stopping, and the timeouts of the loops that it is in. */
pnn_stop pnn_flow_stop(const pnn_flow *flow, pnn_stop stop);

/* Brings the values of an entry point's frame to the request's outputs, and to the state. */
PNN_CHECKED pnn_status pnn_flow_deliver(pnn_context *context, pnn_request *request,
                                        pnn_error *error);

#endif
