/* Elementwise functions of one tensor. From bytes to bytes, any of them is a table. */
#include "backends/cpu/cpu.h"

enum { UNIT_ELEMENTS = 256 };

typedef struct unary_step {
    const pnn_kernels *kernels;
    size_t input_slot;
    size_t output_slot;
    size_t input_size;
    size_t output_size;
    size_t elements;
    pnn_unary unary;
} unary_step;

typedef struct packed_table {
    uint8_t entries[256];
    size_t input;
    bool only_adds;
} packed_table;

static const pnn_op *const kinds[] = {
    [PNN_CLAMP] = &pnn_op_clamp,       [PNN_LOGISTIC] = &pnn_op_logistic,
    [PNN_TANH] = &pnn_op_tanh,         [PNN_HARD_SWISH] = &pnn_op_hard_swish,
    [PNN_QUANTIZE] = &pnn_op_quantize, [PNN_DEQUANTIZE] = &pnn_op_dequantize,
};

static pnn_status execute(const pnn_task *task, pnn_error *error) {
    (void)error;
    const unary_step *step = task->config;
    size_t begin = task->begin * UNIT_ELEMENTS;
    size_t end = pnn_min(task->end * UNIT_ELEMENTS, step->elements);
    step->kernels->unary(
        &step->unary, (const char *)task->slots[step->input_slot] + begin * step->input_size,
        (char *)task->slots[step->output_slot] + begin * step->output_size, end - begin);
    return PNN_OK;
}

static pnn_status add_step(const pnn_cpu_planner *cpu, const pnn_node *node, size_t input,
                           pnn_unary unary, pnn_error *error) {
    unary_step step = {.kernels = cpu->kernels,
                       .input_slot = input,
                       .output_slot = input + 1,
                       .input_size = pnn_type_size(pnn_input(node, input)->type),
                       .output_size = pnn_type_size(pnn_output(node)->type),
                       .elements = pnn_tensor_elements(pnn_node_output(node, 0)),
                       .unary = unary};
    return pnn_cpu_add_step(
        cpu, node, input + 1,
        (pnn_step_spec){.in_place_inputs = 1U << input,
                        .config = &step,
                        .config_bytes = sizeof step,
                        .units = pnn_divide_up(step.elements, UNIT_ELEMENTS),
                        .cost_ns = step.elements / (unary.kind == PNN_ADD_BYTE ? 24 : 4),
                        .execute = execute},
        error);
}

static const char *claim(const pnn_node *node) {
    const pnn_tensor_info *input = pnn_input(node, 0);
    return input->type == PNN_FLOAT32 || pnn_is_quantized_8_bit(input)
               ? NULL
               : "the input must be float32, or 8-bit with one scale";
}

static pnn_status plan(const pnn_cpu_planner *cpu, const pnn_cpu_group *group, pnn_error *error) {
    const pnn_node *node = group->node;
    pnn_unary unary = {.bounds = pnn_node_bounds(node)};
    for (size_t kind = 0; kind < PNN_COUNT(kinds); kind++)
        if (kinds[kind] == node->op) unary.kind = (pnn_unary_kind)kind;
    if (unary.kind == PNN_QUANTIZE) {
        unary.scale = pnn_scale(pnn_output(node), 0);
        unary.byte_output = pnn_byte_output_of(node);
    } else if (unary.kind == PNN_DEQUANTIZE) {
        unary.scale = pnn_scale(pnn_input(node, 0), 0);
        unary.byte_input = pnn_byte_input_of(pnn_input(node, 0));
    }
    return add_step(cpu, node, 0, unary, error);
}

static pnn_status pack_table(const pnn_kernels *kernels, const pnn_node *node, pnn_packer *packer,
                             pnn_error *error) {
    (void)kernels;
    void *packed;
    PNN_TRY(pnn_packer_allocate(packer, sizeof(packed_table), &packed, error));
    packed_table *table = packed;
    table->only_adds = pnn_node_tabulate(node, &table->input, table->entries);
    for (size_t i = 0; i < sizeof table->entries; i++)
        if (table->entries[i] != (uint8_t)(i + table->entries[0])) table->only_adds = false;
    return PNN_OK;
}

static pnn_status plan_table(const pnn_cpu_planner *cpu, const pnn_cpu_group *group,
                             pnn_error *error) {
    const packed_table *table = pnn_node_packed(group->node);
    pnn_unary unary = {.kind = table->only_adds ? PNN_ADD_BYTE : PNN_LOOK_UP,
                       .table = table->entries};
    return add_step(cpu, group->node, table->input, unary, error);
}

static bool handles(const pnn_node *node) {
    return (node->op == &pnn_op_clamp || node->op == &pnn_op_dequantize ||
            node->op == &pnn_op_hard_swish || node->op == &pnn_op_logistic ||
            node->op == &pnn_op_quantize || node->op == &pnn_op_tanh) &&
           (pnn_is_float_node(node) || pnn_is_quantized_8_bit(pnn_output(node)));
}

const pnn_cpu_op pnn_cpu_unary = {.handles = handles, .claim = claim, .plan = plan};
const pnn_cpu_op pnn_cpu_table = {.pack = pack_table, .plan = plan_table};
