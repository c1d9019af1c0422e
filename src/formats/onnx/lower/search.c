/* Operators that find, sort and choose. */
#include "formats/onnx/lower.h"

const pnn_onnx_operator pnn_onnx_search[] = {
    {0},
};
