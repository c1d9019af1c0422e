#include "ops/rules.h"

static pnn_status infer(const pnn_node *node, pnn_error *error) {
    (void)error;
    pnn_output(node)->shape = (pnn_shape){1, {pnn_input(node, 0)->shape.rank}};
    return PNN_OK;
}

static const char *check(const pnn_node *node) {
    pnn_type type = pnn_output(node)->type;
    return type == PNN_INT32 || type == PNN_INT64 ? NULL : "the output must be int32 or int64";
}

static pnn_status shape(const pnn_call *call) {
    for (size_t i = call->begin; i < call->end; i++)
        pnn_store_integer(pnn_output(call->node)->type, call->outputs[0], i,
                          pnn_input(call->node, 0)->shape.dims[i]);
    return PNN_OK;
}

const pnn_op pnn_op_shape = {
    .name = "shape",
    .required_inputs = 1,
    .flags = PNN_OP_READS_SHAPE,
    .infer = infer,
    .check = check,
    .reference = shape,
};
