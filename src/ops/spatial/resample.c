/* Resizing along one axis. */
#include <string.h>

#include "ops/spatial/spatial.h"

enum { SIZE = 1, SCALE, REGION };

static const pnn_attribute_rule rules[] = {
    PNN_AXIS_RULE,
    {.name = "interpolation", .highest = PNN_INTERPOLATE_CUBIC},
    {.name = "mapping", .highest = PNN_MAP_REGION},
    {.name = "nearest", .highest = PNN_NEAREST_CEILING_IF_SHRINKING},
    {.name = "slope", .kind = PNN_ATTRIBUTE_REAL, .standard = -0.75F},
    {.name = "fill", .kind = PNN_ATTRIBUTE_REAL},
    PNN_FLAG_RULE("antialias"),
    PNN_FLAG_RULE("exclude_outside"),
    {0}};

static double scale_of(const pnn_node *node) {
    return pnn_load_real(pnn_input(node, SCALE)->type, node->inputs[SCALE]->data, 0);
}

static pnn_status infer(const pnn_node *node, pnn_error *error) {
    pnn_shape shape = pnn_input(node, 0)->shape;
    int axis;
    PNN_TRY(pnn_resolve_axis(pnn_node_integer(node, "axis"), shape.rank, &axis, error));
    int64_t inputs = shape.dims[axis];
    PNN_TRY(pnn_read_extents(node, SIZE, 1, 0, &shape.dims[axis], error));
    if (!pnn_is_real(pnn_input(node, SCALE)->type) || pnn_tensor_elements(node->inputs[SCALE]) != 1)
        return pnn_fail(error, PNN_BAD_MODEL, "the scale must be one real");
    if (node->inputs[REGION] &&
        !pnn_dims_agree(pnn_shape_elements(&pnn_input(node, REGION)->shape), 2))
        return pnn_fail(error, PNN_BAD_MODEL, "the region must be a start and an end");
    /* The least scale that gives an output also bounds the width of an antialiasing filter. */
    double scale = scale_of(node);
    double most = inputs == PNN_OPEN ? PNN_MAX_DIMENSION : (double)inputs;
    if (scale < 0 || (shape.dims[axis] && !(isfinite(scale) && scale * most >= 0.25)))
        return pnn_fail(error, PNN_BAD_MODEL,
                        "a scale of %g cannot resize axis %d of %s to %" PRId64, scale, axis,
                        pnn_shape_text(&pnn_input(node, 0)->shape).text, shape.dims[axis]);
    pnn_output(node)->shape = shape;
    return PNN_OK;
}

static const char *check(const pnn_node *node) {
    if (node->inputs[REGION] && !pnn_is_real(pnn_input(node, REGION)->type))
        return "the region must be real";
    bool copies = pnn_node_integer(node, "interpolation") == PNN_INTERPOLATE_NEAREST;
    return copies ? pnn_check_same_encoding(node, 1) : pnn_check_real_image(node);
}

/* A unit is the elements that share their position up to the axis. */
static size_t units(const pnn_node *node) {
    return (size_t)pnn_shape_product(&pnn_output(node)->shape, 0, pnn_node_axis(node) + 1);
}

typedef struct resampling {
    int64_t inputs;
    int64_t outputs;
    double scale;
    double start;
    double end;
    pnn_interpolation interpolation;
    pnn_mapping mapping;
    pnn_nearest nearest;
    double slope;
    double narrowing; /* Of distances, so that the filter widens. */
    bool excludes_outside;
} resampling;

static resampling resampling_of(const pnn_call *call) {
    const pnn_node *node = call->node;
    int axis = pnn_node_axis(node);
    double scale = scale_of(node);
    return (resampling){.inputs = pnn_input(node, 0)->shape.dims[axis],
                        .outputs = pnn_output(node)->shape.dims[axis],
                        .scale = scale,
                        .start = node->inputs[REGION] ? pnn_real_input(call, REGION, 0) : 0,
                        .end = node->inputs[REGION] ? pnn_real_input(call, REGION, 1) : 1,
                        .interpolation = (pnn_interpolation)pnn_node_integer(node, "interpolation"),
                        .mapping = (pnn_mapping)pnn_node_integer(node, "mapping"),
                        .nearest = (pnn_nearest)pnn_node_integer(node, "nearest"),
                        .slope = pnn_node_real(node, "slope"),
                        .narrowing = pnn_node_integer(node, "antialias") ? fmin(scale, 1) : 1,
                        .excludes_outside = pnn_node_integer(node, "exclude_outside") != 0};
}

static double source_of(const resampling *how, int64_t output) {
    double x = (double)output;
    double last = (double)(how->inputs - 1);
    double steps = (double)(how->outputs - 1);
    double centre = (x + 0.5) / how->scale;
    switch (how->mapping) {
    case PNN_MAP_ASYMMETRIC: return x / how->scale;
    case PNN_MAP_ALIGN_CORNERS: return steps > 0 ? x * last / steps : 0;
    case PNN_MAP_HALF_PIXEL: return centre - 0.5;
    case PNN_MAP_HALF_PIXEL_OR_FIRST: return steps > 0 ? centre - 0.5 : 0;
    case PNN_MAP_HALF_PIXEL_CENTRED: return centre + (last - (steps + 1) / how->scale) / 2;
    case PNN_MAP_HALF_PIXEL_UNSHIFTED: return centre;
    default: return (how->start + (how->end - how->start) * (steps > 0 ? x / steps : 0.5)) * last;
    }
}

static int64_t nearest_to(const resampling *how, double source) {
    /* Scales are written in float32, so their last bits must not decide a tie. */
    double x = fabs(source) < 0x1p20 ? (float)source : source;
    switch (how->nearest) {
    case PNN_NEAREST_HALVES_DOWN: x = ceil(x - 0.5); break;
    case PNN_NEAREST_HALVES_UP: x += 0.5; break;
    case PNN_NEAREST_CEILING: x = ceil(x); break;
    case PNN_NEAREST_CEILING_IF_SHRINKING: x = how->scale < 1 ? ceil(x) : x; break;
    default: break;
    }
    return pnn_clamp(pnn_floor_place(x), 0, how->inputs - 1);
}

/* Of the inputs at first, first + step, ... */
static double interpolate(const pnn_call *call, const resampling *how, double source, int64_t first,
                          int64_t step) {
    bool is_cubic = how->interpolation == PNN_INTERPOLATE_CUBIC;
    double reach = (is_cubic ? 2 : 1) / how->narrowing;
    double sum = 0;
    double total = 0;
    int64_t last = pnn_floor_place(source + reach);
    for (int64_t place = pnn_floor_place(source - reach) + 1; place <= last; place++) {
        double distance = ((double)place - source) * how->narrowing;
        double weight = is_cubic ? pnn_cubic_weight(distance, how->slope) : 1 - fabs(distance);
        int64_t inside = pnn_clamp(place, 0, how->inputs - 1);
        if (weight == 0 || (inside != place && how->excludes_outside)) continue;
        sum += weight * pnn_real_input(call, 0, first + inside * step);
        total += weight;
    }
    return total == 0 ? 0 : sum / total;
}

static pnn_status resample(const pnn_call *call) {
    const pnn_node *node = call->node;
    const pnn_tensor_info *output = pnn_output(node);
    resampling how = resampling_of(call);
    size_t inner =
        (size_t)pnn_shape_product(&output->shape, pnn_node_axis(node) + 1, output->shape.rank);
    size_t bytes = inner * pnn_type_size(output->type);
    const char *from = call->inputs[0];
    char *to = call->outputs[0];
    if (how.scale == 1 && how.inputs == how.outputs && how.start == 0 && how.end == 1) {
        memcpy(to + call->begin * bytes, from + call->begin * bytes,
               (call->end - call->begin) * bytes);
        return PNN_OK;
    }
    double fill = pnn_node_real(node, "fill");
    for (size_t unit = call->begin; unit < call->end; unit++) {
        size_t line = unit / (size_t)how.outputs * (size_t)how.inputs;
        double source = source_of(&how, (int64_t)(unit % (size_t)how.outputs));
        bool is_outside =
            how.mapping == PNN_MAP_REGION && !(source >= 0 && source <= (double)(how.inputs - 1));
        if (!is_outside && how.interpolation == PNN_INTERPOLATE_NEAREST) {
            memcpy(to + unit * bytes, from + (line + (size_t)nearest_to(&how, source)) * bytes,
                   bytes);
            continue;
        }
        for (size_t i = 0; i < inner; i++)
            pnn_set_real_output(
                call, unit * inner + i,
                is_outside
                    ? fill
                    : interpolate(call, &how, source, (int64_t)(line * inner + i), (int64_t)inner));
    }
    return PNN_OK;
}

const pnn_op pnn_op_resample = {
    .name = "resample",
    .required_inputs = 3,
    .optional_inputs = 1,
    .shape_inputs = 1 << SIZE,
    .value_inputs = 1 << SCALE,
    .attributes = rules,
    .infer = infer,
    .rank = pnn_same_rank,
    .check = check,
    .reference = resample,
    .units = units,
};
