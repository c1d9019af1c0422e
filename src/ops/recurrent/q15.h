/* The 16-bit arithmetic of quantised LSTMs. Q15 holds x as round(x * 2^15), and 1 as 32767. */
#ifndef PNN_OPS_RECURRENT_Q15_H
#define PNN_OPS_RECURRENT_Q15_H

#include <stdint.h>

enum {
    PNN_Q15_ONE = INT16_MAX,
    PNN_GATE_INTEGER_BITS = 3,  /* A gate's sum lies within 8 of zero. */
    PNN_MOST_INTEGER_BITS = 12, /* Of an argument of pnn_q15_tanh. */
    PNN_Q15_THIRD = 10923,
    PNN_Q15_EXP_OF_MINUS_EIGHTH = 28918,
    /* 48/17 - 32/17 * d is the best line through 1 / d, from 1/2 to 1. These are in 2^-13. */
    PNN_RECIPROCAL_INTERCEPT = 23130,
    PNN_RECIPROCAL_SLOPE = -15420,
    PNN_RECIPROCAL_ONE = 1 << 13,
    PNN_RECIPROCAL_PASSES = 3
};

/* exp(-1/4), exp(-1/2), exp(-1) and so on. The next would round to zero. */
#define PNN_Q15_EXPONENTIALS {25520, 19875, 12055, 4435, 600, 11}

/* Halves round upward. At most one side may be -1. */
static inline int32_t pnn_q15_multiply(int32_t a, int32_t b) { return (a * b + (1 << 14)) >> 15; }

/* Each argument is an int16 with that many bits between its sign and its binary point. */
int32_t pnn_q15_logistic(int32_t x); /* PNN_GATE_INTEGER_BITS */
int32_t pnn_q15_tanh(int32_t x, int integer_bits);

#endif
