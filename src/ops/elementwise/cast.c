/* Stored values in another type. Scales play no part. */
#include "ops/elementwise/elements.h"

static const char *check_cast(const pnn_node *node) {
    return pnn_input(node, 0)->type == PNN_TYPE_UNKNOWN ||
                   pnn_output(node)->type == PNN_TYPE_UNKNOWN
               ? "the operands must have known types"
               : NULL;
}

static pnn_status cast(const pnn_call *call) {
    pnn_type from = pnn_input(call->node, 0)->type, to = pnn_output(call->node)->type;
    const void *input = call->inputs[0];
    void *output = call->outputs[0];
    for (size_t i = call->begin; i < call->end; i++) {
        if (from == PNN_COMPLEX64 && to == from) {
            ((float _Complex *)output)[i] = ((const float _Complex *)input)[i];
        } else if (!pnn_is_integer(from) || to == PNN_FLOAT64) {
            pnn_store_real(to, output, i, pnn_load_real(from, input, i));
        } else if (pnn_is_real(to) || to == PNN_COMPLEX64) {
            /* By way of float64, a 64-bit integer would be rounded twice. */
            int64_t value = pnn_load_integer(from, input, i);
            pnn_store_real(to, output, i,
                           from == PNN_UINT64 ? (float)(uint64_t)value : (float)value);
        } else {
            pnn_store_integer(to, output, i, pnn_load_integer(from, input, i));
        }
    }
    return PNN_OK;
}

const pnn_op pnn_op_cast = {
    .name = "cast",
    .required_inputs = 1,
    .flags = PNN_OP_ELEMENTWISE | PNN_OP_TAKES_INT4,
    .infer = pnn_infer_same_shape,
    .check = check_cast,
    .reference = cast,
};

static const char *check_identity(const pnn_node *node) {
    return pnn_input(node, 0)->type == pnn_output(node)->type
               ? check_cast(node)
               : "the operands must have one known type";
}

const pnn_op pnn_op_identity = {
    .name = "identity",
    .required_inputs = 1,
    .flags = PNN_OP_VIEW,
    .infer = pnn_infer_same_shape,
    .check = check_identity,
};
