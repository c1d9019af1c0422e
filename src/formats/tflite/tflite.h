/* The TFLite reader, as the loader sees it. */
#ifndef PNN_FORMATS_TFLITE_TFLITE_H
#define PNN_FORMATS_TFLITE_TFLITE_H

#include "model/reader.h"

/* The root table's offset, then the identifier. */
#define PNN_TFLITE_HEADER_LENGTH 8

bool pnn_tflite_recognize(const pnn_source *source);

/* Adds the file's entry points to `builder`, which the caller then finishes. Any bytes are safe to
 * pass, and the time and memory spent are proportional to their number, but for sparse constants,
 * whose expansion the memory limit bounds. */
PNN_CHECKED pnn_status pnn_tflite_read(pnn_builder *builder, const pnn_source *source,
                                       const pnn_reader_options *options, pnn_error *error);

#endif
