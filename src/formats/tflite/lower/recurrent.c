/* Recurrent layers. */
#include "formats/tflite/lower/recurrent.h"

#include "ops/recurrent/rnn.h"
#include "ops/recurrent/svdf.h"

void pnn_tflite_direction_add(pnn_tflite_direction *layer, pnn_attribute attribute) {
    layer->attributes[layer->attribute_count++] = attribute;
}

bool pnn_tflite_direction_read(const pnn_tflite_node *node, pnn_tflite_direction *layer,
                               uint8_t activation, size_t asymmetric_field) {
    static const char *const names[] = {"", "relu", "relu1", "relu6", "tanh", "sign_bit"};
    if (activation >= PNN_COUNT(names)) {
        pnn_tflite_refuse(node, "fused activation %d is not implemented", activation);
        return false;
    }
    pnn_tflite_direction_add(layer,
                             (pnn_attribute){.name = "activation", .text = names[activation]});
    pnn_input_quantization kind = pnn_flat_uint8(node->options, asymmetric_field)
                                      ? PNN_INPUT_ASYMMETRIC
                                      : PNN_INPUT_SYMMETRIC;
    pnn_tflite_direction_add(layer, (pnn_attribute){.name = "input_quantization", .integer = kind});
    return true;
}

bool pnn_tflite_has_operands(const pnn_tflite_node *node, size_t inputs, size_t outputs) {
    if (node->inputs.count == inputs && node->outputs.count == outputs) return true;
    pnn_tflite_refuse(node, "it has %zu inputs and %zu outputs, not %zu and %zu",
                      node->inputs.count, node->outputs.count, inputs, outputs);
    return false;
}

/* Before the format had int8, the signed weights of a float32 layer were declared uint8. */
static pnn_tensor_id read_operand(const pnn_tflite_node *node, size_t position) {
    static const int32_t zero = 0;
    pnn_tflite_tensor tensor = pnn_tflite_input(node, position);
    if (tensor.info.type != PNN_UINT8 || tensor.info.quantization.count != 1 ||
        !tensor.bytes.count || pnn_tflite_input(node, 0).info.type != PNN_FLOAT32)
        return tensor.id;
    tensor.info.type = PNN_INT8;
    tensor.info.quantization.zero_points = &zero;
    return pnn_tflite_borrow(node->graph, &tensor.info, tensor.bytes);
}

void pnn_tflite_emit_one_way(const pnn_tflite_node *node, const pnn_tflite_direction *layer,
                             pnn_tensor_id output) {
    pnn_tensor_id inputs[PNN_COUNT(layer->positions)] = {0};
    for (size_t i = 0; i < layer->input_count; i++)
        if (i == 0 || layer->positions[i]) inputs[i] = read_operand(node, layer->positions[i]);
    pnn_tensor_id outputs[3] = {output};
    for (size_t i = 1; i <= layer->state_count; i++) {
        pnn_tflite_tensor state = pnn_tflite_input(node, layer->positions[i]);
        outputs[i] = pnn_tflite_temporary(node, &state.info);
    }
    pnn_tflite_node rewired = pnn_tflite_rewire(node, node->spec.name, inputs, layer->input_count,
                                                outputs, 1 + layer->state_count);
    pnn_tflite_emit(&rewired, layer->attributes, layer->attribute_count);
    for (size_t i = 1; i <= layer->state_count; i++)
        pnn_tflite_update(node, layer->positions[i], outputs[i]);
}

void pnn_tflite_emit_both_ways(const pnn_tflite_node *node, pnn_tflite_direction layers[2],
                               size_t auxiliary, size_t auxiliary_weights) {
    /* An auxiliary input without weights of its own is the backward layer's input. */
    size_t position = layers[0].positions[auxiliary];
    if (pnn_tflite_input(node, position).id != PNN_NO_TENSOR &&
        pnn_tflite_input(node, layers[0].positions[auxiliary_weights]).id == PNN_NO_TENSOR) {
        layers[1].positions[0] = position;
        layers[0].positions[auxiliary] = layers[1].positions[auxiliary] = 0;
    }
    pnn_tflite_direction_add(&layers[1], (pnn_attribute){.name = "reverse", .integer = 1});
    bool is_merged = node->outputs.count == 1;
    pnn_tensor_info like = pnn_tflite_output(node, 0).info;
    pnn_tensor_id outputs[2];
    for (size_t i = 0; i < 2; i++) {
        outputs[i] = is_merged ? pnn_tflite_temporary(node, &like) : node->spec.outputs[i];
        pnn_tflite_emit_one_way(node, &layers[i], outputs[i]);
    }
    if (!is_merged) return;
    pnn_tflite_node join =
        pnn_tflite_rewire(node, "concatenate", outputs, 2, node->spec.outputs, 1);
    PNN_TFLITE_EMIT(&join, {.name = "axis", .integer = -1});
}

/* The weights, the recurrent weights, the bias and the state lie together. */
static pnn_tflite_direction rnn_layer(size_t first, bool time_major) {
    return (pnn_tflite_direction){.positions = {[PNN_RNN_WEIGHTS] = first,
                                                [PNN_RNN_RECURRENT_WEIGHTS] = first + 1,
                                                [PNN_RNN_BIAS] = first + 2,
                                                [PNN_RNN_STATE] = first + 3},
                                  .input_count = PNN_RNN_LENGTHS,
                                  .state_count = 1,
                                  .attributes = {{.name = "time_major", .integer = time_major}},
                                  .attribute_count = 1};
}

static void rnn(const pnn_tflite_node *node) {
    enum { ACTIVATION = 0, ASYMMETRIC = 1 };
    pnn_tflite_direction layer = rnn_layer(1, false);
    if (pnn_tflite_has_operands(node, 5, 1) &&
        pnn_tflite_direction_read(node, &layer, pnn_flat_uint8(node->options, ACTIVATION),
                                  ASYMMETRIC))
        pnn_tflite_emit_one_way(node, &layer, node->spec.outputs[0]);
}

static void sequence_rnn(const pnn_tflite_node *node) {
    enum { TIME_MAJOR = 0, ACTIVATION = 1, ASYMMETRIC = 2 };
    pnn_tflite_direction layer = rnn_layer(1, pnn_flat_uint8(node->options, TIME_MAJOR));
    if (pnn_tflite_has_operands(node, 5, 1) &&
        pnn_tflite_direction_read(node, &layer, pnn_flat_uint8(node->options, ACTIVATION),
                                  ASYMMETRIC))
        pnn_tflite_emit_one_way(node, &layer, node->spec.outputs[0]);
}

static void bidirectional_rnn(const pnn_tflite_node *node) {
    enum { TIME_MAJOR = 0, ACTIVATION = 1, MERGE = 2, ASYMMETRIC = 3 };
    if (!pnn_tflite_has_operands(node, 12, pnn_flat_uint8(node->options, MERGE) ? 1 : 2)) return;
    pnn_tflite_direction layers[2];
    for (size_t i = 0; i < 2; i++) {
        layers[i] = rnn_layer(1 + 4 * i, pnn_flat_uint8(node->options, TIME_MAJOR));
        layers[i].positions[PNN_RNN_AUXILIARY_INPUT] = 9;
        layers[i].positions[PNN_RNN_AUXILIARY_WEIGHTS] = 10 + i;
        if (!pnn_tflite_direction_read(node, &layers[i], pnn_flat_uint8(node->options, ACTIVATION),
                                       ASYMMETRIC))
            return;
    }
    pnn_tflite_emit_both_ways(node, layers, PNN_RNN_AUXILIARY_INPUT, PNN_RNN_AUXILIARY_WEIGHTS);
}

static void svdf(const pnn_tflite_node *node) {
    enum { RANK = 0, ACTIVATION = 1, ASYMMETRIC = 2 };
    pnn_tflite_direction layer = {
        .positions = {[PNN_SVDF_WEIGHTS] = 1,
                      [PNN_SVDF_TIME_WEIGHTS] = 2,
                      [PNN_SVDF_BIAS] = 3,
                      [PNN_SVDF_STATE] = 4},
        .input_count = PNN_SVDF_OPERANDS,
        .state_count = 1,
        .attributes = {{.name = "rank", .integer = pnn_flat_int32(node->options, RANK, 0)}},
        .attribute_count = 1};
    uint8_t activation = pnn_flat_uint8(node->options, ACTIVATION);
    /* The format's int8 kernel demands a ReLU, and leaves it to the output's range. */
    if (pnn_tflite_input(node, 0).info.type == PNN_INT8 && activation == ACTIVATION_RELU)
        activation = ACTIVATION_NONE;
    if (pnn_tflite_has_operands(node, 5, 1) &&
        pnn_tflite_direction_read(node, &layer, activation, ASYMMETRIC))
        pnn_tflite_emit_one_way(node, &layer, node->spec.outputs[0]);
}

enum {
    OPTIONS_SVDF = 6,
    OPTIONS_RNN = 7,
    OPTIONS_LSTM = 14,
    OPTIONS_SEQUENCE_RNN = 31,
    OPTIONS_BIDIRECTIONAL_LSTM = 69,
    OPTIONS_BIDIRECTIONAL_RNN = 70,
    OPTIONS_SEQUENCE_LSTM = 71
};

const pnn_tflite_operator pnn_tflite_recurrent[] = {
    {"BIDIRECTIONAL_SEQUENCE_LSTM", "lstm", OPTIONS_BIDIRECTIONAL_LSTM,
     pnn_tflite_bidirectional_lstm, "float32 dynamic"},
    {"BIDIRECTIONAL_SEQUENCE_RNN", "rnn", OPTIONS_BIDIRECTIONAL_RNN, bidirectional_rnn,
     "float32 dynamic"},
    {"LSTM", "lstm", OPTIONS_LSTM, pnn_tflite_lstm, "float32 int8 uint8 dynamic"},
    {"RNN", "rnn", OPTIONS_RNN, rnn, "float32 dynamic"},
    {"SVDF", "svdf", OPTIONS_SVDF, svdf, "float32 int8 dynamic"},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", "lstm", OPTIONS_SEQUENCE_LSTM, pnn_tflite_sequence_lstm,
     "float32 int8 dynamic"},
    {"UNIDIRECTIONAL_SEQUENCE_RNN", "rnn", OPTIONS_SEQUENCE_RNN, sequence_rnn, "float32 dynamic"},
    {0},
};
