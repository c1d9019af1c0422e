/* Quantisation, and the operators on quantised tensors. */
#include "formats/onnx/lower.h"

const pnn_onnx_operator pnn_onnx_quantized[] = {
    {0},
};
