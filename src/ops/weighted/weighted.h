/* What the operators that compute bias + sum(input * weight) share. Their inputs are the input, the
 * weights and an optional bias. */
#ifndef PNN_OPS_WEIGHTED_H
#define PNN_OPS_WEIGHTED_H

#include "ops/rules.h"

/* clang-format off */
#define PNN_WEIGHTED_RULES PNN_CLAMP_RULES, {.name = "rounding", .highest = PNN_ROUND_ONCE}
/* clang-format on */

/* `channel_axis` is the weights' axis of output channels. */
const char *pnn_check_weighted(const pnn_node *node, int channel_axis);

PNN_CHECKED pnn_status pnn_check_bias(const pnn_node *node, int64_t channels, pnn_error *error);

/* What takes a quantised sum to the output's scale. */
static inline double pnn_weighted_factor(const pnn_node *node, size_t channel) {
    return (double)pnn_scale(pnn_input(node, 0), 0) * pnn_scale(pnn_input(node, 1), channel) /
           pnn_scale(pnn_output(node), 0);
}

/* Computes output elements one after another: add products, store, and again. Quantised sums wrap
 * at 32 bits. */
typedef struct pnn_weighted_sum {
    const pnn_call *call;
    pnn_bounds bounds;
    pnn_range range;
    pnn_rounding rounding;
    float real;
    uint32_t integer;
} pnn_weighted_sum;

pnn_weighted_sum pnn_weighted_begin(const pnn_call *call);

/* Adds the products of `count` consecutive inputs and weights, from these indexes. */
void pnn_weighted_add(pnn_weighted_sum *sum, size_t channel, size_t input, size_t weight,
                      size_t count);

void pnn_weighted_store(pnn_weighted_sum *sum, size_t channel, size_t output);

#endif
