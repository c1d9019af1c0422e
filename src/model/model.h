#ifndef PNN_MODEL_MODEL_H
#define PNN_MODEL_MODEL_H

#include "graph/program.h"
#include "model/reader.h"

struct pnn_model {
    pnn_environment *environment;
    pnn_arena arena;
    pnn_source source; /* Constants may point into it. */
    pnn_program program;
};

/* Makes a model with nothing in it. `environment` may be NULL. */
PNN_CHECKED pnn_status pnn_model_create(pnn_environment *environment, pnn_model **model,
                                        pnn_error *error);

#endif
