/* Functions of one tensor, whose result has its type. */
#ifndef PNN_OPS_ELEMENTWISE_UNARY_H
#define PNN_OPS_ELEMENTWISE_UNARY_H

#include "ops/elementwise/elements.h"
#include "ops/fixed_point.h"

/* From a centred input to a centred output. */
typedef int32_t pnn_quantized_function(int32_t x, const pnn_node *node);

/* An operator is defined for the kinds of element that it has a function for. `alpha` is the
 * attribute of that name, if there is one. */
typedef struct pnn_unary_function {
    float (*float32)(float x, float alpha); /* Also serves float16 and the quantised types. */
    double (*float64)(double x, double alpha);
    /* On a result of pnn_load_integer. The type's low bits are kept. */
    int64_t (*integer)(int64_t x, pnn_type type);
    int64_t (*logical)(int64_t x, pnn_type type);

    /* Optional, where a quantised result is not just `float32` rounded. */
    pnn_quantized_function *eight_bit;
    pnn_quantized_function *sixteen_bit;
    float (*for_tables)(float x); /* Takes the place of `float32`, for its very bits. */
    bool interpolates;            /* int16 results lie on straight lines between knots. */
    bool gives_q15;               /* An int16 output must have the scale 1/32768. */
    /* Where a quantised x is not above zero, this takes the place of `float32`. */
    float (*not_positive)(const pnn_node *node);
} pnn_unary_function;

#define PNN_DECLARE_UNARY_FUNCTION(op) extern const pnn_unary_function pnn_function_##op;
PNN_UNARY_OPS(PNN_DECLARE_UNARY_FUNCTION)

const char *pnn_check_unary(const pnn_node *node);
pnn_status pnn_compute_unary(const pnn_call *call);

/* Defines an operator of PNN_UNARY_OPS, from its attributes, an expression in the real `x` and
 * `alpha`, and more of its function's fields. With <tgmath.h> the expression serves both
 * precisions.
 */
#define PNN_UNARY_OP(op, rules, expression, ...)                                                   \
    static float op##_float32(float x, float alpha) { return (void)alpha, (expression); }          \
    static double op##_float64(double x, double alpha) { return (void)alpha, (expression); }       \
    PNN_DEFINE_UNARY_OP(op, rules, .float32 = op##_float32, .float64 = op##_float64, __VA_ARGS__)

#define PNN_DEFINE_UNARY_OP(op, rules, ...)                                                        \
    const pnn_unary_function pnn_function_##op = {__VA_ARGS__};                                    \
    const pnn_op pnn_op_##op = {.name = #op,                                                       \
                                .required_inputs = 1,                                              \
                                .flags = PNN_OP_ELEMENTWISE,                                       \
                                .attributes = (rules),                                             \
                                .infer = pnn_infer_same_shape,                                     \
                                .check = pnn_check_unary,                                          \
                                .reference = pnn_compute_unary}

/* NULL for a node of any other operator. */
const pnn_unary_function *pnn_node_unary_function(const pnn_node *node);

/* The attribute "alpha", or 0 if there is none. */
float pnn_node_alpha(const pnn_node *node);

/* The results for every 128th int16, from the lowest to one past the highest. */
#define PNN_KNOT_BITS 7
#define PNN_KNOTS ((1 << (16 - PNN_KNOT_BITS)) + 1)

/* For an int16 node whose function interpolates. */
void pnn_unary_knots(const pnn_node *node, int16_t knots[PNN_KNOTS]);

/* A function that is a straight line on each side of zero. x from zero upward is rescaled by the
 * first multiplier, and x * sign by the second where x is negative. */
typedef struct pnn_slopes {
    pnn_multiplier positive;
    pnn_multiplier negative;
    int32_t sign;
} pnn_slopes;

/* Of a quantised clamp, abs, leaky_relu or quantize. */
pnn_slopes pnn_node_slopes(const pnn_node *node);

pnn_quantized_function pnn_quantized_slopes, pnn_quantized_hard_swish, pnn_quantized_logistic,
    pnn_quantized_tanh, pnn_quantized_sqrt, pnn_quantized_rsqrt;

#endif
