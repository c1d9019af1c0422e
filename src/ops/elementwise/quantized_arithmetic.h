/* The quantised halves of the functions in arithmetic.c. See pnn_binary_function. */
#ifndef PNN_OPS_ELEMENTWISE_QUANTIZED_ARITHMETIC_H
#define PNN_OPS_ELEMENTWISE_QUANTIZED_ARITHMETIC_H

#include "ops/elementwise/binary.h"

const char *pnn_check_sum(const pnn_node *node);
pnn_binary_scaling pnn_sum_scaling(const pnn_node *node);
int32_t pnn_quantized_sum(int32_t a, int32_t b, const pnn_binary_scaling *scaling);
int32_t pnn_quantized_difference(int32_t a, int32_t b, const pnn_binary_scaling *scaling);

/* Keeps a product of two centred elements within 32 bits. */
const char *pnn_check_product(const pnn_node *node);

/* The first input's multiplier takes it alone to the output's scale. */
pnn_binary_scaling pnn_product_scaling(const pnn_node *node);
int32_t pnn_quantized_product(int32_t a, int32_t b, const pnn_binary_scaling *scaling);
int32_t pnn_quantized_prelu(int32_t a, int32_t slope, const pnn_binary_scaling *scaling);

pnn_binary_scaling pnn_squared_difference_scaling(const pnn_node *node);
int32_t pnn_quantized_squared_difference(int32_t a, int32_t b, const pnn_binary_scaling *scaling);

pnn_binary_scaling pnn_quotient_scaling(const pnn_node *node);
int32_t pnn_quantized_quotient(int32_t a, int32_t b, const pnn_binary_scaling *scaling);

#endif
