/* Fourier transforms, windows and random numbers. */
#include "formats/onnx/lower.h"

const pnn_onnx_operator pnn_onnx_signal[] = {
    {0},
};
