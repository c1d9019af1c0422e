#include <string.h>

#include "ops/fixed_point.h"
#include "ops/rules.h"

static const char *check_quantize(const pnn_node *node) {
    const pnn_tensor_info *input = pnn_input(node, 0);
    return (input->type == PNN_FLOAT32 || pnn_is_quantized_8_bit(input)) &&
                   pnn_is_quantized_8_bit(pnn_output(node))
               ? NULL
               : "it takes float32 or 8-bit to 8-bit, with one scale";
}

static pnn_status quantize(const pnn_call *call) {
    const pnn_tensor_info *input = pnn_input(call->node, 0);
    const pnn_tensor_info *output = pnn_output(call->node);
    pnn_range range = pnn_type_range(output->type);
    if (input->type == PNN_FLOAT32) {
        for (size_t i = call->begin; i < call->end; i++)
            pnn_store_clamped(call, i, pnn_quantize(output, ((const float *)call->inputs[0])[i]),
                              range);
        return PNN_OK;
    }
    pnn_multiplier ratio = pnn_multiplier_of((double)pnn_scale(input, 0) / pnn_scale(output, 0));
    for (size_t i = call->begin; i < call->end; i++) {
        int64_t value = pnn_rescale(pnn_load_centred(input, call->inputs[0], i), ratio);
        pnn_store_clamped(call, i, value + pnn_zero_point(output, 0), range);
    }
    return PNN_OK;
}

static const char *check_dequantize(const pnn_node *node) {
    const pnn_tensor_info *input = pnn_input(node, 0);
    return (input->type == PNN_FLOAT16 ||
            (pnn_is_8_bit(input->type) && input->quantization.count)) &&
                   pnn_output(node)->type == PNN_FLOAT32
               ? NULL
               : "it takes float16 or quantised 8-bit to float32";
}

/* Float16 is a sign, five bits of exponent biased by 15, and ten of fraction. */
static float widen(uint16_t half) {
    uint32_t exponent = half >> 10 & 31;
    uint32_t fraction = half & 1023;
    uint32_t bits = (exponent == 31 ? 255 : exponent + 127 - 15) << 23 | fraction << 13;
    float magnitude;
    memcpy(&magnitude, &bits, sizeof magnitude);
    if (exponent == 0) magnitude = (float)fraction * 0x1p-24F;
    return copysignf(magnitude, (float)(int16_t)half);
}

static pnn_status dequantize(const pnn_call *call) {
    const pnn_tensor_info *input = pnn_input(call->node, 0);
    float *output = call->outputs[0];
    if (input->type == PNN_FLOAT16) {
        for (size_t i = call->begin; i < call->end; i++)
            output[i] = widen(((const uint16_t *)call->inputs[0])[i]);
        return PNN_OK;
    }
    size_t count = input->quantization.count;
    size_t run = count > 1 ? (size_t)pnn_shape_product(&input->shape, input->quantization.axis + 1,
                                                       input->shape.rank)
                           : 1;
    for (size_t i = call->begin; i < call->end; i++) {
        size_t channel = count > 1 ? i / run % count : 0;
        int64_t stored = pnn_load_integer(input->type, call->inputs[0], i);
        output[i] = (float)(stored - pnn_zero_point(input, channel)) * pnn_scale(input, channel);
    }
    return PNN_OK;
}

const pnn_op pnn_op_quantize = {
    .name = "quantize",
    .required_inputs = 1,
    .flags = PNN_OP_ELEMENTWISE,
    .infer = pnn_infer_same_shape,
    .check = check_quantize,
    .reference = quantize,
};

const pnn_op pnn_op_dequantize = {
    .name = "dequantize",
    .required_inputs = 1,
    .flags = PNN_OP_ELEMENTWISE,
    .infer = pnn_infer_same_shape,
    .check = check_dequantize,
    .reference = dequantize,
};
