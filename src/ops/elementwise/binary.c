/* Elementwise operators of two inputs, which broadcast as NumPy's do. */
#include "ops/elementwise/binary.h"

static const pnn_attribute_rule clamp_rules[] = {PNN_CLAMP_RULES, {0}};

static pnn_status infer(const pnn_node *node, pnn_error *error) {
    return pnn_broadcast_shapes(&pnn_input(node, 0)->shape, &pnn_input(node, 1)->shape,
                                &pnn_output(node)->shape, error);
}

static const char *check(const pnn_node *node) { return pnn_check_float_or_8_bit(node, 2); }

static const char *check_float(const pnn_node *node) {
    return pnn_output(node)->type != PNN_FLOAT32 || check(node) ? "the operands must be float32"
                                                                : NULL;
}

static const char *check_stored(const pnn_node *node) {
    const char *reason = check(node);
    return reason ? reason : pnn_check_same_encoding(node, 2);
}

/* `integer` takes centred 8-bit inputs to a centred output. */
static pnn_status combine(const pnn_call *call, float (*real)(float a, float b),
                          int32_t (*integer)(const pnn_node *node, int32_t a, int32_t b)) {
    const pnn_node *node = call->node;
    const pnn_tensor_info *output = pnn_output(node);
    pnn_bounds bounds = pnn_node_bounds(node);
    pnn_range range = output->type == PNN_FLOAT32 ? (pnn_range){0} : pnn_node_range(node);
    size_t strides[2][PNN_MAX_RANK];
    for (size_t side = 0; side < 2; side++)
        pnn_broadcast_strides(&pnn_input(node, side)->shape, &output->shape, strides[side]);

    for (size_t i = call->begin; i < call->end; i++) {
        int64_t at[PNN_MAX_RANK];
        pnn_unravel(&output->shape, i, at);
        size_t a = 0, b = 0;
        for (int axis = 0; axis < output->shape.rank; axis++) {
            a += (size_t)at[axis] * strides[0][axis];
            b += (size_t)at[axis] * strides[1][axis];
        }
        if (output->type == PNN_FLOAT32) {
            float value =
                real(((const float *)call->inputs[0])[a], ((const float *)call->inputs[1])[b]);
            ((float *)call->outputs[0])[i] = pnn_bound(value, bounds);
        } else if (integer) {
            int64_t value = integer(node, pnn_load_centred(pnn_input(node, 0), call->inputs[0], a),
                                    pnn_load_centred(pnn_input(node, 1), call->inputs[1], b));
            pnn_store_clamped(call, i, value + pnn_zero_point(output, 0), range);
        }
    }
    return PNN_OK;
}

pnn_sum_multipliers pnn_sum_multipliers_of(const pnn_node *node) {
    double first = pnn_scale(pnn_input(node, 0), 0);
    double second = pnn_scale(pnn_input(node, 1), 0);
    double common = 2 * fmax(first, second);
    return (pnn_sum_multipliers){
        {pnn_multiplier_of(first / common), pnn_multiplier_of(second / common)},
        pnn_multiplier_of(common / ldexp(pnn_scale(pnn_output(node), 0), PNN_SUM_HEADROOM))};
}

pnn_multiplier pnn_product_multiplier(const pnn_node *node) {
    return pnn_multiplier_of((double)pnn_scale(pnn_input(node, 0), 0) *
                             pnn_scale(pnn_input(node, 1), 0) / pnn_scale(pnn_output(node), 0));
}

static int32_t sum_integers(const pnn_node *node, int32_t a, int32_t b) {
    pnn_sum_multipliers multipliers = pnn_sum_multipliers_of(node);
    a = pnn_rescale(a * (1 << PNN_SUM_HEADROOM), multipliers.inputs[0]);
    b = pnn_rescale(b * (1 << PNN_SUM_HEADROOM), multipliers.inputs[1]);
    return pnn_rescale(node->op == &pnn_op_subtract ? a - b : a + b, multipliers.output);
}

static int32_t multiply_integers(const pnn_node *node, int32_t a, int32_t b) {
    return pnn_rescale(a * b, pnn_product_multiplier(node));
}

static int32_t prelu_integers(const pnn_node *node, int32_t a, int32_t slope) {
    if (a < 0) return multiply_integers(node, a, slope);
    return pnn_rescale(a, pnn_multiplier_of((double)pnn_scale(pnn_input(node, 0), 0) /
                                            pnn_scale(pnn_output(node), 0)));
}

static int32_t choose_integer(const pnn_node *node, int32_t a, int32_t b) {
    return (a > b) == (node->op == &pnn_op_maximum) ? a : b;
}

static float add_reals(float a, float b) { return a + b; }
static float subtract_reals(float a, float b) { return a - b; }
static float multiply_reals(float a, float b) { return a * b; }
static float divide_reals(float a, float b) { return a / b; }
static float larger_real(float a, float b) { return a > b ? a : b; }
static float smaller_real(float a, float b) { return a < b ? a : b; }
static float prelu_reals(float a, float slope) { return a < 0 ? a * slope : a; }

static pnn_status add(const pnn_call *call) { return combine(call, add_reals, sum_integers); }
static pnn_status subtract(const pnn_call *call) {
    return combine(call, subtract_reals, sum_integers);
}
static pnn_status multiply(const pnn_call *call) {
    return combine(call, multiply_reals, multiply_integers);
}
static pnn_status divide(const pnn_call *call) { return combine(call, divide_reals, NULL); }
static pnn_status maximum(const pnn_call *call) {
    return combine(call, larger_real, choose_integer);
}
static pnn_status minimum(const pnn_call *call) {
    return combine(call, smaller_real, choose_integer);
}
static pnn_status prelu(const pnn_call *call) { return combine(call, prelu_reals, prelu_integers); }

#define BINARY(kernel)                                                                             \
    .name = #kernel, .required_inputs = 2, .flags = PNN_OP_ELEMENTWISE, .infer = infer,            \
    .reference = (kernel)

const pnn_op pnn_op_add = {BINARY(add), .check = check, .attributes = clamp_rules};
const pnn_op pnn_op_subtract = {BINARY(subtract), .check = check, .attributes = clamp_rules};
const pnn_op pnn_op_multiply = {BINARY(multiply), .check = check, .attributes = clamp_rules};
const pnn_op pnn_op_divide = {BINARY(divide), .check = check_float, .attributes = clamp_rules};
const pnn_op pnn_op_maximum = {BINARY(maximum), .check = check_stored};
const pnn_op pnn_op_minimum = {BINARY(minimum), .check = check_stored};
const pnn_op pnn_op_prelu = {BINARY(prelu), .check = check};
