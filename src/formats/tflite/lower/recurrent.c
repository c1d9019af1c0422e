/* Recurrent layers. */
#include "formats/tflite/lower.h"

const pnn_tflite_operator pnn_tflite_recurrent[] = {
    {0},
};
