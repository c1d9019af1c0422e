#include "ops/reduction/softmax.h"

static const pnn_attribute_rule rules[] = {
    {.name = "beta", .kind = PNN_ATTRIBUTE_REAL, .standard = 1}, {0}};

static pnn_status infer(const pnn_node *node, pnn_error *error) {
    if (pnn_input(node, 0)->shape.rank == 0)
        return pnn_fail(error, PNN_BAD_MODEL, "a scalar has no last axis");
    return pnn_infer_same_shape(node, error);
}

static const char *check(const pnn_node *node) {
    const char *reason = pnn_check_float_or_8_bit(node, 1);
    const pnn_tensor_info *output = pnn_output(node);
    if (reason || output->type == PNN_FLOAT32) return reason;
    if (fabsf(pnn_scale(output, 0) * 256 - 1) > 0.01F ||
        pnn_zero_point(output, 0) != pnn_type_range(output->type).lowest)
        return "an 8-bit output needs scale 1/256, and the lowest value as its zero point";
    return pnn_node_real(node, "beta") < 0 ? "8-bit softmax needs a beta that is not negative"
                                           : NULL;
}

/* exp(x) in Q31 for a Q31 x from -1/4 up to 0: four terms of the series about -1/8. */
static int32_t exp_of_quarter(int32_t x) {
    const int32_t exp_minus_eighth = 1895147668;
    const int32_t third = 715827883;
    x += 1 << 28;
    int32_t square = pnn_q31_multiply(x, x);
    int32_t cube = pnn_q31_multiply(square, x);
    int32_t fourth_over_4 = pnn_rounding_shift(pnn_q31_multiply(square, square), 2);
    int32_t higher = pnn_rounding_shift(pnn_q31_multiply(fourth_over_4 + cube, third) + square, 1);
    return pnn_saturate((int64_t)exp_minus_eighth + pnn_q31_multiply(exp_minus_eighth, x + higher));
}

/* exp(x) in Q31 for x <= 0 with 26 fractional bits. Each bit of whole quarters is one factor. */
static int32_t exp_of_negative(int32_t x) {
    /* exp(-1/4), exp(-1/2), exp(-1), and so on to exp(-16). */
    static const int32_t factors[] = {1672461947, 1302514674, 790015084, 290630308,
                                      39332535,   720401,     242};
    if (x == 0) return INT32_MAX;
    const int32_t quarter = 1 << 24;
    int32_t part = (x & (quarter - 1)) - quarter;
    int32_t quarters = (part - x) / quarter;
    int32_t result = exp_of_quarter(part * 32);
    for (size_t bit = 0; bit < PNN_COUNT(factors); bit++)
        if (quarters >> bit & 1) result = pnn_q31_multiply(result, factors[bit]);
    return result;
}

void pnn_softmax_exponentials(const pnn_node *node, int32_t exponentials[256]) {
    double step = (double)pnn_node_real(node, "beta") * pnn_scale(pnn_input(node, 0), 0);
    pnn_multiplier multiplier = pnn_multiplier_of(step * 0x1p26);
    double radius = ldexp(31, 26 - multiplier.exponent);
    for (int32_t steps = 0; steps < 256; steps++)
        exponentials[steps] = steps > radius ? 0 : exp_of_negative(pnn_rescale(-steps, multiplier));
}

/* Three Newton steps on 1 / half, from the line 48/17 - 32/17 * half, with 29 fractional bits. */
pnn_multiplier pnn_softmax_reciprocal(uint64_t sum) {
    int top_bit = 63 - __builtin_clzll(sum);
    int32_t half = (int32_t)(sum << (63 - top_bit) >> 33);
    int32_t estimate = 1515870810 + pnn_q31_multiply(half, -1010580540);
    for (int step = 0; step < 3; step++) {
        int32_t shortfall = (1 << 29) - pnn_q31_multiply(half, estimate);
        estimate += pnn_saturating_shift_left(pnn_q31_multiply(estimate, shortfall), 2);
    }
    int bits_above_one = top_bit - (31 - PNN_SOFTMAX_SUM_BITS);
    return (pnn_multiplier){pnn_saturating_shift_left(estimate, 1), 8 - 31 - bits_above_one};
}

static void softmax_reals(const float *input, float *output, size_t length, float beta) {
    float largest = -INFINITY;
    for (size_t i = 0; i < length; i++) largest = fmaxf(largest, input[i] * copysignf(1, beta));
    float sum = 0;
    for (size_t i = 0; i < length; i++)
        sum += output[i] = expf((input[i] * copysignf(1, beta) - largest) * fabsf(beta));
    for (size_t i = 0; i < length; i++) output[i] /= sum;
}

static void softmax_integers(const pnn_call *call, size_t begin, size_t end,
                             const int32_t exponentials[256]) {
    pnn_type type = pnn_output(call->node)->type;
    pnn_range range = pnn_type_range(type);
    const void *input = call->inputs[0];
    int64_t largest = range.lowest;
    for (size_t i = begin; i < end; i++)
        largest = pnn_clamp(pnn_load_integer(type, input, i), largest, range.highest);
    uint64_t sum = 0;
    for (size_t i = begin; i < end; i++)
        sum += (uint64_t)pnn_rounding_shift(
            exponentials[largest - pnn_load_integer(type, input, i)], PNN_SOFTMAX_SUM_BITS);
    pnn_multiplier reciprocal = pnn_softmax_reciprocal(sum);
    for (size_t i = begin; i < end; i++) {
        int32_t exponential = exponentials[largest - pnn_load_integer(type, input, i)];
        pnn_store_clamped(call, i, pnn_rescale(exponential, reciprocal) + range.lowest, range);
    }
}

static pnn_status softmax(const pnn_call *call) {
    const pnn_node *node = call->node;
    const pnn_tensor_info *output = pnn_output(node);
    size_t length = (size_t)output->shape.dims[output->shape.rank - 1];
    size_t count = pnn_tensor_elements(node->outputs[0]);
    if (output->type == PNN_FLOAT32) {
        for (size_t row = 0; row < count; row += length)
            softmax_reals((const float *)call->inputs[0] + row, (float *)call->outputs[0] + row,
                          length, pnn_node_real(node, "beta"));
        return PNN_OK;
    }
    int32_t exponentials[256];
    pnn_softmax_exponentials(node, exponentials);
    for (size_t row = 0; row < count; row += length)
        softmax_integers(call, row, row + length, exponentials);
    return PNN_OK;
}

const pnn_op pnn_op_softmax = {
    .name = "softmax",
    .required_inputs = 1,
    .flags = PNN_OP_UNDIVIDED,
    .attributes = rules,
    .infer = infer,
    .check = check,
    .reference = softmax,
};
