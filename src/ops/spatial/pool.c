/* Pools over any number of axes, and the way back from a pool's indexes. */
#include <string.h>

#include "ops/spatial/spatial.h"

/* clang-format off */
#define POOL_RULES                                                                                 \
    PNN_PER_AXIS_RULE("window", 1), PNN_STEP_RULES, {.name = "padding", .highest = PNN_PADDING_SAME}, \
    PNN_FLAG_RULE("odd_first"), PNN_FLAG_RULE("round_up")
/* clang-format on */

static const pnn_attribute_rule max_rules[] = {POOL_RULES, {0}};
static const pnn_attribute_rule index_rules[] = {POOL_RULES, PNN_FLAG_RULE("column_major"), {0}};
static const pnn_attribute_rule average_rules[] = {POOL_RULES, PNN_FLAG_RULE("count_padding"), {0}};
static const pnn_attribute_rule norm_rules[] = {
    POOL_RULES, {.name = "power", .standard = 2, .lowest = 1, .highest = INT32_MAX}, {0}};

typedef struct pool_window {
    int count;
    pnn_window_axis axes[PNN_MAX_RANK];
    int64_t after[PNN_MAX_RANK];
} pool_window;

static pool_window window_of(const pnn_node *node) {
    const pnn_shape *input = &pnn_input(node, 0)->shape;
    pool_window window = {.count = input->rank - 2};
    for (int i = 0; i < window.count; i++) {
        pnn_window_axis *axis = &window.axes[i];
        *axis = pnn_stepped_axis(node, i, input->dims[1 + i], pnn_node_integers(node, "window")[i]);
        window.after[i] = pnn_padding_after(node, i);
        if (axis->input == PNN_OPEN) continue;
        int64_t extent = pnn_window_extent(axis);
        if (pnn_node_integer(node, "padding") == PNN_PADDING_SAME) {
            axis->output = (axis->input + axis->stride - 1) / axis->stride;
            int64_t total =
                pnn_clamp((axis->output - 1) * axis->stride + extent - axis->input, 0, INT64_MAX);
            axis->before = (total + pnn_node_integer(node, "odd_first")) / 2;
            window.after[i] = total - axis->before;
        } else if (pnn_node_integer(node, "round_up")) {
            int64_t end = axis->before + axis->input;
            int64_t room = end + window.after[i] - extent + axis->stride - 1;
            axis->output = room < 0 ? 0 : room / axis->stride + 1;
            if (axis->output && (axis->output - 1) * axis->stride >= end) axis->output--;
        }
    }
    return window;
}

static pnn_status infer(const pnn_node *node, pnn_error *error) {
    int axes = (int)pnn_min(pnn_node_attribute(node, "window")->count, PNN_MAX_RANK);
    PNN_TRY(pnn_check_steps(node, axes, error));
    PNN_TRY(pnn_require_rank(node, 0, axes + 2, error));
    pool_window window = window_of(node);
    pnn_shape shape = pnn_input(node, 0)->shape;
    for (int i = 0; i < axes; i++) shape.dims[1 + i] = window.axes[i].output;
    pnn_output(node)->shape = shape;
    return PNN_OK;
}

static const char *check_max(const pnn_node *node) {
    pnn_type type = pnn_input(node, 0)->type;
    if (!pnn_is_real(type) && !pnn_is_8_bit(type)) return "the input must be real, int8 or uint8";
    if (node->op == &pnn_op_max_pool_nd) return pnn_check_same_encoding(node, 1);
    return pnn_output(node)->type == PNN_INT64 ? NULL : "the output must be int64";
}

static uint64_t depth(const pnn_node *node) {
    pool_window window = window_of(node);
    uint64_t count = 1;
    for (int i = 0; i < window.count; i++)
        count *= pnn_min((size_t)window.axes[i].kernel, (size_t)window.axes[i].input);
    return count;
}

typedef struct tally {
    double sum; /* Of the elements, or of a power of their magnitudes. */
    double largest;
    int64_t pixel; /* Of the first that is largest, counted through the batch; or -1. */
    int64_t count;
    double padded_count;
} tally;

static tally tally_window(const pnn_call *call, const pool_window *window, const int64_t *at,
                          double power) {
    int axes = window->count;
    int64_t channels = pnn_input(call->node, 0)->shape.dims[1 + axes];
    tally found = {.largest = -INFINITY, .pixel = -1, .count = 1, .padded_count = 1};
    pnn_taps taps[PNN_MAX_RANK];
    for (int i = 0; i < axes; i++) {
        pnn_window_axis padded = window->axes[i];
        taps[i] = pnn_window_taps(&padded, at[1 + i]);
        found.count *= taps[i].end - taps[i].begin;
        padded.input += window->after[i];
        found.padded_count *= (double)pnn_window_taps(&padded, at[1 + i]).end;
    }
    for (int64_t tap = 0; tap < found.count; tap++) {
        int64_t pixel = at[0];
        int64_t step = found.count;
        for (int i = 0; i < axes; i++) {
            int64_t length = taps[i].end - taps[i].begin;
            step /= length;
            pixel = pixel * window->axes[i].input + taps[i].first +
                    (taps[i].begin + tap / step % length) * window->axes[i].dilation;
        }
        double value = pnn_real_input(call, 0, pixel * channels + at[1 + axes]);
        found.sum += power > 0 ? pow(fabs(value), power) : value;
        if (value > found.largest || found.pixel < 0) found.pixel = pixel;
        if (value > found.largest) found.largest = value;
    }
    return found;
}

/* As if the channels came straight after the batch. */
static int64_t index_of(const pnn_node *node, int64_t pixel, int64_t channel) {
    const pnn_shape *shape = &pnn_input(node, 0)->shape;
    int last = shape->rank - 1;
    int64_t plane = pnn_shape_product(shape, 1, last);
    int64_t place = pixel % plane;
    if (pnn_node_integer(node, "column_major")) {
        int64_t rest = place;
        place = 0;
        for (int axis = last - 1; axis > 0; rest /= shape->dims[axis--])
            place = place * shape->dims[axis] + rest % shape->dims[axis];
    }
    return (pixel / plane * shape->dims[last] + channel) * plane + place;
}

static pnn_status pool(const pnn_call *call) {
    const pnn_node *node = call->node;
    pool_window window = window_of(node);
    bool averages = node->op == &pnn_op_average_pool_nd;
    bool counts_padding = averages && pnn_node_integer(node, "count_padding");
    double power = node->op == &pnn_op_norm_pool_nd ? (double)pnn_node_integer(node, "power") : 0;
    for (size_t i = call->begin; i < call->end; i++) {
        int64_t at[PNN_MAX_RANK];
        pnn_unravel(&pnn_output(node)->shape, i, at);
        tally found = tally_window(call, &window, at, power);
        double count = counts_padding ? found.padded_count : (double)found.count;
        if (node->op == &pnn_op_arg_max_pool_nd)
            ((int64_t *)call->outputs[0])[i] =
                found.pixel < 0 ? -1 : index_of(node, found.pixel, at[1 + window.count]);
        else if (averages)
            pnn_set_real_output(call, i, found.sum / fmax(count, 1));
        else
            pnn_set_real_output(call, i, power > 0 ? pow(found.sum, 1 / power) : found.largest);
    }
    return PNN_OK;
}

#define POOL(op, its_rules, its_check)                                                             \
    const pnn_op pnn_op_##op = {.name = #op,                                                       \
                                .required_inputs = 1,                                              \
                                .attributes = (its_rules),                                         \
                                .infer = infer,                                                    \
                                .check = (its_check),                                              \
                                .reference = pool,                                                 \
                                .depth = depth}

POOL(max_pool_nd, max_rules, check_max);
POOL(arg_max_pool_nd, index_rules, check_max);
POOL(average_pool_nd, average_rules, pnn_check_real_image);
POOL(norm_pool_nd, norm_rules, pnn_check_real_image);

static pnn_status infer_unpool(const pnn_node *node, pnn_error *error) {
    pnn_shape shape = pnn_input(node, 0)->shape;
    const pnn_shape *indexes = &pnn_input(node, 1)->shape;
    PNN_TRY(pnn_require_rank(node, 1, shape.rank, error));
    for (int axis = 0; axis < shape.rank; axis++)
        if (!pnn_dims_agree(shape.dims[axis], indexes->dims[axis]))
            return pnn_fail(error, PNN_BAD_MODEL, "the indexes %s do not match the values %s",
                            pnn_shape_text(indexes).text, pnn_shape_text(&shape).text);
    PNN_TRY(pnn_read_extents(node, 2, shape.rank, 0, shape.dims, error));
    pnn_output(node)->shape = shape;
    return PNN_OK;
}

static const char *check_unpool(const pnn_node *node) {
    return pnn_is_index_type(pnn_input(node, 1)->type) ? pnn_check_real_image(node)
                                                       : "the indexes must be int32 or int64";
}

static pnn_status unpool(const pnn_call *call) {
    size_t size = pnn_type_size(pnn_output(call->node)->type);
    size_t places = pnn_tensor_elements(call->node->outputs[0]);
    size_t count = pnn_tensor_elements(call->node->inputs[0]);
    memset(call->outputs[0], 0, places * size);
    for (size_t i = 0; i < count; i++) {
        size_t place;
        PNN_TRY(pnn_load_index(call, 1, i, (int64_t)places, &place));
        memcpy((char *)call->outputs[0] + place * size, (const char *)call->inputs[0] + i * size,
               size);
    }
    return PNN_OK;
}

const pnn_op pnn_op_unpool = {
    .name = "unpool",
    .required_inputs = 3,
    .flags = PNN_OP_UNDIVIDED,
    .shape_inputs = 1 << 2,
    .infer = infer_unpool,
    .rank = pnn_same_rank,
    .check = check_unpool,
    .reference = unpool,
};
