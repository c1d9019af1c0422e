/* The ONNX reader. */
#ifndef PNN_FORMATS_ONNX_ONNX_H
#define PNN_FORMATS_ONNX_ONNX_H

#include "base/error.h"
#include "model/reader.h"

/* ONNX has no magic number, so this goes by the first fields. */
bool pnn_onnx_recognize(const pnn_source *source);

PNN_CHECKED pnn_status pnn_onnx_read(pnn_builder *builder, const pnn_source *source,
                                     const pnn_reader_options *options, pnn_error *error);

#endif
