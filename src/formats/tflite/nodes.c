/* Finds each operator's row and operands, and has it lowered or refused. */
#include <stdio.h>

#include "formats/tflite/lower.h"

pnn_tflite_tensor pnn_tflite_input(const pnn_tflite_node *node, size_t position) {
    if (position >= node->inputs.count) return (pnn_tflite_tensor){0};
    return pnn_tflite_use(node->graph, pnn_flat_int32_at(node->inputs, position));
}

void pnn_tflite_emit(const pnn_tflite_node *node, const pnn_attribute *attributes, size_t count) {
    pnn_node_spec spec = node->spec;
    spec.attributes = attributes;
    spec.attribute_count = count;
    pnn_builder_node(node->graph->builder, &spec);
}

void pnn_tflite_refuse(const pnn_tflite_node *node, const char *format, ...) {
    char reason[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    pnn_tflite_node refused = *node;
    refused.spec.name = "unsupported";
    pnn_tflite_emit(&refused, &(pnn_attribute){.name = "reason", .text = reason}, 1);
}

/* The first operand that stands in the way of lowering a node. */
typedef struct obstruction {
    const char *side;
    size_t position;
    const char *obstacle;
} obstruction;

static void read_operands(pnn_tflite_node *node, pnn_flat_table table, obstruction *first) {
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
        if (!first->obstacle) *first = (obstruction){"input", i, tensor.obstacle};
        inputs[node->spec.input_count++] = tensor.id;
    }
    for (size_t i = 0; i < node->outputs.count; i++) {
        int32_t index = pnn_flat_int32_at(node->outputs, i);
        pnn_tflite_tensor tensor = pnn_tflite_write(graph, index);
        const char *obstacle = index == OMITTED_TENSOR ? "is omitted" : tensor.obstacle;
        if (!first->obstacle) *first = (obstruction){"output", i, obstacle};
        if (index != OMITTED_TENSOR) outputs[node->spec.output_count++] = tensor.id;
    }
}

/* Old files have only the narrow field. New ones have both, with the narrow one capped at 127. */
static int32_t read_builtin_code(pnn_flat_table code) {
    int32_t narrow = pnn_flat_uint8(code, CODE_NARROW_BUILTIN);
    int32_t wide = pnn_flat_int32(code, CODE_BUILTIN, 0);
    return wide > narrow ? wide : narrow;
}

void pnn_tflite_add_node(pnn_tflite_subgraph *graph, pnn_flat_table table, size_t index) {
    pnn_flat_table code = pnn_flat_table_at(
        graph->operator_codes, pnn_flat_uint32(table, OPERATOR_CODE_INDEX), "operator code");
    int32_t builtin = read_builtin_code(code);
    const pnn_tflite_operator *row = pnn_tflite_find_operator(builtin);
    pnn_tflite_node node = {
        .graph = graph,
        .options = {.buffer = graph->file},
        .spec = {.size = sizeof node.spec, .origin_index = index},
    };
    obstruction first = {0};
    read_operands(&node, table, &first);
    if (graph->file->status != PNN_OK) return;

    node.spec.origin = row ? row->origin : "BUILTIN";
    if (!row) {
        pnn_tflite_refuse(&node, "operator code %d is newer than this reader", builtin);
    } else if (builtin == BUILTIN_CUSTOM) {
        const char *name = pnn_flat_string(code, CODE_CUSTOM_NAME);
        if (name && *name) node.spec.origin = name;
        pnn_tflite_refuse(&node, "this custom operator is not implemented");
    } else if (!row->name) {
        pnn_tflite_refuse(&node, "this operator is not implemented");
    } else if (first.obstacle) {
        pnn_tflite_refuse(&node, "%s %zu %s", first.side, first.position, first.obstacle);
    } else {
        node.spec.name = row->name;
        if (row->options_type && pnn_flat_uint8(table, OPERATOR_OPTIONS_TYPE) == row->options_type)
            node.options = pnn_flat_child(table, OPERATOR_OPTIONS);
        if (row->lower)
            row->lower(&node);
        else
            pnn_tflite_emit(&node, NULL, 0);
    }
}
