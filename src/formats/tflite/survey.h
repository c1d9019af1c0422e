/* A first walk over the file, which builds nothing. A variable's type, shape and first value depend
 * on all of its uses, and the builder needs them before the first. The walk also meets the limits
 * on subgraphs before much memory has been spent. */
#ifndef PNN_FORMATS_TFLITE_SURVEY_H
#define PNN_FORMATS_TFLITE_SURVEY_H

#include "formats/tflite/subgraph.h"

/* Walks an entry point's subgraph, which has been entered, and those that it uses. */
void pnn_tflite_survey(pnn_tflite_subgraph *graph);

#endif
