/* Functions of broadcast inputs. The kernel takes the two innermost axes of the walk over them, and
 * a unit of work is a run of output elements. */
#include "backends/cpu/cpu.h"

enum {
    UNIT_ELEMENTS = 256,
    INPUTS = PNN_MAX_BROADCAST_INPUTS,
    /* Rows that are shorter than this are joined, this many at a time. */
    JOINED = PNN_MAX_LANES
};

typedef struct binary_step {
    void (*kernel)(const pnn_binary *binary, const pnn_binary_rows *rows);
    size_t inputs;
    size_t elements;
    pnn_binary binary;
    size_t periodic; /* The input to copy out if rows are joined, or else INPUTS. */
    pnn_broadcast walk;
} binary_step;

static const pnn_op *const kinds[] = {
    [PNN_ADD] = &pnn_op_add,
    [PNN_SUBTRACT] = &pnn_op_subtract,
    [PNN_MULTIPLY] = &pnn_op_multiply,
    [PNN_MAXIMUM] = &pnn_op_maximum,
    [PNN_MINIMUM] = &pnn_op_minimum,
    [PNN_PRELU] = &pnn_op_prelu,
    [PNN_SQUARED_DIFFERENCE] = &pnn_op_squared_difference,
    [PNN_DIVIDE] = &pnn_op_divide,
    [PNN_EQUAL] = &pnn_op_equal,
    [PNN_NOT_EQUAL] = &pnn_op_not_equal,
    [PNN_LESS] = &pnn_op_less,
    [PNN_LESS_EQUAL] = &pnn_op_less_equal,
    [PNN_SELECT] = &pnn_op_select,
};

/* Past the last, if the node is of none. */
static size_t kind_of(const pnn_node *node) {
    size_t kind = 0;
    while (kind < PNN_COUNT(kinds) && kinds[kind] != node->op) kind++;
    return kind;
}

/* For a walk of one axis. Small steps come in thousands, so this does as little as it can. */
static pnn_status execute_flat(const pnn_task *task, pnn_error *error) {
    (void)error;
    const binary_step *step = task->config;
    size_t begin = task->begin * UNIT_ELEMENTS;
    pnn_binary_rows rows;
    for (size_t i = 0; i < step->inputs; i++) {
        rows.strides[i] = step->walk.strides[i][0];
        rows.row_strides[i] = 0;
        rows.inputs[i] =
            (const char *)task->slots[i] + begin * rows.strides[i] * step->binary.inputs[i].size;
    }
    rows.output = (char *)task->slots[step->inputs] + begin * step->binary.output.size;
    rows.rows = 1;
    rows.length = pnn_min(task->end * UNIT_ELEMENTS, step->elements) - begin;
    step->kernel(&step->binary, &rows);
    return PNN_OK;
}

/* Runs as many of the rows as fill whole vectors, with copies of the row that they all share, such
 * as the three means of an image. Leaves their number in `rows`. */
static void run_joined(const binary_step *step, pnn_binary_rows *rows) {
    int64_t copies[JOINED * JOINED];
    size_t bytes = rows->length * step->binary.inputs[step->periodic].size;
    for (size_t i = 0; i < JOINED; i++)
        memcpy((char *)copies + i * bytes, rows->inputs[step->periodic], bytes);
    pnn_binary_rows joined = *rows;
    joined.inputs[step->periodic] = copies;
    for (size_t i = 0; i < step->inputs; i++) joined.row_strides[i] *= JOINED;
    joined.length *= JOINED;
    joined.rows /= JOINED;
    step->kernel(&step->binary, &joined);
    rows->rows = joined.rows * JOINED;
}

static pnn_status execute(const pnn_task *task, pnn_error *error) {
    (void)error;
    const binary_step *step = task->config;
    const pnn_broadcast *walk = &step->walk;
    size_t end = pnn_min(task->end * UNIT_ELEMENTS, step->elements);
    pnn_binary_rows rows = {0};
    for (size_t at = task->begin * UNIT_ELEMENTS; at < end; at += rows.rows * rows.length) {
        for (size_t i = 0; i < step->inputs; i++) {
            rows.strides[i] = walk->strides[i][0];
            rows.row_strides[i] = walk->strides[i][1];
            rows.inputs[i] = (const char *)task->slots[i] +
                             pnn_broadcast_index(walk, i, at) * step->binary.inputs[i].size;
        }
        rows.output = (char *)task->slots[step->inputs] + at * step->binary.output.size;
        rows.length = pnn_min(walk->sizes[0] - at % walk->sizes[0], end - at);
        rows.rows = rows.length < walk->sizes[0]
                        ? 1
                        : pnn_min(walk->sizes[1] - at / rows.length % walk->sizes[1],
                                  (end - at) / rows.length);
        if (step->periodic < INPUTS && rows.rows >= (size_t)2 * JOINED)
            run_joined(step, &rows);
        else
            step->kernel(&step->binary, &rows);
    }
    return PNN_OK;
}

/* Short rows can be joined if one input repeats its row, and the others run on into the next. */
static size_t find_periodic_input(const pnn_broadcast *walk) {
    size_t periodic = INPUTS;
    for (size_t i = 0; walk->sizes[0] < JOINED && i < INPUTS; i++) {
        if (walk->strides[i][1] == walk->strides[i][0] * walk->sizes[0]) continue;
        if (walk->strides[i][1] || periodic < INPUTS) return INPUTS;
        periodic = i;
    }
    return periodic;
}

/* The factors must be small enough for an estimate to fit 32 bits. A definition in floats strays
 * further as they grow, so it allows half as much, and must not overflow. */
static void allow_estimates(const pnn_node *node, pnn_binary *binary) {
    if (binary->kind > PNN_SUBTRACT || binary->output.size != 1 ||
        pnn_node_integer(node, "shift_terms"))
        return;
    double first = (double)pnn_scale(pnn_input(node, 0), 0) / pnn_scale(pnn_output(node), 0);
    double second = (double)pnn_scale(pnn_input(node, 1), 0) / pnn_scale(pnn_output(node), 0);
    const float *scales = binary->scaling.scales;
    if (first + second > (pnn_rounds_to_even(node) ? 4 : 8) ||
        !isfinite(256 * (scales[0] + scales[1])))
        return;
    if (binary->kind == PNN_SUBTRACT) second = -second;
    binary->factors[0] = (int32_t)lround(ldexp(first, PNN_ESTIMATE_BITS));
    binary->factors[1] = (int32_t)lround(ldexp(second, PNN_ESTIMATE_BITS));
}

static pnn_status plan(const pnn_cpu_planner *cpu, const pnn_cpu_group *group, pnn_error *error) {
    const pnn_node *node = group->node;
    const pnn_tensor_info *first = pnn_input(node, 0);
    binary_step step = {.kernel = first->type == PNN_FLOAT32 ? cpu->kernels->binary_floats
                                                             : cpu->kernels->binary_ints,
                        .inputs = pnn_node_input_count(node),
                        .elements = pnn_tensor_elements(pnn_node_output(node, 0)),
                        .binary = {.kind = (pnn_binary_kind)kind_of(node),
                                   .bounds = pnn_node_bounds(node),
                                   .output.size = pnn_type_size(pnn_output(node)->type)},
                        .walk = pnn_node_broadcast(node)};
    step.periodic = find_periodic_input(&step.walk);
    pnn_binary *binary = &step.binary;
    uint32_t in_place_inputs = 0, whole_inputs = 0;
    for (size_t i = 0; i < step.inputs; i++) {
        const pnn_tensor_info *input = pnn_input(node, i);
        binary->inputs[i] =
            (pnn_element_input){pnn_type_size(input->type), pnn_byte_input_of(input)};
        if (binary->inputs[i].size == binary->output.size) in_place_inputs |= 1U << i;
        if (pnn_tensor_elements(pnn_node_input(node, i)) == step.elements) whole_inputs |= 1U << i;
    }
    if (binary->kind == PNN_SELECT) {
        step.kernel = cpu->kernels->select;
    } else if (pnn_is_scaled(first)) {
        step.kernel = cpu->kernels->binary_quantized;
        binary->output.writing = pnn_byte_output_of(node);
        binary->scaling = pnn_node_binary_scaling(node);
        allow_estimates(node, binary);
    }
    return pnn_cpu_add_ordered_step(
        cpu, node, step.inputs,
        (pnn_step_spec){.in_place_inputs = in_place_inputs,
                        .config = &step,
                        .config_bytes = sizeof step,
                        .units = pnn_divide_up(step.elements, UNIT_ELEMENTS),
                        .cost_ns = step.elements / (pnn_is_scaled(first) ? 2 : 6),
                        .execute = step.walk.rank > 1 ? execute : execute_flat},
        pnn_row_for_row(step.elements, UNIT_ELEMENTS, whole_inputs), error);
}

static bool handles(const pnn_node *node) {
    size_t kind = kind_of(node);
    if (kind == PNN_COUNT(kinds)) return false;
    if (kind == PNN_SELECT) return pnn_type_size(pnn_output(node)->type) <= sizeof(int64_t);
    const pnn_tensor_info *first = pnn_input(node, 0);
    if (pnn_is_scaled(first)) return kind < PNN_DIVIDE;
    pnn_bounds bounds = pnn_node_bounds(node);
    bool is_clamped = bounds.lowest != -INFINITY || bounds.highest != INFINITY;
    return first->type == PNN_FLOAT32 ||
           (first->type == PNN_INT32 && kind != PNN_DIVIDE && !is_clamped);
}

const pnn_cpu_op pnn_cpu_binary = {.handles = handles, .plan = plan};
