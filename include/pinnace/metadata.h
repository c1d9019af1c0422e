/* What a model's file says of it, beyond what running needs: a TFLite file's metadata and appended
 * zip, or an ONNX file's properties. Pinnace acts on none of it; media.h and results.h do.
 *
 * All of it lives as long as the model, and is safe from any thread. A text that the file lacks is
 * empty, never NULL. Later versions may add fields at the ends of these structs.
 */
#ifndef PINNACE_METADATA_H
#define PINNACE_METADATA_H

#include <pinnace/pinnace.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pnn_property {
    const char *key;
    const char *value;
} pnn_property;

typedef struct pnn_metadata {
    const char *format; /* "tflite" or "onnx". Empty for a model from the builder. */
    const char *name;   /* In ONNX, the graph's. */
    const char *description;
    const char *graph_description;
    const char *version;
    const char *author;
    const char *license;
    const char *domain;
    const char *producer; /* The tool that wrote the file. */
    const char *producer_version;
    bool names_entries; /* Otherwise there is one entry point, which Pinnace calls "main". */
    /* ONNX's metadata_props, or those of TFLite's metadata buffers that hold text. */
    size_t property_count;
    const pnn_property *properties;
    /* The files that come with a TFLite model, as a whole zip file, or NULL. */
    const void *archive;
    size_t archive_length;
    /* Damaged metadata does not keep a model from loading. This says what could not be read. */
    const char *fault;
} pnn_metadata;

/* NULL only for a NULL model. */
PNN_API const pnn_metadata *pnn_model_metadata(const pnn_model *model);

/* Of one input or output. */
typedef struct pnn_port_metadata {
    /* The tensor's own name in the file, which a TFLite signature hides, and its place there. */
    const char *origin;
    size_t origin_index;
    /* As the file declares it, with the sizes that it was saved with, and then with those open that
     * may vary. Pinnace infers an output's shape, since files get it wrong. */
    pnn_shape saved_shape;
    pnn_shape shape;
    const char *dimension_names[PNN_MAX_RANK];
    const char *title; /* A name for people, such as "image". */
    const char *description;
    /* The model wants (value - mean) / deviation, where a pixel's value is from 0 to 255. Each has
     * one number for every channel, or one for all, or none. */
    size_t mean_count;
    const float *mean;
    size_t deviation_count;
    const float *deviation;
    uint32_t sample_rate;   /* Of audio, in hertz, or 0. */
    const char *label_file; /* Its name in the archive. */
} pnn_port_metadata;

/* By the index of an entry point, and a name that its pnn_entry_info has. NULL if there is no such
 * input or output. */
PNN_API const pnn_port_metadata *pnn_model_input_metadata(const pnn_model *model, size_t entry,
                                                          const char *name);
PNN_API const pnn_port_metadata *pnn_model_output_metadata(const pnn_model *model, size_t entry,
                                                           const char *name);

#ifdef __cplusplus
}
#endif
#endif
