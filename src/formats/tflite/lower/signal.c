/* Fourier transforms, complex numbers and random numbers. */
#include "formats/tflite/lower.h"

const pnn_tflite_operator pnn_tflite_signal[] = {
    {0},
};
