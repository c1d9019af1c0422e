#include "ops/weighted/weighted.h"

#include "ops/fixed_point.h"

const char *pnn_check_weighted(const pnn_node *node, int channel_axis) {
    const char *reason = pnn_check_float_or_8_bit(node, 1);
    if (reason) return reason;
    const pnn_tensor_info *weights = pnn_input(node, 1);
    if (weights->type != pnn_input(node, 0)->type) return "the weights must have the input's type";
    bool is_float = weights->type == PNN_FLOAT32;
    if (node->inputs[2] && pnn_input(node, 2)->type != (is_float ? PNN_FLOAT32 : PNN_INT32))
        return "the bias must be float32, or int32 with 8-bit operands";
    const pnn_quantization *quantization = &weights->quantization;
    if (!is_float && quantization->count != 1 &&
        (quantization->count == 0 || quantization->axis != channel_axis))
        return "8-bit weights need one scale, or one for each output channel";
    return NULL;
}

pnn_status pnn_check_bias(const pnn_node *node, int64_t channels, pnn_error *error) {
    if (!node->inputs[2]) return PNN_OK;
    const pnn_shape *shape = &pnn_input(node, 2)->shape;
    if (pnn_dims_agree(pnn_shape_elements(shape), channels)) return PNN_OK;
    return pnn_fail(error, PNN_BAD_MODEL, "the bias is %s, for %" PRId64 " output channels",
                    pnn_shape_text(shape).text, channels);
}

pnn_weighted_sum pnn_weighted_begin(const pnn_call *call) {
    const pnn_node *node = call->node;
    pnn_weighted_sum sum = {.call = call,
                            .bounds = pnn_node_bounds(node),
                            .rounding = (pnn_rounding)pnn_node_integer(node, "rounding")};
    if (pnn_output(node)->type != PNN_FLOAT32) sum.range = pnn_node_range(node);
    return sum;
}

void pnn_weighted_add(pnn_weighted_sum *sum, size_t channel, size_t input, size_t weight,
                      size_t count) {
    const pnn_node *node = sum->call->node;
    const void *inputs = sum->call->inputs[0];
    const void *weights = sum->call->inputs[1];
    pnn_type type = pnn_output(node)->type;
    if (type == PNN_FLOAT32) {
        float total = sum->real;
        for (size_t i = 0; i < count; i++)
            total += ((const float *)inputs)[input + i] * ((const float *)weights)[weight + i];
        sum->real = total;
        return;
    }
    int32_t input_zero = pnn_zero_point(pnn_input(node, 0), 0);
    int32_t weight_zero = pnn_zero_point(pnn_input(node, 1), channel);
    int64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += (pnn_load_integer(type, inputs, input + i) - input_zero) *
                 (pnn_load_integer(type, weights, weight + i) - weight_zero);
    sum->integer += (uint32_t)total;
}

void pnn_weighted_store(pnn_weighted_sum *sum, size_t channel, size_t output) {
    const pnn_call *call = sum->call;
    const void *bias = call->inputs[2];
    if (pnn_output(call->node)->type == PNN_FLOAT32) {
        float total = sum->real + (bias ? ((const float *)bias)[channel] : 0);
        ((float *)call->outputs[0])[output] = pnn_bound(total, sum->bounds);
    } else {
        int32_t total = (int32_t)(sum->integer + (bias ? ((const uint32_t *)bias)[channel] : 0));
        double factor = pnn_weighted_factor(call->node, channel);
        int64_t scaled = sum->rounding == PNN_ROUND_TWICE
                             ? pnn_rescale(total, pnn_multiplier_of(factor))
                             : llround(fmin(fmax(total * factor, INT32_MIN), INT32_MAX));
        pnn_store_clamped(call, output, scaled + pnn_zero_point(pnn_output(call->node), 0),
                          sum->range);
    }
    sum->real = 0;
    sum->integer = 0;
}
