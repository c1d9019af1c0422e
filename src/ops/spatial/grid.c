/* Sampling an image at a grid of points. A point lists its coordinates from the last axis to the
 * first, each from -1 to 1. */
#include "ops/spatial/spatial.h"

static const pnn_attribute_rule sample_rules[] = {
    {.name = "interpolation", .highest = PNN_INTERPOLATE_CUBIC},
    {.name = "outside", .highest = PNN_OUTSIDE_MIRROR},
    PNN_FLAG_RULE("align_corners"),
    {0}};
static const pnn_attribute_rule affine_rules[] = {PNN_FLAG_RULE("align_corners"), {0}};

static pnn_status infer_sample(const pnn_node *node, pnn_error *error) {
    const pnn_shape *image = &pnn_input(node, 0)->shape;
    pnn_shape grid = pnn_input(node, 1)->shape;
    int last = image->rank - 1;
    if (last < 2 || grid.rank != image->rank || !pnn_dims_agree(grid.dims[0], image->dims[0]) ||
        !pnn_dims_agree(grid.dims[last], last - 1))
        return pnn_fail(error, PNN_BAD_MODEL, "the grid %s does not fit the image %s",
                        pnn_shape_text(&grid).text, pnn_shape_text(image).text);
    grid.dims[last] = image->dims[last];
    pnn_output(node)->shape = grid;
    return PNN_OK;
}

static const char *check_sample(const pnn_node *node) {
    if (!pnn_is_real(pnn_input(node, 1)->type)) return "the grid must be real";
    return pnn_check_real_image(node);
}

static int64_t bring_inside(int64_t place, int64_t size, pnn_outside outside, bool aligns) {
    if (outside == PNN_OUTSIDE_ZEROS) return place;
    if (outside == PNN_OUTSIDE_EDGE || size <= 1) return pnn_clamp(place, 0, size - 1);
    int64_t period = 2 * (size - aligns);
    place = (place % period + period) % period;
    return place < size ? place : period - place - !aligns;
}

static pnn_status grid_sample(const pnn_call *call) {
    const pnn_node *node = call->node;
    const pnn_shape *image = &pnn_input(node, 0)->shape;
    int axes = image->rank - 2;
    int64_t channels = image->dims[1 + axes];
    int64_t points = pnn_shape_product(&pnn_output(node)->shape, 1, 1 + axes);
    pnn_interpolation interpolation = (pnn_interpolation)pnn_node_integer(node, "interpolation");
    pnn_outside outside = (pnn_outside)pnn_node_integer(node, "outside");
    bool aligns = pnn_node_integer(node, "align_corners");
    bool is_narrow = pnn_input(node, 1)->type != PNN_FLOAT64;
    for (int64_t point = (int64_t)call->begin; point < (int64_t)call->end; point++) {
        pnn_stencil stencils[PNN_MAX_RANK];
        for (int axis = 0; axis < axes; axis++) {
            int64_t size = image->dims[1 + axis];
            double part = (pnn_real_input(call, 1, (point + 1) * axes - 1 - axis) + 1) / 2;
            /* Ties between two nearest pixels fall as in the grid's own arithmetic. */
            double position = (is_narrow ? (float)part : part) * (double)(size - aligns);
            position = (is_narrow ? (float)position : position) - (aligns ? 0 : 0.5);
            pnn_stencil *stencil = &stencils[axis];
            *stencil = pnn_stencil_at(position, interpolation);
            for (int i = 0; i < stencil->count; i++)
                stencil->places[i] = bring_inside(stencil->places[i], size, outside, aligns);
        }
        for (int64_t channel = 0; channel < channels; channel++)
            pnn_set_real_output(call, (size_t)(point * channels + channel),
                                pnn_sample(call, point / points, stencils, channel));
    }
    return PNN_OK;
}

static size_t count_points(const pnn_node *node) {
    const pnn_shape *shape = &pnn_output(node)->shape;
    return (size_t)pnn_shape_product(shape, 0, shape->rank - 1);
}

const pnn_op pnn_op_grid_sample = {
    .name = "grid_sample",
    .required_inputs = 2,
    .attributes = sample_rules,
    .infer = infer_sample,
    .check = check_sample,
    .reference = grid_sample,
    .units = count_points,
};

static int affine_rank(const pnn_node *node) {
    const pnn_shape *matrices = &pnn_input(node, 0)->shape;
    bool is_known =
        matrices->rank == 3 && matrices->dims[1] > 0 && matrices->dims[1] <= PNN_MAX_RANK - 2;
    return is_known ? (int)matrices->dims[1] + 2 : PNN_OPEN;
}

static pnn_status infer_affine(const pnn_node *node, pnn_error *error) {
    PNN_TRY(pnn_require_rank(node, 0, 3, error));
    const pnn_shape *matrices = &pnn_input(node, 0)->shape;
    int axes = (int)pnn_min(pnn_tensor_elements(node->inputs[1]), PNN_MAX_RANK - 2);
    if (!pnn_dims_agree(matrices->dims[1], axes) || !pnn_dims_agree(matrices->dims[2], axes + 1))
        return pnn_fail(error, PNN_BAD_MODEL, "the matrices %s do not suit %d spatial axes",
                        pnn_shape_text(matrices).text, axes);
    pnn_shape shape = {axes + 2, {matrices->dims[0]}};
    PNN_TRY(pnn_read_extents(node, 1, axes, 0, shape.dims + 1, error));
    shape.dims[1 + axes] = axes;
    pnn_output(node)->shape = shape;
    return PNN_OK;
}

static pnn_status affine_grid(const pnn_call *call) {
    const pnn_shape *shape = &pnn_output(call->node)->shape;
    int axes = shape->rank - 2;
    int64_t aligns = pnn_node_integer(call->node, "align_corners");
    for (size_t i = call->begin; i < call->end; i++) {
        int64_t at[PNN_MAX_RANK];
        pnn_unravel(shape, i, at);
        int64_t row = (at[0] * axes + at[1 + axes]) * (axes + 1);
        double sum = pnn_real_input(call, 0, row + axes);
        for (int column = 0; column < axes; column++) {
            double span = fmax((double)(shape->dims[axes - column] - aligns), 1);
            double coordinate = (double)(2 * at[axes - column] + 1 - aligns) / span - 1;
            sum += coordinate * pnn_real_input(call, 0, row + column);
        }
        pnn_set_real_output(call, i, sum);
    }
    return PNN_OK;
}

const pnn_op pnn_op_affine_grid = {
    .name = "affine_grid",
    .required_inputs = 2,
    .shape_inputs = 1 << 1,
    .attributes = affine_rules,
    .infer = infer_affine,
    .rank = affine_rank,
    .check = pnn_check_real_image,
    .reference = affine_grid,
};
