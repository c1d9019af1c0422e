/* Between an image and the patches under a moving window. A patch runs by channel, then by tap. */
#include "ops/reduction/combine.h"
#include "ops/spatial/spatial.h"

enum { WINDOW = 1, SIZE = 2, OFFSETS = 2, MASK = 3 };

static const pnn_attribute_rule fold_rules[] = {PNN_STEP_RULES, {0}};
static const pnn_attribute_rule deformed_rules[] = {
    PNN_STEP_RULES,
    {.name = "groups", .standard = 1, .lowest = 1, .highest = PNN_MAX_DIMENSION},
    {0}};

typedef struct patching {
    int count;
    pnn_window_axis axes[PNN_MAX_RANK];
    int64_t taps;
} patching;

/* `image` holds the sizes of the `count` spatial axes. */
static pnn_status read_patching(const pnn_node *node, const int64_t *image, int count,
                                patching *result, pnn_error *error) {
    int64_t window[PNN_MAX_RANK];
    PNN_TRY(pnn_check_steps(node, count, error));
    PNN_TRY(pnn_read_extents(node, WINDOW, count, 1, window, error));
    result->count = count;
    result->taps = 1;
    for (int i = 0; i < count; i++) {
        result->axes[i] = pnn_stepped_axis(node, i, image[i], window[i]);
        result->taps = pnn_clamp(result->taps * window[i], 1, (int64_t)PNN_MAX_DIMENSION + 1);
    }
    if (result->taps > PNN_MAX_DIMENSION)
        return pnn_fail(error, PNN_BAD_MODEL, "the window has too many taps");
    return PNN_OK;
}

static int fold_rank(const pnn_node *node) {
    int64_t axes = pnn_shape_elements(&pnn_input(node, SIZE)->shape);
    return axes == PNN_OPEN || axes > PNN_MAX_RANK ? PNN_OPEN : (int)axes + 2;
}

static pnn_status infer_fold(const pnn_node *node, pnn_error *error) {
    PNN_TRY(pnn_require_rank(node, 0, 3, error));
    const pnn_shape *input = &pnn_input(node, 0)->shape;
    int axes = (int)pnn_min(pnn_tensor_elements(node->inputs[SIZE]), PNN_MAX_RANK - 2);
    pnn_shape shape = {axes + 2, {input->dims[0]}};
    patching window;
    PNN_TRY(pnn_read_extents(node, SIZE, axes, 0, shape.dims + 1, error));
    PNN_TRY(read_patching(node, shape.dims + 1, axes, &window, error));
    size_t patches = 1;
    for (int i = 0; i < axes; i++)
        patches = pnn_multiply_sizes(patches, (size_t)window.axes[i].output);
    int64_t length = input->dims[2];
    if ((input->dims[1] != PNN_OPEN && (size_t)input->dims[1] != patches) ||
        (length != PNN_OPEN && length % window.taps))
        return pnn_fail(error, PNN_BAD_MODEL, "%s is not %zu patches of %" PRId64 " taps",
                        pnn_shape_text(input).text, patches, window.taps);
    shape.dims[1 + axes] = length == PNN_OPEN ? PNN_OPEN : length / window.taps;
    pnn_output(node)->shape = shape;
    return PNN_OK;
}

/* The patch, counted through the batch, whose tap lies on that pixel; or -1. */
static int64_t patch_over(const patching *window, const int64_t *at, int64_t tap) {
    int64_t patch = at[0];
    int64_t step = window->taps;
    for (int i = 0; i < window->count; i++) {
        const pnn_window_axis *axis = &window->axes[i];
        step /= axis->kernel;
        int64_t start = at[1 + i] + axis->before - tap / step % axis->kernel * axis->dilation;
        if (start < 0 || start % axis->stride || start / axis->stride >= axis->output) return -1;
        patch = patch * axis->output + start / axis->stride;
    }
    return patch;
}

static pnn_status fold_patches(const pnn_call *call) {
    const pnn_shape *shape = &pnn_output(call->node)->shape;
    pnn_type type = pnn_output(call->node)->type;
    int last = shape->rank - 1;
    patching window;
    PNN_TRY(read_patching(call->node, shape->dims + 1, last - 1, &window, call->error));
    int64_t taps = pnn_tensor_elements(call->node->inputs[0]) ? window.taps : 0;
    for (size_t i = call->begin; i < call->end; i++) {
        int64_t at[PNN_MAX_RANK];
        pnn_unravel(shape, i, at);
        pnn_number sum = pnn_identity(PNN_SUM, type);
        for (int64_t tap = 0; tap < taps; tap++) {
            int64_t patch = patch_over(&window, at, tap);
            if (patch < 0) continue;
            size_t index = (size_t)((patch * shape->dims[last] + at[last]) * window.taps + tap);
            sum = pnn_combine(PNN_SUM, type, sum, pnn_load_number(type, call->inputs[0], index));
        }
        pnn_store_number(type, call->outputs[0], i, sum);
    }
    return PNN_OK;
}

static const char *check_fold(const pnn_node *node) {
    return pnn_is_scaled(pnn_input(node, 0)) ? "it does not take scales"
                                             : pnn_check_combinable(node, 1);
}

const pnn_op pnn_op_fold_patches = {
    .name = "fold_patches",
    .required_inputs = 3,
    .shape_inputs = 1 << WINDOW | 1 << SIZE,
    .attributes = fold_rules,
    .infer = infer_fold,
    .rank = fold_rank,
    .check = check_fold,
    .reference = fold_patches,
};

static pnn_status require_shape(const pnn_node *node, size_t input, const pnn_shape *wanted,
                                pnn_error *error) {
    PNN_TRY(pnn_require_rank(node, input, wanted->rank, error));
    const pnn_shape *shape = &pnn_input(node, input)->shape;
    for (int axis = 0; axis < shape->rank; axis++)
        if (!pnn_dims_agree(shape->dims[axis], wanted->dims[axis]))
            return pnn_fail(error, PNN_BAD_MODEL, "input %zu must be %s, not %s", input,
                            pnn_shape_text(wanted).text, pnn_shape_text(shape).text);
    return PNN_OK;
}

static pnn_status infer_deformed(const pnn_node *node, pnn_error *error) {
    pnn_shape shape = pnn_input(node, 0)->shape;
    int axes = shape.rank - 2;
    patching window;
    PNN_TRY(read_patching(node, shape.dims + 1, axes, &window, error));
    int64_t channels = shape.dims[1 + axes];
    int64_t groups = pnn_node_integer(node, "groups");
    if (groups * window.taps > PNN_MAX_DIMENSION || (channels != PNN_OPEN && channels % groups))
        return pnn_fail(error, PNN_BAD_MODEL,
                        "the image %s cannot have %" PRId64 " groups of offsets",
                        pnn_shape_text(&shape).text, groups);
    for (int i = 0; i < axes; i++) shape.dims[1 + i] = window.axes[i].output;
    shape.dims[1 + axes] = groups * window.taps;
    if (node->inputs[MASK]) PNN_TRY(require_shape(node, MASK, &shape, error));
    shape.dims[1 + axes] *= axes;
    PNN_TRY(require_shape(node, OFFSETS, &shape, error));
    shape.dims[1 + axes] = channels == PNN_OPEN ? PNN_OPEN : channels * window.taps;
    pnn_output(node)->shape = shape;
    return PNN_OK;
}

static pnn_status deformed_patches(const pnn_call *call) {
    const pnn_shape *image = &pnn_input(call->node, 0)->shape;
    const pnn_shape *shape = &pnn_output(call->node)->shape;
    int axes = image->rank - 2;
    patching window;
    PNN_TRY(read_patching(call->node, image->dims + 1, axes, &window, call->error));
    int64_t groups = pnn_node_integer(call->node, "groups");
    for (size_t i = call->begin; i < call->end; i++) {
        int64_t at[PNN_MAX_RANK];
        pnn_unravel(shape, i, at);
        int64_t channel = at[1 + axes] / window.taps;
        int64_t tap = at[1 + axes] % window.taps;
        int64_t group = (int64_t)i / shape->dims[1 + axes] * groups +
                        channel / (image->dims[1 + axes] / groups);
        int64_t entry = group * window.taps + tap;
        pnn_stencil stencils[PNN_MAX_RANK];
        int64_t step = window.taps;
        for (int j = 0; j < window.count; j++) {
            const pnn_window_axis *axis = &window.axes[j];
            step /= axis->kernel;
            int64_t place = at[1 + j] * axis->stride - axis->before +
                            tap / step % axis->kernel * axis->dilation;
            stencils[j] =
                pnn_stencil_at((double)place + pnn_real_input(call, OFFSETS, entry * axes + j),
                               PNN_INTERPOLATE_LINEAR);
        }
        double factor = call->node->inputs[MASK] ? pnn_real_input(call, MASK, entry) : 1;
        pnn_set_real_output(call, i, factor * pnn_sample(call, at[0], stencils, channel));
    }
    return PNN_OK;
}

const pnn_op pnn_op_deformed_patches = {
    .name = "deformed_patches",
    .required_inputs = 3,
    .optional_inputs = 1,
    .shape_inputs = 1 << WINDOW,
    .attributes = deformed_rules,
    .infer = infer_deformed,
    .rank = pnn_same_rank,
    .check = pnn_check_real_operands,
    .reference = deformed_patches,
};
