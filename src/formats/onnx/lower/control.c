/* Branches and loops. */
#include "formats/onnx/lower.h"

const pnn_onnx_operator pnn_onnx_control[] = {
    {0},
};
