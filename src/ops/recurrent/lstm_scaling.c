/* The types and scales of the quantised LSTM. Each factor is rounded to float32 before it is split
 * into a mantissa and an exponent. */
#include "ops/recurrent/lstm.h"
#include "ops/recurrent/q15.h"

static const char *const gate_scales[] = PNN_LSTM_GATE_SCALES;

static float scale_of(const pnn_node *node, size_t input) {
    return pnn_scale(pnn_input(node, input), 0);
}

static float cell_bits(const pnn_node *node) { return 15 + log2f(scale_of(node, PNN_LSTM_CELL)); }

static bool is_scale(float scale) { return scale > 0 && isfinite(scale); }

/* Without normalisation, a sum goes straight to the logistic or tanh. */
static float gate_scale(const pnn_node *node, size_t gate) {
    if (node->inputs[PNN_LSTM_GAINS + gate]) return pnn_node_real(node, gate_scales[gate]);
    return 1.0F / (1 << (15 - PNN_GATE_INTEGER_BITS));
}

static bool is_int8(const pnn_tensor_info *info) {
    return info->type == PNN_INT8 && pnn_is_quantized(info);
}

static const char *check_data(const pnn_node *node) {
    if (!is_int8(pnn_input(node, PNN_LSTM_INPUT)) || !is_int8(pnn_input(node, PNN_LSTM_STATE)) ||
        !is_int8(pnn_output(node)) ||
        !pnn_are_weights(node, PNN_LSTM_CELL, PNN_LSTM_CELL + 1, PNN_INT16))
        return "int8 data needs one scale, and an int16 cell without a zero point";
    for (size_t i = PNN_LSTM_STATE; i <= PNN_LSTM_CELL; i++)
        if (!pnn_same_encoding(pnn_input(node, i), &node->outputs[i]->info))
            return "a state must keep its type, scale and zero point";
    float bits = roundf(cell_bits(node));
    if (fabsf(cell_bits(node) - bits) > 1e-3F || bits < 0 || bits > PNN_MOST_INTEGER_BITS)
        return "the cell's scale must be a power of two from 2^-15 to 2^-3";
    return NULL;
}

const char *pnn_lstm_check_integers(const pnn_node *node) {
    const char *reason = check_data(node);
    if (reason) return reason;
    if (pnn_node_activation(node).kind != PNN_ACTIVATION_TANH ||
        node->inputs[PNN_LSTM_AUXILIARY_INPUT] ||
        pnn_input(node, PNN_LSTM_RECURRENT_WEIGHTS + PNN_FORGET_GATE)->shape.rank != 2)
        return "int8 data needs tanh, full recurrent weights and no auxiliary input";
    if (!pnn_are_weights(node, PNN_LSTM_WEIGHTS, PNN_LSTM_BIASES, PNN_INT8) ||
        !pnn_are_weights(node, PNN_LSTM_PROJECTION, PNN_LSTM_PROJECTION_BIAS, PNN_INT8) ||
        !pnn_are_weights(node, PNN_LSTM_PEEPHOLES, PNN_LSTM_AUXILIARY_WEIGHTS, PNN_INT16))
        return "int8 data needs int8 weights, and int16 peepholes and gains, without zero points";
    if (!pnn_are_weights(node, PNN_LSTM_BIASES, PNN_LSTM_PEEPHOLES, PNN_INT32) ||
        !pnn_are_weights(node, PNN_LSTM_PROJECTION_BIAS, PNN_LSTM_LENGTHS, PNN_INT32))
        return "int8 data needs int32 biases";
    for (size_t gate = 0; gate < PNN_GATES; gate++)
        if (node->inputs[PNN_LSTM_WEIGHTS + gate] && !is_scale(gate_scale(node, gate)))
            return "the scale of a normalised gate's sum is missing";
    return is_scale(pnn_node_real(node, "hidden_scale")) ? NULL
                                                         : "the hidden values' scale is missing";
}

/* A clip bounds the stored value, whatever the zero point. One below a step is none. */
static pnn_range clip_range(const pnn_node *node, const char *name, const pnn_tensor_info *info) {
    pnn_range whole = pnn_type_range(info->type);
    float steps = pnn_node_real(node, name) / pnn_scale(info, 0);
    int32_t clip = (int32_t)fminf(steps, (float)whole.highest);
    return clip ? (pnn_range){-clip, clip} : whole;
}

pnn_lstm_scaling pnn_lstm_scaling_of(const pnn_node *node) {
    pnn_lstm_scaling scaling = {
        .cell_bits = (int)roundf(cell_bits(node)),
        .cell_range = clip_range(node, "cell_clip", pnn_input(node, PNN_LSTM_CELL)),
        .output_range = clip_range(node, "projection_clip", pnn_output(node)),
        .hidden = pnn_multiplier_of(0x1p-30F / pnn_node_real(node, "hidden_scale")),
        .hidden_zero_point = (int32_t)pnn_node_integer(node, "hidden_zero_point"),
    };
    for (size_t gate = pnn_lstm_form_of(node).first_gate; gate < PNN_GATES; gate++) {
        if (node->inputs[PNN_LSTM_PEEPHOLES + gate])
            scaling.peepholes[gate] = pnn_multiplier_of(
                ldexpf(scale_of(node, PNN_LSTM_PEEPHOLES + gate), scaling.cell_bits - 15) /
                gate_scale(node, gate));
        if (!node->inputs[PNN_LSTM_GAINS + gate]) continue;
        float gain = scale_of(node, PNN_LSTM_GAINS + gate);
        scaling.gains[gate] = pnn_multiplier_of(ldexp(gain, 15 - PNN_GATE_INTEGER_BITS));
        scaling.least_variances[gate] = (int32_t)fminf(fmaxf(10000 * gain, 1), 0x1p30F);
    }
    return scaling;
}

pnn_multiplier pnn_lstm_multiplier(const pnn_node *node, size_t weights, size_t index) {
    float scale = pnn_scale(pnn_input(node, weights), index);
    float state = scale_of(node, PNN_LSTM_STATE);
    if (weights == PNN_LSTM_PROJECTION)
        return pnn_multiplier_of(scale * pnn_node_real(node, "hidden_scale") / state);
    scale *= weights < PNN_LSTM_RECURRENT_WEIGHTS ? scale_of(node, PNN_LSTM_INPUT) : state;
    return pnn_multiplier_of(scale / gate_scale(node, (weights - PNN_LSTM_WEIGHTS) % PNN_GATES));
}
