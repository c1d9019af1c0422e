/* Giving inputs other shapes than the model declares. */
#ifndef PNN_RUNTIME_RESIZING_H
#define PNN_RUNTIME_RESIZING_H

#include "graph/program.h"

/* Takes a caller's list. The rest of each graph's shapes must then be inferred again. */
PNN_CHECKED pnn_status pnn_resize_inputs(const pnn_program *program, const pnn_input_shape *shapes,
                                         size_t count, pnn_arena *arena, pnn_error *error);

#endif
