/* Reductions, scans and losses. */
#include "formats/onnx/lower.h"

const pnn_onnx_operator pnn_onnx_reduction[] = {
    {0},
};
