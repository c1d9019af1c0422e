/* Writing a run's tensors to the context's dump folder, as RUN-KIND-INDEX-NAME.npy. */
#ifndef PNN_RUNTIME_DUMP_H
#define PNN_RUNTIME_DUMP_H

#include "runtime/context.h"

/* The inputs, or the outputs once they are in the report. */
PNN_CHECKED pnn_status pnn_dump_bindings(const pnn_context *context, const pnn_request *request,
                                         size_t run, bool outputs, pnn_error *error);

/* Gives what a step has just computed to the dump folder and the observer, where the context has
 * them. `shown` counts the run's tensors, and is their index. */
PNN_CHECKED pnn_status pnn_show_step(const pnn_context *context, const pnn_instance *instance,
                                     size_t index, size_t run, size_t *shown, pnn_error *error);

#endif
