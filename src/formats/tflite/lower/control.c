/* Branches, loops, calls and variables. */
#include "formats/tflite/lower.h"

const pnn_tflite_operator pnn_tflite_control[] = {
    {0},
};
