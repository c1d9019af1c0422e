#ifndef PNN_MODEL_MODEL_H
#define PNN_MODEL_MODEL_H

#include "graph/program.h"
#include "model/reader.h"

struct pnn_model {
    pnn_environment *environment;
    pnn_arena arena;
    pnn_source *sources; /* Constants may point into them. */
    size_t source_count;
    pnn_program program;
    pnn_metadata metadata;
};

pnn_metadata pnn_blank_metadata(void);

/* Makes a model with nothing in it. `environment` may be NULL. */
PNN_CHECKED pnn_status pnn_model_create(pnn_environment *environment, pnn_model **model,
                                        pnn_error *error);

void pnn_source_release(const pnn_environment *environment, const pnn_source *source);

#endif
