/* Combines the slices of the data that have the same segment number. */
#include <float.h>

#include "ops/reduction/combine.h"

enum { DATA, SEGMENTS, COUNT };

static pnn_status infer(const pnn_node *node, pnn_error *error) {
    const pnn_shape *data = &pnn_input(node, DATA)->shape;
    const pnn_shape *segments = &pnn_input(node, SEGMENTS)->shape;
    bool is_prefix = segments->rank <= data->rank;
    for (int axis = 0; is_prefix && axis < segments->rank; axis++)
        is_prefix = pnn_dims_agree(segments->dims[axis], data->dims[axis]);
    if (!is_prefix)
        return pnn_fail(error, PNN_BAD_MODEL,
                        "the data's shape %s does not begin with the segment numbers' %s",
                        pnn_shape_text(data).text, pnn_shape_text(segments).text);
    if (data->rank - segments->rank == PNN_MAX_RANK)
        return pnn_fail(error, PNN_LIMIT_EXCEEDED, "the output's rank would be over %d",
                        PNN_MAX_RANK);
    if (pnn_tensor_elements(node->inputs[COUNT]) != 1 || pnn_shape_operand(node, COUNT, 0) < 0)
        return pnn_fail(error, PNN_BAD_MODEL,
                        "the count of segments must be one integer that is not negative");
    pnn_shape output = {1, {pnn_shape_operand(node, COUNT, 0)}};
    for (int axis = segments->rank; axis < data->rank; axis++)
        output.dims[output.rank++] = data->dims[axis];
    pnn_output(node)->shape = output;
    return PNN_OK;
}

static const char *check(const pnn_node *node) {
    if (!pnn_is_index_type(pnn_input(node, SEGMENTS)->type))
        return "the segment numbers must be int32 or int64";
    if (pnn_is_quantized(pnn_input(node, DATA))) return "it does not take quantised elements";
    return pnn_check_combinable(node, 1);
}

/* A unit of work is one position in every slice. */
static size_t slice_length(const pnn_node *node) {
    const pnn_shape *output = &pnn_output(node)->shape;
    return (size_t)pnn_shape_product(output, 1, output->rank);
}

static uint64_t depth(const pnn_node *node) {
    return 1 + pnn_tensor_elements(node->inputs[DATA]) /
                   pnn_max(pnn_tensor_elements(node->outputs[0]), 1);
}

static pnn_number finite_identity(pnn_combiner combiner, pnn_type type) {
    pnn_number identity = pnn_identity(combiner, type);
    if (pnn_number_is_real(type) && isinf(identity.real))
        identity.real = copysign(type == PNN_FLOAT32 ? FLT_MAX : DBL_MAX, identity.real);
    return identity;
}

static pnn_status combine_segments(const pnn_call *call, pnn_combiner combiner) {
    const pnn_node *node = call->node;
    pnn_type type = pnn_output(node)->type;
    void *output = call->outputs[0];
    int64_t count = pnn_output(node)->shape.dims[0];
    size_t length = slice_length(node);
    pnn_number identity = finite_identity(combiner, type);
    for (size_t segment = 0; segment < (size_t)count; segment++)
        for (size_t i = call->begin; i < call->end; i++)
            pnn_store_number(type, output, segment * length + i, identity);

    size_t slices = pnn_tensor_elements(node->inputs[SEGMENTS]);
    for (size_t slice = 0; slice < slices; slice++) {
        if (pnn_load_integer(pnn_input(node, SEGMENTS)->type, call->inputs[SEGMENTS], slice) < 0)
            continue;
        size_t segment;
        PNN_TRY(pnn_load_index(call, SEGMENTS, slice, count, &segment));
        for (size_t i = call->begin; i < call->end; i++) {
            pnn_number total = pnn_load_number(type, output, segment * length + i);
            pnn_number value = pnn_load_number(type, call->inputs[DATA], slice * length + i);
            pnn_store_number(type, output, segment * length + i,
                             pnn_combine(combiner, type, total, value));
        }
    }
    return PNN_OK;
}

#define DEFINE_SEGMENT_OP(op, combiner)                                                            \
    static pnn_status op(const pnn_call *call) { return combine_segments(call, combiner); }        \
    const pnn_op pnn_op_##op = {.name = #op,                                                       \
                                .required_inputs = 3,                                              \
                                .shape_inputs = 1 << COUNT,                                        \
                                .infer = infer,                                                    \
                                .check = check,                                                    \
                                .reference = (op),                                                 \
                                .units = slice_length,                                             \
                                .depth = depth}

DEFINE_SEGMENT_OP(segment_sum, PNN_SUM);
DEFINE_SEGMENT_OP(segment_product, PNN_PRODUCT);
DEFINE_SEGMENT_OP(segment_max, PNN_LARGEST);
DEFINE_SEGMENT_OP(segment_min, PNN_SMALLEST);
