/* New tensors, with values at the positions that indexes give. */
#include "ops/movement/movement.h"

enum { INDEXES = 0, VALUES = 1, SHAPE = 2, BACKGROUND = 3 };

/* ---- scatter_nd: rows are added to zeros. A unit of work is a column of every row. ---- */

static int tuple_length(const pnn_node *node) {
    const pnn_shape *indexes = &pnn_input(node, INDEXES)->shape;
    return (int)indexes->dims[indexes->rank - 1];
}

static pnn_status infer_scatter_nd(const pnn_node *node, pnn_error *error) {
    const pnn_shape *indexes = &pnn_input(node, INDEXES)->shape;
    const pnn_shape *values = &pnn_input(node, VALUES)->shape;
    pnn_shape shape;
    PNN_TRY(pnn_read_sizes(node, SHAPE, 0, &shape, error));
    if (indexes->rank == 0 || tuple_length(node) > shape.rank)
        return pnn_fail(error, PNN_BAD_MODEL, "indexes of shape %s are not positions in %s",
                        pnn_shape_text(indexes).text, pnn_shape_text(&shape).text);
    pnn_output(node)->shape = shape;
    if (tuple_length(node) == PNN_OPEN) return PNN_OK;
    pnn_shape needed = {0};
    PNN_TRY(pnn_append_dims(&needed, indexes, 0, indexes->rank - 1, error));
    PNN_TRY(pnn_append_dims(&needed, &shape, tuple_length(node), shape.rank, error));
    if (pnn_shapes_agree(values, &needed)) return PNN_OK;
    return pnn_fail(error, PNN_BAD_MODEL, "the values are %s, and must be %s",
                    pnn_shape_text(values).text, pnn_shape_text(&needed).text);
}

static const char *check_scatter_nd(const pnn_node *node) {
    pnn_type type = pnn_output(node)->type;
    if (type != PNN_FLOAT32 && type != PNN_BOOL && !pnn_is_integer(type))
        return "it takes float32, integers or bool";
    const char *reason = pnn_check_moved_by_index(node, VALUES, INDEXES);
    if (reason || pnn_same_encoding(pnn_input(node, VALUES), pnn_output(node))) return reason;
    return "the operands must share one scale and zero point";
}

static size_t row_length(const pnn_node *node) {
    const pnn_shape *shape = &pnn_output(node)->shape;
    return pnn_span(shape, tuple_length(node), shape->rank);
}

static void accumulate(const pnn_call *call, size_t to, size_t from) {
    const pnn_tensor_info *info = pnn_output(call->node);
    if (info->type == PNN_FLOAT32) {
        ((float *)call->outputs[0])[to] += ((const float *)call->inputs[VALUES])[from];
        return;
    }
    int64_t sum = (int64_t)((uint64_t)pnn_load_integer(info->type, call->outputs[0], to) +
                            (uint64_t)pnn_load_integer(info->type, call->inputs[VALUES], from));
    if (pnn_is_quantized(info))
        pnn_store_clamped(call, to, sum - pnn_zero_point(info, 0), pnn_type_range(info->type));
    else
        pnn_store_integer(info->type, call->outputs[0], to, sum);
}

static pnn_status scatter_nd(const pnn_call *call) {
    const pnn_tensor_info *output = pnn_output(call->node);
    const pnn_shape *indexes = &pnn_input(call->node, INDEXES)->shape;
    size_t length = row_length(call->node);
    size_t rows = pnn_span(&output->shape, 0, tuple_length(call->node));
    pnn_element zero = pnn_real_zero(output);
    for (size_t row = 0; row < rows; row++)
        for (size_t i = call->begin; i < call->end; i++)
            pnn_move(call, row * length + i, &zero, 0, 1);
    pnn_indexes tuples = pnn_indexes_of(call->node, call->inputs, INDEXES);
    for (size_t tuple = 0; tuple < pnn_span(indexes, 0, indexes->rank - 1); tuple++) {
        size_t row;
        PNN_TRY(pnn_load_position(&tuples, tuple, tuple_length(call->node), &output->shape, &row,
                                  call->error));
        for (size_t i = call->begin; i < call->end; i++)
            accumulate(call, row * length + i, tuple * length + i);
    }
    return PNN_OK;
}

/* ---- sparse_to_dense: single elements replace a background, and the last to come stays ---- */

static int64_t count_positions(const pnn_node *node) {
    const pnn_shape *indexes = &pnn_input(node, INDEXES)->shape;
    return indexes->rank > 0 ? indexes->dims[0] : 1;
}

static pnn_status infer_sparse_to_dense(const pnn_node *node, pnn_error *error) {
    const pnn_shape *indexes = &pnn_input(node, INDEXES)->shape;
    pnn_shape shape;
    PNN_TRY(pnn_read_sizes(node, SHAPE, 0, &shape, error));
    if (indexes->rank > 2 || !pnn_dims_agree(indexes->rank == 2 ? indexes->dims[1] : 1, shape.rank))
        return pnn_fail(error, PNN_BAD_MODEL, "indexes of shape %s are not positions in %s",
                        pnn_shape_text(indexes).text, pnn_shape_text(&shape).text);
    if (pnn_input(node, VALUES)->shape.rank > 0)
        PNN_TRY(pnn_require_elements(node, VALUES, "the values", count_positions(node), error));
    PNN_TRY(pnn_require_elements(node, BACKGROUND, "the background", 1, error));
    pnn_output(node)->shape = shape;
    return PNN_OK;
}

static const char *check_sparse_to_dense(const pnn_node *node) {
    const char *reason = pnn_check_moved_by_index(node, VALUES, INDEXES);
    return reason ? reason : pnn_check_moved(node, BACKGROUND);
}

static pnn_status sparse_to_dense(const pnn_call *call) {
    const pnn_shape *shape = &pnn_output(call->node)->shape;
    bool shares_value = pnn_input(call->node, VALUES)->shape.rank == 0;
    size_t elements = (size_t)pnn_shape_elements(shape);
    for (size_t i = 0; i < elements; i++) pnn_move(call, i, call->inputs[BACKGROUND], 0, 1);
    pnn_indexes tuples = pnn_indexes_of(call->node, call->inputs, INDEXES);
    size_t count = (size_t)count_positions(call->node);
    /* A scalar has one position, however many empty tuples name it. */
    for (size_t tuple = shape->rank || !count ? 0 : count - 1; tuple < count; tuple++) {
        size_t position;
        PNN_TRY(pnn_load_position(&tuples, tuple, shape->rank, shape, &position, call->error));
        pnn_move(call, position, call->inputs[VALUES], shares_value ? 0 : tuple, 1);
    }
    return PNN_OK;
}

const pnn_op pnn_op_scatter_nd = {
    .name = "scatter_nd",
    .required_inputs = 3,
    .shape_inputs = 1 << SHAPE,
    .infer = infer_scatter_nd,
    .check = check_scatter_nd,
    .reference = scatter_nd,
    .units = row_length,
};

const pnn_op pnn_op_sparse_to_dense = {
    .name = "sparse_to_dense",
    .required_inputs = 4,
    .flags = PNN_OP_UNDIVIDED,
    .shape_inputs = 1 << SHAPE,
    .infer = infer_sparse_to_dense,
    .check = check_sparse_to_dense,
    .reference = sparse_to_dense,
};
