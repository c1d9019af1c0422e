/* Elementwise arithmetic, matrix products and reductions. */
#include "formats/tflite/lower.h"

/* The options of ADD, SUB, MUL and DIV begin alike. */
void pnn_tflite_arithmetic(const pnn_tflite_node *node) {
    enum { ACTIVATION = 0 };
    pnn_tflite_emit_clamped(node, NULL, 0, ACTIVATION);
}

void pnn_tflite_fully_connected(const pnn_tflite_node *node) {
    enum { ACTIVATION = 0, WEIGHTS_FORMAT = 1, KEEP_DIMS = 2, QUANTIZATION_SPEC = 5 };
    if (pnn_flat_uint8(node->options, WEIGHTS_FORMAT)) {
        pnn_tflite_refuse(node, "its weights are shuffled");
        return;
    }
    if (pnn_flat_blob(node->options, QUANTIZATION_SPEC).count) {
        pnn_tflite_refuse(node, "it has a quantisation specification of its own");
        return;
    }
    pnn_attribute attributes[] = {
        {.name = "keep_dims", .integer = pnn_flat_uint8(node->options, KEEP_DIMS) != 0},
        {.name = "rounding", .integer = PNN_ROUND_ONCE},
    };
    pnn_tflite_emit_clamped(node, attributes, PNN_COUNT(attributes), ACTIVATION);
}

void pnn_tflite_reducer(const pnn_tflite_node *node) {
    enum { KEEP_DIMS = 0 };
    bool keep_dims = pnn_flat_uint8(node->options, KEEP_DIMS) != 0;
    pnn_tflite_emit(node, &(pnn_attribute){.name = "keep_dims", .integer = keep_dims}, 1);
}
