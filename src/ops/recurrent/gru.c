/* The gated recurrent unit (Cho et al., 2014). */
#include "ops/recurrent/recurrent.h"

enum { INPUT, STATE, WEIGHTS, RECURRENT_WEIGHTS, BIAS, RECURRENT_BIAS, LENGTHS, OPERANDS };
enum { UPDATE, RESET, CANDIDATE, GATES };

static const pnn_attribute_rule rules[] = {PNN_RECURRENT_RULES, PNN_FLAG_RULE("reset_after"), {0}};

static pnn_status infer(const pnn_node *node, pnn_error *error) {
    PNN_TRY(pnn_require_matrix(node, WEIGHTS, "the weights", error));
    PNN_TRY(pnn_require_matrix(node, RECURRENT_WEIGHTS, "the recurrent weights", error));
    int64_t width = pnn_input(node, RECURRENT_WEIGHTS)->shape.dims[1];
    int64_t rows = width == PNN_OPEN ? PNN_OPEN : GATES * width;
    pnn_shape matrix = {2, {rows, PNN_OPEN}}, vector = {1, {rows}};
    PNN_TRY(pnn_require_shape(node, WEIGHTS, "the weights", matrix, error));
    PNN_TRY(pnn_require_shape(node, RECURRENT_WEIGHTS, "the recurrent weights", matrix, error));
    PNN_TRY(pnn_require_shape(node, BIAS, "the bias", vector, error));
    PNN_TRY(pnn_require_shape(node, RECURRENT_BIAS, "the recurrent bias", vector, error));
    PNN_TRY(pnn_infer_sequences(node, WEIGHTS, width, error));
    PNN_TRY(pnn_check_lengths(node, LENGTHS, error));
    return pnn_infer_state(node, STATE, width, error);
}

static const char *check(const pnn_node *node) {
    if (!pnn_node_activation(node).kind) return "its activation is unknown";
    return pnn_is_real_layer(node, LENGTHS)
               ? NULL
               : "the data, the weights and the biases must be float32";
}

static size_t width_of(const pnn_node *node) { return pnn_extent(node, RECURRENT_WEIGHTS, 1); }

static size_t scratch(const pnn_node *node) { return width_of(node) * sizeof(float); }

static uint64_t depth(const pnn_node *node) {
    return GATES * (uint64_t)(pnn_extent(node, WEIGHTS, 1) + width_of(node));
}

/* One element of the product of either matrix and a row, plus that matrix's bias. */
static float affine(const pnn_call *call, size_t weights, size_t index, const float *row) {
    size_t count = pnn_extent(call->node, weights, 1);
    const float *factors = (const float *)call->inputs[weights] + index * count;
    const float *biases = call->inputs[weights == WEIGHTS ? BIAS : RECURRENT_BIAS];
    float sum = 0;
    for (size_t k = 0; k < count; k++) sum += factors[k] * row[k];
    return sum + (biases ? biases[index] : 0);
}

static float gate(const pnn_call *call, size_t index, const float *input, const float *state) {
    float sum = affine(call, WEIGHTS, index, input) + affine(call, RECURRENT_WEIGHTS, index, state);
    return pnn_activate((pnn_activation){.kind = PNN_ACTIVATION_LOGISTIC}, sum);
}

static void advance(const pnn_call *call, size_t row, float *state) {
    const pnn_node *node = call->node;
    size_t width = width_of(node);
    pnn_activation activation = pnn_node_activation(node);
    bool resets_after = pnn_node_integer(node, "reset_after");
    const float *input = (const float *)call->inputs[INPUT] + row * pnn_extent(node, WEIGHTS, 1);
    float *output = (float *)call->outputs[0] + row * width;
    float *reset = call->scratch;
    for (size_t i = 0; i < width; i++)
        reset[i] = gate(call, RESET * width + i, input, state) * (resets_after ? 1 : state[i]);
    for (size_t i = 0; i < width; i++) {
        size_t index = CANDIDATE * width + i;
        float recalled = resets_after ? reset[i] * affine(call, RECURRENT_WEIGHTS, index, state)
                                      : affine(call, RECURRENT_WEIGHTS, index, reset);
        float candidate = pnn_activate(activation, affine(call, WEIGHTS, index, input) + recalled);
        float update = gate(call, UPDATE * width + i, input, state);
        output[i] = update * state[i] + (1 - update) * candidate;
    }
    memcpy(state, output, width * sizeof(float));
}

static pnn_status gru(const pnn_call *call) {
    PNN_TRY(pnn_verify_lengths(call, LENGTHS));
    pnn_sequences sequences = pnn_node_sequences(call->node);
    for (size_t sequence = call->begin; sequence < call->end; sequence++) {
        float *state = pnn_begin_state(call, STATE, sequence, width_of(call->node));
        for (size_t step = 0; step < sequences.steps; step++)
            if (!pnn_skip_padding(call, LENGTHS, &sequences, sequence, step))
                advance(call, pnn_sequence_row(&sequences, sequence, step), state);
    }
    return PNN_OK;
}

const pnn_op pnn_op_gru = {
    .name = "gru",
    .required_inputs = BIAS,
    .optional_inputs = OPERANDS - BIAS,
    .outputs = 2,
    .attributes = rules,
    .infer = infer,
    .check = check,
    .reference = gru,
    .units = pnn_recurrent_units,
    .scratch = scratch,
    .depth = depth,
    .multiplies = true,
};
