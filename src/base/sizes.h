/* Arithmetic on sizes. */
#ifndef PNN_BASE_SIZES_H
#define PNN_BASE_SIZES_H

#include <stddef.h>
#include <stdint.h>

static inline size_t pnn_min(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t pnn_max(size_t a, size_t b) { return a > b ? a : b; }
static inline size_t pnn_divide_up(size_t a, size_t b) { return a / b + (a % b != 0); }
static inline size_t pnn_round_up(size_t a, size_t b) { return pnn_divide_up(a, b) * b; }

static inline int64_t pnn_clamp(int64_t value, int64_t lowest, int64_t highest) {
    return value < lowest ? lowest : value > highest ? highest : value;
}

/* These stick at SIZE_MAX, which passes every memory limit, so a chain needs one check. */
static inline size_t pnn_add_sizes(size_t a, size_t b) {
    size_t sum;
    return __builtin_add_overflow(a, b, &sum) ? SIZE_MAX : sum;
}

static inline size_t pnn_multiply_sizes(size_t a, size_t b) {
    size_t product;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

#endif
