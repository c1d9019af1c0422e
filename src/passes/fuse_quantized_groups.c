/* Dequantising moves toward the outputs, past whatever only moves elements. Quantising moves the
 * other way, also past clamps and concatenations. Where just one node is left between the two, it
 * may have a form in integers. */
#include "graph/evaluate.h"
#include "passes/passes.h"
#include "passes/quantized/groups.h"

enum { MOST_NODES_PASSED = 32 };

static pnn_tensor *quantized(pnn_editor *editor, pnn_tensor *real, pnn_quantizing how, int passed);

static bool is_bounded(pnn_quantizing how) {
    return how.bounds.lowest > -INFINITY || how.bounds.highest < INFINITY;
}

/* Quantises the first `count` inputs of a node that moves them. */
static pnn_tensor *quantize_before(pnn_editor *editor, const pnn_node *node, size_t count,
                                   pnn_quantizing how, int passed) {
    pnn_tensor **inputs = pnn_edit_allocate(editor, node->input_count, sizeof(pnn_tensor *));
    if (!inputs) return NULL;
    for (size_t i = 0; i < node->input_count; i++)
        inputs[i] = i < count ? quantized(editor, node->inputs[i], how, passed) : node->inputs[i];
    how.bounds = (pnn_bounds){-INFINITY, INFINITY};
    return pnn_quantized_copy(editor, node, inputs, how);
}

/* For a node that has "rounding", and whose first `count` inputs must be of the output's type. */
static pnn_tensor *compute_on_stored(pnn_editor *editor, const pnn_node *node, size_t count,
                                     pnn_quantizing how) {
    pnn_tensor *inputs[] = {node->inputs[0], pnn_operand(node, 1)};
    for (size_t i = 0; i < count; i++) {
        inputs[i] = pnn_stored_bytes(editor, inputs[i]);
        if (!inputs[i] || inputs[i]->info.type != pnn_output(how.node)->type) return NULL;
    }
    return pnn_quantized_copy(editor, node, inputs, how);
}

/* NULL if the node's result is best quantised afterwards. */
static pnn_tensor *absorb(pnn_editor *editor, const pnn_node *node, pnn_quantizing how,
                          int passed) {
    const pnn_op *op = node->op;
    pnn_bounds own = pnn_node_bounds(node);
    how.bounds =
        (pnn_bounds){pnn_bound(own.lowest, how.bounds), pnn_bound(own.highest, how.bounds)};
    if (op == &pnn_op_clamp) return quantized(editor, node->inputs[0], how, passed);
    if (op == &pnn_op_concatenate)
        return quantize_before(editor, node, node->input_count, how, passed);
    if (pnn_only_moves(node) && !(op == &pnn_op_pad && is_bounded(how)))
        return quantize_before(editor, node, 1, how, passed);
    if (op == &pnn_op_average_pool || (op == &pnn_op_mean && !is_bounded(how)))
        return compute_on_stored(editor, node, 1, how);
    pnn_tensor *product = pnn_quantized_product_of(editor, node, how);
    if (!product && (op == &pnn_op_add || op == &pnn_op_subtract || op == &pnn_op_multiply))
        return compute_on_stored(editor, node, 2, how);
    return product;
}

/* Whether dequantising and quantising again gives back every byte. */
static bool survives(const pnn_tensor_info *stored, pnn_quantizing how) {
    return pnn_same_encoding(stored, pnn_output(how.node)) && !is_bounded(how) &&
           isfinite(UINT8_MAX * pnn_scale(stored, 0));
}

static pnn_tensor *quantized(pnn_editor *editor, pnn_tensor *real, pnn_quantizing how, int passed) {
    pnn_tensor *result = pnn_stored_bytes(editor, real);
    if (result && survives(&result->info, how)) return result;
    const pnn_node *writer = real->uses == 1 ? pnn_any_writer(real) : NULL;
    bool can_pass = writer && writer->input_count && writer->inputs[0] &&
                    pnn_input(writer, 0)->type == PNN_FLOAT32;
    result =
        can_pass && passed < MOST_NODES_PASSED ? absorb(editor, writer, how, passed + 1) : NULL;
    return result ? result : pnn_quantized_copy(editor, how.node, &real, how);
}

static void visit(pnn_editor *editor, pnn_node *node) {
    if (node->op != &pnn_op_quantize) {
        pnn_follow_stored_form(editor, node);
    } else if (pnn_rounds_to_even(node) && pnn_is_quantized_8_bit(pnn_output(node)) &&
               pnn_input(node, 0)->type == PNN_FLOAT32) {
        pnn_quantizing how = {node, pnn_node_bounds(node)};
        pnn_edit_replace(editor, node->outputs[0], quantized(editor, node->inputs[0], how, 0));
    }
}

bool pnn_graph_rounds_to_even(const pnn_graph *graph) {
    for (size_t i = 0; i < graph->node_count; i++)
        if (pnn_rounds_to_even(graph->nodes[i])) return true;
    return false;
}

pnn_status pnn_fuse_quantized_groups(pnn_graph *graph, pnn_arena *arena, pnn_error *error) {
    if (!pnn_graph_rounds_to_even(graph)) return PNN_OK;
    PNN_TRY(pnn_fold_constants_except(graph, &pnn_op_dequantize, arena, error));
    return pnn_sweep(graph, visit, arena, error);
}
