/* Operators that find, sort and choose. */
#include "formats/tflite/lower.h"

const pnn_tflite_operator pnn_tflite_search[] = {
    {0},
};
