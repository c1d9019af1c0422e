#include "ops/rules.h"

static pnn_status infer(const pnn_node *node, pnn_error *error) {
    size_t rank = pnn_tensor_elements(node->inputs[1]);
    if (rank > PNN_MAX_RANK)
        return pnn_fail(error, PNN_LIMIT_EXCEEDED, "rank %zu passes the limit of %d", rank,
                        PNN_MAX_RANK);
    pnn_shape shape = {.rank = (int32_t)rank};
    pnn_shape given = shape;
    int64_t *open = NULL;
    for (size_t i = 0; i < rank; i++) {
        given.dims[i] = shape.dims[i] = pnn_shape_operand(node, 1, i);
        if (shape.dims[i] != PNN_OPEN || open) continue;
        open = &shape.dims[i];
        given.dims[i] = 1;
    }
    const pnn_shape *input = &pnn_input(node, 0)->shape;
    int64_t elements = pnn_shape_elements(input);
    int64_t known = pnn_shape_elements(&given);
    bool fits =
        known != PNN_OPEN &&
        (elements == PNN_OPEN || (open ? known > 0 && elements % known == 0 : elements == known));
    if (!fits)
        return pnn_fail(error, PNN_BAD_MODEL, "%s cannot be reshaped to %s",
                        pnn_shape_text(input).text, pnn_shape_text(&shape).text);
    if (open && elements != PNN_OPEN) *open = elements / known;
    pnn_output(node)->shape = shape;
    return PNN_OK;
}

static const char *check(const pnn_node *node) {
    pnn_type type = pnn_output(node)->type;
    return type == pnn_input(node, 0)->type && type != PNN_TYPE_UNKNOWN
               ? NULL
               : "the operands must have one known type";
}

const pnn_op pnn_op_reshape = {
    .name = "reshape",
    .required_inputs = 2,
    .flags = PNN_OP_VIEW,
    .shape_inputs = 1 << 1,
    .infer = infer,
    .check = check,
};
