/* What file readers may do beyond the public builder. */
#ifndef PNN_MODEL_READER_H
#define PNN_MODEL_READER_H

#include <pinnace/builder.h>
#include <pinnace/metadata.h>

/* As pnn_builder_constant, but leaves the elements in the file unless they are misaligned.
 * Large float matrices and filters stay even then, until pnn_align_constants. The length may exceed
 * what the tensor needs. */
pnn_tensor_id pnn_builder_borrow(pnn_builder *builder, const pnn_tensor_info *info,
                                 const void *data, size_t length);

/* Zeroed memory that lasts as long as the model, for elements that a reader works out and then
 * lends to pnn_builder_borrow. On failure, returns NULL and fails the builder. */
void *pnn_builder_elements(pnn_builder *builder, size_t bytes);

/* Names a tensor of the current graph, for messages and dumps, unless it has a name. */
void pnn_builder_name(pnn_builder *builder, pnn_tensor_id id, const char *name, size_t length);

/* Whether the environment has a custom operator of this name. */
bool pnn_builder_has_custom(const pnn_builder *builder, const char *name);

/* For a reader to fill in, with texts that last as long as the model. */
pnn_metadata *pnn_builder_metadata(pnn_builder *builder);

/* The same for the input or output that was added last. NULL if it has some, or after a failure. */
pnn_port_metadata *pnn_builder_port_metadata(pnn_builder *builder, bool is_output);

/* Such a text. After a failure it is empty. */
const char *pnn_builder_text(pnn_builder *builder, const void *text, size_t length);

/* The contents of a model file. */
typedef struct pnn_source {
    const void *data;
    size_t length;
    enum { PNN_SOURCE_BORROWED, PNN_SOURCE_MAPPED, PNN_SOURCE_ALLOCATED } kind;
} pnn_source;

typedef struct pnn_reader_options {
    /* Where to look for external data. Either may be NULL. */
    const char *model_path;
    const char *data_folder;
    uint64_t random_seed;
} pnn_reader_options;

/* Each makes a source that the builder, and then its model, keeps alive and frees. */
PNN_CHECKED pnn_status pnn_builder_open_file(pnn_builder *builder, const char *path,
                                             pnn_source *source, pnn_error *error);
PNN_CHECKED pnn_status pnn_builder_open_memory(pnn_builder *builder, const void *data,
                                               size_t length, bool borrow, pnn_source *source,
                                               pnn_error *error);

/* Zeroed temporary memory that lasts until the builder is released. On failure, returns NULL and
 * fails the builder. */
void *pnn_builder_temporary(pnn_builder *builder, size_t count, size_t size);

/* As pnn_arena_explain, for the builder's arenas. */
PNN_CHECKED pnn_status pnn_builder_explain(const pnn_builder *builder, pnn_status status,
                                           pnn_error *error);

#endif
