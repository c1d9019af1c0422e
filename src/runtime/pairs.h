/* Turning an output and the input that it feeds into a variable. */
#ifndef PNN_RUNTIME_PAIRS_H
#define PNN_RUNTIME_PAIRS_H

#include "graph/program.h"

/* Takes a caller's list. The program's variables must have room for `count` more. */
PNN_CHECKED pnn_status pnn_pair_state(pnn_program *program, const pnn_state_pair *pairs,
                                      size_t count, pnn_arena *arena, pnn_error *error);

#endif
