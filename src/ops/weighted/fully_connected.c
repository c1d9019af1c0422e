#include "ops/weighted/weighted.h"

enum { WEIGHTS = 1, SCALES = 3 };

static const pnn_attribute_rule rules[] = {PNN_FLAG_RULE("keep_dims"), PNN_WEIGHTED_RULES, {0}};

/* Each row of the weights is equal blocks, with a scale each. */
static pnn_status check_blocks(const pnn_node *node, pnn_error *error) {
    const pnn_shape *weights = &pnn_input(node, WEIGHTS)->shape;
    const pnn_shape *scales = &pnn_input(node, SCALES)->shape;
    if (scales->rank == 2 && pnn_dims_agree(scales->dims[0], weights->dims[0]) &&
        scales->dims[1] != 0 &&
        (weights->dims[1] == PNN_OPEN || weights->dims[1] % scales->dims[1] == 0))
        return PNN_OK;
    return pnn_fail(error, PNN_BAD_MODEL, "the scales %s do not divide the weights %s into blocks",
                    pnn_shape_text(scales).text, pnn_shape_text(weights).text);
}

/* The input is rows as long as the weights' rows. With "keep_dims" that is its last dimension. */
static pnn_status infer(const pnn_node *node, pnn_error *error) {
    PNN_TRY(pnn_require_rank(node, WEIGHTS, 2, error));
    const pnn_shape *input = &pnn_input(node, 0)->shape;
    const pnn_shape *weights = &pnn_input(node, WEIGHTS)->shape;
    int64_t channels = weights->dims[0];
    int64_t length = weights->dims[1];
    int64_t elements = pnn_shape_elements(input);
    bool keep_dims = pnn_node_integer(node, "keep_dims");
    bool is_known = elements != PNN_OPEN && length > 0;
    if (length == 0 || (is_known && elements % length != 0) ||
        (keep_dims && (input->rank == 0 || !pnn_dims_agree(input->dims[input->rank - 1], length))))
        return pnn_fail(error, PNN_BAD_MODEL, "the weights %s do not fit the input %s",
                        pnn_shape_text(weights).text, pnn_shape_text(input).text);
    if (node->inputs[SCALES]) PNN_TRY(check_blocks(node, error));

    pnn_shape *output = &pnn_output(node)->shape;
    *output = keep_dims ? *input : (pnn_shape){2, {is_known ? elements / length : PNN_OPEN}};
    output->dims[output->rank - 1] = channels;
    return pnn_check_bias(node, channels, error);
}

static const char *check(const pnn_node *node) {
    if (!node->inputs[SCALES]) return pnn_check_weighted(node, 0);
    const pnn_tensor_info *weights = pnn_input(node, WEIGHTS);
    if (pnn_input(node, 0)->type != PNN_FLOAT32 || pnn_input(node, SCALES)->type != PNN_FLOAT32)
        return "with scales for blocks, they and the input must be float32";
    if (weights->type == PNN_FLOAT32 || weights->quantization.count)
        return "with scales for blocks, the weights must be integers without scales of their own";
    return pnn_check_weighted_types(node);
}

static uint64_t depth(const pnn_node *node) {
    return (uint64_t)pnn_input(node, WEIGHTS)->shape.dims[1];
}

static pnn_status fully_connected(const pnn_call *call) {
    const float *scales = call->inputs[SCALES];
    size_t channels = (size_t)pnn_input(call->node, WEIGHTS)->shape.dims[0];
    size_t length = depth(call->node);
    size_t blocks = scales ? (size_t)pnn_input(call->node, SCALES)->shape.dims[1] : 1;
    size_t block_length = length / blocks;
    pnn_weighted_sum sum = pnn_weighted_begin(call);
    for (size_t i = call->begin; i < call->end; i++) {
        size_t channel = i % channels;
        size_t row = i / channels * length;
        pnn_weighted_enter_row(&sum, (pnn_line){row, 0}, 1, length);
        for (size_t block = 0; block < blocks; block++) {
            size_t offset = block * block_length;
            pnn_weighted_add(&sum, channel, (pnn_line){row + offset, 1},
                             (pnn_line){channel * length + offset, 1}, block_length);
            if (scales) pnn_weighted_end_block(&sum, scales[channel * blocks + block]);
        }
        pnn_weighted_store(&sum, channel, i);
    }
    return PNN_OK;
}

const pnn_op pnn_op_fully_connected = {
    .name = "fully_connected",
    .required_inputs = 2,
    .optional_inputs = 2,
    .flags = PNN_OP_TAKES_INT4,
    .attributes = rules,
    .infer = infer,
    .check = check,
    .reference = fully_connected,
    .depth = depth,
    .multiplies = true,
};
