/* Padding, where a negative amount crops. */
#include <math.h>

#include "formats/onnx/lower/movement.h"
#include "graph/types.h"

/* From all the begins and then all the ends of the listed axes, to a pair for every axis. */
static pnn_onnx_value pair_up(const pnn_onnx_node *node, pnn_onnx_value pads, pnn_onnx_value axes) {
    pnn_onnx_value pairs = APPLY(node, "reshape", pads, INTEGERS(node, 2, -1));
    pairs = APPLY(node, "transpose", pairs, INTEGERS(node, 1, 0));
    if (!axes.id) return pairs;
    pnn_onnx_value rank = pnn_onnx_rank_vector(node, node->inputs[0]);
    pnn_onnx_value shape = JOIN(node, 0, rank, INTEGERS(node, 2));
    pnn_onnx_value zeros = APPLY(node, "broadcast", INTEGERS(node, 0), shape);
    return APPLY_WITH(node, "update_nd", ATTRIBUTES({.name = "negative_indexes", .integer = 1}),
                      zeros, APPLY(node, "expand_dims", axes, INTEGERS(node, 1)), pairs);
}

static bool may_have_nonzero(const pnn_onnx_node *node, pnn_onnx_value amounts) {
    const int64_t *known = pnn_onnx_elements(node, amounts);
    if (!known || amounts.type != ONNX_INT64) return true;
    for (int64_t i = pnn_shape_elements(pnn_onnx_shape(node, amounts)); i-- > 0;)
        if (known[i]) return true;
    return false;
}

/* Adds the positive amounts by that operator, or with `crop` takes the negative ones away. */
static pnn_onnx_value resize(const pnn_onnx_node *node, const char *name, pnn_onnx_value x,
                             pnn_onnx_value amounts, pnn_onnx_value filler) {
    amounts = APPLY(node, "maximum", amounts, INTEGERS(node, 0));
    if (!may_have_nonzero(node, amounts)) return x;
    return filler.id ? APPLY(node, name, x, amounts, filler) : APPLY(node, name, x, amounts);
}

static pnn_onnx_value crop(const pnn_onnx_node *node, pnn_onnx_value x, pnn_onnx_value amounts) {
    return resize(node, "crop", x, APPLY(node, "negate", amounts), (pnn_onnx_value){0});
}

/* Cropping comes last, since it may take some of what the other side added. */
static pnn_onnx_value fill(const pnn_onnx_node *node, pnn_onnx_value amounts,
                           pnn_onnx_value filler) {
    double number;
    bool is_known = filler.type != ONNX_COMPLEX64 && pnn_onnx_read_scalar(node, filler, &number);
    bool is_empty = pnn_shape_elements(pnn_onnx_shape(node, filler)) == 0;
    if (is_empty || (is_known && number == 0 && !signbit(number))) filler = (pnn_onnx_value){0};
    return crop(node,
                resize(node, filler.id ? "pad_with" : "pad", node->inputs[0], amounts, filler),
                amounts);
}

void pnn_onnx_pad(pnn_onnx_node *node) {
    static const char *const names[] = {NULL, "mirror_pad", "edge_pad", "wrap_pad"};
    const char *name = names[CHOICE(node, "mode", "constant", "reflect", "edge", "wrap")];
    pnn_onnx_value x = node->inputs[0];
    pnn_onnx_value amounts =
        pair_up(node, pnn_onnx_moved_operand(node, "pads", 1, 11), node->inputs[3]);
    if (name)
        node->outputs[0] = resize(node, name, crop(node, x, amounts), amounts, (pnn_onnx_value){0});
    else if (node->opset < 11)
        node->outputs[0] =
            fill(node, amounts, pnn_onnx_scalar(node, x.type, pnn_onnx_float(node, "value", 0)));
    else
        node->outputs[0] = fill(node, amounts, node->inputs[2]);
}

void pnn_onnx_center_crop_pad(pnn_onnx_node *node) {
    pnn_onnx_value axes = pnn_onnx_integers_operand(node, "axes");
    pnn_onnx_value sizes = pnn_onnx_sizes(node, node->inputs[0], 0, PNN_ONNX_END);
    if (axes.id)
        sizes = APPLY_WITH(node, "gather", ATTRIBUTES({.name = "negative_indexes", .integer = 1}),
                           sizes, axes);
    pnn_onnx_value added =
        APPLY(node, "subtract", pnn_onnx_convert(node, node->inputs[1], ONNX_INT64), sizes);
    pnn_onnx_value before = APPLY(node, "divide", added, INTEGERS(node, 2));
    pnn_onnx_value pads = JOIN(node, 0, before, APPLY(node, "subtract", added, before));
    node->outputs[0] = fill(node, pair_up(node, pads, axes), (pnn_onnx_value){0});
}
