#include "ops/reduction/softmax.h"

#include "ops/elementwise/elements.h"
#include "ops/reduction/rows.h"

static const pnn_attribute_rule rules[] = {
    {.name = "beta", .kind = PNN_ATTRIBUTE_REAL, .standard = 1}, {0}};

static const char *check_softmax(const pnn_node *node) {
    if (pnn_input(node, 0)->type == PNN_FLOAT64) return pnn_check_same_encoding(node, 1);
    const pnn_tensor_info *input = pnn_input(node, 0);
    const pnn_tensor_info *output = pnn_output(node);
    if (pnn_is_quantized_8_bit(input) && pnn_is_quantized(output) && output->type == PNN_INT16) {
        if (!pnn_output_is_encoded(node, 0x1p-16F, INT16_MIN))
            return "from 8 bits, an int16 output needs scale 1/65536 and zero point -32768";
    } else {
        const char *reason = pnn_check_float_or_quantized(node, 1);
        if (reason || output->type == PNN_FLOAT32) return reason;
        if (output->type == PNN_INT16 && !pnn_output_is_encoded(node, 0x1p-15F, 0))
            return "from int16, the output needs scale 1/32768 and zero point 0";
        if (output->type != PNN_INT16 &&
            !pnn_output_is_encoded(node, 0x1p-8F, pnn_type_range(output->type).lowest))
            return "an 8-bit output needs scale 1/256, and the lowest value as its zero point";
    }
    float beta = pnn_node_real(node, "beta");
    return beta >= 0 ? NULL : "quantised softmax needs a beta that is not negative";
}

static const char *check_log_softmax(const pnn_node *node) {
    if (pnn_input(node, 0)->type == PNN_FLOAT64) return pnn_check_same_encoding(node, 1);
    const char *reason = pnn_check_float_or_8_bit(node, 1);
    pnn_type type = pnn_output(node)->type;
    if (reason || type == PNN_FLOAT32) return reason;
    return pnn_output_is_encoded(node, 0x1p-4F, pnn_type_range(type).highest)
               ? NULL
               : "an 8-bit output needs scale 1/16, and the highest value as its zero point";
}

static void softmax_reals(const pnn_call *call, size_t begin, size_t end) {
    pnn_type type = pnn_input(call->node, 0)->type;
    const void *input = call->inputs[0];
    bool logarithmic = call->node->op == &pnn_op_log_softmax;
    double beta = logarithmic ? 1 : pnn_node_real(call->node, "beta");
    double largest = -INFINITY;
    for (size_t i = begin; i < end; i++)
        largest = fmax(largest, pnn_load_real(type, input, i) * beta);
    /* The ones are summed apart, so that a logarithm near zero keeps its digits. */
    double ones = 0;
    double others = 0;
    for (size_t i = begin; i < end; i++) {
        double exponential = exp(pnn_load_real(type, input, i) * beta - largest);
        *(exponential == 1 ? &ones : &others) += exponential;
    }
    double logarithm = log1p(ones - 1 + others);
    for (size_t i = begin; i < end; i++) {
        double result = pnn_load_real(type, input, i) * beta - largest - logarithm;
        pnn_store_real(type, call->outputs[0], i, logarithmic ? result : exp(result));
    }
}

static int32_t stored_input(const pnn_call *call, size_t index) {
    return (int32_t)pnn_load_integer(pnn_input(call->node, 0)->type, call->inputs[0], index);
}

static int32_t largest_input(const pnn_call *call, size_t begin, size_t end) {
    int32_t largest = INT32_MIN;
    for (size_t i = begin; i < end; i++)
        if (stored_input(call, i) > largest) largest = stored_input(call, i);
    return largest;
}

static void softmax_8_bit(const pnn_call *call, size_t begin, size_t end,
                          const pnn_softmax_tables *tables) {
    const pnn_tensor_info *output = pnn_output(call->node);
    int32_t largest = largest_input(call, begin, end);
    uint64_t sum = 0;
    for (size_t i = begin; i < end; i++)
        sum += (uint64_t)pnn_rounding_shift(tables->exponentials[largest - stored_input(call, i)],
                                            PNN_SOFTMAX_SUM_BITS);
    pnn_multiplier reciprocal = pnn_softmax_reciprocal(sum, 8 * (int)pnn_type_size(output->type));
    int32_t logarithm = pnn_softmax_logarithm(sum);
    for (size_t i = begin; i < end; i++) {
        int32_t steps = largest - stored_input(call, i);
        int32_t logarithmic = pnn_saturate((int64_t)tables->differences[steps] - logarithm);
        int32_t centred = call->node->op == &pnn_op_log_softmax
                              ? pnn_rounding_shift(logarithmic, PNN_LOG_SOFTMAX_SHIFT)
                              : pnn_rescale(tables->exponentials[steps], reciprocal);
        pnn_store_clamped(call, i, centred + pnn_zero_point(output, 0),
                          pnn_type_range(output->type));
    }
}

static void softmax_16_bit(const pnn_call *call, size_t begin, size_t end,
                           const pnn_softmax_curves *curves) {
    int16_t *output = call->outputs[0];
    int32_t largest = largest_input(call, begin, end);
    uint64_t sum = 0;
    for (size_t i = begin; i < end; i++) {
        int64_t difference = pnn_rescale(stored_input(call, i) - largest, curves->multiplier);
        output[i] = (int16_t)pnn_curve_at(curves->exponential, UINT16_MAX + difference);
        sum += (uint64_t)output[i];
    }
    pnn_softmax_scaling scaling = pnn_softmax_scaling_of(curves, sum);
    for (size_t i = begin; i < end; i++)
        pnn_store_clamped(call, i, pnn_rounding_shift(output[i] * scaling.factor, scaling.shift),
                          pnn_type_range(PNN_INT16));
}

static pnn_status softmax(const pnn_call *call) {
    const pnn_node *node = call->node;
    pnn_type type = pnn_input(node, 0)->type;
    size_t length = pnn_row_length(node);
    if (pnn_is_real(type)) {
        for (size_t row = call->begin; row < call->end; row++)
            softmax_reals(call, row * length, (row + 1) * length);
    } else if (type == PNN_INT16) {
        pnn_softmax_curves curves;
        pnn_softmax_sample_curves(node, &curves);
        for (size_t row = call->begin; row < call->end; row++)
            softmax_16_bit(call, row * length, (row + 1) * length, &curves);
    } else {
        pnn_softmax_tables tables;
        pnn_softmax_tabulate(node, &tables);
        for (size_t row = call->begin; row < call->end; row++)
            softmax_8_bit(call, row * length, (row + 1) * length, &tables);
    }
    return PNN_OK;
}

const pnn_op pnn_op_softmax = {
    .name = "softmax",
    .required_inputs = 1,
    .attributes = rules,
    .infer = pnn_infer_rows,
    .check = check_softmax,
    .reference = softmax,
    .units = pnn_row_count,
};

const pnn_op pnn_op_log_softmax = {
    .name = "log_softmax",
    .required_inputs = 1,
    .infer = pnn_infer_rows,
    .check = check_log_softmax,
    .reference = softmax,
    .units = pnn_row_count,
};
