/* Loading a model: finds the format by content, and hands the bytes to its reader. */
#include "base/error.h"
#include "formats/onnx/onnx.h"
#include "formats/tflite/tflite.h"
#include "model/reader.h"

typedef struct format {
    bool (*recognize)(const pnn_source *source);
    pnn_status (*read)(pnn_builder *builder, const pnn_source *source,
                       const pnn_reader_options *options, pnn_error *error);
} format;

static const format formats[] = {
#ifndef PNN_WITHOUT_TFLITE
    {pnn_tflite_recognize, pnn_tflite_read},
#endif
#ifndef PNN_WITHOUT_ONNX
    {pnn_onnx_recognize, pnn_onnx_read},
#endif
    {0},
};

static const char unrecognized[] =
#if defined PNN_WITHOUT_TFLITE && defined PNN_WITHOUT_ONNX
    "this build of Pinnace leaves out every format";
#elif defined PNN_WITHOUT_TFLITE
    "not an ONNX model, and this build of Pinnace leaves out TFLite";
#elif defined PNN_WITHOUT_ONNX
    "not a TFLite model, and this build of Pinnace leaves out ONNX";
#else
    "not a TFLite or ONNX model";
#endif

static pnn_status start(const pnn_model_options *given, pnn_model_options *options,
                        pnn_builder **builder, pnn_model **model, pnn_error *error) {
    if (!model) return pnn_fail(error, PNN_INVALID_ARGUMENT, "the place for the model is NULL");
    *model = NULL;
    PNN_TRY(pnn_read_sized(options, sizeof *options, given, "pnn_model_options", error));
    return pnn_builder_create(options->environment, builder, error);
}

static pnn_status read_source(pnn_builder *builder, const pnn_source *source,
                              const pnn_reader_options *options, pnn_model **model,
                              pnn_error *error) {
    if (source->length == 0) return pnn_fail(error, PNN_BAD_MODEL, "the file is empty");
    if (source->length < PNN_TFLITE_HEADER_LENGTH)
        return pnn_fail(error, PNN_BAD_MODEL,
                        "the file is truncated or is not a model: it ends at byte %zu",
                        source->length);
    for (const format *each = formats; each->recognize; each++) {
        if (!each->recognize(source)) continue;
        PNN_TRY(pnn_builder_explain(builder, each->read(builder, source, options, error), error));
        return pnn_builder_finish(builder, model, error);
    }
    return pnn_fail(error, PNN_BAD_MODEL, "%s", unrecognized);
}

pnn_status pnn_model_load(const char *path, const pnn_model_options *options, pnn_model **model,
                          pnn_error *error) {
    pnn_model_options chosen;
    pnn_builder *builder;
    PNN_TRY(start(options, &chosen, &builder, model, error));
    pnn_source source;
    pnn_status status = path ? pnn_builder_open_file(builder, path, &source, error)
                             : pnn_fail(error, PNN_INVALID_ARGUMENT, "the model's path is NULL");
    if (status == PNN_OK) {
        status = read_source(builder, &source,
                             &(pnn_reader_options){path, chosen.data_folder, chosen.random_seed},
                             model, error);
        if (status != PNN_OK) pnn_error_prefix(error, "%s: ", path);
    }
    pnn_builder_release(builder);
    return status;
}

pnn_status pnn_model_load_memory(const void *data, size_t length, const pnn_model_options *options,
                                 pnn_model **model, pnn_error *error) {
    pnn_model_options chosen;
    pnn_builder *builder;
    PNN_TRY(start(options, &chosen, &builder, model, error));
    pnn_source source;
    pnn_status status =
        data || length == 0
            ? pnn_builder_open_memory(builder, data, length, chosen.borrow_memory, &source, error)
            : pnn_fail(error, PNN_INVALID_ARGUMENT, "the model's data is NULL");
    if (status == PNN_OK)
        status = read_source(builder, &source,
                             &(pnn_reader_options){NULL, chosen.data_folder, chosen.random_seed},
                             model, error);
    pnn_builder_release(builder);
    return status;
}
