/* Combines an initial value with the stored values in a window that slides along every axis. */
#include "ops/reduction/combine.h"

enum { DATA, INITIAL, SIZES, STRIDES, DILATIONS };

static pnn_status require_sizes(const pnn_node *node, size_t input, const char *what,
                                pnn_error *error) {
    size_t rank = (size_t)pnn_input(node, DATA)->shape.rank;
    bool valid = pnn_tensor_elements(node->inputs[input]) == rank;
    for (size_t axis = 0; valid && axis < rank; axis++) {
        int64_t size = pnn_shape_operand(node, input, axis);
        valid = size > 0 && size <= PNN_MAX_DIMENSION;
    }
    if (valid) return PNN_OK;
    return pnn_fail(error, PNN_BAD_MODEL, "the window's %s must be %zu integers from 1 to %d", what,
                    rank, PNN_MAX_DIMENSION);
}

static pnn_status infer(const pnn_node *node, pnn_error *error) {
    const pnn_shape *initial = &pnn_input(node, INITIAL)->shape;
    if (!pnn_dims_agree(pnn_shape_elements(initial), 1))
        return pnn_fail(error, PNN_BAD_MODEL, "the initial value %s is not one element",
                        pnn_shape_text(initial).text);
    PNN_TRY(require_sizes(node, SIZES, "sizes", error));
    PNN_TRY(require_sizes(node, STRIDES, "strides", error));
    PNN_TRY(require_sizes(node, DILATIONS, "dilations", error));
    pnn_shape shape = pnn_input(node, DATA)->shape;
    for (size_t axis = 0; axis < (size_t)shape.rank; axis++) {
        if (shape.dims[axis] == PNN_OPEN) continue;
        int64_t reach =
            (pnn_shape_operand(node, SIZES, axis) - 1) * pnn_shape_operand(node, DILATIONS, axis);
        int64_t room = shape.dims[axis] - 1 - reach;
        /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): the strides were checked above. */
        shape.dims[axis] = room < 0 ? 0 : room / pnn_shape_operand(node, STRIDES, axis) + 1;
    }
    pnn_output(node)->shape = shape;
    return PNN_OK;
}

static const char *check(const pnn_node *node) { return pnn_check_combinable(node, 2); }

static uint64_t depth(const pnn_node *node) {
    size_t taps = 1;
    for (size_t axis = 0; axis < pnn_tensor_elements(node->inputs[SIZES]); axis++)
        taps = pnn_multiply_sizes(taps, (size_t)pnn_shape_operand(node, SIZES, axis));
    return taps;
}

static pnn_status combine_windows(const pnn_call *call, pnn_combiner combiner) {
    const pnn_node *node = call->node;
    const pnn_shape *input = &pnn_input(node, DATA)->shape;
    const pnn_tensor_info *output = pnn_output(node);
    pnn_lattice corners = {0}, window = {0};
    for (size_t axis = 0; axis < (size_t)input->rank; axis++) {
        size_t step = (size_t)pnn_shape_product(input, (int)axis + 1, input->rank);
        pnn_lattice_push(&corners, (size_t)output->shape.dims[axis],
                         step * (size_t)pnn_shape_operand(node, STRIDES, axis));
        pnn_lattice_push(&window, (size_t)pnn_shape_operand(node, SIZES, axis),
                         step * (size_t)pnn_shape_operand(node, DILATIONS, axis));
    }
    pnn_number initial = pnn_load_number(output->type, call->inputs[INITIAL], 0);
    for (size_t i = call->begin; i < call->end; i++)
        pnn_store_number(
            output->type, call->outputs[0], i,
            pnn_combine_lattice(call, combiner, initial, pnn_lattice_offset(&corners, i), &window));
    return PNN_OK;
}

#define DEFINE_WINDOW_OP(op, combiner)                                                             \
    static pnn_status op(const pnn_call *call) { return combine_windows(call, combiner); }         \
    const pnn_op pnn_op_##op = {.name = #op,                                                       \
                                .required_inputs = 5,                                              \
                                .shape_inputs = 1 << SIZES | 1 << STRIDES | 1 << DILATIONS,        \
                                .infer = infer,                                                    \
                                .check = check,                                                    \
                                .reference = (op),                                                 \
                                .depth = depth}

DEFINE_WINDOW_OP(window_sum, PNN_SUM);
DEFINE_WINDOW_OP(window_product, PNN_PRODUCT);
DEFINE_WINDOW_OP(window_max, PNN_LARGEST);
DEFINE_WINDOW_OP(window_min, PNN_SMALLEST);
