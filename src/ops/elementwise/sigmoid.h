/* The logistic function and tanh of int16, by interpolation in one table. Results are Q15. */
#ifndef PNN_OPS_ELEMENTWISE_SIGMOID_H
#define PNN_OPS_ELEMENTWISE_SIGMOID_H

#include <stdbool.h>
#include <stdint.h>

/* About 65536 * logistic(i / 24). */
extern const uint16_t pnn_sigmoid_table[256];

/* Both take x as x * 3 * 4096. */
int32_t pnn_logistic_q15(int32_t x);
int32_t pnn_tanh_q15(int32_t x);

/* Takes an int16 there: it is clamped to +-limit, multiplied, and shifted with halves upward. */
typedef struct pnn_sigmoid_scaling {
    int32_t limit;
    int32_t multiplier;
    int32_t shift;
} pnn_sigmoid_scaling;

pnn_sigmoid_scaling pnn_sigmoid_scaling_of(float input_scale, bool is_tanh);
int32_t pnn_sigmoid_argument(int32_t stored, pnn_sigmoid_scaling scaling);

/* Whether a scale is 2^exponent, to within the 0.07% by which 1/32767 passes for 1/32768. */
bool pnn_is_near_power_of_two(float scale, int exponent);

#endif
