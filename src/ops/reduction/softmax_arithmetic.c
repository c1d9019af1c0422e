#include "ops/reduction/softmax.h"

static int top_bit(uint64_t value) { return 63 - __builtin_clzll(value); }

/* ---- 8-bit inputs ---- */

enum { SUM_FRACTION_BITS = 31 - PNN_SOFTMAX_SUM_BITS };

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

void pnn_softmax_tabulate(const pnn_node *node, pnn_softmax_tables *tables) {
    double beta = node->op == &pnn_op_softmax ? pnn_node_real(node, "beta") : 1;
    pnn_multiplier multiplier = pnn_multiplier_of(beta * pnn_scale(pnn_input(node, 0), 0) * 0x1p26);
    double radius = ldexp(31, 26 - multiplier.exponent);
    for (int32_t steps = 0; steps < 256; steps++) {
        bool counts = steps <= radius;
        tables->differences[steps] = counts ? pnn_rescale(-steps, multiplier) : INT32_MIN;
        tables->exponentials[steps] = counts ? exp_of_negative(tables->differences[steps]) : 0;
    }
}

/* The leading bits, as a Q31 from 1/2 up to 1. */
static int32_t mantissa_of(uint64_t value) {
    return (int32_t)(value << (63 - top_bit(value)) >> 33);
}

pnn_multiplier pnn_softmax_reciprocal(uint64_t sum, int bits) {
    return (pnn_multiplier){pnn_reciprocal_of_twice(mantissa_of(sum)),
                            bits - 31 - (top_bit(sum) - SUM_FRACTION_BITS)};
}

/* ln(x / c) in Q31, where c is 2^(-1/4) and the Q31 x is within a factor c of it: a ratio of two
 * cubics. The result has 25 fractional bits. */
static int32_t logarithm_near_centre(int32_t x) {
    const int32_t centre = 1805811301;
    int32_t middle = (int32_t)(((int64_t)x + centre + 1) / 2);
    int32_t offset = 2 * (x - centre);
    int32_t square = pnn_q31_multiply(offset, offset);
    int32_t cube = pnn_q31_multiply(offset, square);
    int32_t numerator = pnn_q31_multiply(offset, x) + pnn_q31_multiply(cube, 117049297);
    int32_t quadratic = 1057819769 + offset + pnn_q31_multiply(square, 127690142);
    int32_t above_one = pnn_q31_multiply(middle, quadratic) + pnn_q31_multiply(offset, 638450708);
    return pnn_q31_multiply(pnn_rounding_shift(numerator, 6),
                            pnn_reciprocal_of_twice((1 << 30) + (above_one >> 1)));
}

/* The sum is x * 2^(k / 2), where k is whole and x is a Q31 from the root of 1/2 up to 1. */
int32_t pnn_softmax_logarithm(uint64_t sum) {
    const int32_t root_of_half = 1518500250;
    const int32_t ln_2 = 1488522236;
    int32_t mantissa = mantissa_of(sum);
    bool is_odd = mantissa < root_of_half;
    int32_t x =
        is_odd ? pnn_saturating_shift_left(pnn_q31_multiply(mantissa, root_of_half), 1) : mantissa;
    int32_t k = 2 * (top_bit(sum) + 1 - SUM_FRACTION_BITS) - is_odd;
    int32_t power = (2 * k - 1) << 23; /* k / 2 - 1/4, with 25 fractional bits. */
    return pnn_saturating_shift_left(pnn_q31_multiply(power, ln_2) + logarithm_near_centre(x), 1);
}

/* ---- int16 inputs ---- */

/* Each point but the last is lowered by half of the error at the middle of the chord that it
 * begins. */
static void sample_curve(double (*function)(double), double from, double to,
                         int16_t curve[PNN_CURVE_POINTS]) {
    const double one = 0x1p15;
    double step = (to - from) / (PNN_CURVE_POINTS - 1);
    for (int i = 0; i < PNN_CURVE_POINTS; i++) {
        double x = from + i * step;
        double value = round(function(x) * one);
        double error =
            round((value + function(x + step) * one) / 2) - round(function(x + step / 2) * one);
        if (i < PNN_CURVE_POINTS - 1) value -= round(error / 2);
        curve[i] = (int16_t)fmin(value, INT16_MAX);
    }
}

static double reciprocal(double x) { return 1 / x; }

void pnn_softmax_sample_curves(const pnn_node *node, pnn_softmax_curves *curves) {
    const double reach = 10;
    double step = (double)pnn_scale(pnn_input(node, 0), 0) * pnn_node_real(node, "beta");
    curves->multiplier = pnn_multiplier_of(step / (reach / UINT16_MAX));
    sample_curve(exp, -reach, 0, curves->exponential);
    sample_curve(reciprocal, 1, 2, curves->reciprocal);
}

int32_t pnn_curve_at(const int16_t curve[PNN_CURVE_POINTS], int64_t position) {
    const int32_t step = 1 << PNN_CURVE_STEP_BITS;
    int32_t inside = (int32_t)pnn_clamp(position, 0, UINT16_MAX);
    const int16_t *ends = curve + inside / step;
    return ends[0] + (((ends[1] - ends[0]) * (inside % step) + step / 2) >> PNN_CURVE_STEP_BITS);
}

pnn_softmax_scaling pnn_softmax_scaling_of(const pnn_softmax_curves *curves, uint64_t sum) {
    int32_t position = pnn_rounding_shift(mantissa_of(sum) - (1 << 30), 30 - 16);
    /* The product has 30 bits, so no longer shift gives anything else. */
    return (pnn_softmax_scaling){pnn_curve_at(curves->reciprocal, position),
                                 (int)pnn_clamp(top_bit(sum), 1, 31)};
}
