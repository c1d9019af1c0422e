/* Convolutions, pools, resizes and the other layers of convolutional networks. */
#include "formats/onnx/lower.h"

const pnn_onnx_operator pnn_onnx_network[] = {
    {0},
};
