#include "ops/fixed_point.h"
#include "ops/rules.h"

static const pnn_attribute_rule clamp_rules[] = {PNN_CLAMP_RULES, {0}};

static const char *check(const pnn_node *node) { return pnn_check_float_or_8_bit(node, 1); }

/* `integer` takes a centred 8-bit input to a centred output. Without it, that goes through `real`.
 */
static pnn_status map(const pnn_call *call, float (*real)(float x),
                      int32_t (*integer)(const pnn_node *node, int32_t x)) {
    const pnn_node *node = call->node;
    const pnn_tensor_info *input = pnn_input(node, 0);
    const pnn_tensor_info *output = pnn_output(node);
    if (output->type == PNN_FLOAT32) {
        pnn_bounds bounds = pnn_node_bounds(node);
        for (size_t i = call->begin; i < call->end; i++)
            ((float *)call->outputs[0])[i] =
                pnn_bound(real(((const float *)call->inputs[0])[i]), bounds);
        return PNN_OK;
    }
    pnn_range range = pnn_node_range(node);
    float inverse_scale = 1 / pnn_scale(output, 0);
    for (size_t i = call->begin; i < call->end; i++) {
        int32_t x = pnn_load_centred(input, call->inputs[0], i);
        float value = integer ? (float)integer(node, x)
                              : roundf(real((float)x * pnn_scale(input, 0)) * inverse_scale);
        int64_t centred = (int64_t)fminf(fmaxf(value, INT16_MIN), INT16_MAX);
        pnn_store_clamped(call, i, centred + pnn_zero_point(output, 0), range);
    }
    return PNN_OK;
}

static int32_t rescale_integer(const pnn_node *node, int32_t x) {
    return pnn_rescale(x, pnn_multiplier_of((double)pnn_scale(pnn_input(node, 0), 0) /
                                            pnn_scale(pnn_output(node), 0)));
}

static int32_t saturate_16(int64_t value) {
    return (int32_t)pnn_clamp(value, INT16_MIN, INT16_MAX);
}

/* value * the multiplier's mantissa rounded to Q15. */
static int32_t q15_multiply(int32_t value, pnn_multiplier multiplier) {
    int32_t mantissa = saturate_16(((int64_t)multiplier.mantissa + (1 << 15)) >> 16);
    return saturate_16((value * mantissa + (1 << 14)) >> 15);
}

/* 8-bit hard swish is defined in 16-bit steps: x at the output's scale, times a gate from 0 to 1.
 */
static int32_t hard_swish_integer(const pnn_node *node, int32_t x) {
    float fine_scale = pnn_scale(pnn_input(node, 0), 0) / 128;
    pnn_multiplier to_output = pnn_multiplier_of(fine_scale / pnn_scale(pnn_output(node), 0));
    pnn_multiplier to_gate = pnn_multiplier_of(fine_scale / (3.0F / 32768));
    int32_t fine = x * 128;

    int32_t gate;
    if (to_gate.exponent > 0) {
        gate = saturate_16(pnn_saturating_shift_left(fine, to_gate.exponent - 1));
        gate = saturate_16((int64_t)q15_multiply(gate, to_gate) * 2);
    } else {
        gate = pnn_rounding_shift(q15_multiply(fine, to_gate), -to_gate.exponent);
    }
    gate = (gate + (1 << 15)) >> 1;

    int32_t product = gate * q15_multiply(fine, to_output) / (1 << 15);
    return to_output.exponent > 0 ? pnn_saturating_shift_left(product, to_output.exponent)
                                  : pnn_rounding_shift(product, -to_output.exponent);
}

static float same_real(float x) { return x; }
static float logistic_real(float x) { return 1 / (1 + expf(-x)); }
static float hard_swish_real(float x) { return x * pnn_bound(x + 3, (pnn_bounds){0, 6}) / 6; }

static pnn_status clamp(const pnn_call *call) { return map(call, same_real, rescale_integer); }
static pnn_status logistic(const pnn_call *call) { return map(call, logistic_real, NULL); }
static pnn_status hyperbolic_tangent(const pnn_call *call) { return map(call, tanhf, NULL); }
static pnn_status hard_swish(const pnn_call *call) {
    return map(call, hard_swish_real, hard_swish_integer);
}

#define UNARY(text, kernel)                                                                        \
    .name = (text), .required_inputs = 1, .flags = PNN_OP_ELEMENTWISE,                             \
    .infer = pnn_infer_same_shape, .check = check, .reference = (kernel)

const pnn_op pnn_op_clamp = {UNARY("clamp", clamp), .attributes = clamp_rules};
const pnn_op pnn_op_logistic = {UNARY("logistic", logistic)};
const pnn_op pnn_op_tanh = {UNARY("tanh", hyperbolic_tangent)};
const pnn_op pnn_op_hard_swish = {UNARY("hard_swish", hard_swish)};
