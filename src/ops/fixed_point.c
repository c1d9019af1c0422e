#include "ops/fixed_point.h"

/* Three Newton steps from the line 48/17 - 32/17 * half, with 29 fractional bits. */
int32_t pnn_reciprocal_of_twice(int32_t half) {
    int32_t estimate = 1515870810 + pnn_q31_multiply(half, -1010580540);
    for (int step = 0; step < 3; step++) {
        int32_t shortfall = (1 << 29) - pnn_q31_multiply(half, estimate);
        estimate += pnn_saturating_shift_left(pnn_q31_multiply(estimate, shortfall), 2);
    }
    return pnn_saturating_shift_left(estimate, 1);
}

/* The value is scaled by a power of 4 to an x from 1/4 up to 1. Five Newton steps from 1 then give
 * 1 / sqrt(x), with 28 fractional bits. */
pnn_multiplier pnn_reciprocal_root(int32_t value) {
    if (value <= 1) return (pnn_multiplier){INT32_MAX, 0};
    int exponent = -11;
    for (; value >= 1 << 29; value /= 4) exponent--;
    for (; value < 1 << 27; value *= 4) exponent++;
    int32_t half_x = pnn_rounding_shift(value / 2, 1);
    int32_t root = 1 << 28;
    for (int step = 0; step < 5; step++) {
        int32_t cube =
            pnn_saturating_shift_left(pnn_q31_multiply(pnn_q31_multiply(root, root), root), 6);
        root = pnn_saturating_shift_left(
            pnn_q31_multiply(3 << 27, root) - pnn_q31_multiply(half_x, cube), 3);
    }
    const int32_t root_of_half = 1518500250;
    root = pnn_q31_multiply(root, root_of_half);
    if (exponent <= 0) return (pnn_multiplier){root, exponent};
    return (pnn_multiplier){pnn_saturating_shift_left(root, exponent), 0};
}
