/* Gathers and scatters. */
#include <string.h>

#include "formats/onnx/lower/elementwise.h"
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

static pnn_onnx_value scatter(const pnn_onnx_node *node, const char *combine, pnn_onnx_value data,
                              pnn_onnx_value updates) {
    pnn_attribute attributes[] = {
        negative_indexes, {.name = "combine", .text = combine}, same_integer(node, "axis")};
    bool has_axis = strcmp(node->row->name, "update_elements") == 0;
    return pnn_onnx_apply(node, data.type, node->row->name, attributes, has_axis ? 3 : 2,
                          VALUES(data, node->inputs[1], updates));
}

/* For each element, how many terms its mean has. */
static pnn_onnx_value count_terms(const pnn_onnx_node *node, pnn_onnx_type type) {
    pnn_onnx_value one = pnn_onnx_scalar(node, type, 1);
    pnn_onnx_value own =
        APPLY(node, "broadcast", one, pnn_onnx_sizes(node, node->inputs[0], 0, PNN_ONNX_END));
    return scatter(
        node, "add", own,
        APPLY(node, "broadcast", one, pnn_onnx_sizes(node, node->inputs[2], 0, PNN_ONNX_END)));
}

/* Integers are summed as two digits in base 2^32, so that none overflows, and then long-divided. */
static pnn_onnx_value integer_mean(const pnn_onnx_node *node, pnn_onnx_value data,
                                   pnn_onnx_value updates, pnn_onnx_value counts) {
    static const char *const digits[] = {"floor_divide", "floor_modulo"};
    pnn_onnx_value base = pnn_onnx_scalar(node, data.type, 0x1p32), sums[2];
    for (size_t i = 0; i < 2; i++) {
        pnn_onnx_value own = APPLY(node, digits[i], data, base);
        sums[i] = scatter(node, "add", own, APPLY(node, digits[i], updates, base));
    }
    pnn_onnx_value carried =
        APPLY(node, "multiply", APPLY(node, "floor_modulo", sums[0], counts), base);
    pnn_onnx_value high =
        APPLY(node, "multiply", APPLY(node, "floor_divide", sums[0], counts), base);
    return APPLY(node, "add", high,
                 APPLY(node, "floor_divide", APPLY(node, "add", carried, sums[1]), counts));
}

static pnn_onnx_value scatter_mean(pnn_onnx_node *node) {
    pnn_onnx_type type = node->inputs[0].type;
    if (type == ONNX_BOOL || type == ONNX_COMPLEX64)
        pnn_onnx_refuse(node, "a mean needs real numbers");
    pnn_onnx_type wide = !pnn_onnx_is_integer(node->inputs[0]) ? ONNX_DOUBLE
                         : type == ONNX_UINT64                 ? type
                                                               : ONNX_INT64;
    pnn_onnx_value data = pnn_onnx_convert(node, node->inputs[0], wide);
    pnn_onnx_value updates = pnn_onnx_convert(node, node->inputs[2], wide);
    pnn_onnx_value counts = count_terms(node, wide);
    pnn_onnx_value mean = wide == ONNX_DOUBLE
                              ? APPLY(node, "divide", scatter(node, "add", data, updates), counts)
                              : integer_mean(node, data, updates, counts);
    return pnn_onnx_convert(node, mean, type);
}

void pnn_onnx_scatter(pnn_onnx_node *node) {
    static const char *const names[] = {"", "add", "multiply", "maximum", "minimum", NULL};
    const char *combine =
        names[CHOICE(node, "reduction", "none", "add", "mul", "max", "min", "mean")];
    node->outputs[0] =
        combine ? scatter(node, combine, node->inputs[0], node->inputs[2]) : scatter_mean(node);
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
