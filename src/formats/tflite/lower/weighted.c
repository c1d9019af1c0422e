/* Convolutions and matrix products. */
#include "ops/weighted/weighted.h"

#include "formats/tflite/lower.h"

enum { INPUT = 0, WEIGHTS = 1, BIAS = 2 };

/* The schema's TensorType for int32. */
enum { TYPE_INT32 = 2 };

/* The attributes of a node, as they are collected. */
typedef struct attribute_list {
    pnn_attribute items[6];
    size_t count;
} attribute_list;

static void add_integer(attribute_list *list, const char *name, int64_t value) {
    if (value) list->items[list->count++] = (pnn_attribute){.name = name, .integer = value};
}

static void add_integers(attribute_list *list, const char *name, const int64_t *values,
                         size_t count) {
    list->items[list->count++] = (pnn_attribute){.name = name, .integers = values, .count = count};
}

/* The first field of every convolution's options. Returns false if it has refused the node. */
static bool add_padding(const pnn_tflite_node *node, attribute_list *list) {
    uint8_t padding = pnn_flat_uint8(node->options, 0);
    add_integer(list, "padding", padding == PADDING_SAME ? PNN_PADDING_SAME : PNN_PADDING_EXPLICIT);
    if (padding == PADDING_SAME || padding == PADDING_VALID) return true;
    pnn_tflite_refuse(node, "padding %d is not implemented", padding);
    return false;
}

/* A pair of fields that has the width first. */
static void read_pair(const pnn_tflite_node *node, size_t width_field, int32_t fallback,
                      int64_t pair[2]) {
    pair[0] = pnn_flat_int32(node->options, width_field + 1, fallback);
    pair[1] = pnn_flat_int32(node->options, width_field, fallback);
}

static bool is_dynamic(pnn_tflite_tensor input, pnn_tflite_tensor weights) {
    return input.info.type == PNN_FLOAT32 && weights.info.type != PNN_FLOAT32;
}

static void add_input_quantization(attribute_list *list, bool is_asymmetric) {
    add_integer(list, "input_quantization",
                is_asymmetric ? PNN_INPUT_ASYMMETRIC : PNN_INPUT_SYMMETRIC);
}

/* The last dimension of an image or a filter, or 0. A 1 may stand for any number in a file, unless
 * the tensor is a constant. */
static int64_t declared_channels(pnn_tflite_tensor tensor) {
    const pnn_shape *shape = &tensor.info.shape;
    return shape->rank == 4 && shape->dims[3] > (tensor.bytes.count ? 0 : 1) ? shape->dims[3] : 0;
}

static int64_t exact_ratio(int64_t a, int64_t b) { return b && a % b == 0 ? a / b : 0; }

static bool has_different_scales(const pnn_tensor_info *weights) {
    for (size_t i = 1; i < weights->quantization.count; i++)
        if (pnn_scale(weights, i) != pnn_scale(weights, 0)) return true;
    return false;
}

/* LiteRT scales a 64-bit sum more coarsely than a 32-bit one, and sums in the type of the bias. */
static void add_convolution_rounding(attribute_list *list, pnn_tflite_tensor input,
                                     pnn_tflite_tensor bias, uint8_t stated_bias_type) {
    bool is_narrow = bias.id ? bias.info.type == PNN_INT32 : stated_bias_type == TYPE_INT32;
    if (input.info.type == PNN_INT16 && !is_narrow) add_integer(list, "rounding", PNN_ROUND_Q15);
}

static void emit_convolution(const pnn_tflite_node *node, attribute_list list,
                             size_t activation_field) {
    enum { STRIDES = 1 };
    int64_t strides[2];
    int64_t dilations[2];
    read_pair(node, STRIDES, 0, strides);
    read_pair(node, activation_field + 1, 1, dilations);
    add_integers(&list, "strides", strides, 2);
    add_integers(&list, "dilations", dilations, 2);
    if (add_padding(node, &list))
        pnn_tflite_emit_clamped(node, list.items, list.count, activation_field);
}

static void conv_2d(const pnn_tflite_node *node) {
    enum { ACTIVATION = 3, BIAS_TYPE = 6 };
    pnn_tflite_tensor input = pnn_tflite_input(node, INPUT);
    pnn_tflite_tensor filter = pnn_tflite_input(node, WEIGHTS);
    int64_t groups = exact_ratio(declared_channels(input), declared_channels(filter));
    attribute_list list = {0};
    add_integer(&list, "groups", groups);
    if (is_dynamic(input, filter))
        add_input_quantization(&list, groups > 1 || has_different_scales(&filter.info));
    add_convolution_rounding(&list, input, pnn_tflite_input(node, BIAS),
                             pnn_flat_uint8(node->options, BIAS_TYPE));
    emit_convolution(node, list, ACTIVATION);
}

/* The options also hold a depth multiplier, which converters have got wrong. */
static void depthwise_conv_2d(const pnn_tflite_node *node) {
    enum { ACTIVATION = 4 };
    pnn_tflite_tensor input = pnn_tflite_input(node, INPUT);
    pnn_tflite_tensor filter = pnn_tflite_input(node, WEIGHTS);
    attribute_list list = {0};
    add_integer(&list, "multiplier",
                exact_ratio(declared_channels(filter), declared_channels(input)));
    if (is_dynamic(input, filter)) add_input_quantization(&list, true);
    add_convolution_rounding(&list, input, pnn_tflite_input(node, BIAS), 0);
    emit_convolution(node, list, ACTIVATION);
}

/* The file's transposed convolutions have their operands in this order. */
enum { STATED_SHAPE = 0, TRANSPOSED_INPUT = 2, TRANSPOSED_BIAS = 3 };

static void transpose_conv(const pnn_tflite_node *node) {
    enum { STRIDES = 1, ACTIVATION = 3, BIAS_TYPE = 4 };
    pnn_tflite_tensor input = pnn_tflite_input(node, TRANSPOSED_INPUT);
    pnn_tflite_tensor filter = pnn_tflite_input(node, WEIGHTS);
    pnn_tflite_tensor bias = pnn_tflite_input(node, TRANSPOSED_BIAS);
    int64_t strides[2];
    read_pair(node, STRIDES, 0, strides);
    attribute_list list = {0};
    add_integers(&list, "strides", strides, 2);
    add_integer(&list, "groups", 1);
    if (is_dynamic(input, filter)) add_input_quantization(&list, true);
    add_convolution_rounding(&list, input, bias, pnn_flat_uint8(node->options, BIAS_TYPE));
    if (!add_padding(node, &list)) return;
    pnn_tensor_id inputs[] = {input.id, filter.id, bias.id,
                              pnn_tflite_input(node, STATED_SHAPE).id};
    pnn_tflite_node rewired = pnn_tflite_rewire(node, node->spec.name, inputs, PNN_COUNT(inputs),
                                                node->spec.outputs, node->spec.output_count);
    pnn_tflite_emit_clamped(&rewired, list.items, list.count, ACTIVATION);
}

/* Its options are the bytes of a C struct. */
static void mediapipe_transpose_conv(const pnn_tflite_node *node) {
    enum { PADDING, STRIDE_WIDTH, STRIDE_HEIGHT, FIELDS };
    enum { SAME = 1, VALID = 2 };
    pnn_flat_vector fields = node->custom_options;
    fields.count /= sizeof(int32_t);
    int32_t padding = fields.count < FIELDS ? 0 : pnn_flat_int32_at(fields, PADDING);
    if (padding != SAME && padding != VALID) {
        pnn_tflite_refuse(node, "its options are not a padding and two strides");
        return;
    }
    int64_t strides[] = {pnn_flat_int32_at(fields, STRIDE_HEIGHT),
                         pnn_flat_int32_at(fields, STRIDE_WIDTH)};
    PNN_TFLITE_EMIT(
        node, {.name = "strides", .integers = strides, .count = 2},
        {.name = "groups", .integer = 1},
        {.name = "padding", .integer = padding == SAME ? PNN_PADDING_SAME : PNN_PADDING_EXPLICIT});
}

static void fully_connected(const pnn_tflite_node *node) {
    enum { ACTIVATION, WEIGHTS_FORMAT, KEEP_DIMS, ASYMMETRIC, BIAS_TYPE, QUANTIZATION_SPEC };
    if (pnn_flat_uint8(node->options, WEIGHTS_FORMAT)) {
        pnn_tflite_refuse(node, "its weights are shuffled");
        return;
    }
    if (pnn_flat_blob(node->options, QUANTIZATION_SPEC).count) {
        pnn_tflite_refuse(node, "it has a quantisation specification of its own");
        return;
    }
    pnn_tflite_tensor weights = pnn_tflite_input(node, WEIGHTS);
    attribute_list list = {0};
    add_integer(&list, "keep_dims", pnn_flat_uint8(node->options, KEEP_DIMS) != 0);
    add_integer(&list, "rounding", weights.info.type == PNN_INT16 ? PNN_ROUND_Q15 : PNN_ROUND_ONCE);
    if (is_dynamic(pnn_tflite_input(node, INPUT), weights))
        add_input_quantization(&list, pnn_flat_uint8(node->options, ASYMMETRIC));
    pnn_tflite_emit_clamped(node, list.items, list.count, ACTIVATION);
}

static void batch_matmul(const pnn_tflite_node *node) {
    enum { ADJOINT_X, ADJOINT_Y, ASYMMETRIC };
    pnn_tflite_tensor left = pnn_tflite_input(node, 0);
    attribute_list list = {0};
    add_integer(&list, "transpose_left", pnn_flat_uint8(node->options, ADJOINT_X) != 0);
    add_integer(&list, "transpose_right", pnn_flat_uint8(node->options, ADJOINT_Y) != 0);
    if (left.info.type == PNN_INT16) add_integer(&list, "rounding", PNN_ROUND_Q15);
    if (is_dynamic(left, pnn_tflite_input(node, 1)))
        add_input_quantization(&list, pnn_flat_uint8(node->options, ASYMMETRIC));
    pnn_tflite_emit(node, list.items, list.count);
}

enum {
    OPTIONS_CONV_2D = 1,
    OPTIONS_DEPTHWISE_CONV_2D = 2,
    OPTIONS_FULLY_CONNECTED = 8,
    OPTIONS_TRANSPOSE_CONV = 49,
    OPTIONS_BATCH_MATMUL = 101,
};

const pnn_tflite_operator pnn_tflite_weighted[] = {
    {"BATCH_MATMUL", "matrix_multiply", OPTIONS_BATCH_MATMUL, batch_matmul,
     "float32 int8 int16 dynamic"},
    {"CONV_2D", "convolution", OPTIONS_CONV_2D, conv_2d,
     "float32 int8 uint8 int16 dynamic dynamic4"},
    {"CUSTOM:Convolution2DTransposeBias", "transposed_convolution", OPTIONS_NONE,
     mediapipe_transpose_conv, "float32"},
    {"DEPTHWISE_CONV_2D", "depthwise_convolution", OPTIONS_DEPTHWISE_CONV_2D, depthwise_conv_2d,
     "float32 int8 uint8 int16 dynamic"},
    {"FULLY_CONNECTED", "fully_connected", OPTIONS_FULLY_CONNECTED, fully_connected,
     "float32 int8 uint8 int16 dynamic dynamic4"},
    {"TRANSPOSE_CONV", "transposed_convolution", OPTIONS_TRANSPOSE_CONV, transpose_conv,
     "float32 int8 uint8 int16 dynamic"},
    {0},
};
