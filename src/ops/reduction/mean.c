#include "ops/reduction/mean.h"

static const pnn_attribute_rule rules[] = {PNN_FLAG_RULE("keep_dims"), {0}};

unsigned pnn_mean_axes(const pnn_node *node) {
    unsigned axes = 0;
    for (size_t i = 0; i < pnn_tensor_elements(node->inputs[1]); i++) {
        int64_t axis = pnn_shape_operand(node, 1, i);
        axes |= 1U << (axis < 0 ? axis + pnn_input(node, 0)->shape.rank : axis);
    }
    return axes;
}

static pnn_status infer(const pnn_node *node, pnn_error *error) {
    const pnn_shape *input = &pnn_input(node, 0)->shape;
    for (size_t i = 0; i < pnn_tensor_elements(node->inputs[1]); i++)
        PNN_TRY(pnn_resolve_axis(pnn_shape_operand(node, 1, i), input->rank, &(int){0}, error));
    unsigned axes = pnn_mean_axes(node);
    pnn_shape output = {0};
    for (int axis = 0; axis < input->rank; axis++) {
        if (!(axes >> axis & 1))
            output.dims[output.rank++] = input->dims[axis];
        else if (pnn_node_integer(node, "keep_dims"))
            output.dims[output.rank++] = 1;
    }
    pnn_output(node)->shape = output;
    return PNN_OK;
}

static const char *check(const pnn_node *node) { return pnn_check_float_or_8_bit(node, 1); }

static uint64_t depth(const pnn_node *node) {
    return pnn_tensor_elements(node->inputs[0]) / pnn_max(pnn_tensor_elements(node->outputs[0]), 1);
}

/* The division goes into the mantissa, which is first raised as far as it safely can be. */
pnn_multiplier pnn_mean_multiplier(const pnn_node *node, size_t count) {
    if (count == 0) return (pnn_multiplier){0, 0};
    pnn_multiplier ratio = pnn_multiplier_of((double)pnn_scale(pnn_input(node, 0), 0) /
                                             pnn_scale(pnn_output(node), 0));
    int raise = (int)pnn_min(pnn_min((size_t)(63 - __builtin_clzll(count)), 32),
                             (size_t)31 + (size_t)ratio.exponent);
    return (pnn_multiplier){(int32_t)(((uint64_t)ratio.mantissa << raise) / count),
                            ratio.exponent - raise};
}

static pnn_status mean(const pnn_call *call) {
    const pnn_node *node = call->node;
    const pnn_tensor_info *input = pnn_input(node, 0);
    unsigned axes = pnn_mean_axes(node);
    pnn_shape kept = input->shape;
    pnn_shape reduced = input->shape;
    for (int axis = 0; axis < kept.rank; axis++)
        (axes >> axis & 1 ? &kept : &reduced)->dims[axis] = 1;
    size_t count = depth(node);

    for (size_t i = call->begin; i < call->end; i++) {
        int64_t outer[PNN_MAX_RANK], inner[PNN_MAX_RANK];
        pnn_unravel(&kept, i, outer);
        float real_sum = 0;
        int64_t integer_sum = 0;
        for (size_t j = 0; j < count; j++) {
            pnn_unravel(&reduced, j, inner);
            int64_t index = 0;
            for (int axis = 0; axis < kept.rank; axis++)
                index = index * input->shape.dims[axis] + outer[axis] + inner[axis];
            if (input->type == PNN_FLOAT32)
                real_sum += ((const float *)call->inputs[0])[index];
            else
                integer_sum += pnn_load_centred(input, call->inputs[0], (size_t)index);
        }
        if (input->type == PNN_FLOAT32) {
            ((float *)call->outputs[0])[i] = real_sum / (float)count;
        } else {
            int64_t value =
                pnn_rescale(pnn_saturate(integer_sum), pnn_mean_multiplier(node, count));
            pnn_store_clamped(call, i, value + pnn_zero_point(pnn_output(node), 0),
                              pnn_type_range(input->type));
        }
    }
    return PNN_OK;
}

const pnn_op pnn_op_mean = {
    .name = "mean",
    .required_inputs = 2,
    .shape_inputs = 1 << 1,
    .attributes = rules,
    .infer = infer,
    .check = check,
    .reference = mean,
    .depth = depth,
};
