#include "passes/match.h"

#include "graph/evaluate.h"
#include "ops/elementwise/elements.h"

pnn_node *pnn_writer(const pnn_tensor *tensor, const pnn_op *op) {
    pnn_node *node = tensor ? tensor->writer : NULL;
    return node && node->op == op && !node->is_faulty && !pnn_node_check(node) ? node : NULL;
}

pnn_node *pnn_sole_writer(const pnn_tensor *tensor, const pnn_op *op) {
    return tensor && tensor->uses == 1 ? pnn_writer(tensor, op) : NULL;
}

/* Checking a node of many outputs for each one's reader would take their square. */
pnn_node *pnn_any_writer(const pnn_tensor *tensor) {
    const pnn_node *node = tensor->writer;
    return node && node->output_count == 1 ? pnn_writer(tensor, node->op) : NULL;
}

bool pnn_is_unclamped(const pnn_node *node) {
    if (!node) return false;
    pnn_bounds bounds = pnn_node_bounds(node);
    return bounds.lowest == -INFINITY && bounds.highest == INFINITY;
}

bool pnn_match_scalar(const pnn_tensor *tensor, double *number) {
    if (!tensor || !tensor->data || pnn_tensor_elements(tensor) != 1 ||
        tensor->info.quantization.count ||
        !(pnn_is_real(tensor->info.type) || pnn_is_integer(tensor->info.type)))
        return false;
    *number = pnn_load_real(tensor->info.type, tensor->data, 0);
    return true;
}

bool pnn_match_transpose(const pnn_node *node, pnn_order *order) {
    if (!node || node->op != &pnn_op_transpose || node->is_faulty || pnn_node_check(node) ||
        !node->inputs[1]->data || pnn_input(node, 0)->shape.rank == PNN_OPEN ||
        !pnn_same_encoding(pnn_input(node, 0), pnn_output(node)))
        return false;
    order->rank = pnn_input(node, 0)->shape.rank;
    for (int i = 0; i < order->rank; i++) {
        int64_t axis = pnn_shape_operand(node, 1, (size_t)i);
        order->axes[i] = axis < 0 ? axis + order->rank : axis;
    }
    return true;
}

bool pnn_swaps_last_axes(const pnn_node *node) {
    pnn_order order;
    if (!pnn_match_transpose(node, &order) || order.rank < 2) return false;
    for (int axis = 0; axis < order.rank - 2; axis++)
        if (order.axes[axis] != axis) return false;
    return order.axes[order.rank - 2] == order.rank - 1;
}
