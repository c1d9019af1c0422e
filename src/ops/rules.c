#include "ops/rules.h"

pnn_status pnn_infer_same_shape(const pnn_node *node, pnn_error *error) {
    (void)error;
    pnn_output(node)->shape = pnn_input(node, 0)->shape;
    return PNN_OK;
}

pnn_status pnn_require_rank(const pnn_node *node, size_t input, int rank, pnn_error *error) {
    const pnn_shape *shape = &pnn_input(node, input)->shape;
    if (shape->rank == rank) return PNN_OK;
    return pnn_fail(error, PNN_BAD_MODEL, "input %zu is %s, and must have rank %d", input,
                    pnn_shape_text(shape).text, rank);
}

pnn_status pnn_resolve_axis(int64_t axis, int rank, int *resolved, pnn_error *error) {
    if (axis < -rank || axis >= rank)
        return pnn_fail(error, PNN_BAD_MODEL, "axis %" PRId64 " is outside rank %d", axis, rank);
    *resolved = (int)(axis < 0 ? axis + rank : axis);
    return PNN_OK;
}

int pnn_node_axis(const pnn_node *node) {
    int axis = (int)pnn_node_integer(node, "axis");
    return axis < 0 ? axis + pnn_input(node, 0)->shape.rank : axis;
}

void pnn_unravel(const pnn_shape *shape, size_t index, int64_t position[PNN_MAX_RANK]) {
    for (int axis = PNN_MAX_RANK - 1; axis >= 0; axis--) {
        size_t size = axis < shape->rank ? (size_t)shape->dims[axis] : 1;
        position[axis] = size > 1 ? (int64_t)(index % size) : 0;
        if (size > 1) index /= size;
    }
}

const char *pnn_check_float_or_8_bit(const pnn_node *node, size_t inputs) {
    const pnn_tensor_info *output = pnn_output(node);
    for (size_t i = 0; i <= inputs; i++) {
        const pnn_tensor_info *info = i < inputs ? pnn_input(node, i) : output;
        if (info->type != output->type || (info->type != PNN_FLOAT32 && !pnn_is_8_bit(info->type)))
            return "the operands must be all float32, all int8 or all uint8";
        if (info->type != PNN_FLOAT32 && info->quantization.count != 1)
            return "an 8-bit operand needs exactly one scale";
    }
    return NULL;
}

const char *pnn_check_same_encoding(const pnn_node *node, size_t inputs) {
    const pnn_tensor_info *first = pnn_input(node, 0);
    for (size_t i = 0; i < inputs + node->output_count; i++) {
        const pnn_tensor_info *info =
            i < inputs ? pnn_input(node, i) : &node->outputs[i - inputs]->info;
        if (info->type != first->type || info->type == PNN_TYPE_UNKNOWN)
            return "the operands must have one known type";
        size_t count = info->quantization.count;
        if (count > 1 || count != first->quantization.count ||
            (count && (pnn_scale(info, 0) != pnn_scale(first, 0) ||
                       pnn_zero_point(info, 0) != pnn_zero_point(first, 0))))
            return "the operands must share one scale and zero point";
    }
    return NULL;
}

const char *pnn_check_stored_values(const pnn_node *node) {
    const char *reason = pnn_check_float_or_8_bit(node, 1);
    return reason ? reason : pnn_check_same_encoding(node, 1);
}

int32_t pnn_quantize(const pnn_tensor_info *info, float real) {
    pnn_range range = pnn_type_range(info->type);
    float stored = roundf(real / pnn_scale(info, 0)) + (float)pnn_zero_point(info, 0);
    return (int32_t)fminf(fmaxf(stored, (float)range.lowest), (float)range.highest);
}

pnn_bounds pnn_node_bounds(const pnn_node *node) {
    if (!pnn_node_attribute(node, "minimum")) return (pnn_bounds){-INFINITY, INFINITY};
    return (pnn_bounds){pnn_node_real(node, "minimum"), pnn_node_real(node, "maximum")};
}

pnn_range pnn_node_range(const pnn_node *node) {
    pnn_bounds bounds = pnn_node_bounds(node);
    return (pnn_range){pnn_quantize(pnn_output(node), bounds.lowest),
                       pnn_quantize(pnn_output(node), bounds.highest)};
}
