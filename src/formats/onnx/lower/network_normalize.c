/* The normalisations of images. */
#include <inttypes.h>

#include "formats/onnx/lower/network.h"

/* Lines a value up with the axes of the node's input from the channels on. */
static pnn_onnx_value per_channel(pnn_onnx_node *node, pnn_onnx_value value, int rank) {
    int64_t axes[PNN_MAX_RANK];
    size_t count = 0;
    for (int axis = pnn_onnx_rank(node, value); axis < rank - 1; axis++) axes[count++] = axis;
    value = pnn_onnx_convert(node, value, node->inputs[0].type);
    return count ? APPLY(node, "expand_dims", value, pnn_onnx_vector(node, axes, count)) : value;
}

static pnn_onnx_value deviation_of(const pnn_onnx_node *node, pnn_onnx_value variance) {
    pnn_onnx_value epsilon =
        pnn_onnx_scalar(node, variance.type, pnn_onnx_float(node, "epsilon", 1e-5F));
    return APPLY(node, "sqrt", APPLY(node, "add", variance, epsilon));
}

typedef struct moments {
    pnn_onnx_value mean;
    pnn_onnx_value centred;
    pnn_onnx_value variance;
} moments;

static moments moments_of(const pnn_onnx_node *node, pnn_onnx_value x, pnn_onnx_value axes) {
    moments result = {.mean = pnn_onnx_reduce_in_place(node, "mean", x, axes)};
    result.centred = APPLY(node, "subtract", x, result.mean);
    result.variance =
        pnn_onnx_reduce_in_place(node, "mean", APPLY(node, "square", result.centred), axes);
    return result;
}

/* Divides by the deviation, and applies the scale and the bias of inputs 1 and 2. */
static pnn_onnx_value standardise(pnn_onnx_node *node, const moments *found, int rank) {
    pnn_onnx_value scale = per_channel(node, node->inputs[1], rank);
    scale = APPLY(node, "divide", scale, deviation_of(node, found->variance));
    pnn_onnx_value scaled = APPLY(node, "multiply", found->centred, scale);
    return APPLY(node, "add", scaled, per_channel(node, node->inputs[2], rank));
}

static pnn_onnx_value running_average(const pnn_onnx_node *node, pnn_onnx_value old,
                                      pnn_onnx_value current) {
    double momentum = pnn_onnx_float(node, "momentum", 0.9F);
    current = pnn_onnx_convert(node, APPLY(node, "reshape", current, INTEGERS(node, -1)), old.type);
    current = APPLY(node, "multiply", current, pnn_onnx_scalar(node, old.type, 1 - momentum));
    return APPLY(node, "add",
                 APPLY(node, "multiply", old, pnn_onnx_scalar(node, old.type, momentum)), current);
}

static void normalize_by_batch(pnn_onnx_node *node, int rank) {
    int64_t axes[PNN_MAX_RANK] = {0};
    size_t count = 1;
    for (int axis = 2; axis < rank; axis++) axes[count++] = axis;
    moments found = moments_of(node, node->inputs[0], pnn_onnx_vector(node, axes, count));
    node->outputs[0] = standardise(node, &found, rank);
    node->outputs[1] = running_average(node, node->inputs[3], found.mean);
    node->outputs[2] = running_average(node, node->inputs[4], found.variance);
}

void pnn_onnx_batch_normalization(pnn_onnx_node *node) {
    pnn_onnx_value x = node->inputs[0];
    int rank = pnn_onnx_rank(node, x);
    if (pnn_onnx_integer(node, "training_mode", 0)) {
        normalize_by_batch(node, rank);
        return;
    }
    pnn_onnx_value deviation = deviation_of(node, per_channel(node, node->inputs[4], rank));
    pnn_onnx_value factor =
        APPLY(node, "divide", per_channel(node, node->inputs[1], rank), deviation);
    pnn_onnx_value shift =
        APPLY(node, "multiply", per_channel(node, node->inputs[3], rank), factor);
    shift = APPLY(node, "subtract", per_channel(node, node->inputs[2], rank), shift);
    node->outputs[0] = APPLY(node, "add", APPLY(node, "multiply", x, factor), shift);
}

void pnn_onnx_instance_normalization(pnn_onnx_node *node) {
    pnn_onnx_value x = node->inputs[0];
    moments found = moments_of(node, x, pnn_onnx_axes_from(node, x, 2));
    node->outputs[0] = standardise(node, &found, pnn_onnx_rank(node, x));
}

void pnn_onnx_group_normalization(pnn_onnx_node *node) {
    pnn_onnx_value x = node->inputs[0];
    int64_t groups = pnn_onnx_integer(node, "num_groups", 0);
    if (groups < 1) pnn_onnx_reject(node, "num_groups must be positive, not %" PRId64, groups);
    /* The input becomes [batch, groups, channels in a group, pixels]. */
    pnn_onnx_value batch = pnn_onnx_sizes(node, x, 0, 1);
    pnn_onnx_value count = INTEGERS(node, groups);
    pnn_onnx_value members = APPLY(node, "divide", pnn_onnx_sizes(node, x, 1, 2), count);
    pnn_onnx_value pixels = pnn_onnx_sizes(node, x, 2, PNN_ONNX_END);
    pixels = pnn_onnx_reduce_in_place(node, "reduce_product", pixels, INTEGERS(node, 0));
    pnn_onnx_value grouped =
        APPLY(node, "reshape", x, JOIN(node, 0, batch, count, members, pixels));
    /* So do the scale and the bias, which before opset 21 have one entry for each group. */
    for (size_t i = 1; i <= 2; i++)
        node->inputs[i] = APPLY(node, "reshape", node->inputs[i], INTEGERS(node, groups, -1));
    moments found = moments_of(node, grouped, INTEGERS(node, 2, 3));
    pnn_onnx_value result = standardise(node, &found, 4);
    node->outputs[0] = APPLY(node, "reshape", result, pnn_onnx_sizes(node, x, 0, PNN_ONNX_END));
}

void pnn_onnx_mean_variance_normalization(pnn_onnx_node *node) {
    pnn_onnx_value x = node->inputs[0];
    size_t count;
    const int64_t *listed = pnn_onnx_integers(node, "axes", &count);
    pnn_onnx_value axes = count                        ? pnn_onnx_vector(node, listed, count)
                          : pnn_onnx_has(node, "axes") ? pnn_onnx_axes_from(node, x, 0)
                                                       : INTEGERS(node, 0, 2, 3);
    moments found = moments_of(node, x, axes);
    pnn_onnx_value deviation = APPLY(node, "sqrt", found.variance);
    deviation = APPLY(node, "add", deviation,
                      pnn_onnx_scalar(node, x.type, pnn_onnx_float(node, "epsilon", 1e-9F)));
    node->outputs[0] = APPLY(node, "divide", found.centred, deviation);
}

void pnn_onnx_local_response_normalization(pnn_onnx_node *node) {
    int64_t size = pnn_onnx_integer(node, "size", 0);
    if (size < 1) {
        pnn_onnx_reject(node, "size must be positive, not %" PRId64, size);
        return;
    }
    pnn_onnx_value result = APPLY_WITH(
        node, "local_response_normalize",
        ATTRIBUTES({.name = "before", .integer = (size - 1) / 2},
                   {.name = "after", .integer = size / 2},
                   {.name = "bias", .real = pnn_onnx_float(node, "bias", 1)},
                   {.name = "alpha", .real = pnn_onnx_float(node, "alpha", 1e-4F) / (float)size},
                   {.name = "beta", .real = pnn_onnx_float(node, "beta", 0.75F)}),
        pnn_onnx_move_axis(node, node->inputs[0], 1, -1));
    node->outputs[0] = pnn_onnx_move_axis(node, result, -1, 1);
}

/* In float64, where no float32's square overflows or vanishes. Zeros stay zeros. */
void pnn_onnx_lp_normalization(pnn_onnx_node *node) {
    pnn_onnx_value x = pnn_onnx_convert(node, node->inputs[0], ONNX_DOUBLE);
    pnn_onnx_value axes = INTEGERS(node, pnn_onnx_integer(node, "axis", -1));
    pnn_onnx_value norm = pnn_onnx_norm_over(node, x, axes, pnn_onnx_integer(node, "p", 2));
    pnn_onnx_value is_zero =
        APPLY_AS(node, ONNX_BOOL, "equal", norm, pnn_onnx_scalar(node, ONNX_DOUBLE, 0));
    norm =
        APPLY_AS(node, ONNX_DOUBLE, "select", is_zero, pnn_onnx_scalar(node, ONNX_DOUBLE, 1), norm);
    node->outputs[0] = pnn_onnx_convert(node, APPLY(node, "divide", x, norm), node->inputs[0].type);
}
