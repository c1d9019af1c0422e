#include "ops/weighted/weighted.h"

static const pnn_attribute_rule rules[] = {PNN_FLAG_RULE("keep_dims"), PNN_WEIGHTED_RULES, {0}};

/* The input is rows as long as the weights' rows. With "keep_dims" that is its last dimension. */
static pnn_status infer(const pnn_node *node, pnn_error *error) {
    PNN_TRY(pnn_require_rank(node, 1, 2, error));
    const pnn_shape *input = &pnn_input(node, 0)->shape;
    const pnn_shape *weights = &pnn_input(node, 1)->shape;
    int64_t channels = weights->dims[0];
    int64_t length = weights->dims[1];
    int64_t elements = pnn_shape_elements(input);
    bool keep_dims = pnn_node_integer(node, "keep_dims");
    bool is_known = elements != PNN_OPEN && length > 0;
    if (length == 0 || (is_known && elements % length != 0) ||
        (keep_dims && (input->rank == 0 || !pnn_dims_agree(input->dims[input->rank - 1], length))))
        return pnn_fail(error, PNN_BAD_MODEL, "the weights %s do not fit the input %s",
                        pnn_shape_text(weights).text, pnn_shape_text(input).text);

    pnn_shape *output = &pnn_output(node)->shape;
    *output = keep_dims ? *input : (pnn_shape){2, {is_known ? elements / length : PNN_OPEN}};
    output->dims[output->rank - 1] = channels;
    return pnn_check_bias(node, channels, error);
}

static const char *check(const pnn_node *node) { return pnn_check_weighted(node, 0); }

static uint64_t depth(const pnn_node *node) { return (uint64_t)pnn_input(node, 1)->shape.dims[1]; }

static pnn_status fully_connected(const pnn_call *call) {
    size_t channels = (size_t)pnn_input(call->node, 1)->shape.dims[0];
    size_t length = depth(call->node);
    pnn_weighted_sum sum = pnn_weighted_begin(call);
    for (size_t i = call->begin; i < call->end; i++) {
        size_t channel = i % channels;
        pnn_line row = {i / channels * length, 1};
        pnn_weighted_enter_row(&sum, row, length, 1);
        pnn_weighted_add(&sum, channel, row, (pnn_line){channel * length, 1}, length);
        pnn_weighted_store(&sum, channel, i);
    }
    return PNN_OK;
}

const pnn_op pnn_op_fully_connected = {
    .name = "fully_connected",
    .required_inputs = 2,
    .optional_inputs = 1,
    .flags = PNN_OP_TAKES_INT4,
    .attributes = rules,
    .infer = infer,
    .check = check,
    .reference = fully_connected,
    .depth = depth,
    .multiplies = true,
};
