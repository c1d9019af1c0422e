/* Operators on the elements at one position. */
#include "formats/onnx/lower.h"

const pnn_onnx_operator pnn_onnx_elementwise[] = {
    {"Add", 2, pnn_onnx_directly, "add", 7},
    {"Mul", 2, pnn_onnx_directly, "multiply", 7},
    {0},
};
