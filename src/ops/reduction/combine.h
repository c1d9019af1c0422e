/* Sums, products and extremes of the elements of any real or integer type, or bool. */
#ifndef PNN_OPS_COMBINE_H
#define PNN_OPS_COMBINE_H

#include "ops/reduction/lattice.h"

typedef enum pnn_combiner {
    PNN_SUM,
    PNN_PRODUCT,
    PNN_LARGEST,
    PNN_SMALLEST,
    PNN_LOG_SUM_EXP /* Of reals only. */
} pnn_combiner;

/* An element, widened. Its type says which member holds it. */
typedef union pnn_number {
    double real;
    int64_t integer;
} pnn_number;

static inline bool pnn_number_is_real(pnn_type type) {
    return type == PNN_FLOAT32 || type == PNN_FLOAT64;
}

static inline bool pnn_is_combinable(pnn_type type) {
    return pnn_number_is_real(type) || pnn_is_integer(type) || type == PNN_BOOL;
}

/* The first `inputs` inputs and the output have one such type, in one encoding. */
const char *pnn_check_combinable(const pnn_node *node, size_t inputs);

/* The first input and the output are both float32, or both float64. */
const char *pnn_check_real_numbers(const pnn_node *node);

pnn_number pnn_load_number(pnn_type type, const void *data, size_t index);
void pnn_store_number(pnn_type type, void *data, size_t index, pnn_number value);

/* What no elements combine to. The extremes of the real types are infinite. */
pnn_number pnn_identity(pnn_combiner combiner, pnn_type type);

/* Whether `value` is beyond `best`, for PNN_LARGEST or PNN_SMALLEST. NaN never is. */
bool pnn_surpasses(pnn_combiner combiner, pnn_type type, pnn_number value, pnn_number best);

/* Integers wrap. */
pnn_number pnn_combine(pnn_combiner combiner, pnn_type type, pnn_number total, pnn_number value);

/* Combines `total` with the first input's elements at a lattice that begins at `first`. */
pnn_number pnn_combine_lattice(const pnn_call *call, pnn_combiner combiner, pnn_number total,
                               size_t first, const pnn_lattice *lattice);

#endif
