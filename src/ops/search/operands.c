#include "ops/search/operands.h"

pnn_status pnn_require_pattern(const pnn_node *node, size_t input, pnn_shape pattern,
                               pnn_error *error) {
    const pnn_shape *shape = &pnn_input(node, input)->shape;
    bool agrees = shape->rank == pattern.rank;
    for (int axis = 0; agrees && axis < pattern.rank; axis++)
        agrees = pnn_dims_agree(shape->dims[axis], pattern.dims[axis]);
    if (agrees) return PNN_OK;
    return pnn_fail(error, PNN_BAD_MODEL, "input %zu is %s, and must be %s", input,
                    pnn_shape_text(shape).text, pnn_shape_text(&pattern).text);
}

pnn_status pnn_require_one_element(const pnn_node *node, size_t input, pnn_error *error) {
    const pnn_shape *shape = &pnn_input(node, input)->shape;
    if (pnn_dims_agree(pnn_shape_elements(shape), 1)) return PNN_OK;
    return pnn_fail(error, PNN_BAD_MODEL, "input %zu is %s, and must have one element", input,
                    pnn_shape_text(shape).text);
}

pnn_status pnn_read_dimensions(const pnn_node *node, size_t input, size_t total, size_t count,
                               int64_t *dims, pnn_error *error) {
    if (!pnn_is_integer(pnn_input(node, input)->type) ||
        pnn_tensor_elements(node->inputs[input]) != total)
        return pnn_fail(error, PNN_BAD_MODEL, "input %zu must hold %zu integer%s", input, total,
                        total == 1 ? "" : "s");
    for (size_t i = 0; i < count; i++) {
        dims[i] = pnn_shape_operand(node, input, i);
        if (dims[i] < 0 || dims[i] > PNN_MAX_DIMENSION)
            return pnn_fail(error, PNN_BAD_MODEL, "input %zu gives a size of %" PRId64, input,
                            dims[i]);
    }
    return PNN_OK;
}
