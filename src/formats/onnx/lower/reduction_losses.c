/* Losses over scores `[batch, classes, ...]` and their targets `[batch, ...]`. */
#include "formats/onnx/lower/reduction.h"

enum { SCORES, TARGETS, WEIGHTS };

static pnn_onnx_value of_all(const pnn_onnx_node *node, const char *name, pnn_onnx_value value) {
    return APPLY_WITH(node, name, ATTRIBUTES({.name = "empty_is_all", .integer = 1}), value,
                      pnn_onnx_vector(node, &(int64_t){0}, 0));
}

/* With zeros where the target is ignored, if any is. */
static pnn_onnx_value masked(const pnn_onnx_node *node, pnn_onnx_value ignored,
                             pnn_onnx_value value) {
    if (!ignored.id) return value;
    return APPLY_AS(node, value.type, "select", ignored, pnn_onnx_scalar(node, value.type, 0),
                    value);
}

static pnn_onnx_value loss_of(pnn_onnx_node *node, pnn_onnx_value logarithms) {
    enum { MEAN, SUM, NONE };
    int reduction = CHOICE(node, "reduction", "mean", "sum", "none");
    pnn_onnx_value targets = pnn_onnx_convert(node, node->inputs[TARGETS], ONNX_INT64);
    pnn_onnx_value ignored = {0};
    if (pnn_onnx_has(node, "ignore_index")) {
        int64_t index = pnn_onnx_integer(node, "ignore_index", 0);
        ignored = APPLY_AS(node, ONNX_BOOL, "equal", targets,
                           pnn_onnx_constant(node, ONNX_INT64, (pnn_shape){0}, &index));
    }
    targets = masked(node, ignored, targets);

    pnn_onnx_value class_axis = INTEGERS(node, 1);
    pnn_onnx_value picked =
        APPLY_WITH(node, "gather_elements", ATTRIBUTES({.name = "axis", .integer = 1}), logarithms,
                   APPLY(node, "expand_dims", targets, class_axis));
    pnn_onnx_value losses = APPLY(node, "negate", APPLY(node, "squeeze", picked, class_axis));
    pnn_onnx_value weights = pnn_onnx_scalar(node, losses.type, 1);
    if (node->inputs[WEIGHTS].id) {
        weights = APPLY(node, "gather", node->inputs[WEIGHTS], targets);
        losses = APPLY(node, "multiply", losses, weights);
    }
    losses = masked(node, ignored, losses);

    if (reduction == NONE) return losses;
    if (reduction == MEAN && !ignored.id && !node->inputs[WEIGHTS].id)
        return of_all(node, "mean", losses);
    pnn_onnx_value total = of_all(node, "reduce_sum", losses);
    if (reduction == SUM) return total;
    return APPLY(node, "divide", total, of_all(node, "reduce_sum", masked(node, ignored, weights)));
}

void pnn_onnx_likelihood_loss(pnn_onnx_node *node) {
    node->outputs[0] = loss_of(node, node->inputs[SCORES]);
}

static pnn_onnx_value less_over_classes(const pnn_onnx_node *node, const char *name,
                                        pnn_onnx_value value) {
    return APPLY(node, "subtract", value,
                 APPLY_WITH(node, name, ATTRIBUTES({.name = "keep_dims", .integer = 1}), value,
                            INTEGERS(node, 1)));
}

/* The peak is taken away first, so that a loss near zero keeps its digits. */
void pnn_onnx_cross_entropy_loss(pnn_onnx_node *node) {
    pnn_onnx_value shifted = less_over_classes(node, "reduce_max", node->inputs[SCORES]);
    node->outputs[1] = less_over_classes(node, "reduce_log_sum_exp", shifted);
    node->outputs[0] = loss_of(node, node->outputs[1]);
}
