/* Reading single elements by their indexes, and changing a copy of the input by indexes. */
#include "ops/elementwise/binary.h"
#include "ops/movement/movement.h"

enum { INPUT = 0, INDEXES = 1, UPDATES = 2 };

/* clang-format off */
#define COMBINE_RULE {.name = "combine", .kind = PNN_ATTRIBUTE_TEXT}
/* clang-format on */

static const pnn_attribute_rule gather_rules[] = {PNN_AXIS_RULE, PNN_NEGATIVE_INDEXES_RULE, {0}};
static const pnn_attribute_rule element_rules[] = {
    PNN_AXIS_RULE, PNN_NEGATIVE_INDEXES_RULE, COMBINE_RULE, {0}};
static const pnn_attribute_rule tuple_rules[] = {PNN_NEGATIVE_INDEXES_RULE, COMBINE_RULE, {0}};

/* ---- Each index stands for its own position, with itself as the place on one axis ---- */

static pnn_status infer_gather_elements(const pnn_node *node, pnn_error *error) {
    const pnn_shape *input = &pnn_input(node, INPUT)->shape;
    const pnn_shape *indexes = &pnn_input(node, INDEXES)->shape;
    int along;
    PNN_TRY(pnn_resolve_axis(pnn_node_integer(node, "axis"), input->rank, &along, error));
    bool fits = indexes->rank == input->rank;
    for (int axis = 0; fits && axis < input->rank; axis++)
        fits = axis == along || input->dims[axis] == PNN_OPEN ||
               indexes->dims[axis] <= input->dims[axis];
    if (!fits)
        return pnn_fail(error, PNN_BAD_MODEL, "indexes of shape %s do not fit in %s",
                        pnn_shape_text(indexes).text, pnn_shape_text(input).text);
    pnn_output(node)->shape = *indexes;
    return PNN_OK;
}

/* The element of the input that the `which`th index stands for. */
static pnn_status locate(const pnn_call *call, const pnn_indexes *indexes, int along, size_t which,
                         size_t *element) {
    const pnn_shape *input = &pnn_input(call->node, INPUT)->shape;
    int64_t at[PNN_MAX_RANK];
    pnn_unravel(&pnn_input(call->node, INDEXES)->shape, which, at);
    size_t place;
    PNN_TRY(pnn_load_place(indexes, which, input->dims[along], &place, call->error));
    *element = 0;
    for (int axis = 0; axis < input->rank; axis++)
        *element =
            *element * (size_t)input->dims[axis] + (axis == along ? place : (size_t)at[axis]);
    return PNN_OK;
}

static const char *check_gather(const pnn_node *node) {
    return pnn_check_moved_by_index(node, INPUT, INDEXES);
}

static pnn_status gather_elements(const pnn_call *call) {
    pnn_indexes indexes = pnn_indexes_of(call->node, call->inputs, INDEXES);
    int axis = pnn_node_axis(call->node);
    for (size_t i = call->begin; i < call->end; i++) {
        size_t element;
        PNN_TRY(locate(call, &indexes, axis, i, &element));
        pnn_move(call, i, call->inputs[INPUT], element, 1);
    }
    return PNN_OK;
}

/* ---- Updates are applied in order, so there is one unit of work ---- */

/* NULL where updates replace elements, and for a name that is not listed. */
static const pnn_binary_function *combination(const pnn_node *node) {
    const char *name = pnn_node_attribute(node, "combine")->text;
    if (strcmp(name, "add") == 0) return &pnn_function_add;
    if (strcmp(name, "multiply") == 0) return &pnn_function_multiply;
    if (strcmp(name, "maximum") == 0) return &pnn_function_maximum;
    return strcmp(name, "minimum") == 0 ? &pnn_function_minimum : NULL;
}

static const char *check_update(const pnn_node *node) {
    const pnn_tensor_info *output = pnn_output(node);
    if (*pnn_node_attribute(node, "combine")->text) {
        if (!combination(node)) return "it combines by add, multiply, maximum or minimum";
        if (output->type == PNN_COMPLEX64 || pnn_is_scaled(output))
            return "it does not combine complex or quantised elements";
    }
    const char *reason = check_gather(node);
    return reason ? reason : pnn_check_moved(node, UPDATES);
}

static void update(const pnn_call *call, const pnn_binary_function *function, size_t to,
                   size_t from, size_t count) {
    if (!function) {
        pnn_move(call, to, call->inputs[UPDATES], from, count);
        return;
    }
    pnn_type type = pnn_output(call->node)->type;
    void *output = call->outputs[0];
    const void *updates = call->inputs[UPDATES];
    for (size_t i = 0; i < count; i++)
        if (pnn_is_real(type))
            pnn_store_real(type, output, to + i,
                           function->real(pnn_load_real(type, output, to + i),
                                          pnn_load_real(type, updates, from + i)));
        else
            pnn_store_integer(type, output, to + i,
                              function->integer(pnn_load_integer(type, output, to + i),
                                                pnn_load_integer(type, updates, from + i), type));
}

static pnn_status require_updates(const pnn_node *node, pnn_shape needed, pnn_error *error) {
    const pnn_shape *updates = &pnn_input(node, UPDATES)->shape;
    if (pnn_shapes_agree(updates, &needed)) return pnn_infer_same_shape(node, error);
    return pnn_fail(error, PNN_BAD_MODEL, "the updates are %s, and must be %s",
                    pnn_shape_text(updates).text, pnn_shape_text(&needed).text);
}

static pnn_status infer_update_elements(const pnn_node *node, pnn_error *error) {
    PNN_TRY(infer_gather_elements(node, error));
    return require_updates(node, pnn_input(node, INDEXES)->shape, error);
}

static pnn_status update_elements(const pnn_call *call) {
    const pnn_node *node = call->node;
    pnn_indexes indexes = pnn_indexes_of(node, call->inputs, INDEXES);
    const pnn_binary_function *function = combination(node);
    int axis = pnn_node_axis(node);
    pnn_move(call, 0, call->inputs[INPUT], 0, pnn_tensor_elements(node->inputs[INPUT]));
    size_t count = pnn_tensor_elements(node->inputs[INDEXES]);
    for (size_t i = 0; i < count; i++) {
        size_t element;
        PNN_TRY(locate(call, &indexes, axis, i, &element));
        update(call, function, element, i, 1);
    }
    return PNN_OK;
}

static pnn_status infer_update_nd(const pnn_node *node, pnn_error *error) {
    const pnn_shape *input = &pnn_input(node, INPUT)->shape;
    const pnn_shape *indexes = &pnn_input(node, INDEXES)->shape;
    if (indexes->rank == 0 || indexes->dims[indexes->rank - 1] > input->rank)
        return pnn_fail(error, PNN_BAD_MODEL, "indexes of shape %s are not positions in %s",
                        pnn_shape_text(indexes).text, pnn_shape_text(input).text);
    int length = (int)indexes->dims[indexes->rank - 1];
    if (length == PNN_OPEN) return pnn_infer_same_shape(node, error);
    pnn_shape needed = {0};
    PNN_TRY(pnn_append_dims(&needed, indexes, 0, indexes->rank - 1, error));
    PNN_TRY(pnn_append_dims(&needed, input, length, input->rank, error));
    return require_updates(node, needed, error);
}

static pnn_status update_nd(const pnn_call *call) {
    const pnn_node *node = call->node;
    const pnn_shape *input = &pnn_input(node, INPUT)->shape;
    const pnn_shape *tuples = &pnn_input(node, INDEXES)->shape;
    pnn_indexes indexes = pnn_indexes_of(node, call->inputs, INDEXES);
    const pnn_binary_function *function = combination(node);
    int length = (int)tuples->dims[tuples->rank - 1];
    size_t row_length = pnn_span(input, length, input->rank);
    size_t count = pnn_span(tuples, 0, tuples->rank - 1);
    pnn_move(call, 0, call->inputs[INPUT], 0, pnn_tensor_elements(node->inputs[INPUT]));
    for (size_t tuple = 0; tuple < count; tuple++) {
        size_t row;
        PNN_TRY(pnn_load_position(&indexes, tuple, length, input, &row, call->error));
        update(call, function, row * row_length, tuple * row_length, row_length);
    }
    return PNN_OK;
}

const pnn_op pnn_op_gather_elements = {
    .name = "gather_elements",
    .required_inputs = 2,
    .attributes = gather_rules,
    .infer = infer_gather_elements,
    .check = check_gather,
    .reference = gather_elements,
};

const pnn_op pnn_op_update_elements = {
    .name = "update_elements",
    .required_inputs = 3,
    .flags = PNN_OP_UNDIVIDED,
    .attributes = element_rules,
    .infer = infer_update_elements,
    .check = check_update,
    .reference = update_elements,
};

const pnn_op pnn_op_update_nd = {
    .name = "update_nd",
    .required_inputs = 3,
    .flags = PNN_OP_UNDIVIDED,
    .attributes = tuple_rules,
    .infer = infer_update_nd,
    .check = check_update,
    .reference = update_nd,
};
