#include "ops/reduction/resize.h"

#include <string.h>

#include "ops/movement/movement.h"

static const pnn_attribute_rule rules[] = {
    {.name = "coordinates", .highest = PNN_COORDINATES_HALF_PIXEL}, {0}};

static pnn_status infer(const pnn_node *node, pnn_error *error) {
    PNN_TRY(pnn_require_rank(node, 0, 4, error));
    if (pnn_tensor_elements(node->inputs[1]) != 2)
        return pnn_fail(error, PNN_BAD_MODEL, "the size must be a height and a width");
    pnn_shape shape = pnn_input(node, 0)->shape;
    for (size_t i = 0; i < 2; i++) {
        int64_t size = pnn_shape_operand(node, 1, i);
        if (size <= 0 || shape.dims[1 + i] == 0)
            return pnn_fail(error, PNN_BAD_MODEL, "cannot resize %" PRId64 " pixels to %" PRId64,
                            shape.dims[1 + i], size);
        shape.dims[1 + i] = size;
    }
    pnn_output(node)->shape = shape;
    return PNN_OK;
}

static const char *check_nearest(const pnn_node *node) { return pnn_check_same_encoding(node, 1); }

static const char *check_bilinear(const pnn_node *node) {
    pnn_type type = pnn_input(node, 0)->type;
    if (type != PNN_FLOAT32 && !pnn_is_quantizable(type))
        return "the image must be float32, int8, uint8 or int16";
    return pnn_check_same_encoding(node, 1);
}

static bool counts_in_parts(pnn_type type) { return type == PNN_INT8 || type == PNN_INT16; }

static pnn_resize_tap make_tap(int64_t lower, int64_t upper, int64_t size) {
    return (pnn_resize_tap){(int32_t)pnn_clamp(lower, 0, size - 1),
                            (int32_t)pnn_clamp(upper, 0, size - 1), 0};
}

pnn_resize_tap pnn_resize_tap_at(const pnn_node *node, int axis, int64_t position) {
    int64_t coordinates = pnn_node_integer(node, "coordinates");
    bool half_pixel = coordinates == PNN_COORDINATES_HALF_PIXEL;
    bool align_corners = coordinates == PNN_COORDINATES_ALIGN_CORNERS;
    int64_t size = pnn_input(node, 0)->shape.dims[axis];
    int64_t outputs = pnn_output(node)->shape.dims[axis];
    int64_t from = size - (align_corners && outputs > 1);
    int64_t to = outputs - (align_corners && outputs > 1);
    float source = ((float)position + (half_pixel ? 0.5F : 0)) * ((float)from / (float)to);

    if (node->op == &pnn_op_resize_nearest) {
        int64_t nearest = (int64_t)(align_corners ? roundf(source) : floorf(source));
        return make_tap(nearest, nearest, size);
    }
    if (counts_in_parts(pnn_output(node)->type)) {
        int64_t step = (PNN_RESIZE_PARTS * from + to / 2) / to;
        int64_t parts = position * step + (half_pixel ? step / 2 - PNN_RESIZE_PARTS / 2 : 0);
        pnn_resize_tap tap = make_tap(parts / PNN_RESIZE_PARTS,
                                      (parts + PNN_RESIZE_PARTS - 1) / PNN_RESIZE_PARTS, size);
        /* Between a pixel and itself, whole-number weights give the same whatever they are. */
        if (tap.lower != tap.upper) tap.weight = (float)(parts % PNN_RESIZE_PARTS);
        return tap;
    }
    if (half_pixel) source -= 0.5F;
    pnn_resize_tap tap = make_tap((int64_t)floorf(source), (int64_t)ceilf(source), size);
    tap.weight = source - (float)tap.lower;
    return tap;
}

/* The four neighbours, as top left, bottom left, top right, bottom right. */
static void blend(const pnn_call *call, const size_t corners[4], float y, float x, size_t output) {
    pnn_type type = pnn_output(call->node)->type;
    float whole = counts_in_parts(type) ? PNN_RESIZE_PARTS : 1;
    float real_sum = 0;
    int64_t integer_sum = 0;
    for (int i = 0; i < 4; i++) {
        float row_weight = i % 2 ? y : whole - y;
        float column_weight = i / 2 ? x : whole - x;
        float value = type == PNN_FLOAT32
                          ? ((const float *)call->inputs[0])[corners[i]]
                          : (float)pnn_load_integer(type, call->inputs[0], corners[i]);
        if (counts_in_parts(type))
            integer_sum += (int64_t)value * (int64_t)row_weight * (int64_t)column_weight;
        else
            real_sum += value * row_weight * column_weight;
    }
    if (type == PNN_FLOAT32) {
        ((float *)call->outputs[0])[output] = real_sum;
        return;
    }
    int64_t area = (int64_t)PNN_RESIZE_PARTS * PNN_RESIZE_PARTS;
    int64_t value = type == PNN_UINT8 ? (int64_t)(real_sum + 0.5F)
                                      : (integer_sum + (integer_sum > 0 ? area : -area) / 2) / area;
    pnn_store_clamped(call, output, value, pnn_type_range(type));
}

static pnn_status resize(const pnn_call *call) {
    const pnn_node *node = call->node;
    const int64_t *dims = pnn_input(node, 0)->shape.dims;
    size_t size = pnn_type_size(pnn_output(node)->type);
    for (size_t i = call->begin; i < call->end; i++) {
        int64_t at[PNN_MAX_RANK];
        pnn_unravel(&pnn_output(node)->shape, i, at);
        pnn_resize_tap y = pnn_resize_tap_at(node, 1, at[1]);
        pnn_resize_tap x = pnn_resize_tap_at(node, 2, at[2]);
        size_t corners[4];
        for (int j = 0; j < 4; j++) {
            int64_t row = at[0] * dims[1] + (j % 2 ? y.upper : y.lower);
            corners[j] = (size_t)((row * dims[2] + (j / 2 ? x.upper : x.lower)) * dims[3] + at[3]);
        }
        if (node->op == &pnn_op_resize_bilinear)
            blend(call, corners, y.weight, x.weight, i);
        else
            memcpy((char *)call->outputs[0] + i * size,
                   (const char *)call->inputs[0] + corners[0] * size, size);
    }
    return PNN_OK;
}

const pnn_op pnn_op_resize_bilinear = {
    .name = "resize_bilinear",
    .required_inputs = 2,
    .shape_inputs = 1 << 1,
    .attributes = rules,
    .infer = infer,
    .rank = pnn_same_rank,
    .check = check_bilinear,
    .reference = resize,
};

const pnn_op pnn_op_resize_nearest = {
    .name = "resize_nearest",
    .required_inputs = 2,
    .shape_inputs = 1 << 1,
    .attributes = rules,
    .infer = infer,
    .rank = pnn_same_rank,
    .check = check_nearest,
    .reference = resize,
};
