#include "ops/reduction/rows.h"
#include "ops/transformer/operands.h"

enum { INPUT, SCALES, BIASES };

static const pnn_attribute_rule rules[] = {
    {.name = "epsilon", .kind = PNN_ATTRIBUTE_REAL, .standard = 1e-5F},
    PNN_FLAG_RULE("keep_mean"),
    {0}};

static pnn_status infer(const pnn_node *node, pnn_error *error) {
    PNN_TRY(pnn_infer_rows(node, error));
    const pnn_shape *input = &pnn_input(node, INPUT)->shape;
    for (size_t i = SCALES; i <= BIASES; i++) {
        if (!node->inputs[i]) continue;
        const pnn_shape *shape = &pnn_input(node, i)->shape;
        if (!pnn_dims_agree(pnn_shape_elements(shape), input->dims[input->rank - 1]))
            return pnn_fail(error, PNN_BAD_MODEL, "the %s %s do not fit the rows of %s",
                            i == SCALES ? "scales" : "biases", pnn_shape_text(shape).text,
                            pnn_shape_text(input).text);
    }
    return PNN_OK;
}

static const char *check(const pnn_node *node) { return pnn_check_floats(node, BIASES + 1); }

static void normalize_row(const pnn_call *call, size_t first, size_t length) {
    double sum = 0;
    for (size_t i = 0; i < length; i++) sum += pnn_real_input(call, INPUT, first + i);
    double centre = pnn_node_integer(call->node, "keep_mean") ? 0 : sum / (double)length;
    double squares = 0;
    for (size_t i = 0; i < length; i++) {
        double difference = pnn_real_input(call, INPUT, first + i) - centre;
        squares += difference * difference;
    }
    double deviation = sqrt(squares / (double)length + pnn_node_real(call->node, "epsilon"));
    for (size_t i = 0; i < length; i++) {
        double value = (pnn_real_input(call, INPUT, first + i) - centre) / deviation;
        if (call->inputs[SCALES]) value *= pnn_real_input(call, SCALES, i);
        if (call->inputs[BIASES]) value += pnn_real_input(call, BIASES, i);
        pnn_real_output(call, 0, first + i, value);
    }
}

static pnn_status normalize(const pnn_call *call) {
    size_t length = pnn_row_length(call->node);
    for (size_t row = call->begin; row < call->end; row++)
        normalize_row(call, row * length, length);
    return PNN_OK;
}

const pnn_op pnn_op_layer_normalize = {
    .name = "layer_normalize",
    .required_inputs = 1,
    .optional_inputs = 2,
    .attributes = rules,
    .infer = infer,
    .check = check,
    .reference = normalize,
    .units = pnn_row_count,
};
