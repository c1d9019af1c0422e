/* The same bytes as another type. It copies, since they need not be aligned for both. */
#include "ops/movement/movement.h"

/* A wide element is a last axis of narrow ones. */
static pnn_status infer(const pnn_node *node, pnn_error *error) {
    pnn_shape shape = pnn_input(node, 0)->shape;
    int64_t from = (int64_t)pnn_max(pnn_type_size(pnn_input(node, 0)->type), 1);
    int64_t to = (int64_t)pnn_max(pnn_type_size(pnn_output(node)->type), 1);
    if (from > to) PNN_TRY(pnn_append_dim(&shape, from / to, error));
    if (from < to) {
        if (shape.rank == 0 || !pnn_dims_agree(shape.dims[shape.rank - 1], to / from))
            return pnn_fail(error, PNN_BAD_MODEL, "the last axis of %s must be %" PRId64,
                            pnn_shape_text(&shape).text, to / from);
        shape.dims[--shape.rank] = 0;
    }
    pnn_output(node)->shape = shape;
    return PNN_OK;
}

static const char *check(const pnn_node *node) {
    pnn_type type = pnn_output(node)->type;
    if (pnn_input(node, 0)->type == PNN_TYPE_UNKNOWN || type == PNN_TYPE_UNKNOWN)
        return "the operands must have known types";
    return type == PNN_BOOL && pnn_input(node, 0)->type != type ? "not every byte is a bool" : NULL;
}

static pnn_status bitcast(const pnn_call *call) {
    pnn_move(call, call->begin, call->inputs[0], call->begin, call->end - call->begin);
    return PNN_OK;
}

const pnn_op pnn_op_bitcast = {
    .name = "bitcast",
    .required_inputs = 1,
    .infer = infer,
    .check = check,
    .reference = bitcast,
};
