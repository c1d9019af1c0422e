/* Recurrent layers. */
#include "formats/onnx/lower.h"

const pnn_onnx_operator pnn_onnx_recurrent[] = {
    {0},
};
