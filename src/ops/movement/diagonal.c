/* The diagonals of matrices, which are the last two axes. */
#include "ops/movement/movement.h"

static pnn_status infer_diagonal_matrix(const pnn_node *node, pnn_error *error) {
    pnn_shape shape = pnn_input(node, 0)->shape;
    if (shape.rank == 0) return pnn_fail(error, PNN_BAD_MODEL, "a scalar is not a diagonal");
    PNN_TRY(pnn_append_dim(&shape, shape.dims[shape.rank - 1], error));
    pnn_output(node)->shape = shape;
    return PNN_OK;
}

static pnn_status infer_set_diagonal(const pnn_node *node, pnn_error *error) {
    const pnn_shape *matrices = &pnn_input(node, 0)->shape;
    const pnn_shape *given = &pnn_input(node, 1)->shape;
    pnn_shape needed = *matrices;
    if (matrices->rank >= 2) {
        int64_t columns = needed.dims[--needed.rank];
        int64_t *length = &needed.dims[needed.rank - 1];
        /* An open dimension is the lesser. */
        if (columns < *length) *length = columns;
    }
    if (matrices->rank < 2 || !pnn_shapes_agree(given, &needed))
        return pnn_fail(error, PNN_BAD_MODEL, "%s is not the diagonal of %s",
                        pnn_shape_text(given).text, pnn_shape_text(matrices).text);
    return pnn_infer_same_shape(node, error);
}

static const char *check(const pnn_node *node) {
    return pnn_check_same_encoding(node, node->input_count);
}

/* The diagonals are the last input. The other elements are the first's, or without it zero. */
static pnn_status write_matrices(const pnn_call *call) {
    const pnn_tensor_info *output = pnn_output(call->node);
    size_t rows = (size_t)output->shape.dims[output->shape.rank - 2];
    size_t columns = (size_t)output->shape.dims[output->shape.rank - 1];
    size_t diagonals = call->node->input_count - 1;
    pnn_element zero = pnn_real_zero(output);
    for (size_t i = call->begin; i < call->end; i++) {
        size_t column = i % columns;
        if (i / columns % rows == column)
            pnn_move(call, i, call->inputs[diagonals],
                     i / columns / rows * pnn_min(rows, columns) + column, 1);
        else if (diagonals > 0)
            pnn_move(call, i, call->inputs[0], i, 1);
        else
            pnn_move(call, i, &zero, 0, 1);
    }
    return PNN_OK;
}

const pnn_op pnn_op_diagonal_matrix = {
    .name = "diagonal_matrix",
    .required_inputs = 1,
    .infer = infer_diagonal_matrix,
    .check = check,
    .reference = write_matrices,
};

const pnn_op pnn_op_set_diagonal = {
    .name = "set_diagonal",
    .required_inputs = 2,
    .infer = infer_set_diagonal,
    .check = check,
    .reference = write_matrices,
};
