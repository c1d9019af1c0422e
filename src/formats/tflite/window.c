/* The options that convolutions and pools share. */
#include "formats/tflite/lower.h"

/* The options of every operator with a window begin with these fields. */
enum { PADDING = 0, STRIDE_WIDTH = 1, STRIDE_HEIGHT = 2 };

void pnn_tflite_emit_window(const pnn_tflite_node *node, pnn_attribute first, pnn_attribute second,
                            size_t activation_field) {
    uint8_t padding = pnn_flat_uint8(node->options, PADDING);
    if (padding != PADDING_SAME && padding != PADDING_VALID) {
        pnn_tflite_refuse(node, "padding %d is not implemented", padding);
        return;
    }
    int64_t strides[] = {pnn_flat_int32(node->options, STRIDE_HEIGHT, 0),
                         pnn_flat_int32(node->options, STRIDE_WIDTH, 0)};
    pnn_attribute attributes[] = {
        {.name = "padding",
         .integer = padding == PADDING_SAME ? PNN_PADDING_SAME : PNN_PADDING_EXPLICIT},
        {.name = "strides", .integers = strides, .count = 2},
        first,
        second,
    };
    pnn_tflite_emit_clamped(node, attributes, second.name ? 4 : 3, activation_field);
}
