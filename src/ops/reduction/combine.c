#include "ops/reduction/combine.h"

const char *pnn_check_combinable(const pnn_node *node, size_t inputs) {
    if (!pnn_is_combinable(pnn_input(node, 0)->type))
        return "the input must be float32, float64, bool or of an integer type";
    return pnn_check_same_encoding(node, inputs);
}

const char *pnn_check_real_numbers(const pnn_node *node) {
    if (!pnn_number_is_real(pnn_input(node, 0)->type))
        return "the input must be float32 or float64";
    return pnn_check_same_encoding(node, 1);
}

pnn_number pnn_load_number(pnn_type type, const void *data, size_t index) {
    if (type == PNN_FLOAT32) return (pnn_number){.real = ((const float *)data)[index]};
    if (type == PNN_FLOAT64) return (pnn_number){.real = ((const double *)data)[index]};
    return (pnn_number){.integer = pnn_load_integer(type, data, index)};
}

void pnn_store_number(pnn_type type, void *data, size_t index, pnn_number value) {
    if (type == PNN_FLOAT32)
        ((float *)data)[index] = (float)value.real;
    else if (type == PNN_FLOAT64)
        ((double *)data)[index] = value.real;
    else
        pnn_store_integer(type, data, index, value.integer);
}

static int64_t integer_limit(pnn_type type, bool highest) {
    switch (type) {
    case PNN_BOOL: return highest;
    case PNN_UINT32: return highest ? UINT32_MAX : 0;
    case PNN_UINT64: return highest ? -1 : 0;
    case PNN_INT64: return highest ? INT64_MAX : INT64_MIN;
    default: return highest ? pnn_type_range(type).highest : pnn_type_range(type).lowest;
    }
}

pnn_number pnn_identity(pnn_combiner combiner, pnn_type type) {
    static const double reals[] = {[PNN_SUM] = 0,
                                   [PNN_PRODUCT] = 1,
                                   [PNN_LARGEST] = -INFINITY,
                                   [PNN_SMALLEST] = INFINITY,
                                   [PNN_LOG_SUM_EXP] = -INFINITY};
    double real = reals[combiner];
    if (pnn_number_is_real(type)) return (pnn_number){.real = real};
    return (pnn_number){.integer = isinf(real) ? integer_limit(type, real > 0) : (int64_t)real};
}

static bool is_below(pnn_type type, pnn_number a, pnn_number b) {
    if (pnn_number_is_real(type)) return a.real < b.real;
    return type == PNN_UINT64 ? (uint64_t)a.integer < (uint64_t)b.integer : a.integer < b.integer;
}

bool pnn_surpasses(pnn_combiner combiner, pnn_type type, pnn_number value, pnn_number best) {
    return combiner == PNN_LARGEST ? is_below(type, best, value) : is_below(type, value, best);
}

/* Equal infinities have no difference to take. */
static double log_add_exp(double a, double b) {
    return fmax(a, b) + log1p(a == b ? 1 : exp(-fabs(a - b)));
}

pnn_number pnn_combine(pnn_combiner combiner, pnn_type type, pnn_number total, pnn_number value) {
    if (combiner == PNN_LARGEST || combiner == PNN_SMALLEST)
        return pnn_surpasses(combiner, type, value, total) ? value : total;
    if (combiner == PNN_LOG_SUM_EXP)
        return (pnn_number){.real = log_add_exp(total.real, value.real)};
    bool adds = combiner == PNN_SUM;
    if (pnn_number_is_real(type))
        return (pnn_number){.real = adds ? total.real + value.real : total.real * value.real};
    uint64_t a = (uint64_t)total.integer, b = (uint64_t)value.integer;
    return (pnn_number){.integer = (int64_t)(adds ? a + b : a * b)};
}

pnn_number pnn_combine_lattice(const pnn_call *call, pnn_combiner combiner, pnn_number total,
                               size_t first, const pnn_lattice *lattice) {
    pnn_type type = pnn_input(call->node, 0)->type;
    size_t points = pnn_lattice_points(lattice);
    for (size_t point = 0; point < points; point++) {
        size_t index = first + pnn_lattice_offset(lattice, point);
        total = pnn_combine(combiner, type, total, pnn_load_number(type, call->inputs[0], index));
    }
    return total;
}
