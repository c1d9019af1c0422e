/* Matrix products, normalisations and attention. */
#include "formats/onnx/lower.h"

const pnn_onnx_operator pnn_onnx_transformer[] = {
    {0},
};
