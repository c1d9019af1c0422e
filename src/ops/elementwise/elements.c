#include "ops/elementwise/elements.h"

/* To a float of 16 bits, `fraction_bits` of which follow the exponent. It counts steps of the last
 * place. A fraction that rounds up to 2 carries into the exponent. */
static uint16_t narrow(double value, int fraction_bits) {
    int sign = signbit(value) ? 0x8000 : 0;
    int infinite = 0x8000 - (1 << fraction_bits);
    int bias = (1 << (14 - fraction_bits)) - 1;
    if (isnan(value)) return (uint16_t)(sign | infinite | 1 << (fraction_bits - 1));
    int exponent = (int)pnn_clamp(value == 0 ? INT32_MIN : ilogb(value), 1 - bias, bias + 1);
    if (exponent > bias) return (uint16_t)(sign | infinite);
    int steps = (int)rint(ldexp(fabs(value), fraction_bits - exponent));
    return (uint16_t)(sign | (((exponent + bias - 1) << fraction_bits) + steps));
}

double pnn_load_real(pnn_type type, const void *data, size_t index) {
    switch (type) {
    case PNN_FLOAT32: return ((const float *)data)[index];
    case PNN_FLOAT16: return pnn_widen_float16(((const uint16_t *)data)[index]);
    case PNN_BFLOAT16: return pnn_widen_bfloat16(((const uint16_t *)data)[index]);
    case PNN_FLOAT64: return ((const double *)data)[index];
    case PNN_COMPLEX64: return ((const float *)data)[2 * index];
    case PNN_UINT64: return (double)((const uint64_t *)data)[index];
    default: return (double)pnn_load_integer(type, data, index);
    }
}

static int64_t truncate_to(pnn_type type, double value) {
    bool is_signed = type == PNN_INT8 || type == PNN_INT16 || pnn_is_index_type(type);
    uint64_t highest = UINT64_MAX >> (64 - 8 * pnn_type_size(type) + is_signed);
    int64_t lowest = is_signed ? (int64_t)~highest : 0;
    if (isnan(value)) return 0;
    if (value <= (double)lowest) return lowest;
    if (value >= (double)highest) return (int64_t)highest;
    return is_signed ? (int64_t)value : (int64_t)(uint64_t)value;
}

void pnn_store_real(pnn_type type, void *data, size_t index, double value) {
    switch (type) {
    case PNN_FLOAT32: ((float *)data)[index] = (float)value; break;
    case PNN_FLOAT16: ((uint16_t *)data)[index] = narrow(value, 10); break;
    case PNN_BFLOAT16: ((uint16_t *)data)[index] = narrow(value, 7); break;
    case PNN_FLOAT64: ((double *)data)[index] = value; break;
    case PNN_COMPLEX64:
        ((float *)data)[2 * index] = (float)value;
        ((float *)data)[2 * index + 1] = 0;
        break;
    case PNN_BOOL: pnn_store_integer(type, data, index, value != 0); break;
    default: pnn_store_integer(type, data, index, truncate_to(type, value));
    }
}

void pnn_bound_element(pnn_type type, void *data, size_t index, pnn_bounds bounds) {
    if (bounds.lowest == -INFINITY && bounds.highest == INFINITY) return;
    if (pnn_load_real(type, data, index) < bounds.lowest)
        pnn_store_real(type, data, index, bounds.lowest);
    if (pnn_load_real(type, data, index) > bounds.highest)
        pnn_store_real(type, data, index, bounds.highest);
}

const char *pnn_check_alike(const pnn_node *node, size_t inputs, const pnn_tensor_info *last) {
    bool is_scaled = pnn_is_scaled(last);
    for (size_t i = 0; i < inputs; i++) {
        const pnn_tensor_info *input = pnn_input(node, i);
        if (input->type != last->type || input->type == PNN_TYPE_UNKNOWN)
            return "the operands must have one known type";
        if (is_scaled ? !pnn_is_quantized(input) || !pnn_is_quantized(last) : pnn_is_scaled(input))
            return "a quantised operand needs exactly one scale, and so do the others";
    }
    return NULL;
}
