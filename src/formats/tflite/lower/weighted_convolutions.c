#include "formats/tflite/lower/weighted.h"

/* A transposed convolution has its output's shape first, then its filter, then its input. */
enum { INPUT = 0, STATED_SHAPE = 0, TRANSPOSED_INPUT = 2 };

/* Every convolution's options begin with these fields. */
enum { PADDING = 0, STRIDES = 1 };

/* The schema's TensorType. */
enum { TYPE_INT32 = 2 };

/* Fields run depth, width, height, and axes depth, height, width. */
static void read_sizes(const pnn_tflite_node *node, size_t first_field, size_t axes,
                       int32_t fallback, int64_t *sizes) {
    sizes[0] = pnn_flat_int32(node->options, first_field, fallback);
    sizes[axes - 1] = pnn_flat_int32(node->options, first_field + axes - 2, fallback);
    sizes[axes - 2] = pnn_flat_int32(node->options, first_field + axes - 1, fallback);
}

static bool accept_padding(const pnn_tflite_node *node) {
    uint8_t padding = pnn_flat_uint8(node->options, PADDING);
    if (padding == PADDING_SAME || padding == PADDING_VALID) return true;
    pnn_tflite_refuse(node, "padding %d is not implemented", padding);
    return false;
}

/* Dilations, in the options that have them, follow the activation. */
static void emit_window(pnn_tflite_layer layer, size_t axes, size_t activation_field,
                        bool is_dilated) {
    const pnn_tflite_node *node = &layer.node;
    int64_t strides[3];
    int64_t dilations[3];
    read_sizes(node, STRIDES, axes, 0, strides);
    pnn_tflite_layer_integers(&layer, "strides", strides, axes);
    if (is_dilated) {
        read_sizes(node, activation_field + 1, axes, 1, dilations);
        pnn_tflite_layer_integers(&layer, "dilations", dilations, axes);
    }
    if (pnn_flat_uint8(node->options, PADDING) == PADDING_SAME)
        pnn_tflite_layer_integer(&layer, "padding", PNN_PADDING_SAME);
    pnn_tflite_emit_layer(&layer, activation_field);
}

/* The last dimension of an image or a filter, or 0. Unless the tensor is a constant, a 1 may stand
 * for a number that the converter did not know. */
static int64_t declared_channels(pnn_tflite_tensor tensor) {
    const pnn_shape *shape = &tensor.info.shape;
    return shape->rank == 4 && shape->dims[3] > (tensor.bytes.count ? 0 : 1) ? shape->dims[3] : 0;
}

static int64_t channel_ratio(pnn_tflite_tensor first, pnn_tflite_tensor second) {
    int64_t dividend = declared_channels(first);
    int64_t divisor = declared_channels(second);
    return divisor && dividend % divisor == 0 ? dividend / divisor : 0;
}

static bool has_different_scales(const pnn_tensor_info *weights) {
    for (size_t i = 1; i < weights->quantization.count; i++)
        if (pnn_scale(weights, i) != pnn_scale(weights, 0)) return true;
    return false;
}

/* LiteRT sums in the type of the bias, and scales a 64-bit sum more coarsely than a 32-bit one. */
static void add_rounding(pnn_tflite_layer *layer, size_t bias_type_field) {
    bool is_narrow = layer->bias.id
                         ? layer->bias.info.type == PNN_INT32
                         : pnn_flat_uint8(layer->node.options, bias_type_field) == TYPE_INT32;
    if (layer->input.info.type == PNN_INT16 && !is_narrow)
        pnn_tflite_layer_integer(layer, "rounding", PNN_ROUND_Q15);
}

void pnn_tflite_conv_2d(const pnn_tflite_node *node) {
    enum { ACTIVATION = 3, BIAS_TYPE = 6 };
    if (!accept_padding(node)) return;
    pnn_tflite_layer layer = pnn_tflite_begin_layer(node, INPUT, 3);
    int64_t groups = channel_ratio(layer.input, layer.weights);
    pnn_tflite_layer_integer(&layer, "groups", groups);
    pnn_tflite_layer_dynamic(&layer, groups > 1 || has_different_scales(&layer.weights.info));
    add_rounding(&layer, BIAS_TYPE);
    emit_window(layer, 2, ACTIVATION, true);
}

/* The options also hold a depth multiplier, which converters have got wrong. */
void pnn_tflite_depthwise_conv_2d(const pnn_tflite_node *node) {
    enum { ACTIVATION = 4 };
    if (!accept_padding(node)) return;
    pnn_tflite_layer layer = pnn_tflite_begin_layer(node, INPUT, 3);
    pnn_tflite_layer_integer(&layer, "multiplier", channel_ratio(layer.weights, layer.input));
    pnn_tflite_layer_dynamic(&layer, true);
    add_rounding(&layer, PNN_TFLITE_NO_FIELD);
    emit_window(layer, 2, ACTIVATION, true);
}

static pnn_tflite_layer begin_transposed(const pnn_tflite_node *node) {
    pnn_tflite_layer layer = pnn_tflite_begin_layer(node, TRANSPOSED_INPUT, 4);
    layer.last = pnn_tflite_input(node, STATED_SHAPE).id;
    return layer;
}

void pnn_tflite_transpose_conv(const pnn_tflite_node *node) {
    enum { ACTIVATION = 3, BIAS_TYPE = 4 };
    if (!accept_padding(node)) return;
    pnn_tflite_layer layer = begin_transposed(node);
    pnn_tflite_layer_integer(&layer, "groups", 1);
    pnn_tflite_layer_dynamic(&layer, true);
    add_rounding(&layer, BIAS_TYPE);
    emit_window(layer, 2, ACTIVATION, false);
}

/* The output's declared shape as an operand, if it is not what the padding gives by itself. */
static pnn_tensor_id unusual_shape(const pnn_tflite_layer *layer, const int64_t strides[2],
                                   bool is_same) {
    pnn_shape output = pnn_tflite_output(&layer->node, 0).info.shape;
    const pnn_shape *input = &layer->input.info.shape;
    const pnn_shape *filter = &layer->weights.info.shape;
    if (output.rank != 4 || input->rank != 4 || filter->rank != 4) return PNN_NO_TENSOR;
    bool is_usual = true;
    for (int axis = 1; axis <= 2; axis++) {
        /* A 1 may stand for a size that the converter did not know. */
        if (output.dims[axis] <= 1) return PNN_NO_TENSOR;
        int64_t stride = strides[axis - 1];
        int64_t last = is_same ? stride : filter->dims[axis];
        is_usual = is_usual && output.dims[axis] == (input->dims[axis] - 1) * stride + last;
    }
    if (is_usual) return PNN_NO_TENSOR;
    return pnn_tflite_constant(&layer->node, PNN_INT64, (pnn_shape){1, {4}}, output.dims);
}

/* Its options are the bytes of a C struct. */
void pnn_tflite_mediapipe_transpose_conv(const pnn_tflite_node *node) {
    enum { PADDING_KIND, STRIDE_WIDTH, STRIDE_HEIGHT, FIELDS };
    enum { SAME = 1, VALID = 2 };
    pnn_flat_vector fields = node->custom_options;
    fields.count /= sizeof(int32_t);
    int32_t padding = fields.count < FIELDS ? 0 : pnn_flat_int32_at(fields, PADDING_KIND);
    if (padding != SAME && padding != VALID) {
        pnn_tflite_refuse(node, "its options are not a padding and two strides");
        return;
    }
    int64_t strides[] = {pnn_flat_int32_at(fields, STRIDE_HEIGHT),
                         pnn_flat_int32_at(fields, STRIDE_WIDTH)};
    pnn_tflite_layer layer = pnn_tflite_begin_layer(node, INPUT, 3);
    layer.last = unusual_shape(&layer, strides, padding == SAME);
    pnn_tflite_layer_integers(&layer, "strides", strides, 2);
    pnn_tflite_layer_integer(&layer, "groups", 1);
    if (padding == SAME) pnn_tflite_layer_integer(&layer, "padding", PNN_PADDING_SAME);
    pnn_tflite_emit_layer(&layer, PNN_TFLITE_NO_FIELD);
}

/* The file's filters have their taps first, and their output channels at `output_axis`. */
static void emit_volume(pnn_tflite_layer layer, int32_t output_axis) {
    enum { ACTIVATION = 4 };
    const pnn_tflite_node *node = &layer.node;
    int32_t order[] = {output_axis, 0, 1, 2, output_axis == 4 ? 3 : 4};
    pnn_tensor_id inputs[] = {layer.weights.id,
                              pnn_tflite_constant(node, PNN_INT32, (pnn_shape){1, {5}}, order)};
    layer.weights.id = pnn_tflite_temporary(node, &layer.weights.info);
    pnn_tflite_node transpose =
        pnn_tflite_rewire(node, "transpose", inputs, PNN_COUNT(inputs), &layer.weights.id, 1);
    pnn_tflite_emit(&transpose, NULL, 0);
    pnn_tflite_layer_integer(&layer, "groups", 1);
    emit_window(layer, 3, ACTIVATION, true);
}

void pnn_tflite_conv_3d(const pnn_tflite_node *node) {
    if (accept_padding(node)) emit_volume(pnn_tflite_begin_layer(node, INPUT, 3), 4);
}

void pnn_tflite_conv_3d_transpose(const pnn_tflite_node *node) {
    if (accept_padding(node)) emit_volume(begin_transposed(node), 3);
}
