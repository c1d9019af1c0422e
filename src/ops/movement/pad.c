#include "ops/movement/pad.h"

#include <string.h>

pnn_status pnn_require_amounts(const pnn_node *node, pnn_error *error) {
    int rank = pnn_input(node, 0)->shape.rank;
    const pnn_shape *amounts = &pnn_input(node, 1)->shape;
    if (!pnn_shapes_equal(amounts, &(pnn_shape){2, {rank, 2}}))
        return pnn_fail(error, PNN_BAD_MODEL, "the amounts are %s, for an input of rank %d",
                        pnn_shape_text(amounts).text, rank);
    for (int axis = 0; axis < rank; axis++) {
        int64_t before = pnn_pad_before(node, axis);
        int64_t after = pnn_pad_after(node, axis);
        if ((uint64_t)before > PNN_MAX_DIMENSION || (uint64_t)after > PNN_MAX_DIMENSION)
            return pnn_fail(error, PNN_BAD_MODEL, "cannot %s axis %d by %" PRId64 " and %" PRId64,
                            node->op == &pnn_op_crop ? "crop" : "pad", axis, before, after);
    }
    return PNN_OK;
}

static pnn_status infer(const pnn_node *node, pnn_error *error) {
    PNN_TRY(pnn_require_amounts(node, error));
    pnn_shape shape = pnn_input(node, 0)->shape;
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.dims[axis] != PNN_OPEN)
            shape.dims[axis] += pnn_pad_before(node, axis) + pnn_pad_after(node, axis);
    pnn_output(node)->shape = shape;
    return PNN_OK;
}

static const char *check(const pnn_node *node) {
    const pnn_tensor_info *output = pnn_output(node);
    if (!pnn_is_8_bit(output->type) && pnn_zero_point(output, 0) != 0)
        return "only 8-bit types may have a zero point";
    return pnn_check_same_encoding(node, 1);
}

static pnn_status pad(const pnn_call *call) {
    const pnn_node *node = call->node;
    const pnn_shape *shape = &pnn_input(node, 0)->shape;
    size_t size = pnn_type_size(pnn_output(node)->type);
    for (size_t i = call->begin; i < call->end; i++) {
        int64_t at[PNN_MAX_RANK];
        pnn_unravel(&pnn_output(node)->shape, i, at);
        size_t source = 0;
        bool inside = true;
        for (int axis = 0; axis < shape->rank; axis++) {
            int64_t position = at[axis] - pnn_pad_before(node, axis);
            inside = inside && position >= 0 && position < shape->dims[axis];
            source = source * (size_t)shape->dims[axis] + (size_t)position;
        }
        char *output = (char *)call->outputs[0] + i * size;
        if (inside)
            memcpy(output, (const char *)call->inputs[0] + source * size, size);
        else
            memset(output, pnn_pad_byte(node), size);
    }
    return PNN_OK;
}

const pnn_op pnn_op_pad = {
    .name = "pad",
    .required_inputs = 2,
    .shape_inputs = 1 << 1,
    .infer = infer,
    .check = check,
    .reference = pad,
};
