/* Joining tensors along an axis, and parting them. */
#include <string.h>

#include "ops/rules.h"

static const pnn_attribute_rule rules[] = {PNN_AXIS_RULE, {0}};

static pnn_status infer_concatenate(const pnn_node *node, pnn_error *error) {
    pnn_shape whole = pnn_input(node, 0)->shape;
    int along;
    PNN_TRY(pnn_resolve_axis(pnn_node_integer(node, "axis"), whole.rank, &along, error));
    for (size_t i = 1; i < node->input_count; i++) {
        const pnn_shape *part = &pnn_input(node, i)->shape;
        bool fits = part->rank == whole.rank;
        for (int axis = 0; fits && axis < whole.rank; axis++) {
            int64_t *size = &whole.dims[axis];
            int64_t added = part->dims[axis];
            if (axis == along)
                *size = *size == PNN_OPEN || added == PNN_OPEN ? PNN_OPEN : *size + added;
            else if (*size == PNN_OPEN)
                *size = added;
            else
                fits = pnn_dims_agree(*size, added);
        }
        if (!fits)
            return pnn_fail(error, PNN_BAD_MODEL, "input %zu is %s, and cannot join %s on axis %d",
                            i, pnn_shape_text(part).text,
                            pnn_shape_text(&pnn_input(node, 0)->shape).text, along);
    }
    pnn_output(node)->shape = whole;
    return PNN_OK;
}

static pnn_status infer_split(const pnn_node *node, pnn_error *error) {
    pnn_shape part = pnn_input(node, 0)->shape;
    int axis;
    PNN_TRY(pnn_resolve_axis(pnn_node_integer(node, "axis"), part.rank, &axis, error));
    if (part.dims[axis] != PNN_OPEN) {
        if ((size_t)part.dims[axis] % node->output_count != 0)
            return pnn_fail(error, PNN_BAD_MODEL, "axis %d of %s does not split into %zu", axis,
                            pnn_shape_text(&part).text, node->output_count);
        part.dims[axis] /= (int64_t)node->output_count;
    }
    for (size_t i = 0; i < node->output_count; i++) node->outputs[i]->info.shape = part;
    return PNN_OK;
}

static const char *check(const pnn_node *node) {
    return pnn_check_same_encoding(node, node->input_count);
}

/* For each position on the outer axes, the whole holds one run of bytes from each part. */
static pnn_status move_parts(const pnn_call *call) {
    const pnn_node *node = call->node;
    bool joins = node->op == &pnn_op_concatenate;
    char *whole = joins ? call->outputs[0] : call->inputs[0];
    size_t runs = (size_t)pnn_shape_product(&pnn_output(node)->shape, 0, pnn_node_axis(node));
    for (size_t run = 0; run < runs; run++)
        for (size_t i = 0; i < (joins ? node->input_count : node->output_count); i++) {
            size_t bytes = pnn_tensor_bytes(joins ? node->inputs[i] : node->outputs[i]) / runs;
            if (bytes == 0) continue;
            char *part = (char *)(joins ? call->inputs[i] : call->outputs[i]) + run * bytes;
            memcpy(joins ? whole : part, joins ? part : whole, bytes);
            whole += bytes;
        }
    return PNN_OK;
}

const pnn_op pnn_op_concatenate = {
    .name = "concatenate",
    .required_inputs = 1,
    .optional_inputs = PNN_ANY_COUNT,
    .flags = PNN_OP_UNDIVIDED,
    .attributes = rules,
    .infer = infer_concatenate,
    .check = check,
    .reference = move_parts,
};

const pnn_op pnn_op_split = {
    .name = "split",
    .required_inputs = 1,
    .outputs = PNN_ANY_COUNT,
    .flags = PNN_OP_UNDIVIDED,
    .attributes = rules,
    .infer = infer_split,
    .check = check,
    .reference = move_parts,
};
