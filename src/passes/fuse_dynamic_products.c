/* With (stored, scale, zero point) = dynamic_quantize(x), the pattern is
 *
 *     float32(product(int16(int32(stored) - int32(zero point)), weights)) * (scale * constant)
 *
 * where the product may have changes of layout on each side. */
#include "passes/edit.h"
#include "passes/match.h"
#include "passes/passes.h"

enum { STORED, SCALE, ZERO_POINT, MOST_MOVES = 2 };

/* Changes of layout, from the last to the first. */
typedef struct moves {
    const pnn_node *nodes[MOST_MOVES];
    size_t count;
} moves;

/* Returns the tensor before those that make this one. */
static pnn_tensor *find_moves(pnn_tensor *tensor, const pnn_op *reshape, moves *found) {
    for (found->count = 0; found->count < MOST_MOVES; found->count++) {
        const pnn_node *node = pnn_sole_writer(tensor, &pnn_op_transpose);
        if (!node) node = pnn_sole_writer(tensor, reshape);
        if (!node) break;
        found->nodes[found->count] = node;
        tensor = node->inputs[0];
    }
    return tensor;
}

static pnn_tensor *repeat_moves(pnn_editor *editor, pnn_tensor *tensor, const moves *found) {
    for (size_t i = found->count; i-- > 0;) {
        const pnn_node *node = found->nodes[i];
        tensor = pnn_edit_apply(editor, &tensor->info, node->op, NULL, 0,
                                EDIT_LIST(pnn_tensor *const, tensor, node->inputs[1]));
    }
    return tensor;
}

/* What was cast to make this tensor, if it has that type and no scale. */
static pnn_tensor *before_cast(const pnn_tensor *tensor, pnn_type type) {
    const pnn_node *cast = pnn_writer(tensor, &pnn_op_cast);
    return cast && tensor->info.type == type && !tensor->info.quantization.count ? cast->inputs[0]
                                                                                 : NULL;
}

/* The node whose stored values, less their zero point, these are. */
static const pnn_node *find_quantizer(const pnn_tensor *centred) {
    const pnn_node *difference = pnn_writer(before_cast(centred, PNN_INT16), &pnn_op_subtract);
    const pnn_tensor *stored = before_cast(pnn_operand(difference, 0), PNN_INT32);
    const pnn_node *node = pnn_writer(stored, &pnn_op_dynamic_quantize);
    return node && pnn_is_unclamped(difference) && stored == node->outputs[STORED] &&
                   before_cast(difference->inputs[1], PNN_INT32) == node->outputs[ZERO_POINT]
               ? node
               : NULL;
}

static const pnn_node *find_product(const pnn_tensor *sums) {
    static const pnn_op *const ops[] = {&pnn_op_convolution, &pnn_op_depthwise_convolution,
                                        &pnn_op_fully_connected};
    const pnn_node *node = NULL;
    for (size_t i = 0; !node && i < PNN_COUNT(ops); i++) node = pnn_sole_writer(sums, ops[i]);
    return node && sums->info.type == PNN_INT32 && node->inputs[1]->data &&
                   pnn_is_8_bit(pnn_input(node, 1)->type) && !node->inputs[2]
               ? node
               : NULL;
}

/* The constant by which `factor` is the multiple of `scale`. */
static const pnn_tensor *find_scales(const pnn_tensor *factor, const pnn_tensor *scale) {
    const pnn_node *node = pnn_writer(factor, &pnn_op_multiply);
    for (size_t side = 0; pnn_is_unclamped(node) && side < 2; side++)
        if (node->inputs[side] == scale && node->inputs[1 - side]->data)
            return node->inputs[1 - side];
    return NULL;
}

/* Whether they broadcast to the sums as one scale, or as one for each of the product's channels. */
static bool scales_fit(const pnn_tensor *scales, const pnn_node *product, const moves *after) {
    const pnn_shape *shape = &scales->info.shape;
    if (shape->rank > 1 || pnn_shape_elements(shape) == 0) return false;
    if (shape->rank == 0) return true;
    const pnn_shape *weights = &pnn_input(product, 1)->shape;
    bool has_columns =
        product->op == &pnn_op_fully_connected && !after->count && weights->rank == 2;
    return shape->dims[0] == 1 || (has_columns && shape->dims[0] == weights->dims[0]);
}

/* A scale that is not positive gives up the visit. */
static pnn_tensor *scaled_weights(pnn_editor *editor, const pnn_node *product,
                                  const pnn_tensor *scales) {
    pnn_tensor_info info = *pnn_input(product, 1);
    size_t given = pnn_tensor_elements(scales);
    size_t count = pnn_max(given, info.quantization.count);
    float *list = pnn_edit_allocate(editor, count, sizeof *list);
    int32_t *zero_points = pnn_edit_allocate(editor, count, sizeof *zero_points);
    for (size_t i = 0; list && zero_points && i < count; i++) {
        list[i] = ((const float *)scales->data)[given > 1 ? i : 0];
        zero_points[i] = pnn_zero_point(&info, i);
    }
    int axis = given > 1 ? 0 : info.quantization.axis;
    info.quantization = (pnn_quantization){count, axis, list, zero_points};
    return pnn_edit_constant(editor, &info, product->inputs[1]->data);
}

static void fuse(pnn_editor *editor, const pnn_node *node, size_t side) {
    moves before, after;
    const pnn_node *cast = pnn_sole_writer(node->inputs[side], &pnn_op_cast);
    const pnn_node *product =
        find_product(find_moves(pnn_operand(cast, 0), &pnn_op_squeeze, &after));
    const pnn_node *quantizer =
        find_quantizer(find_moves(pnn_operand(product, 0), &pnn_op_expand_dims, &before));
    if (!product || !quantizer) return;
    const pnn_tensor *scales = find_scales(node->inputs[1 - side], quantizer->outputs[SCALE]);
    if (!scales || !scales_fit(scales, product, &after)) return;

    pnn_edit_credit(editor, product);
    pnn_tensor *input = repeat_moves(editor, quantizer->inputs[0], &before);
    pnn_tensor *weights = scaled_weights(editor, product, scales);
    pnn_tensor *result =
        pnn_edit_apply(editor, pnn_output(node), product->op, product->attributes,
                       product->attribute_count, EDIT_LIST(pnn_tensor *const, input, weights));
    if (!result->writer) return;
    pnn_node_edit_attribute(result->writer, "input_quantization")->integer = PNN_INPUT_WHOLE;
    pnn_edit_replace(editor, node->outputs[0], repeat_moves(editor, result, &after));
}

static void visit(pnn_editor *editor, pnn_node *node) {
    if (node->op == &pnn_op_multiply && pnn_output(node)->type == PNN_FLOAT32 &&
        pnn_is_unclamped(node))
        fuse(editor, node, !pnn_writer(node->inputs[0], &pnn_op_cast));
}

pnn_status pnn_fuse_dynamic_products(pnn_graph *graph, pnn_arena *arena, pnn_error *error) {
    return pnn_graph_rounds_to_even(graph) ? pnn_sweep(graph, visit, arena, error) : PNN_OK;
}
