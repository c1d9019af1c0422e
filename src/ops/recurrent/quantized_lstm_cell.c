/* One step of a uint8 LSTM whose scales are all fixed but the weights'. It rounds otherwise than
 * `lstm`. The four gates share one matrix, which multiplies the input and the state joined. */
#include "ops/recurrent/q15.h"
#include "ops/recurrent/recurrent.h"

enum { INPUT, STATE, WEIGHTS, BIAS, CELL, INPUTS };
enum { NEW_STATE, NEW_CELL, JOINED, SUMS, OUTPUTS };
enum { INPUT_GATE, CANDIDATE_GATE, FORGET_GATE, OUTPUT_GATE, GATES };
enum { ZERO_POINT = 128, CELL_INTEGER_BITS = 4 };

static pnn_status infer(const pnn_node *node, pnn_error *error) {
    PNN_TRY(pnn_require_rank(node, INPUT, 2, error));
    PNN_TRY(pnn_require_rank(node, STATE, 2, error));
    const int64_t *input = pnn_input(node, INPUT)->shape.dims;
    int64_t cells = pnn_input(node, STATE)->shape.dims[1];
    int64_t sums = cells == PNN_OPEN ? PNN_OPEN : GATES * cells;
    int64_t depth = cells == PNN_OPEN || input[1] == PNN_OPEN ? PNN_OPEN : input[1] + cells;
    pnn_shape state = {2, {input[0], cells}};
    node->outputs[NEW_STATE]->info.shape = node->outputs[NEW_CELL]->info.shape = state;
    node->outputs[JOINED]->info.shape = (pnn_shape){2, {input[0], depth}};
    node->outputs[SUMS]->info.shape = (pnn_shape){2, {input[0], sums}};
    PNN_TRY(pnn_require_shape(node, STATE, "the state", state, error));
    PNN_TRY(pnn_require_shape(node, CELL, "the cell", state, error));
    PNN_TRY(pnn_require_matrix(node, WEIGHTS, "the weights", error));
    PNN_TRY(pnn_require_shape(node, WEIGHTS, "the weights", (pnn_shape){2, {sums, depth}}, error));
    return pnn_require_shape(node, BIAS, "the bias", (pnn_shape){1, {sums}}, error);
}

static const char *check(const pnn_node *node) {
    static const pnn_type inputs[] = {PNN_UINT8, PNN_UINT8, PNN_UINT8, PNN_INT32, PNN_INT16};
    static const pnn_type outputs[] = {PNN_UINT8, PNN_INT16, PNN_UINT8, PNN_INT16};
    for (size_t i = 0; i < INPUTS; i++)
        if (pnn_input(node, i)->type != inputs[i] ||
            (i < OUTPUTS && node->outputs[i]->info.type != outputs[i]))
            return "the data and weights must be uint8, the bias int32, and the cell int16";
    if (pnn_input(node, WEIGHTS)->quantization.count != 1 ||
        pnn_input(node, BIAS)->quantization.count != 1)
        return "the weights and the bias need one scale each";
    const pnn_tensor_info *cell = &node->outputs[NEW_CELL]->info;
    if (!pnn_is_quantized(cell) ||
        fabsf(15 + log2f(pnn_scale(cell, 0)) - CELL_INTEGER_BITS) > 1e-3F)
        return "the cell's scale must be 2^-11";
    return NULL;
}

static size_t units(const pnn_node *node) { return pnn_extent(node, INPUT, 0); }

static uint64_t depth(const pnn_node *node) { return GATES * pnn_extent(node, WEIGHTS, 1); }

/* As pnn_rescale, but the shift also rounds halves upward. */
static int64_t rescale_upward(int32_t value, pnn_multiplier multiplier) {
    if (multiplier.exponent >= 0) return pnn_rescale(value, multiplier);
    int64_t product = pnn_q31_multiply(value, multiplier.mantissa);
    return ((product >> (-multiplier.exponent - 1)) + 1) >> 1;
}

static void multiply(const pnn_call *call, const uint8_t *joined, int16_t *sums) {
    const pnn_node *node = call->node;
    size_t length = pnn_extent(node, WEIGHTS, 1);
    const uint8_t *weights = call->inputs[WEIGHTS];
    int32_t zero_point = pnn_zero_point(pnn_input(node, WEIGHTS), 0);
    pnn_multiplier multiplier =
        pnn_multiplier_of(ldexp(pnn_scale(pnn_input(node, BIAS), 0), 15 - PNN_GATE_INTEGER_BITS));
    for (size_t i = 0; i < pnn_extent(node, WEIGHTS, 0); i++, weights += length) {
        uint32_t sum = ((const uint32_t *)call->inputs[BIAS])[i];
        for (size_t k = 0; k < length; k++)
            sum += (uint32_t)((joined[k] - ZERO_POINT) * (weights[k] - zero_point));
        sums[i] = pnn_saturate_16(rescale_upward((int32_t)sum, multiplier));
    }
}

static void advance(const pnn_call *call, size_t row) {
    size_t features = pnn_extent(call->node, INPUT, 1);
    size_t cells = pnn_extent(call->node, STATE, 1);
    uint8_t *joined = (uint8_t *)call->outputs[JOINED] + row * (features + cells);
    int16_t *sums = (int16_t *)call->outputs[SUMS] + row * GATES * cells;
    if (features) memcpy(joined, (const uint8_t *)call->inputs[INPUT] + row * features, features);
    memcpy(joined + features, (const uint8_t *)call->inputs[STATE] + row * cells, cells);
    multiply(call, joined, sums);
    for (size_t i = 0, at = row * cells; i < cells; i++, at++) {
        int32_t added =
            pnn_q15_multiply(pnn_q15_logistic(sums[INPUT_GATE * cells + i]),
                             pnn_q15_tanh(sums[CANDIDATE_GATE * cells + i], PNN_GATE_INTEGER_BITS));
        int64_t kept = pnn_q15_multiply(pnn_q15_logistic(sums[FORGET_GATE * cells + i]),
                                        ((const int16_t *)call->inputs[CELL])[at]);
        int64_t cell = pnn_saturate_16(kept + pnn_rounding_shift(added, CELL_INTEGER_BITS));
        int32_t state =
            pnn_q15_multiply(pnn_q15_logistic(sums[OUTPUT_GATE * cells + i]),
                             pnn_q15_tanh(pnn_saturate_16(2 * cell), CELL_INTEGER_BITS - 1));
        ((int16_t *)call->outputs[NEW_CELL])[at] = (int16_t)cell;
        ((uint8_t *)call->outputs[NEW_STATE])[at] =
            (uint8_t)(pnn_saturate_8(pnn_rounding_shift(state, 8)) + ZERO_POINT);
    }
}

static pnn_status quantized_lstm_cell(const pnn_call *call) {
    for (size_t row = call->begin; row < call->end; row++) advance(call, row);
    return PNN_OK;
}

const pnn_op pnn_op_quantized_lstm_cell = {
    .name = "quantized_lstm_cell",
    .required_inputs = INPUTS,
    .outputs = OUTPUTS,
    .infer = infer,
    .check = check,
    .reference = quantized_lstm_cell,
    .units = units,
    .depth = depth,
    .multiplies = true,
};
