#include "ops/recurrent/rnn.h"

static const pnn_attribute_rule rules[] = {PNN_RECURRENT_RULES, {0}};

static const char *find_missing_operand(const pnn_node *node) {
    if (!node->inputs[PNN_RNN_WEIGHTS] || !node->inputs[PNN_RNN_RECURRENT_WEIGHTS])
        return "it needs weights and recurrent weights";
    if (!node->inputs[PNN_RNN_AUXILIARY_INPUT] != !node->inputs[PNN_RNN_AUXILIARY_WEIGHTS])
        return "an auxiliary input and its weights go together";
    return NULL;
}

pnn_status pnn_rnn_check_weights(const pnn_node *node, pnn_error *error) {
    const char *reason = find_missing_operand(node);
    if (reason) return pnn_fail(error, PNN_BAD_MODEL, "%s", reason);
    PNN_TRY(pnn_require_matrix(node, PNN_RNN_WEIGHTS, "the weights", error));
    PNN_TRY(pnn_require_matrix(node, PNN_RNN_AUXILIARY_WEIGHTS, "the auxiliary weights", error));
    int64_t width = pnn_input(node, PNN_RNN_WEIGHTS)->shape.dims[0];
    PNN_TRY(pnn_require_shape(node, PNN_RNN_RECURRENT_WEIGHTS, "the recurrent weights",
                              (pnn_shape){2, {width, width}}, error));
    PNN_TRY(pnn_require_shape(node, PNN_RNN_AUXILIARY_WEIGHTS, "the auxiliary weights",
                              (pnn_shape){2, {width, PNN_OPEN}}, error));
    return pnn_require_shape(node, PNN_RNN_BIAS, "the bias", (pnn_shape){1, {width}}, error);
}

static pnn_status infer(const pnn_node *node, pnn_error *error) {
    PNN_TRY(pnn_rnn_check_weights(node, error));
    int64_t width = pnn_input(node, PNN_RNN_WEIGHTS)->shape.dims[0];
    PNN_TRY(pnn_infer_sequences(node, PNN_RNN_WEIGHTS, width, error));
    PNN_TRY(
        pnn_check_auxiliary_input(node, PNN_RNN_AUXILIARY_INPUT, PNN_RNN_AUXILIARY_WEIGHTS, error));
    PNN_TRY(pnn_check_lengths(node, PNN_RNN_LENGTHS, error));
    return pnn_infer_state(node, PNN_RNN_STATE, width, error);
}

static const char *check(const pnn_node *node) {
    const char *reason = find_missing_operand(node);
    if (reason) return reason;
    if (!pnn_node_activation(node).kind) return "its activation is unknown";
    if (!pnn_is_real_layer(node, PNN_RNN_WEIGHTS) ||
        !pnn_are_weights(node, PNN_RNN_BIAS, PNN_RNN_LENGTHS, PNN_FLOAT32))
        return "the data and the bias must be float32";
    if (!pnn_are_weights(node, PNN_RNN_WEIGHTS, PNN_RNN_BIAS, PNN_FLOAT32) &&
        !pnn_are_weights(node, PNN_RNN_WEIGHTS, PNN_RNN_BIAS, PNN_INT8))
        return "the weights must be all float32, or all int8 without zero points";
    return NULL;
}

static uint64_t depth(const pnn_node *node) {
    uint64_t total = 0;
    for (size_t i = PNN_RNN_WEIGHTS; i < PNN_RNN_BIAS; i++)
        if (node->inputs[i]) total += pnn_extent(node, i, 1);
    return total;
}

static size_t scratch(const pnn_node *node) { return depth(node) * sizeof(int16_t); }

static void add_input(const pnn_call *call, size_t input, size_t weights, size_t row, float *sums) {
    if (!call->node->inputs[input]) return;
    const float *rows = call->inputs[input];
    pnn_add_real_product(call, weights, rows + row * pnn_extent(call->node, weights, 1),
                         call->scratch, sums);
}

static pnn_status rnn(const pnn_call *call) {
    PNN_TRY(pnn_verify_lengths(call, PNN_RNN_LENGTHS));
    pnn_sequences sequences = pnn_node_sequences(call->node);
    pnn_activation activation = pnn_node_activation(call->node);
    size_t width = pnn_extent(call->node, PNN_RNN_WEIGHTS, 0);
    const float *biases = call->inputs[PNN_RNN_BIAS];
    for (size_t sequence = call->begin; sequence < call->end; sequence++) {
        float *state = pnn_begin_state(call, PNN_RNN_STATE, sequence, width);
        for (size_t step = 0; step < sequences.steps; step++) {
            if (pnn_skip_padding(call, PNN_RNN_LENGTHS, &sequences, sequence, step)) continue;
            size_t row = pnn_sequence_row(&sequences, sequence, step);
            float *output = (float *)call->outputs[0] + row * width;
            for (size_t i = 0; i < width; i++) output[i] = biases ? biases[i] : 0;
            add_input(call, PNN_RNN_INPUT, PNN_RNN_WEIGHTS, row, output);
            add_input(call, PNN_RNN_AUXILIARY_INPUT, PNN_RNN_AUXILIARY_WEIGHTS, row, output);
            pnn_add_real_product(call, PNN_RNN_RECURRENT_WEIGHTS, state, call->scratch, output);
            for (size_t i = 0; i < width; i++)
                state[i] = output[i] = pnn_activate(activation, output[i]);
        }
    }
    return PNN_OK;
}

const pnn_op pnn_op_rnn = {
    .name = "rnn",
    .required_inputs = PNN_RNN_AUXILIARY_INPUT,
    .optional_inputs = PNN_RNN_OPERANDS - PNN_RNN_AUXILIARY_INPUT,
    .outputs = 2,
    .attributes = rules,
    .infer = infer,
    .check = check,
    .reference = rnn,
    .units = pnn_recurrent_units,
    .scratch = scratch,
    .depth = depth,
    .multiplies = true,
};
