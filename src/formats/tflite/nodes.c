/* Finds each operator's row and operands, and has it lowered or refused. */
#include <stdio.h>

#include "formats/tflite/lower.h"

/* A handle is no obstacle to the operators that use and pass it. */
static bool takes_handles(const pnn_tflite_operator *row) {
    for (const pnn_tflite_operator *each = pnn_tflite_control; each->origin; each++)
        if (each == row) return true;
    return false;
}

/* The first operand that stands in the way of lowering a node. */
typedef struct obstruction {
    const char *side;
    size_t position;
    const char *obstacle;
} obstruction;

static void read_operands(pnn_tflite_node *node, pnn_flat_table table, bool handles,
                          obstruction *first) {
    pnn_tflite_subgraph *graph = node->graph;
    node->inputs = pnn_flat_scalars(table, OPERATOR_INPUTS, sizeof(int32_t));
    node->outputs = pnn_flat_scalars(table, OPERATOR_OUTPUTS, sizeof(int32_t));
    pnn_tensor_id *inputs = pnn_tflite_allocate(graph, node->inputs.count, sizeof *inputs);
    pnn_tensor_id *outputs = pnn_tflite_allocate(graph, node->outputs.count, sizeof *outputs);
    if (!inputs || !outputs) return;
    node->spec.inputs = inputs;
    node->spec.outputs = outputs;
    for (size_t i = 0; i < node->inputs.count; i++) {
        pnn_tflite_tensor tensor = pnn_tflite_input(node, i);
        if (!first->obstacle && !(handles && tensor.variable))
            *first = (obstruction){"input", i, tensor.obstacle};
        inputs[node->spec.input_count++] = tensor.id;
    }
    for (size_t i = 0; i < node->outputs.count; i++) {
        int32_t index = pnn_flat_int32_at(node->outputs, i);
        pnn_tflite_tensor tensor = pnn_tflite_write(graph, index);
        const char *obstacle = index == OMITTED_TENSOR ? "is omitted" : tensor.obstacle;
        if (!first->obstacle && !(handles && tensor.is_handle))
            *first = (obstruction){"output", i, obstacle};
        if (index != OMITTED_TENSOR) outputs[node->spec.output_count++] = tensor.id;
    }
}

pnn_flat_table pnn_tflite_operator_code(const pnn_tflite_subgraph *graph, pnn_flat_table table) {
    uint32_t index = pnn_flat_uint32(table, OPERATOR_CODE_INDEX);
    return pnn_flat_table_at(graph->model->operator_codes, index, "operator code");
}

/* Old files have only the narrow field. New ones have both, with the narrow one capped at 127. */
int32_t pnn_tflite_builtin_code(pnn_flat_table code) {
    int32_t narrow = pnn_flat_uint8(code, CODE_NARROW_BUILTIN);
    int32_t wide = pnn_flat_int32(code, CODE_BUILTIN, 0);
    return wide > narrow ? wide : narrow;
}

pnn_flat_table pnn_tflite_options(pnn_flat_table table, int type) {
    bool is_second = type > OPTIONS_2;
    size_t field = is_second ? OPERATOR_OPTIONS_2_TYPE : OPERATOR_OPTIONS_TYPE;
    if (type == OPTIONS_NONE || pnn_flat_uint8(table, field) != type % OPTIONS_2)
        return (pnn_flat_table){.buffer = table.buffer};
    return pnn_flat_child(table, is_second ? OPERATOR_OPTIONS_2 : OPERATOR_OPTIONS);
}

static const pnn_tflite_operator *find_custom(const pnn_builder *builder, const char *name) {
    char origin[64];
    bool fits = snprintf(origin, sizeof origin, "CUSTOM:%s", name) < (int)sizeof origin;
    const pnn_tflite_operator *row = fits ? pnn_tflite_find_operator(origin) : NULL;
    return row && !pnn_builder_has_custom(builder, name) ? row : NULL;
}

static pnn_flat_vector read_custom_options(pnn_flat_table table) {
    pnn_flat_vector large =
        pnn_flat_appended(table, OPERATOR_LARGE_OPTIONS_OFFSET, OPERATOR_LARGE_OPTIONS_SIZE);
    pnn_flat_spend(table.buffer, large.count);
    return large.elements ? large : pnn_flat_scalars(table, OPERATOR_CUSTOM_OPTIONS, 1);
}

static void emit_custom(pnn_tflite_node *node, const char *name) {
    pnn_flat_vector options = node->custom_options;
    node->spec.name = "custom";
    PNN_TFLITE_EMIT(node, {.name = "name", .text = name},
                    {.name = "options", .bytes = options.elements, .count = options.count});
}

static void add_node(pnn_tflite_subgraph *graph, pnn_flat_table table, size_t index) {
    pnn_flat_table code = pnn_tflite_operator_code(graph, table);
    int32_t builtin = pnn_tflite_builtin_code(code);
    const char *origin = pnn_tflite_builtin_name(builtin);
    pnn_tflite_node node = {
        .graph = graph,
        .intermediates = pnn_flat_scalars(table, OPERATOR_INTERMEDIATES, sizeof(int32_t)),
        .custom_options = read_custom_options(table),
        .spec = {.size = sizeof node.spec,
                 .origin = origin ? origin : "BUILTIN",
                 .origin_index = index},
    };
    const char *custom = builtin == BUILTIN_CUSTOM ? pnn_flat_string(code, CODE_CUSTOM_NAME) : NULL;
    if (custom && *custom) node.spec.origin = custom;
    const pnn_tflite_operator *row =
        custom ? find_custom(graph->builder, custom) : pnn_tflite_find_operator(node.spec.origin);
    obstruction first = {0};
    read_operands(&node, table, takes_handles(row), &first);
    if (graph->file->status != PNN_OK) return;

    if (!origin) {
        pnn_tflite_refuse(&node, "operator code %d is newer than this reader", builtin);
    } else if (!row && !custom) {
        pnn_tflite_refuse(&node, "this operator is not implemented");
    } else if (first.obstacle) {
        pnn_tflite_refuse(&node, "%s %zu %s", first.side, first.position, first.obstacle);
    } else if (!row) {
        emit_custom(&node, custom);
    } else {
        node.spec.name = row->name;
        node.options = pnn_tflite_options(table, row->options_type);
        if (row->lower)
            row->lower(&node);
        else
            pnn_tflite_emit(&node, NULL, 0);
    }
}

void pnn_tflite_add_nodes(pnn_tflite_subgraph *graph) {
    for (size_t i = 0; i < graph->operators.count && graph->file->status == PNN_OK; i++)
        add_node(graph, pnn_flat_table_at(graph->operators, i, "operator"), i);
}
