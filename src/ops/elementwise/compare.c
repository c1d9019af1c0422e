/* Comparisons, and the choice that they feed. */
#include "ops/elementwise/broadcast.h"
#include "ops/elementwise/elements.h"
#include "ops/fixed_point.h"

enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };

static const char *check_comparison(const pnn_node *node) {
    if (pnn_output(node)->type != PNN_BOOL) return "the output must be bool";
    if (pnn_input(node, 0)->type == PNN_COMPLEX64) return "it does not take complex64";
    return pnn_check_alike(node, 1, pnn_input(node, 1));
}

/* The number that an element stands for. For 8-bit types, it is rounded to 1/256. */
static double number_at(const pnn_tensor_info *info, const void *data, size_t index) {
    if (!pnn_is_scaled(info)) return pnn_load_real(info->type, data, index);
    int32_t centred = pnn_load_centred(info, data, index);
    double scale = pnn_scale(info, 0);
    if (info->type == PNN_INT16) return centred * scale;
    return pnn_rescale(centred * 256, pnn_multiplier_of(scale)) / 256.0;
}

static int order(const pnn_call *call, size_t j, size_t k) {
    const pnn_tensor_info *first = pnn_input(call->node, 0), *second = pnn_input(call->node, 1);
    pnn_type type = first->type;
    if (pnn_is_real(type) || pnn_is_scaled(first)) {
        double a = number_at(first, call->inputs[0], j), b = number_at(second, call->inputs[1], k);
        return a < b ? LESS : a == b ? EQUAL : a > b ? GREATER : UNORDERED;
    }
    int64_t a = pnn_load_integer(type, call->inputs[0], j);
    int64_t b = pnn_load_integer(type, call->inputs[1], k);
    return pnn_integer_is_less(a, b, type) ? LESS : a == b ? EQUAL : GREATER;
}

static pnn_status compare(const pnn_call *call, int true_for) {
    pnn_broadcast walk = pnn_node_broadcast(call->node);
    for (size_t i = call->begin; i < call->end; i++) {
        int found = order(call, pnn_broadcast_index(&walk, 0, i), pnn_broadcast_index(&walk, 1, i));
        pnn_store_integer(PNN_BOOL, call->outputs[0], i, found & true_for);
    }
    return PNN_OK;
}

static pnn_status equal(const pnn_call *call) { return compare(call, EQUAL); }
static pnn_status not_equal(const pnn_call *call) { return compare(call, ~EQUAL); }
static pnn_status less(const pnn_call *call) { return compare(call, LESS); }
static pnn_status less_equal(const pnn_call *call) { return compare(call, LESS | EQUAL); }

#define COMPARISON(kernel)                                                                         \
    .name = #kernel, .required_inputs = 2, .flags = PNN_OP_ELEMENTWISE,                            \
    .infer = pnn_infer_broadcast, .check = check_comparison, .reference = (kernel)

const pnn_op pnn_op_equal = {COMPARISON(equal)};
const pnn_op pnn_op_not_equal = {COMPARISON(not_equal)};
const pnn_op pnn_op_less = {COMPARISON(less)};
const pnn_op pnn_op_less_equal = {COMPARISON(less_equal)};

static const pnn_attribute_rule select_rules[] = {PNN_FLAG_RULE("leading"), {0}};

static const char *check_select(const pnn_node *node) {
    if (pnn_input(node, 0)->type != PNN_BOOL) return "the condition must be bool";
    return pnn_same_encoding(pnn_input(node, 1), pnn_output(node)) &&
                   pnn_same_encoding(pnn_input(node, 2), pnn_output(node))
               ? NULL
               : "both choices and the output must share one type, scale and zero point";
}

static pnn_status choose(const pnn_call *call) {
    pnn_broadcast walk = pnn_node_broadcast(call->node);
    size_t size = pnn_type_size(pnn_output(call->node)->type);
    for (size_t i = call->begin; i < call->end; i++) {
        size_t side =
            pnn_load_integer(PNN_BOOL, call->inputs[0], pnn_broadcast_index(&walk, 0, i)) ? 1 : 2;
        memmove((char *)call->outputs[0] + i * size,
                (const char *)call->inputs[side] + pnn_broadcast_index(&walk, side, i) * size,
                size);
    }
    return PNN_OK;
}

const pnn_op pnn_op_select = {
    .name = "select",
    .required_inputs = 3,
    .flags = PNN_OP_ELEMENTWISE,
    .attributes = select_rules,
    .infer = pnn_infer_broadcast,
    .check = check_select,
    .reference = choose,
};
