#include "backends/cpu/steps/weighted/weights.h"

#include <string.h>

#include "ops/weighted/weighted.h"

/* For an 8-bit node, followed by the biases, and then by the mantissas and exponents or by the
 * factors. */
typedef struct packed_header {
    _Alignas(PNN_ALIGNMENT) size_t form;
    enum pnn_requantization_kind kind;
} packed_header;

const char *pnn_cpu_check_constant_weights(const pnn_node *node) {
    const pnn_tensor *bias = pnn_node_input(node, 2);
    pnn_type type = pnn_output(node)->type;
    if (type == PNN_INT16 || pnn_input(node, 0)->type != type || pnn_input(node, 1)->type != type ||
        pnn_node_integer(node, "rounding") == PNN_ROUND_Q15)
        return "the operands must be all float32 or all of one 8-bit type";
    if (!pnn_tensor_constant(pnn_node_input(node, 1)) || (bias && !pnn_tensor_constant(bias)))
        return "the weights and the bias must be constants";
    return pnn_input(node, 1)->shape.rank == (node->op == &pnn_op_fully_connected ? 2 : 4)
               ? NULL
               : "the weights have the wrong rank";
}

int64_t pnn_cpu_input_channels(const pnn_node *node) {
    const pnn_shape *shape = &pnn_input(node, 0)->shape;
    return shape->rank == 4 ? shape->dims[3] : PNN_OPEN;
}

float pnn_cpu_float_bias(const pnn_node *node, size_t channel) {
    const pnn_tensor *bias = pnn_node_input(node, 2);
    return bias ? ((const float *)pnn_tensor_constant(bias))[channel] : 0;
}

static size_t array_length(size_t channels) {
    return pnn_round_up(channels, PNN_MAX_LANES) + (size_t)2 * PNN_MAX_LANES;
}

static size_t header_bytes_of(const pnn_node *node, size_t channels) {
    if (pnn_is_float_node(node)) return sizeof(packed_header);
    return sizeof(packed_header) + 3 * array_length(channels) * sizeof(int32_t);
}

static void pack_requantization(const pnn_node *node, size_t channels, packed_header *header) {
    int32_t *biases = (int32_t *)(header + 1);
    int32_t *mantissas = biases + array_length(channels);
    int32_t *exponents = mantissas + array_length(channels);
    const pnn_tensor *bias = pnn_node_input(node, 2);
    if (bias) memcpy(biases, pnn_tensor_constant(bias), channels * sizeof *biases);

    if (pnn_node_integer(node, "rounding") == PNN_ROUND_ONCE) {
        header->kind = PNN_REQUANTIZE_ONCE;
        for (size_t i = 0; i < channels; i++)
            ((double *)mantissas)[i] = pnn_weighted_factor(node, i);
        return;
    }
    pnn_byte_output output = pnn_byte_output_of(node);
    bool rectified = output.range.lowest >= output.zero_point;
    for (size_t i = 0; i < array_length(channels); i++) {
        pnn_multiplier multiplier =
            pnn_multiplier_of(i < channels ? pnn_weighted_factor(node, i) : 0);
        mantissas[i] = multiplier.mantissa;
        exponents[i] = multiplier.mantissa ? multiplier.exponent : -1;
        rectified = rectified && exponents[i] < 0;
    }
    header->kind = rectified ? PNN_REQUANTIZE_RECTIFIED : PNN_REQUANTIZE_TWICE;
}

pnn_status pnn_cpu_begin_packing(const pnn_node *node, size_t channels, size_t form,
                                 size_t weight_bytes, pnn_packer *packer, void **weights,
                                 pnn_error *error) {
    /* The shape rule has not seen the bias if the input's rank is still open. */
    PNN_TRY(pnn_check_bias(node, (int64_t)channels, error));
    size_t header_bytes = header_bytes_of(node, channels);
    void *block;
    PNN_TRY(pnn_packer_allocate(packer, pnn_add_sizes(header_bytes, weight_bytes), &block, error));
    ((packed_header *)block)->form = form;
    if (!pnn_is_float_node(node)) pack_requantization(node, channels, block);
    pnn_packer_absorb(packer, 1);
    pnn_packer_absorb(packer, 2);
    *weights = (char *)block + header_bytes;
    return PNN_OK;
}

size_t pnn_cpu_packed_form(const pnn_node *node) {
    return ((const packed_header *)pnn_node_packed(node))->form;
}

const void *pnn_cpu_packed_weights(const pnn_node *node, size_t channels,
                                   pnn_requantization *requantization) {
    const packed_header *header = pnn_node_packed(node);
    if (!pnn_is_float_node(node)) {
        const int32_t *biases = (const int32_t *)(header + 1);
        const int32_t *mantissas = biases + array_length(channels);
        *requantization = (pnn_requantization){.kind = header->kind,
                                               .biases = biases,
                                               .mantissas = mantissas,
                                               .exponents = mantissas + array_length(channels),
                                               .factors = (const double *)mantissas,
                                               .output = pnn_byte_output_of(node)};
    }
    return (const char *)header + header_bytes_of(node, channels);
}
