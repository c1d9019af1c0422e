/* Reads what a TFLite file says of itself. Most of that is a FlatBuffer of its own, inside one of
 * the file's buffers. Running needs none of it, so damage there is only noted. */
#ifndef PNN_FORMATS_TFLITE_METADATA_H
#define PNN_FORMATS_TFLITE_METADATA_H

#include "formats/tflite/subgraph.h"

/* It points into itself. */
typedef struct pnn_tflite_metadata {
    pnn_flatbuffer file;
    pnn_flat_vector subgraphs;
    pnn_error error;
    char message[256];
} pnn_tflite_metadata;

/* Records what is said of the whole model. */
void pnn_tflite_open_metadata(pnn_tflite_metadata *metadata, pnn_builder *builder,
                              const pnn_source *source);

/* Records what is said of the input or output at `position`, which has just been added. */
void pnn_tflite_describe_port(pnn_tflite_metadata *metadata, pnn_tflite_subgraph *graph,
                              bool is_output, size_t position);

/* Records the damage, if there was any. */
void pnn_tflite_close_metadata(const pnn_tflite_metadata *metadata, pnn_builder *builder);

#endif
