/* The functions of one tensor. A new one is a line here, and its name in list.h. */
#include <tgmath.h>

#include "ops/elementwise/unary.h"

/* A number in the precision of `x`. */
#define REAL(number) ((__typeof__(x))(number))

#define INTEGER(name, expression)                                                                  \
    static int64_t name(int64_t x, pnn_type type) { return (void)type, (int64_t)(expression); }

#define SLOPES .eight_bit = pnn_quantized_slopes, .sixteen_bit = pnn_quantized_slopes

/* ---- Arithmetic ---- */

INTEGER(same, x)
INTEGER(opposite, 0 - (uint64_t)x)
INTEGER(magnitude, pnn_integer_is_less(x, 0, type) ? opposite(x, type) : x)
INTEGER(signum, pnn_integer_is_less(x, 0, type) ? -1 : x != 0)
INTEGER(squared, ((uint64_t)x * (uint64_t)x))
INTEGER(is_false, !x)

PNN_UNARY_OP(abs, NULL, fabs(x), .integer = magnitude, SLOPES);
PNN_UNARY_OP(negate, NULL, -x, .integer = opposite);
PNN_UNARY_OP(sign, NULL, REAL((x > 0) - (x < 0)), .integer = signum);
PNN_UNARY_OP(square, NULL, (x * x), .integer = squared);
PNN_UNARY_OP(floor, NULL, floor(x), .integer = same);
PNN_UNARY_OP(ceil, NULL, ceil(x), .integer = same);
PNN_UNARY_OP(round, NULL, rint(x), .integer = same);
PNN_DEFINE_UNARY_OP(logical_not, NULL, .logical = is_false);

/* ---- Roots, powers and angles ---- */

static float output_at(const pnn_node *node, int32_t stored) {
    return (float)(stored - pnn_zero_point(pnn_output(node), 0)) * pnn_scale(pnn_output(node), 0);
}

static float lowest_output(const pnn_node *node) {
    return output_at(node, pnn_type_range(pnn_output(node)->type).lowest);
}

static float highest_output(const pnn_node *node) {
    return output_at(node, pnn_type_range(pnn_output(node)->type).highest);
}

PNN_UNARY_OP(sqrt, NULL, sqrt(x), .eight_bit = pnn_quantized_sqrt,
             .sixteen_bit = pnn_quantized_sqrt);
PNN_UNARY_OP(rsqrt, NULL, 1 / sqrt(x), .eight_bit = pnn_quantized_rsqrt, .interpolates = true,
             .not_positive = highest_output);
PNN_UNARY_OP(exp, NULL, exp(x), .interpolates = true);
PNN_UNARY_OP(log, NULL, log(x), .interpolates = true, .not_positive = lowest_output);
PNN_UNARY_OP(expm1, NULL, expm1(x), );
PNN_UNARY_OP(log1p, NULL, log1p(x), );
PNN_UNARY_OP(sin, NULL, sin(x), );
PNN_UNARY_OP(cos, NULL, cos(x), );
PNN_UNARY_OP(tan, NULL, tan(x), );
PNN_UNARY_OP(asin, NULL, asin(x), );
PNN_UNARY_OP(acos, NULL, acos(x), );
PNN_UNARY_OP(atan, NULL, atan(x), );
PNN_UNARY_OP(sinh, NULL, sinh(x), );
PNN_UNARY_OP(cosh, NULL, cosh(x), );
PNN_UNARY_OP(asinh, NULL, asinh(x), );
PNN_UNARY_OP(acosh, NULL, acosh(x), );
PNN_UNARY_OP(atanh, NULL, atanh(x), );
PNN_UNARY_OP(erf, NULL, erf(x), );

/* ---- Activations ---- */

static const pnn_attribute_rule clamp_rules[] = {PNN_CLAMP_RULES, {0}};
static const pnn_attribute_rule alpha_rules[] = {
    {.name = "alpha", .kind = PNN_ATTRIBUTE_REAL, .standard = 1}, {0}};

PNN_UNARY_OP(clamp, clamp_rules, x, .integer = same, SLOPES);
PNN_UNARY_OP(leaky_relu, alpha_rules, x < 0 ? alpha * x : x, SLOPES);
PNN_UNARY_OP(elu, alpha_rules, x < 0 ? alpha * expm1(x) : x, );
PNN_UNARY_OP(softplus, NULL, fmax(x, REAL(0)) + log1p(exp(-fabs(x))), );
PNN_UNARY_OP(logistic, NULL, 1 / (1 + exp(-x)), .sixteen_bit = pnn_quantized_logistic,
             .gives_q15 = true);
PNN_UNARY_OP(tanh, NULL, tanh(x), .sixteen_bit = pnn_quantized_tanh, .gives_q15 = true);
PNN_UNARY_OP(swish, NULL, x / (1 + exp(-x)), );
PNN_UNARY_OP(hard_swish, NULL, fmin(fmax(x + 3, REAL(0)), REAL(6)) * x / 6,
             .eight_bit = pnn_quantized_hard_swish);
PNN_UNARY_OP(gelu, NULL, x == -INFINITY ? 0 : x / 2 * erfc(REAL(-M_SQRT1_2) * x),
             .interpolates = true);

static float gelu_by_tanh(float x) {
    return x / 2 * (1 + tanh(REAL(M_2_SQRTPI / M_SQRT2) * (x + REAL(0.044715) * x * x * x)));
}

/* (1 + tanh(u)) / 2 is the logistic of 2u, which does not cancel far below zero. */
PNN_UNARY_OP(gelu_tanh, NULL,
             x / (1 + exp(REAL(-M_2_SQRTPI * M_SQRT2) * (x + REAL(0.044715) * x * x * x))),
             .for_tables = gelu_by_tanh, .interpolates = true);
