/* Convolutions and matrix products. */
#include "formats/tflite/lower.h"

static void emit_convolution(const pnn_tflite_node *node, size_t activation_field,
                             size_t dilation_height_field, size_t dilation_width_field) {
    int64_t dilations[] = {pnn_flat_int32(node->options, dilation_height_field, 1),
                           pnn_flat_int32(node->options, dilation_width_field, 1)};
    pnn_tflite_emit_window(
        node, (pnn_attribute){.name = "dilations", .integers = dilations, .count = 2},
        (pnn_attribute){.name = "rounding", .integer = PNN_ROUND_TWICE}, activation_field);
}

static void conv_2d(const pnn_tflite_node *node) {
    enum { ACTIVATION = 3, DILATION_WIDTH = 4, DILATION_HEIGHT = 5 };
    emit_convolution(node, ACTIVATION, DILATION_HEIGHT, DILATION_WIDTH);
}

/* The options also hold a depth multiplier, which converters have got wrong. The shapes imply it.
 */
static void depthwise_conv_2d(const pnn_tflite_node *node) {
    enum { ACTIVATION = 4, DILATION_WIDTH = 5, DILATION_HEIGHT = 6 };
    emit_convolution(node, ACTIVATION, DILATION_HEIGHT, DILATION_WIDTH);
}

static void fully_connected(const pnn_tflite_node *node) {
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

enum { OPTIONS_CONV_2D = 1, OPTIONS_DEPTHWISE_CONV_2D = 2, OPTIONS_FULLY_CONNECTED = 8 };

const pnn_tflite_operator pnn_tflite_weighted[] = {
    {"CONV_2D", "convolution", OPTIONS_CONV_2D, conv_2d, "float32 int8 uint8"},
    {"DEPTHWISE_CONV_2D", "depthwise_convolution", OPTIONS_DEPTHWISE_CONV_2D, depthwise_conv_2d,
     "float32 int8 uint8"},
    {"FULLY_CONNECTED", "fully_connected", OPTIONS_FULLY_CONNECTED, fully_connected,
     "float32 int8 uint8"},
    {0},
};
