/* What the family's checks share. */
#ifndef PNN_OPS_TRANSFORMER_OPERANDS_H
#define PNN_OPS_TRANSFORMER_OPERANDS_H

#include "ops/elementwise/elements.h"

/* NULL if the outputs, and those of the first `inputs` inputs that are there, are all float32 or
 * all float64. Otherwise the reason. */
static inline const char *pnn_check_floats(const pnn_node *node, size_t inputs) {
    pnn_type type = pnn_input(node, 0)->type;
    bool agree = type == PNN_FLOAT32 || type == PNN_FLOAT64;
    for (size_t i = 1; i < inputs; i++)
        agree = agree && (!node->inputs[i] || pnn_input(node, i)->type == type);
    for (size_t i = 0; i < node->output_count; i++)
        agree = agree && node->outputs[i]->info.type == type;
    return agree ? NULL : "the operands must be all float32 or all float64";
}

/* An element of an input, once that check has passed. */
static inline double pnn_real_input(const pnn_call *call, size_t input, size_t index) {
    return pnn_load_real(pnn_input(call->node, input)->type, call->inputs[input], index);
}

static inline void pnn_real_output(const pnn_call *call, size_t output, size_t index,
                                   double value) {
    pnn_store_real(pnn_output(call->node)->type, call->outputs[output], index, value);
}

#endif
