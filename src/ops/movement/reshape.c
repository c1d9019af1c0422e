/* The same elements in another shape. */
#include "ops/movement/movement.h"

/* The size of the one open dimension, or PNN_OPEN if none fits. Where the others are already empty
 * any would fit, so zeros are passed over on both sides. */
static int64_t remaining_size(pnn_shape input, pnn_shape given) {
    if (pnn_shape_elements(&given) == 0) {
        if (pnn_shape_elements(&input) != 0) return PNN_OPEN;
        for (int axis = 0; axis < input.rank; axis++) input.dims[axis] += !input.dims[axis];
        for (int axis = 0; axis < given.rank; axis++) given.dims[axis] += !given.dims[axis];
    }
    int64_t elements = pnn_shape_elements(&input);
    int64_t known = pnn_shape_elements(&given);
    return known > 0 && elements % known == 0 ? elements / known : PNN_OPEN;
}

static const pnn_attribute_rule reshape_rules[] = {PNN_FLAG_RULE("copy_zeros"), {0}};

static pnn_status infer_reshape(const pnn_node *node, pnn_error *error) {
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
    /* A copied dimension cancels, so the others are found even if it is open or 0. */
    const pnn_shape *input = &pnn_input(node, 0)->shape;
    pnn_shape rest = *input;
    bool copies = pnn_node_integer(node, "copy_zeros");
    bool may_be_empty = false;
    for (int axis = 0; copies && axis < shape.rank; axis++) {
        if (shape.dims[axis] != 0) continue;
        if (axis >= input->rank)
            return pnn_fail(error, PNN_BAD_MODEL, "%s has no dimension %d to copy",
                            pnn_shape_text(input).text, axis);
        shape.dims[axis] = input->dims[axis];
        may_be_empty |= input->dims[axis] <= 0;
        rest.dims[axis] = given.dims[axis] = 1;
    }
    int64_t elements = pnn_shape_elements(&rest);
    int64_t known = pnn_shape_elements(&given);
    bool fits = known != PNN_OPEN;
    if (fits && elements != PNN_OPEN) {
        if (open) *open = remaining_size(rest, given);
        fits = open ? *open != PNN_OPEN : elements == known || may_be_empty;
    }
    if (!fits)
        return pnn_fail(error, PNN_BAD_MODEL, "%s cannot be reshaped to %s",
                        pnn_shape_text(input).text, pnn_shape_text(&shape).text);
    pnn_output(node)->shape = shape;
    return PNN_OK;
}

/* Without a list of axes, every dimension of 1 goes. */
static pnn_status infer_squeeze(const pnn_node *node, pnn_error *error) {
    const pnn_shape *input = &pnn_input(node, 0)->shape;
    unsigned axes = 0;
    if (node->inputs[1]) PNN_TRY(pnn_read_axis_set(node, 1, input->rank, &axes, error));
    pnn_shape shape = {0};
    for (int axis = 0; axis < input->rank; axis++) {
        int64_t size = input->dims[axis];
        bool goes = node->inputs[1] ? axes >> axis & 1 : size == 1;
        if (goes && !pnn_dims_agree(size, 1))
            return pnn_fail(error, PNN_BAD_MODEL, "axis %d of %s is not 1", axis,
                            pnn_shape_text(input).text);
        if (!goes) shape.dims[shape.rank++] = size;
    }
    if (!node->inputs[1] && pnn_shape_is_open(input)) shape = (pnn_shape){.rank = PNN_OPEN};
    pnn_output(node)->shape = shape;
    return PNN_OK;
}

/* The axes are the output's. */
static pnn_status infer_expand_dims(const pnn_node *node, pnn_error *error) {
    pnn_shape shape = pnn_input(node, 0)->shape;
    size_t added = pnn_tensor_elements(node->inputs[1]);
    if (added > (size_t)(PNN_MAX_RANK - shape.rank))
        return pnn_fail(error, PNN_LIMIT_EXCEEDED, "rank %zu passes the limit of %d",
                        (size_t)shape.rank + added, PNN_MAX_RANK);
    int rank = shape.rank + (int)added;
    unsigned axes;
    PNN_TRY(pnn_read_axis_set(node, 1, rank, &axes, error));
    if ((size_t)__builtin_popcount(axes) != added)
        return pnn_fail(error, PNN_BAD_MODEL, "it names an axis twice");
    for (int axis = 0; axis < rank; axis++)
        if (axes >> axis & 1) PNN_TRY(pnn_insert_dim(&shape, axis, 1, error));
    pnn_output(node)->shape = shape;
    return PNN_OK;
}

static int squeezed_rank(const pnn_node *node) {
    int listed = node->inputs[1] ? pnn_listed_rank(node) : PNN_OPEN;
    return listed == PNN_OPEN ? PNN_OPEN : pnn_same_rank(node) - listed;
}

static int expanded_rank(const pnn_node *node) {
    int listed = pnn_listed_rank(node);
    return listed == PNN_OPEN ? PNN_OPEN : pnn_same_rank(node) + listed;
}

const pnn_op pnn_op_reshape = {
    .name = "reshape",
    .required_inputs = 2,
    .flags = PNN_OP_VIEW,
    .shape_inputs = 1 << 1,
    .attributes = reshape_rules,
    .infer = infer_reshape,
    .rank = pnn_listed_rank,
    .check = pnn_check_first_moved,
};

const pnn_op pnn_op_squeeze = {
    .name = "squeeze",
    .required_inputs = 1,
    .optional_inputs = 1,
    .flags = PNN_OP_VIEW,
    .shape_inputs = 1 << 1,
    .infer = infer_squeeze,
    .rank = squeezed_rank,
    .check = pnn_check_first_moved,
};

const pnn_op pnn_op_expand_dims = {
    .name = "expand_dims",
    .required_inputs = 2,
    .flags = PNN_OP_VIEW,
    .shape_inputs = 1 << 1,
    .infer = infer_expand_dims,
    .rank = expanded_rank,
    .check = pnn_check_first_moved,
};
