#include "ops/recurrent/svdf.h"

static const pnn_attribute_rule rules[] = {
    PNN_RECURRENT_RULES,
    {.name = "rank", .standard = 1, .lowest = 1, .highest = PNN_MAX_DIMENSION},
    {0},
};

static int64_t width_of(const pnn_node *node) {
    int64_t filters = pnn_input(node, PNN_SVDF_WEIGHTS)->shape.dims[0];
    return filters == PNN_OPEN ? PNN_OPEN : filters / pnn_node_integer(node, "rank");
}

pnn_status pnn_svdf_check_weights(const pnn_node *node, pnn_error *error) {
    PNN_TRY(pnn_require_matrix(node, PNN_SVDF_WEIGHTS, "the weights", error));
    PNN_TRY(pnn_require_matrix(node, PNN_SVDF_TIME_WEIGHTS, "the time weights", error));
    int64_t filters = pnn_input(node, PNN_SVDF_WEIGHTS)->shape.dims[0];
    int64_t rank = pnn_node_integer(node, "rank");
    if (filters != PNN_OPEN && filters % rank != 0)
        return pnn_fail(error, PNN_BAD_MODEL,
                        "rank %" PRId64 " does not divide %" PRId64 " filters", rank, filters);
    PNN_TRY(pnn_require_shape(node, PNN_SVDF_TIME_WEIGHTS, "the time weights",
                              (pnn_shape){2, {filters, PNN_OPEN}}, error));
    return pnn_require_shape(node, PNN_SVDF_BIAS, "the bias", (pnn_shape){1, {width_of(node)}},
                             error);
}

static pnn_status infer(const pnn_node *node, pnn_error *error) {
    PNN_TRY(pnn_svdf_check_weights(node, error));
    PNN_TRY(pnn_infer_sequences(node, PNN_SVDF_WEIGHTS, width_of(node), error));
    return pnn_infer_state(node, PNN_SVDF_STATE,
                           pnn_shape_elements(&pnn_input(node, PNN_SVDF_TIME_WEIGHTS)->shape),
                           error);
}

static const char *check_integers(const pnn_node *node) {
    const pnn_tensor_info *output = pnn_output(node);
    if (!pnn_is_quantized(pnn_input(node, 0)) || output->type != PNN_INT8 ||
        !pnn_is_quantized(output) ||
        !pnn_are_weights(node, PNN_SVDF_STATE, PNN_SVDF_WEIGHTS, PNN_INT16) ||
        !pnn_same_encoding(pnn_input(node, PNN_SVDF_STATE), &node->outputs[PNN_SVDF_STATE]->info))
        return "int8 data needs one scale, and an int16 state without a zero point";
    if (!pnn_are_weights(node, PNN_SVDF_WEIGHTS, PNN_SVDF_TIME_WEIGHTS, PNN_INT8) ||
        !pnn_are_weights(node, PNN_SVDF_TIME_WEIGHTS, PNN_SVDF_BIAS, PNN_INT16) ||
        !pnn_are_weights(node, PNN_SVDF_BIAS, PNN_SVDF_OPERANDS, PNN_INT32))
        return "int8 data needs int8 weights and int16 time weights without zero points, and an "
               "int32 bias";
    return *pnn_node_attribute(node, "activation")->text ? "int8 data takes no activation" : NULL;
}

static const char *check(const pnn_node *node) {
    if (pnn_input(node, 0)->type == PNN_INT8) return check_integers(node);
    if (!pnn_node_activation(node).kind) return "its activation is unknown";
    if (!pnn_is_real_layer(node, PNN_SVDF_WEIGHTS) ||
        !pnn_are_weights(node, PNN_SVDF_BIAS, PNN_SVDF_OPERANDS, PNN_FLOAT32))
        return "the data and the bias must be float32, or else the data int8";
    if (!pnn_are_weights(node, PNN_SVDF_WEIGHTS, PNN_SVDF_BIAS, PNN_FLOAT32) &&
        !pnn_are_weights(node, PNN_SVDF_WEIGHTS, PNN_SVDF_BIAS, PNN_INT8))
        return "the weights must be all float32, or all int8 without zero points";
    return NULL;
}

pnn_svdf_form pnn_svdf_form_of(const pnn_node *node) {
    return (pnn_svdf_form){
        .features = pnn_extent(node, PNN_SVDF_WEIGHTS, 1),
        .filters = pnn_extent(node, PNN_SVDF_WEIGHTS, 0),
        .memory = pnn_extent(node, PNN_SVDF_TIME_WEIGHTS, 1),
        .rank = (size_t)pnn_node_integer(node, "rank"),
        .width = (size_t)width_of(node),
    };
}

static uint64_t depth(const pnn_node *node) {
    pnn_svdf_form form = pnn_svdf_form_of(node);
    return form.rank * (form.features + form.memory);
}

static size_t scratch(const pnn_node *node) {
    pnn_svdf_form form = pnn_svdf_form_of(node);
    return form.filters * sizeof(float) + form.features * sizeof(int16_t);
}

static void advance_floats(const pnn_call *call, pnn_svdf_form form, size_t row, float *state) {
    float *newest = memset(call->scratch, 0, form.filters * sizeof(float));
    pnn_add_real_product(call, PNN_SVDF_WEIGHTS,
                         (const float *)call->inputs[0] + row * form.features,
                         (int16_t *)(newest + form.filters), newest);
    memmove(state, state + 1, (form.filters * form.memory - 1) * sizeof *state);
    for (size_t i = 0; i < form.filters; i++) state[(i + 1) * form.memory - 1] = newest[i];

    const pnn_tensor_info *time = pnn_input(call->node, PNN_SVDF_TIME_WEIGHTS);
    const float *biases = call->inputs[PNN_SVDF_BIAS];
    pnn_activation activation = pnn_node_activation(call->node);
    size_t length = form.rank * form.memory;
    for (size_t i = 0; i < form.width; i++) {
        float sum = 0;
        for (size_t k = i * length; k < (i + 1) * length; k++)
            sum += state[k] *
                   pnn_real_weight(time, call->inputs[PNN_SVDF_TIME_WEIGHTS], k, k / form.memory);
        ((float *)call->outputs[0])[row * form.width + i] =
            pnn_activate(activation, sum + (biases ? biases[i] : 0));
    }
}

pnn_multiplier pnn_svdf_multiplier(const pnn_node *node, size_t weights, size_t index) {
    double scale = pnn_scale(pnn_input(node, weights), index);
    double state = pnn_scale(pnn_input(node, PNN_SVDF_STATE), 0);
    return pnn_multiplier_of(weights == PNN_SVDF_WEIGHTS
                                 ? pnn_scale(pnn_input(node, PNN_SVDF_INPUT), 0) * scale / state
                                 : state * scale / pnn_scale(pnn_output(node), 0));
}

static void advance_integers(const pnn_call *call, pnn_svdf_form form, size_t row, int16_t *state) {
    const pnn_node *node = call->node;
    const pnn_tensor_info *input = pnn_input(node, PNN_SVDF_INPUT);
    memmove(state, state + 1, (form.filters * form.memory - 1) * sizeof *state);
    for (size_t i = 0; i < form.filters; i++) {
        int32_t sum = pnn_integer_product(call, PNN_SVDF_WEIGHTS, i,
                                          (const int8_t *)call->inputs[0] + row * form.features,
                                          pnn_zero_point(input, 0), 0);
        state[(i + 1) * form.memory - 1] =
            pnn_saturate_16(pnn_rescale(sum, pnn_svdf_multiplier(node, PNN_SVDF_WEIGHTS, i)));
    }

    const int16_t *time = call->inputs[PNN_SVDF_TIME_WEIGHTS];
    const uint32_t *biases = call->inputs[PNN_SVDF_BIAS];
    const pnn_tensor_info *output = pnn_output(node);
    pnn_multiplier multiplier = pnn_svdf_multiplier(node, PNN_SVDF_TIME_WEIGHTS, 0);
    size_t length = form.rank * form.memory;
    for (size_t i = 0; i < form.width; i++) {
        uint32_t sum = biases ? biases[i] : 0;
        for (size_t k = i * length; k < (i + 1) * length; k++)
            sum += (uint32_t)(state[k] * time[k]);
        ((int8_t *)call->outputs[0])[row * form.width + i] = pnn_saturate_8(
            (int64_t)pnn_rescale((int32_t)sum, multiplier) + pnn_zero_point(output, 0));
    }
}

static pnn_status svdf(const pnn_call *call) {
    pnn_sequences sequences = pnn_node_sequences(call->node);
    pnn_svdf_form form = pnn_svdf_form_of(call->node);
    for (size_t sequence = call->begin; sequence < call->end; sequence++) {
        void *state = pnn_begin_state(call, PNN_SVDF_STATE, sequence, form.filters * form.memory);
        for (size_t step = 0; step < sequences.steps; step++) {
            size_t row = pnn_sequence_row(&sequences, sequence, step);
            if (pnn_output(call->node)->type == PNN_INT8)
                advance_integers(call, form, row, state);
            else
                advance_floats(call, form, row, state);
        }
    }
    return PNN_OK;
}

const pnn_op pnn_op_svdf = {
    .name = "svdf",
    .required_inputs = PNN_SVDF_BIAS,
    .optional_inputs = 1,
    .outputs = 2,
    .attributes = rules,
    .infer = infer,
    .check = check,
    .reference = svdf,
    .units = pnn_recurrent_units,
    .scratch = scratch,
    .depth = depth,
    .multiplies = true,
};
