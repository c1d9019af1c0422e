#include "ops/spatial/spatial.h"

const char *pnn_check_real_image(const pnn_node *node) {
    return pnn_is_real(pnn_input(node, 0)->type) ? pnn_check_same_encoding(node, 1)
                                                 : "the input must be real";
}

const char *pnn_check_real_operands(const pnn_node *node) {
    for (size_t i = 1; i < node->input_count; i++)
        if (node->inputs[i] && !pnn_node_shape_depends_on(node, i) &&
            !pnn_is_real(pnn_input(node, i)->type))
            return "the operands must be real";
    return pnn_check_real_image(node);
}

pnn_status pnn_read_extents(const pnn_node *node, size_t input, int count, int64_t least,
                            int64_t *sizes, pnn_error *error) {
    if (pnn_tensor_elements(node->inputs[input]) != (size_t)count)
        return pnn_fail(error, PNN_BAD_MODEL, "input %zu must hold %d sizes", input, count);
    for (int i = 0; i < count; i++) {
        sizes[i] = pnn_shape_operand(node, input, (size_t)i);
        if (sizes[i] < least || sizes[i] > PNN_MAX_DIMENSION)
            return pnn_fail(error, PNN_BAD_MODEL, "input %zu cannot hold the size %" PRId64, input,
                            sizes[i]);
    }
    return PNN_OK;
}

pnn_status pnn_check_steps(const pnn_node *node, int axes, pnn_error *error) {
    static const char *const lists[] = {"strides", "dilations", "pads"};
    if (axes < 1 || axes > PNN_MAX_RANK - 2)
        return pnn_fail(error, PNN_BAD_MODEL, "an image cannot have %d spatial axes", axes);
    for (int i = 0; i < 3; i++) {
        size_t count = pnn_node_attribute(node, lists[i])->count;
        if (count && count != (size_t)(i == 2 ? 2 * axes : axes))
            return pnn_fail(error, PNN_BAD_MODEL, "%zu %s do not suit %d spatial axes", count,
                            lists[i], axes);
    }
    return PNN_OK;
}

static int64_t entry(const pnn_node *node, const char *name, int index, int64_t fallback) {
    const pnn_attribute *list = pnn_node_attribute(node, name);
    return list->count ? list->integers[index] : fallback;
}

int64_t pnn_padding_after(const pnn_node *node, int index) {
    return entry(node, "pads", (int)pnn_node_attribute(node, "pads")->count / 2 + index, 0);
}

pnn_window_axis pnn_stepped_axis(const pnn_node *node, int index, int64_t input, int64_t kernel) {
    pnn_window_axis axis = {.input = input,
                            .output = PNN_OPEN,
                            .kernel = kernel,
                            .stride = entry(node, "strides", index, 1),
                            .dilation = entry(node, "dilations", index, 1),
                            .before = entry(node, "pads", index, 0)};
    int64_t room = axis.before + input + pnn_padding_after(node, index) - pnn_window_extent(&axis);
    if (input != PNN_OPEN) axis.output = room < 0 ? 0 : room / axis.stride + 1;
    return axis;
}

double pnn_cubic_weight(double distance, double slope) {
    double x = fabs(distance);
    if (x <= 1) return ((slope + 2) * x - (slope + 3)) * x * x + 1;
    return x < 2 ? slope * (x - 1) * (x - 2) * (x - 2) : 0;
}

pnn_stencil pnn_stencil_at(double position, pnn_interpolation interpolation) {
    if (interpolation == PNN_INTERPOLATE_NEAREST)
        return (pnn_stencil){1, {pnn_floor_place(nearbyint(position))}, {1}};
    int64_t below = pnn_floor_place(position);
    double part = isfinite(position) ? position - floor(position) : 0;
    if (interpolation == PNN_INTERPOLATE_LINEAR)
        return (pnn_stencil){2, {below, below + 1}, {1 - part, part}};
    pnn_stencil stencil = {.count = 4};
    for (int i = 0; i < 4; i++) {
        stencil.places[i] = below + i - 1;
        stencil.weights[i] = pnn_cubic_weight(i - 1 - part, -0.75);
    }
    return stencil;
}

double pnn_sample(const pnn_call *call, int64_t image, const pnn_stencil *stencils,
                  int64_t channel) {
    const pnn_shape *shape = &pnn_input(call->node, 0)->shape;
    int axes = shape->rank - 2;
    int corners = 1;
    for (int axis = 0; axis < axes; axis++) corners *= stencils[axis].count;
    double sum = 0;
    for (int corner = 0; corner < corners; corner++) {
        int64_t pixel = image;
        double weight = 1;
        for (int axis = 0, rest = corner; axis < axes && pixel >= 0; axis++) {
            const pnn_stencil *stencil = &stencils[axis];
            int64_t place = stencil->places[rest % stencil->count];
            int64_t size = shape->dims[1 + axis];
            pixel = place >= 0 && place < size ? pixel * size + place : -1;
            weight *= stencil->weights[rest % stencil->count];
            rest /= stencil->count;
        }
        if (pixel >= 0)
            sum += weight * pnn_real_input(call, 0, pixel * shape->dims[1 + axes] + channel);
    }
    return sum;
}
