/* Gathers and scatters. */
#include "formats/onnx/lower/movement.h"

static const pnn_attribute negative_indexes = {.name = "negative_indexes", .integer = 1};

static pnn_attribute same_integer(const pnn_onnx_node *node, const char *name) {
    return (pnn_attribute){.name = name, .integer = pnn_onnx_integer(node, name, 0)};
}

void pnn_onnx_gather(pnn_onnx_node *node) {
    node->outputs[0] =
        APPLY_WITH(node, node->row->name, ATTRIBUTES(same_integer(node, "axis"), negative_indexes),
                   node->inputs[0], node->inputs[1]);
}

void pnn_onnx_gather_nd(pnn_onnx_node *node) {
    node->outputs[0] = APPLY_WITH(node, "gather_nd",
                                  ATTRIBUTES(same_integer(node, "batch_dims"), negative_indexes),
                                  node->inputs[0], node->inputs[1]);
}

static pnn_attribute read_reduction(pnn_onnx_node *node) {
    static const char *const names[] = {"", "add", "multiply", "maximum", "minimum"};
    return (pnn_attribute){
        .name = "combine",
        .text = names[CHOICE(node, "reduction", "none", "add", "mul", "max", "min")]};
}

void pnn_onnx_scatter_elements(pnn_onnx_node *node) {
    pnn_attribute combine = read_reduction(node);
    node->outputs[0] = APPLY_WITH(node, "update_elements",
                                  ATTRIBUTES(same_integer(node, "axis"), negative_indexes, combine),
                                  node->inputs[0], node->inputs[1], node->inputs[2]);
}

void pnn_onnx_scatter_nd(pnn_onnx_node *node) {
    pnn_attribute combine = read_reduction(node);
    node->outputs[0] = APPLY_WITH(node, "update_nd", ATTRIBUTES(negative_indexes, combine),
                                  node->inputs[0], node->inputs[1], node->inputs[2]);
}

/* A vector on one axis of a tensor of that rank. */
static pnn_onnx_value lay_along(const pnn_onnx_node *node, pnn_onnx_value vector, int64_t along,
                                int rank) {
    int64_t dims[PNN_MAX_RANK];
    for (int axis = 0; axis < rank; axis++) dims[axis] = axis == along ? -1 : 1;
    return APPLY(node, "reshape", vector, pnn_onnx_vector(node, dims, (size_t)rank));
}

void pnn_onnx_tensor_scatter(pnn_onnx_node *node) {
    pnn_onnx_value cache = node->inputs[0], update = node->inputs[1], starts = node->inputs[2];
    int rank = pnn_onnx_rank(node, cache);
    int64_t axis = pnn_onnx_integer(node, "axis", -2);
    if (axis < 0) axis += rank;
    if (axis < 1 || axis >= rank) {
        pnn_onnx_reject(node, "the axis must be one of the cache's, after the first");
        return;
    }
    pnn_onnx_value places = pnn_onnx_count_to(node, pnn_onnx_sizes(node, update, axis, axis + 1));
    places = lay_along(node, places, axis, rank);
    if (starts.id) places = APPLY(node, "add", places, lay_along(node, starts, 0, rank));
    if (CHOICE(node, "mode", "linear", "circular"))
        places = APPLY(node, "floor_modulo", places, pnn_onnx_sizes(node, cache, axis, axis + 1));
    places = APPLY(node, "broadcast", places, pnn_onnx_sizes(node, update, 0, PNN_ONNX_END));
    node->outputs[0] =
        APPLY_WITH(node, "update_elements", ATTRIBUTES({.name = "axis", .integer = axis}), cache,
                   places, update);
}
