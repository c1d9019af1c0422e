/* Picking rows by their indexes. A quantised table may be widened on the way, and so stay small. */
#include "ops/movement/gather.h"

static const pnn_attribute_rule rules[] = {
    PNN_AXIS_RULE,
    {.name = "batch_dims", .lowest = -PNN_MAX_RANK, .highest = PNN_MAX_RANK},
    PNN_NEGATIVE_INDEXES_RULE,
    {0}};
static const pnn_attribute_rule tuple_rules[] = {
    {.name = "batch_dims", .highest = PNN_MAX_RANK}, PNN_NEGATIVE_INDEXES_RULE, {0}};

static int batch_dims(const pnn_node *node) {
    int count = (int)pnn_node_integer(node, "batch_dims");
    return count < 0 ? count + pnn_input(node, 1)->shape.rank : count;
}

static pnn_status infer_gather(const pnn_node *node, pnn_error *error) {
    const pnn_shape *input = &pnn_input(node, 0)->shape;
    const pnn_shape *indexes = &pnn_input(node, 1)->shape;
    int axis;
    PNN_TRY(pnn_resolve_axis(pnn_node_integer(node, "axis"), input->rank, &axis, error));
    int shared = batch_dims(node);
    bool fits = shared >= 0 && shared <= axis && shared <= indexes->rank;
    for (int i = 0; fits && i < shared; i++)
        fits = pnn_dims_agree(input->dims[i], indexes->dims[i]);
    if (!fits)
        return pnn_fail(error, PNN_BAD_MODEL, "%s and %s do not share %d axes before axis %d",
                        pnn_shape_text(input).text, pnn_shape_text(indexes).text, shared, axis);
    pnn_shape shape = {0};
    PNN_TRY(pnn_append_dims(&shape, input, 0, axis, error));
    PNN_TRY(pnn_append_dims(&shape, indexes, shared, indexes->rank, error));
    PNN_TRY(pnn_append_dims(&shape, input, axis + 1, input->rank, error));
    pnn_output(node)->shape = shape;
    return PNN_OK;
}

static pnn_status infer_gather_nd(const pnn_node *node, pnn_error *error) {
    const pnn_shape *input = &pnn_input(node, 0)->shape;
    const pnn_shape *indexes = &pnn_input(node, 1)->shape;
    int shared = batch_dims(node);
    bool fits = shared < indexes->rank && shared <= input->rank &&
                indexes->dims[indexes->rank - 1] <= input->rank - shared;
    for (int i = 0; fits && i < shared; i++)
        fits = pnn_dims_agree(input->dims[i], indexes->dims[i]);
    if (!fits)
        return pnn_fail(error, PNN_BAD_MODEL, "indexes of shape %s are not positions in %s",
                        pnn_shape_text(indexes).text, pnn_shape_text(input).text);
    int length = (int)indexes->dims[indexes->rank - 1];
    pnn_shape shape = {.rank = length == PNN_OPEN ? PNN_OPEN : 0};
    if (length != PNN_OPEN) {
        PNN_TRY(pnn_append_dims(&shape, indexes, 0, indexes->rank - 1, error));
        PNN_TRY(pnn_append_dims(&shape, input, shared + length, input->rank, error));
    }
    pnn_output(node)->shape = shape;
    return PNN_OK;
}

static const char *check(const pnn_node *node) {
    const pnn_tensor_info *table = pnn_input(node, 0);
    pnn_type result = pnn_output(node)->type;
    bool is_narrow = table->type == PNN_INT4 || pnn_is_quantizable(table->type);
    bool widens = (table->type == PNN_INT4 && result == PNN_INT8) ||
                  (is_narrow && table->quantization.count && result == PNN_FLOAT32);
    if (widens && pnn_is_integer(pnn_input(node, 1)->type)) return NULL;
    return pnn_check_moved_by_index(node, 0, 1);
}

pnn_gathering pnn_gathering_of(const pnn_node *node) {
    const pnn_shape *input = &pnn_input(node, 0)->shape;
    const pnn_shape *indexes = &pnn_input(node, 1)->shape;
    bool has_tuples = node->op == &pnn_op_gather_nd;
    int shared = batch_dims(node);
    int axis = has_tuples ? shared : pnn_node_axis(node);
    int length = has_tuples ? (int)indexes->dims[indexes->rank - 1] : 1;
    pnn_gathering gathering = {.tables = pnn_span(input, 0, axis),
                               .tables_in_batch = pnn_span(input, shared, axis),
                               .rows = {.rank = length},
                               .row_length = pnn_span(input, axis + length, input->rank),
                               .picks = pnn_span(indexes, shared, indexes->rank - has_tuples)};
    for (int i = 0; i < length; i++) gathering.rows.dims[i] = input->dims[axis + i];
    return gathering;
}

static size_t units(const pnn_node *node) {
    pnn_gathering gathering = pnn_gathering_of(node);
    return gathering.tables * gathering.picks;
}

static void widen(const pnn_call *call, size_t to, size_t from, size_t count) {
    const pnn_tensor_info *table = pnn_input(call->node, 0);
    size_t scales = table->quantization.count;
    size_t run =
        scales > 1 ? pnn_span(&table->shape, table->quantization.axis + 1, table->shape.rank) : 1;
    for (size_t i = 0; i < count; i++) {
        int64_t stored = pnn_load_integer(table->type, call->inputs[0], from + i);
        if (pnn_output(call->node)->type == PNN_INT8) {
            ((int8_t *)call->outputs[0])[to + i] = (int8_t)stored;
        } else {
            size_t channel = scales > 1 ? (from + i) / run % scales : 0;
            ((float *)call->outputs[0])[to + i] =
                (float)(stored - pnn_zero_point(table, channel)) * pnn_scale(table, channel);
        }
    }
}

static pnn_status gather(const pnn_call *call) {
    pnn_gathering gathering = pnn_gathering_of(call->node);
    size_t rows = (size_t)pnn_shape_elements(&gathering.rows);
    size_t length = gathering.row_length;
    pnn_indexes indexes = pnn_indexes_of(call->node, call->inputs, 1);
    for (size_t unit = call->begin; unit < call->end; unit++) {
        size_t table = unit / gathering.picks;
        size_t tuple = table / gathering.tables_in_batch * gathering.picks + unit % gathering.picks;
        size_t row;
        PNN_TRY(pnn_load_position(&indexes, tuple, gathering.rows.rank, &gathering.rows, &row,
                                  call->error));
        size_t first = (table * rows + row) * length;
        if (pnn_input(call->node, 0)->type == pnn_output(call->node)->type)
            pnn_move(call, unit * length, call->inputs[0], first, length);
        else
            widen(call, unit * length, first, length);
    }
    return PNN_OK;
}

const pnn_op pnn_op_gather = {
    .name = "gather",
    .required_inputs = 2,
    .flags = PNN_OP_TAKES_INT4,
    .attributes = rules,
    .infer = infer_gather,
    .check = check,
    .reference = gather,
    .units = units,
};

const pnn_op pnn_op_gather_nd = {
    .name = "gather_nd",
    .required_inputs = 2,
    .flags = PNN_OP_TAKES_INT4,
    .attributes = tuple_rules,
    .infer = infer_gather_nd,
    .check = check,
    .reference = gather,
    .units = units,
};
