#include "ops/elementwise/unary.h"

#include "ops/elementwise/sigmoid.h"

const pnn_unary_function *pnn_node_unary_function(const pnn_node *node) {
#define ROW(op) {&pnn_op_##op, &pnn_function_##op},
    static const struct {
        const pnn_op *op;
        const pnn_unary_function *function;
    } rows[] = {PNN_UNARY_OPS(ROW)};
    for (size_t i = 0; i < PNN_COUNT(rows); i++)
        if (rows[i].op == node->op) return rows[i].function;
    return NULL;
}

static const char *check_int16(const pnn_node *node, const pnn_unary_function *function) {
    const pnn_tensor_info *output = pnn_output(node);
    if (pnn_zero_point(pnn_input(node, 0), 0) || pnn_zero_point(output, 0))
        return "int16 operands need a zero point of 0";
    return function->gives_q15 && !pnn_is_near_power_of_two(pnn_scale(output, 0), -15)
               ? "an int16 output needs the scale 1/32768"
               : NULL;
}

const char *pnn_check_unary(const pnn_node *node) {
    const pnn_unary_function *function = pnn_node_unary_function(node);
    const pnn_tensor_info *output = pnn_output(node);
    const char *reason = pnn_check_alike(node, 1, output);
    if (reason) return reason;
    if (output->type == PNN_COMPLEX64) return "it does not take complex64";
    if (output->type == PNN_BOOL) return function->logical ? NULL : "it does not take bool";
    if (!pnn_is_real(output->type) && !pnn_is_scaled(output))
        return function->integer ? NULL : "it does not take integers that have no scale";
    if (!function->float32) return "it does not take floats or quantised operands";
    return output->type == PNN_INT16 ? check_int16(node, function) : NULL;
}

float pnn_node_alpha(const pnn_node *node) {
    const pnn_attribute *alpha = pnn_node_attribute(node, "alpha");
    return alpha ? alpha->real : 0;
}

/* The real result for a quantised node. */
static float evaluate(const pnn_node *node, const pnn_unary_function *function, float x) {
    if (function->for_tables) return function->for_tables(x);
    return x <= 0 && function->not_positive ? function->not_positive(node)
                                            : function->float32(x, pnn_node_alpha(node));
}

/* NaN gives the lowest. */
static int16_t saturate_16(float value) {
    return (int16_t)fminf(fmaxf(value, INT16_MIN), INT16_MAX);
}

/* Each knot moves by half of the error that the line to the next one would have at its middle. */
void pnn_unary_knots(const pnn_node *node, int16_t knots[PNN_KNOTS]) {
    const pnn_unary_function *function = pnn_node_unary_function(node);
    float input_scale = pnn_scale(pnn_input(node, 0), 0), scale = pnn_scale(pnn_output(node), 0);
    float first = input_scale * INT16_MIN, last = input_scale * INT16_MAX;
    float step = (last - first) / (PNN_KNOTS - 1);
    float to_steps = 0x1p16F / (scale * INT16_MAX - scale * INT16_MIN);
    for (int i = 0; i < PNN_KNOTS - 1; i++) {
        float x = first + (float)i * step;
        float here = roundf(evaluate(node, function, x) * to_steps);
        float middle = roundf(evaluate(node, function, x + step / 2) * to_steps);
        float next = evaluate(node, function, first + (float)(i + 1) * step) * to_steps;
        float shift = roundf((roundf((next + here) / 2) - middle) / 2);
        knots[i] = saturate_16(isfinite(shift) ? here - shift : here);
    }
    knots[PNN_KNOTS - 1] = saturate_16(roundf(evaluate(node, function, last) * to_steps));
}

static int32_t interpolate(const int16_t knots[PNN_KNOTS], int32_t x) {
    const int16_t *knot = &knots[(x - INT16_MIN) >> PNN_KNOT_BITS];
    int32_t rise = (knot[1] - knot[0]) * (x & ((1 << PNN_KNOT_BITS) - 1));
    return knot[0] + ((rise + (1 << (PNN_KNOT_BITS - 1))) >> PNN_KNOT_BITS);
}

static void compute_quantized(const pnn_call *call, const pnn_unary_function *function) {
    const pnn_node *node = call->node;
    const pnn_tensor_info *input = pnn_input(node, 0), *output = pnn_output(node);
    bool is_wide = output->type == PNN_INT16;
    pnn_quantized_function *own = is_wide ? function->sixteen_bit : function->eight_bit;
    bool interpolates = is_wide && function->interpolates;
    int16_t knots[PNN_KNOTS];
    if (interpolates) pnn_unary_knots(node, knots);
    pnn_range range = pnn_node_range(node);
    float inverse_scale = 1 / pnn_scale(output, 0);
    for (size_t i = call->begin; i < call->end; i++) {
        int32_t x = pnn_load_centred(input, call->inputs[0], i);
        int64_t centred;
        if (own) {
            centred = own(x, node);
        } else if (interpolates) {
            centred = interpolate(knots, x);
        } else {
            float real = evaluate(node, function, (float)x * pnn_scale(input, 0));
            centred = saturate_16(roundf(real * inverse_scale));
        }
        pnn_store_clamped(call, i, centred + pnn_zero_point(output, 0), range);
    }
}

pnn_status pnn_compute_unary(const pnn_call *call) {
    const pnn_unary_function *function = pnn_node_unary_function(call->node);
    if (pnn_is_scaled(pnn_output(call->node))) {
        compute_quantized(call, function);
        return PNN_OK;
    }
    pnn_type type = pnn_output(call->node)->type;
    pnn_bounds bounds = pnn_node_bounds(call->node);
    float alpha = pnn_node_alpha(call->node);
    for (size_t i = call->begin; i < call->end; i++) {
        if (pnn_is_real(type)) {
            double x = pnn_load_real(type, call->inputs[0], i);
            pnn_store_real(type, call->outputs[0], i,
                           type == PNN_FLOAT64 ? function->float64(x, alpha)
                                               : function->float32((float)x, alpha));
        } else {
            int64_t x = pnn_load_integer(type, call->inputs[0], i);
            pnn_store_integer(type, call->outputs[0], i,
                              (type == PNN_BOOL ? function->logical : function->integer)(x, type));
        }
        pnn_bound_element(type, call->outputs[0], i, bounds);
    }
    return PNN_OK;
}
