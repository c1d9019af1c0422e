/* Shapes as values. */
#include "ops/movement/movement.h"

static pnn_status infer_shape(const pnn_node *node, pnn_error *error) {
    (void)error;
    pnn_output(node)->shape = (pnn_shape){1, {pnn_input(node, 0)->shape.rank}};
    return PNN_OK;
}

static const char *check_shape(const pnn_node *node) {
    return pnn_is_index_type(pnn_output(node)->type) ? NULL : "the output must be int32 or int64";
}

static pnn_status shape(const pnn_call *call) {
    for (size_t i = call->begin; i < call->end; i++)
        pnn_store_integer(pnn_output(call->node)->type, call->outputs[0], i,
                          pnn_input(call->node, 0)->shape.dims[i]);
    return PNN_OK;
}

static pnn_status infer_broadcast_shapes(const pnn_node *node, pnn_error *error) {
    for (size_t i = 0; i < 2; i++) PNN_TRY(pnn_require_rank(node, i, 1, error));
    int64_t first = pnn_input(node, 0)->shape.dims[0];
    int64_t second = pnn_input(node, 1)->shape.dims[0];
    bool is_open = first == PNN_OPEN || second == PNN_OPEN;
    pnn_output(node)->shape = (pnn_shape){1,
                                          {is_open          ? PNN_OPEN
                                           : first > second ? first
                                                            : second}};
    return PNN_OK;
}

static const char *check_broadcast_shapes(const pnn_node *node) {
    const char *reason = check_shape(node);
    for (size_t i = 0; i < 2 && !reason; i++) reason = pnn_check_moved(node, i);
    return reason;
}

static int64_t load_dim(const pnn_call *call, size_t input, size_t from_end) {
    size_t rank = pnn_tensor_elements(call->node->inputs[input]);
    if (from_end > rank) return 1;
    return pnn_load_integer(pnn_output(call->node)->type, call->inputs[input], rank - from_end);
}

static pnn_status broadcast_shapes(const pnn_call *call) {
    size_t rank = pnn_tensor_elements(call->node->outputs[0]);
    for (size_t i = call->begin; i < call->end; i++) {
        int64_t first = load_dim(call, 0, rank - i);
        int64_t second = load_dim(call, 1, rank - i);
        if (first != second && first != 1 && second != 1)
            return pnn_fail(call->error, PNN_BAD_VALUE,
                            "dimensions %" PRId64 " and %" PRId64 " do not broadcast", first,
                            second);
        pnn_store_integer(pnn_output(call->node)->type, call->outputs[0], i,
                          first == 1 ? second : first);
    }
    return PNN_OK;
}

const pnn_op pnn_op_shape = {
    .name = "shape",
    .required_inputs = 1,
    .flags = PNN_OP_READS_SHAPE,
    .infer = infer_shape,
    .check = check_shape,
    .reference = shape,
};

const pnn_op pnn_op_broadcast_shapes = {
    .name = "broadcast_shapes",
    .required_inputs = 2,
    .infer = infer_broadcast_shapes,
    .check = check_broadcast_shapes,
    .reference = broadcast_shapes,
};
