/* Functions of one quantised tensor that have an arithmetic of their own. */
#include "ops/elementwise/sigmoid.h"
#include "ops/elementwise/unary.h"
#include "ops/fixed_point.h"

static float input_scale(const pnn_node *node) { return pnn_scale(pnn_input(node, 0), 0); }
static float output_scale(const pnn_node *node) { return pnn_scale(pnn_output(node), 0); }

pnn_slopes pnn_node_slopes(const pnn_node *node) {
    double slope = node->op == &pnn_op_leaky_relu ? pnn_node_real(node, "alpha")
                   : node->op == &pnn_op_abs      ? -1
                                                  : 1;
    double scale = input_scale(node);
    return (pnn_slopes){pnn_multiplier_of(scale / output_scale(node)),
                        pnn_multiplier_of(scale * fabs(slope) / output_scale(node)),
                        slope < 0 ? -1 : 1};
}

int32_t pnn_quantized_slopes(int32_t x, const pnn_node *node) {
    pnn_slopes slopes = pnn_node_slopes(node);
    return x < 0 ? pnn_rescale(x * slopes.sign, slopes.negative) : pnn_rescale(x, slopes.positive);
}

int32_t pnn_quantized_logistic(int32_t x, const pnn_node *node) {
    pnn_sigmoid_scaling scaling = pnn_sigmoid_scaling_of(input_scale(node), false);
    return pnn_logistic_q15(pnn_sigmoid_argument(x, scaling));
}

int32_t pnn_quantized_tanh(int32_t x, const pnn_node *node) {
    pnn_sigmoid_scaling scaling = pnn_sigmoid_scaling_of(input_scale(node), true);
    return pnn_tanh_q15(pnn_sigmoid_argument(x, scaling));
}

int32_t pnn_quantized_sqrt(int32_t x, const pnn_node *node) {
    float steps = sqrtf(fmaxf((float)x * input_scale(node), 0)) / output_scale(node);
    return (int32_t)fminf(steps, UINT16_MAX);
}

/* 2^20 / sqrt(x) as an integer, and then that at the output's scale. */
int32_t pnn_quantized_rsqrt(int32_t x, const pnn_node *node) {
    enum { BITS = 20 };
    if (x <= 0) return INT16_MAX;
    pnn_multiplier to_output =
        pnn_multiplier_of(1 / (sqrt((double)input_scale(node)) * output_scale(node)));
    to_output.exponent -= BITS;
    pnn_multiplier root = pnn_reciprocal_root(x);
    root.exponent += BITS;
    return pnn_rescale(pnn_rescale(1, root), to_output);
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
int32_t pnn_quantized_hard_swish(int32_t x, const pnn_node *node) {
    float fine_scale = input_scale(node) / 128;
    pnn_multiplier to_output = pnn_multiplier_of(fine_scale / output_scale(node));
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
