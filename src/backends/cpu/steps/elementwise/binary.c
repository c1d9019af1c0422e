/* Axes that both inputs step through alike are merged, and the kernel takes the last two of what
 * is left. A unit of work is a run of output elements. */
#include "backends/cpu/cpu.h"

enum { UNIT_ELEMENTS = 256 };

typedef struct binary_step {
    void (*kernel)(const pnn_binary *binary);
    size_t element_size;
    size_t elements;
    /* From the innermost axis outward. */
    int rank;
    size_t sizes[PNN_MAX_RANK];
    size_t strides[2][PNN_MAX_RANK];
    pnn_binary binary;
} binary_step;

static const pnn_op *const kinds[] = {
    [PNN_ADD] = &pnn_op_add,           [PNN_SUBTRACT] = &pnn_op_subtract,
    [PNN_MULTIPLY] = &pnn_op_multiply, [PNN_DIVIDE] = &pnn_op_divide,
    [PNN_MAXIMUM] = &pnn_op_maximum,   [PNN_MINIMUM] = &pnn_op_minimum,
    [PNN_PRELU] = &pnn_op_prelu,
};

static pnn_status execute(const pnn_task *task, pnn_error *error) {
    (void)error;
    const binary_step *step = task->config;
    pnn_binary binary = step->binary;
    size_t end = pnn_min(task->end * UNIT_ELEMENTS, step->elements);
    for (size_t i = task->begin * UNIT_ELEMENTS; i < end; i += binary.rows * binary.length) {
        size_t at[PNN_MAX_RANK] = {0};
        size_t offsets[2] = {0};
        size_t rest = i;
        for (int axis = 0; rest && axis < step->rank; rest /= step->sizes[axis++]) {
            at[axis] = rest % step->sizes[axis];
            for (int side = 0; side < 2; side++)
                offsets[side] += at[axis] * step->strides[side][axis];
        }
        for (int side = 0; side < 2; side++)
            binary.inputs[side] =
                (const char *)task->slots[side] + offsets[side] * step->element_size;
        binary.output = (char *)task->slots[2] + i * step->element_size;
        binary.length = pnn_min(step->sizes[0] - at[0], end - i);
        binary.rows = binary.length < step->sizes[0]
                          ? 1
                          : pnn_min(step->sizes[1] - at[1], (end - i) / binary.length);
        step->kernel(&binary);
    }
    return PNN_OK;
}

static void merge_axes(const pnn_node *node, binary_step *step) {
    const pnn_shape *shape = &pnn_output(node)->shape;
    size_t strides[2][PNN_MAX_RANK];
    for (size_t side = 0; side < 2; side++)
        pnn_broadcast_strides(&pnn_input(node, side)->shape, shape, strides[side]);
    step->sizes[0] = step->sizes[1] = 1;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        size_t size = (size_t)shape->dims[axis];
        if (size == 1) continue;
        int last = step->rank - 1;
        if (last >= 0 && strides[0][axis] == step->strides[0][last] * step->sizes[last] &&
            strides[1][axis] == step->strides[1][last] * step->sizes[last]) {
            step->sizes[last] *= size;
            continue;
        }
        step->sizes[step->rank] = size;
        for (int side = 0; side < 2; side++) step->strides[side][step->rank] = strides[side][axis];
        step->rank++;
    }
}

static const char *claim(const pnn_node *node) {
    return node->op == &pnn_op_prelu && !pnn_is_float_node(node) ? "no kernel for 8-bit slopes"
                                                                 : NULL;
}

static pnn_status plan(const pnn_cpu_planner *cpu, const pnn_cpu_group *group, pnn_error *error) {
    const pnn_node *node = group->node;
    bool is_float = pnn_is_float_node(node);
    binary_step step = {.kernel =
                            is_float ? cpu->kernels->binary_floats : cpu->kernels->binary_bytes,
                        .element_size = pnn_type_size(pnn_output(node)->type),
                        .elements = pnn_tensor_elements(pnn_node_output(node, 0)),
                        .binary = {.bounds = pnn_node_bounds(node)}};
    merge_axes(node, &step);
    pnn_binary *binary = &step.binary;
    for (size_t kind = 0; kind < PNN_COUNT(kinds); kind++)
        if (kinds[kind] == node->op) binary->kind = (pnn_binary_kind)kind;
    for (size_t side = 0; side < 2; side++) {
        binary->repeats[side] = step.strides[side][0] == 0;
        binary->row_strides[side] = step.strides[side][1];
        binary->byte_inputs[side] = pnn_byte_input_of(pnn_input(node, side));
    }
    if (!is_float) {
        binary->byte_output = pnn_byte_output_of(node);
        binary->multipliers = pnn_node_binary_scaling(node);
    }
    return pnn_cpu_add_step(cpu, node, 2,
                            (pnn_step_spec){.in_place_inputs = 3,
                                            .config = &step,
                                            .config_bytes = sizeof step,
                                            .units = pnn_divide_up(step.elements, UNIT_ELEMENTS),
                                            .cost_ns = step.elements / (is_float ? 6 : 2),
                                            .execute = execute},
                            error);
}

static bool handles(const pnn_node *node) {
    return (node->op == &pnn_op_add || node->op == &pnn_op_subtract ||
            node->op == &pnn_op_multiply || node->op == &pnn_op_divide ||
            node->op == &pnn_op_maximum || node->op == &pnn_op_minimum ||
            node->op == &pnn_op_prelu) &&
           (pnn_is_float_node(node) ||
            (pnn_is_quantized_8_bit(pnn_output(node)) && node->op != &pnn_op_divide));
}

const pnn_cpu_op pnn_cpu_binary = {.handles = handles, .claim = claim, .plan = plan};
