#include "model/model.h"

#include "base/file.h"

pnn_status pnn_model_create(pnn_environment *environment, pnn_model **model, pnn_error *error) {
    PNN_TRY(pnn_environment_acquire(environment, &environment, error));
    *model = pnn_allocate_zeroed(environment, sizeof **model);
    if (!*model) {
        pnn_environment_release(environment);
        return pnn_out_of_memory(error);
    }
    (*model)->arena.environment = (*model)->environment = environment;
    (*model)->metadata = pnn_blank_metadata();
    return PNN_OK;
}

void pnn_source_release(const pnn_environment *environment, const pnn_source *source) {
    if (source->kind == PNN_SOURCE_MAPPED) pnn_unmap_file(source->data, source->length);
    if (source->kind == PNN_SOURCE_ALLOCATED)
        pnn_free(environment, (void *)source->data, source->length);
}

void pnn_model_release(pnn_model *model) {
    if (!model) return;
    pnn_environment *environment = model->environment;
    for (size_t i = 0; i < model->source_count; i++)
        pnn_source_release(environment, &model->sources[i]);
    pnn_arena_free(&model->arena);
    pnn_free(environment, model, sizeof *model);
    pnn_environment_release(environment);
}

const pnn_entry_info *pnn_model_entry(const pnn_model *model, size_t index) {
    return model ? pnn_program_entry(&model->program, index) : NULL;
}

const pnn_tensor_info *pnn_model_variable(const pnn_model *model, size_t index) {
    return model ? pnn_program_variable(&model->program, index) : NULL;
}
