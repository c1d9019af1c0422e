/* Attention as a recurrence on a matrix for each head. A unit of work is one such matrix. */
#include "ops/transformer/operands.h"

enum { QUERIES, KEYS, VALUES, STATE, DECAYS, RATES };
enum { RESULTS, LAST_STATE, EVERY_STATE };
enum { BATCH, TIME, HEAD, COLUMN, AXES };

static const pnn_attribute_rule rules[] = {{.name = "scale", .kind = PNN_ATTRIBUTE_REAL}, {0}};

static const int64_t *dims_of(const pnn_node *node, size_t input) {
    return pnn_input(node, input)->shape.dims;
}

static bool divides(int64_t part, int64_t whole) {
    return part != 0 && (part == PNN_OPEN || whole == PNN_OPEN || (whole > 0 && whole % part == 0));
}

/* Whether the input, if it is there, has those sizes. Its axes from `loose` on may also be 1. */
static bool has_shape(const pnn_node *node, size_t input, const pnn_shape *shape, int loose) {
    for (int axis = 0; node->inputs[input] && axis < AXES; axis++) {
        int64_t size = dims_of(node, input)[axis];
        if (!pnn_dims_agree(size, shape->dims[axis]) && (axis < loose || size != 1)) return false;
    }
    return true;
}

static pnn_status infer(const pnn_node *node, pnn_error *error) {
    for (size_t i = QUERIES; i <= RATES; i++)
        if (node->inputs[i]) PNN_TRY(pnn_require_rank(node, i, AXES, error));
    if (node->output_count < 2 || node->output_count > 3)
        return pnn_fail(error, PNN_BAD_MODEL, "it has 2 or 3 outputs");
    int64_t batches = dims_of(node, VALUES)[BATCH];
    int64_t times = dims_of(node, VALUES)[TIME];
    int64_t heads = dims_of(node, VALUES)[HEAD];
    int64_t width = dims_of(node, VALUES)[COLUMN];
    int64_t length = dims_of(node, KEYS)[COLUMN];
    int64_t readers = dims_of(node, QUERIES)[HEAD];
    int64_t writers = dims_of(node, KEYS)[HEAD];
    pnn_shape state = {AXES, {batches, heads, length, width}};
    if (!divides(writers, heads) || !(divides(heads, readers) || divides(readers, heads)) ||
        !has_shape(node, QUERIES, &(pnn_shape){AXES, {batches, times, readers, length}}, AXES) ||
        !has_shape(node, KEYS, &(pnn_shape){AXES, {batches, times, writers, length}}, AXES) ||
        !has_shape(node, STATE, &state, AXES) ||
        !has_shape(node, DECAYS, &(pnn_shape){AXES, {batches, times, heads, length}}, HEAD) ||
        !has_shape(node, RATES, &(pnn_shape){AXES, {batches, times, heads, 1}}, HEAD))
        return pnn_fail(error, PNN_BAD_MODEL,
                        "the other operands do not fit the keys %s and values %s",
                        pnn_shape_text(&pnn_input(node, KEYS)->shape).text,
                        pnn_shape_text(&pnn_input(node, VALUES)->shape).text);
    int64_t results = readers == PNN_OPEN || heads == PNN_OPEN
                          ? PNN_OPEN
                          : (int64_t)pnn_max((size_t)readers, (size_t)heads);
    node->outputs[RESULTS]->info.shape = (pnn_shape){AXES, {batches, times, results, width}};
    node->outputs[LAST_STATE]->info.shape = state;
    if (node->output_count > EVERY_STATE)
        node->outputs[EVERY_STATE]->info.shape =
            (pnn_shape){5, {batches, times, heads, length, width}};
    return PNN_OK;
}

static const char *check(const pnn_node *node) { return pnn_check_floats(node, RATES + 1); }

/* One head's matrix, at one time. */
typedef struct memory {
    const pnn_call *call;
    size_t token; /* Counted over the batches. */
    size_t head;
    size_t heads;
    size_t length;
    size_t width;
    double *matrix;
} memory;

/* For one of `heads` heads, which share those of the input evenly. */
static double element(const memory *at, size_t input, size_t head, size_t heads, size_t column) {
    const int64_t *dims = dims_of(at->call->node, input);
    size_t row = at->token * (size_t)dims[HEAD] + head / (heads / (size_t)dims[HEAD]);
    return pnn_real_input(at->call, input,
                          row * (size_t)dims[COLUMN] + column % (size_t)dims[COLUMN]);
}

static double own_element(const memory *at, size_t input, size_t column) {
    return element(at, input, at->head, at->heads, column);
}

static double recall(const memory *at, size_t input, size_t head, size_t heads, size_t column) {
    double sum = 0;
    for (size_t i = 0; i < at->length; i++)
        sum += element(at, input, head, heads, i) * at->matrix[i * at->width + column];
    return sum;
}

static void update(const memory *at) {
    for (size_t i = 0; at->call->inputs[DECAYS] && i < at->length; i++) {
        double kept = exp(own_element(at, DECAYS, i));
        for (size_t j = 0; j < at->width; j++) at->matrix[i * at->width + j] *= kept;
    }
    for (size_t j = 0; j < at->width; j++) {
        double value = own_element(at, VALUES, j);
        if (at->call->inputs[RATES])
            value = own_element(at, RATES, 0) * (value - recall(at, KEYS, at->head, at->heads, j));
        for (size_t i = 0; i < at->length; i++)
            at->matrix[i * at->width + j] += own_element(at, KEYS, i) * value;
    }
}

static void answer(const memory *at) {
    double scale = pnn_node_real(at->call->node, "scale");
    if (scale == 0) scale = 1 / sqrt((double)pnn_max(at->length, 1));
    size_t results = (size_t)pnn_output(at->call->node)->shape.dims[HEAD];
    size_t group = results / at->heads;
    for (size_t head = at->head * group; head < (at->head + 1) * group; head++)
        for (size_t j = 0; j < at->width; j++)
            pnn_real_output(at->call, RESULTS, (at->token * results + head) * at->width + j,
                            scale * recall(at, QUERIES, head, results, j));
}

static void save(const memory *at, size_t output, size_t index) {
    size_t size = at->length * at->width;
    for (size_t i = 0; i < size; i++)
        pnn_real_output(at->call, output, index * size + i, at->matrix[i]);
}

static pnn_status attend(const pnn_call *call) {
    const int64_t *dims = dims_of(call->node, VALUES);
    size_t times = (size_t)dims[TIME];
    memory at = {.call = call,
                 .heads = (size_t)dims[HEAD],
                 .length = (size_t)dims_of(call->node, KEYS)[COLUMN],
                 .width = (size_t)dims[COLUMN],
                 .matrix = call->scratch};
    size_t size = at.length * at.width;
    for (size_t unit = call->begin; unit < call->end; unit++) {
        size_t batch = unit / at.heads;
        at.head = unit % at.heads;
        for (size_t i = 0; i < size; i++)
            at.matrix[i] = call->inputs[STATE] ? pnn_real_input(call, STATE, unit * size + i) : 0;
        for (at.token = batch * times; at.token < (batch + 1) * times; at.token++) {
            update(&at);
            answer(&at);
            if (call->node->output_count > EVERY_STATE)
                save(&at, EVERY_STATE, at.token * at.heads + at.head);
        }
        save(&at, LAST_STATE, unit);
    }
    return PNN_OK;
}

static size_t units(const pnn_node *node) {
    return (size_t)(dims_of(node, VALUES)[BATCH] * dims_of(node, VALUES)[HEAD]);
}

static size_t scratch(const pnn_node *node) {
    int64_t size = dims_of(node, KEYS)[COLUMN] * dims_of(node, VALUES)[COLUMN];
    return pnn_multiply_sizes((size_t)size, sizeof(double));
}

static uint64_t depth(const pnn_node *node) {
    return (uint64_t)dims_of(node, KEYS)[COLUMN] * (node->inputs[RATES] ? 3 : 2);
}

const pnn_op pnn_op_linear_attention = {
    .name = "linear_attention",
    .required_inputs = 3,
    .optional_inputs = 3,
    .outputs = PNN_ANY_COUNT,
    .attributes = rules,
    .infer = infer,
    .check = check,
    .reference = attend,
    .units = units,
    .scratch = scratch,
    .depth = depth,
    .multiplies = true,
};
