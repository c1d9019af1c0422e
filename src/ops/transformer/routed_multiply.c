/* Each row of the input times some of several matrices, as in a mixture of experts. */
#include "ops/transformer/operands.h"

enum { INPUT, WEIGHTS, ROUTES, BIASES };

static const pnn_attribute_rule rules[] = {PNN_FLAG_RULE("transpose_right"), {0}};

static pnn_status infer(const pnn_node *node, pnn_error *error) {
    for (size_t i = INPUT; i <= BIASES; i++)
        if (node->inputs[i]) PNN_TRY(pnn_require_rank(node, i, i == WEIGHTS ? 3 : 2, error));
    const pnn_shape *input = &pnn_input(node, INPUT)->shape;
    const pnn_shape *weights = &pnn_input(node, WEIGHTS)->shape;
    const pnn_shape *routes = &pnn_input(node, ROUTES)->shape;
    bool is_transposed = pnn_node_integer(node, "transpose_right");
    int64_t columns = weights->dims[2 - is_transposed];
    if (!pnn_dims_agree(input->dims[1], weights->dims[1 + is_transposed]) ||
        !pnn_dims_agree(input->dims[0], routes->dims[0]))
        return pnn_fail(error, PNN_BAD_MODEL, "the input %s, weights %s and routes %s do not fit",
                        pnn_shape_text(input).text, pnn_shape_text(weights).text,
                        pnn_shape_text(routes).text);
    const pnn_shape *biases = node->inputs[BIASES] ? &pnn_input(node, BIASES)->shape : NULL;
    if (biases && !(pnn_dims_agree(biases->dims[0], weights->dims[0]) &&
                    pnn_dims_agree(biases->dims[1], columns)))
        return pnn_fail(error, PNN_BAD_MODEL, "the biases %s do not fit the weights %s",
                        pnn_shape_text(biases).text, pnn_shape_text(weights).text);
    pnn_output(node)->shape = (pnn_shape){3, {routes->dims[0], routes->dims[1], columns}};
    return PNN_OK;
}

static const char *check(const pnn_node *node) {
    if (!pnn_is_index_type(pnn_input(node, ROUTES)->type))
        return "the routes must be int32 or int64";
    if (node->inputs[BIASES] && pnn_input(node, BIASES)->type != pnn_output(node)->type)
        return "the biases must have the output's type";
    return pnn_check_floats(node, WEIGHTS + 1);
}

static uint64_t depth(const pnn_node *node) {
    return (uint64_t)pnn_input(node, INPUT)->shape.dims[1];
}

static pnn_status multiply(const pnn_call *call) {
    const pnn_node *node = call->node;
    size_t length = depth(node);
    size_t choices = (size_t)pnn_output(node)->shape.dims[1];
    size_t columns = (size_t)pnn_output(node)->shape.dims[2];
    bool is_transposed = pnn_node_integer(node, "transpose_right");
    for (size_t i = call->begin; i < call->end; i++) {
        size_t column = i % columns;
        size_t row = i / columns / choices;
        size_t matrix;
        PNN_TRY(pnn_load_index(call, ROUTES, i / columns, pnn_input(node, WEIGHTS)->shape.dims[0],
                               &matrix));
        double sum =
            call->inputs[BIASES] ? pnn_real_input(call, BIASES, matrix * columns + column) : 0;
        for (size_t k = 0; k < length; k++) {
            size_t place = is_transposed ? column * length + k : k * columns + column;
            sum += pnn_real_input(call, INPUT, row * length + k) *
                   pnn_real_input(call, WEIGHTS, matrix * length * columns + place);
        }
        pnn_real_output(call, 0, i, sum);
    }
    return PNN_OK;
}

const pnn_op pnn_op_routed_multiply = {
    .name = "routed_multiply",
    .required_inputs = 3,
    .optional_inputs = 1,
    .attributes = rules,
    .infer = infer,
    .check = check,
    .reference = multiply,
    .depth = depth,
    .multiplies = true,
};
