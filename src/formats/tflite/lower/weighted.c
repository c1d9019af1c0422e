/* Convolutions and matrix products. */
#include "formats/tflite/lower/weighted.h"

pnn_tflite_tensor pnn_tflite_signed_weights(const pnn_tflite_node *node,
                                            pnn_tflite_tensor weights) {
    pnn_quantization *quantization = &weights.info.quantization;
    quantization->zero_points =
        pnn_tflite_allocate(node->graph, quantization->count, sizeof(int32_t));
    if (!quantization->zero_points) return (pnn_tflite_tensor){0};
    weights.info.type = PNN_INT8;
    weights.id = pnn_tflite_borrow(node->graph, &weights.info, weights.bytes);
    return weights;
}

pnn_tflite_layer pnn_tflite_begin_layer(const pnn_tflite_node *node, size_t input_position,
                                        size_t most_inputs) {
    if (node->inputs.count > most_inputs)
        pnn_flat_fail(node->graph->file, PNN_BAD_MODEL,
                      "node %zu (%s): it has %zu inputs, and takes at most %zu",
                      node->spec.origin_index, node->spec.origin, node->inputs.count, most_inputs);
    pnn_tflite_layer layer = {.node = *node,
                              .input = pnn_tflite_input(node, input_position),
                              .weights = pnn_tflite_input(node, 1),
                              .bias = pnn_tflite_input(node, pnn_max(input_position, 1) + 1)};
    /* The first converters had no int8, and called their signed dynamic-range weights uint8. */
    if (layer.input.info.type == PNN_FLOAT32 && layer.weights.info.type == PNN_UINT8 &&
        layer.weights.bytes.count && pnn_zero_point(&layer.weights.info, 0) == 0)
        layer.weights = pnn_tflite_signed_weights(node, layer.weights);
    return layer;
}

void pnn_tflite_layer_integer(pnn_tflite_layer *layer, const char *name, int64_t value) {
    if (value)
        layer->attributes[layer->attribute_count++] =
            (pnn_attribute){.name = name, .integer = value};
}

void pnn_tflite_layer_integers(pnn_tflite_layer *layer, const char *name, const int64_t *values,
                               size_t count) {
    layer->attributes[layer->attribute_count++] =
        (pnn_attribute){.name = name, .integers = values, .count = count};
}

void pnn_tflite_layer_dynamic(pnn_tflite_layer *layer, bool is_asymmetric) {
    if (layer->input.info.type == PNN_FLOAT32 && layer->weights.info.type != PNN_FLOAT32)
        pnn_tflite_layer_integer(layer, "input_quantization",
                                 is_asymmetric ? PNN_INPUT_ASYMMETRIC : PNN_INPUT_SYMMETRIC);
}

void pnn_tflite_emit_layer(const pnn_tflite_layer *layer, size_t activation_field) {
    pnn_tensor_id inputs[] = {layer->input.id, layer->weights.id, layer->bias.id, layer->last};
    pnn_tflite_node node = layer->node;
    node.spec.inputs = inputs;
    node.spec.input_count = PNN_COUNT(inputs) - (layer->last == PNN_NO_TENSOR);
    pnn_tflite_emit_clamped(&node, layer->attributes, layer->attribute_count, activation_field);
}

enum {
    OPTIONS_CONV_2D = 1,
    OPTIONS_DEPTHWISE_CONV_2D = 2,
    OPTIONS_FULLY_CONNECTED = 8,
    OPTIONS_TRANSPOSE_CONV = 49,
    OPTIONS_BATCH_MATMUL = 101,
    OPTIONS_CONV_3D = 106,
};

const pnn_tflite_operator pnn_tflite_weighted[] = {
    {"BATCH_MATMUL", "matrix_multiply", OPTIONS_BATCH_MATMUL, pnn_tflite_batch_matmul,
     "float32 int8 int16 dynamic"},
    {"CONV_2D", "convolution", OPTIONS_CONV_2D, pnn_tflite_conv_2d,
     "float32 int8 uint8 int16 dynamic dynamic4"},
    {"CONV_3D", "convolution_3d", OPTIONS_CONV_3D, pnn_tflite_conv_3d, "float32"},
    {"CONV_3D_TRANSPOSE", "transposed_convolution_3d", OPTIONS_CONV_3D,
     pnn_tflite_conv_3d_transpose, "float32"},
    {"CUSTOM:Convolution2DTransposeBias", "transposed_convolution", OPTIONS_NONE,
     pnn_tflite_mediapipe_transpose_conv, "float32"},
    {"DEPTHWISE_CONV_2D", "depthwise_convolution", OPTIONS_DEPTHWISE_CONV_2D,
     pnn_tflite_depthwise_conv_2d, "float32 int8 uint8 int16 dynamic"},
    {"FULLY_CONNECTED", "fully_connected", OPTIONS_FULLY_CONNECTED, pnn_tflite_fully_connected,
     "float32 int8 uint8 int16 dynamic dynamic4"},
    {"TRANSPOSE_CONV", "transposed_convolution", OPTIONS_TRANSPOSE_CONV, pnn_tflite_transpose_conv,
     "float32 int8 uint8 int16 dynamic"},
    {0},
};
