/* Reductions, scans and losses. */
#include "formats/onnx/lower/reduction.h"

#include <string.h>

static pnn_attribute keep_dims(const pnn_onnx_node *node) {
    return (pnn_attribute){.name = "keep_dims",
                           .integer = pnn_onnx_integer(node, "keepdims", 1) != 0};
}

/* The row's operator, over the node's axes. */
static pnn_onnx_value reduced(const pnn_onnx_node *node, pnn_onnx_value value) {
    int64_t since = strcmp(node->row->origin, "ReduceSum") == 0 ? 13 : 18;
    pnn_onnx_value axes = pnn_onnx_moved_operand(node, "axes", 1, since);
    if (!axes.id) axes = pnn_onnx_vector(node, &(int64_t){0}, 0);
    bool empty_is_all = !pnn_onnx_integer(node, "noop_with_empty_axes", 0);
    return APPLY_WITH(
        node, node->row->name,
        ATTRIBUTES(keep_dims(node), {.name = "empty_is_all", .integer = empty_is_all}), value,
        axes);
}

/* Roots and logarithms of integers are taken in float64, and then truncated. */
static pnn_onnx_value real_input(const pnn_onnx_node *node) {
    pnn_onnx_value input = node->inputs[0];
    bool is_real = pnn_onnx_describe_type(input.type)->computed == PNN_FLOAT32;
    return is_real ? input : pnn_onnx_convert(node, input, ONNX_DOUBLE);
}

static void give(pnn_onnx_node *node, pnn_onnx_value result) {
    node->outputs[0] = pnn_onnx_convert(node, result, node->inputs[0].type);
}

static void reduce(pnn_onnx_node *node) { give(node, reduced(node, node->inputs[0])); }

static void l1(pnn_onnx_node *node) {
    give(node, reduced(node, APPLY(node, "abs", node->inputs[0])));
}

static void l2(pnn_onnx_node *node) {
    pnn_onnx_value squares = APPLY(node, "square", real_input(node));
    give(node, APPLY(node, "sqrt", reduced(node, squares)));
}

static void log_sum(pnn_onnx_node *node) {
    give(node, APPLY(node, "log", reduced(node, real_input(node))));
}

static void log_sum_exp(pnn_onnx_node *node) { give(node, reduced(node, real_input(node))); }

static void sum_square(pnn_onnx_node *node) {
    give(node, reduced(node, APPLY(node, "square", node->inputs[0])));
}

static void find_extreme(pnn_onnx_node *node) {
    bool last = pnn_onnx_integer(node, "select_last_index", 0);
    pnn_onnx_value axis = INTEGERS(node, pnn_onnx_integer(node, "axis", 0));
    node->outputs[0] =
        pnn_onnx_apply(node, ONNX_INT64, node->row->name,
                       ATTRIBUTES(keep_dims(node), {.name = "last", .integer = last}),
                       VALUES(node->inputs[0], axis));
}

static void accumulate(pnn_onnx_node *node) {
    bool exclusive = pnn_onnx_integer(node, "exclusive", 0);
    bool reverse = pnn_onnx_integer(node, "reverse", 0);
    node->outputs[0] = APPLY_WITH(node, node->row->name,
                                  ATTRIBUTES({.name = "exclusive", .integer = exclusive},
                                             {.name = "reverse", .integer = reverse}),
                                  node->inputs[0], node->inputs[1]);
}

static void log_cum_sum_exp(pnn_onnx_node *node) {
    pnn_onnx_value axis = INTEGERS(node, pnn_onnx_integer(node, "axis", 0));
    node->outputs[0] = APPLY(node, "cumulative_log_sum_exp", node->inputs[0], axis);
}

const pnn_onnx_operator pnn_onnx_reduction[] = {
    {"ArgMax", 1, find_extreme, "arg_max", 0},
    {"ArgMin", 1, find_extreme, "arg_min", 0},
    {"CumProd", 2, accumulate, "cumulative_product", 0},
    {"CumSum", 2, accumulate, "cumulative_sum", 0},
    {"Det", 1, pnn_onnx_directly, "determinant", 0},
    {"Einsum", 1, pnn_onnx_einsum, NULL, 0},
    {"LogCumSumExp", 1, log_cum_sum_exp, NULL, 0},
    {"NegativeLogLikelihoodLoss", 2, pnn_onnx_likelihood_loss, NULL, 0},
    {"ReduceL1", 1, l1, "reduce_sum", 0},
    {"ReduceL2", 1, l2, "reduce_sum", 0},
    {"ReduceLogSum", 1, log_sum, "reduce_sum", 0},
    {"ReduceLogSumExp", 1, log_sum_exp, "reduce_log_sum_exp", 0},
    {"ReduceMax", 1, reduce, "reduce_max", 0},
    {"ReduceMean", 1, reduce, "mean", 0},
    {"ReduceMin", 1, reduce, "reduce_min", 0},
    {"ReduceProd", 1, reduce, "reduce_product", 0},
    {"ReduceSum", 1, reduce, "reduce_sum", 0},
    {"ReduceSumSquare", 1, sum_square, "reduce_sum", 0},
    {"SoftmaxCrossEntropyLoss", 2, pnn_onnx_cross_entropy_loss, NULL, 0},
    {0},
};
