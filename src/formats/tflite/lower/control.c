/* Variables and sparse constants, and the rows of control flow. */
#include "formats/tflite/lower/control.h"

#include "formats/tflite/variables.h"

static bool has_operands(const pnn_tflite_node *node, size_t inputs, size_t outputs) {
    if (node->inputs.count == inputs && node->outputs.count == outputs) return true;
    pnn_tflite_refuse(node, "it takes %zu inputs and %zu outputs", inputs, outputs);
    return false;
}

static void bind_output(const pnn_tflite_node *node, pnn_tflite_tensor value) {
    pnn_tflite_bind(node, node->graph, pnn_flat_int32_at(node->outputs, 0), &value);
}

/* A sparse constant is expanded wherever it is used. */
static void densify(const pnn_tflite_node *node) {
    if (has_operands(node, 1, 1)) bind_output(node, pnn_tflite_input(node, 0));
}

static void var_handle(const pnn_tflite_node *node) {
    if (!has_operands(node, 0, 1)) return;
    pnn_tflite_variable *variable = pnn_tflite_resource(node->graph, node->options);
    bind_output(node, (pnn_tflite_tensor){.is_handle = true, .variable = variable});
}

/* The first input's variable. NULL, and a refusal, unless `value` has its type. */
static pnn_tflite_variable *find_variable(const pnn_tflite_node *node,
                                          const pnn_tflite_tensor *value) {
    pnn_tflite_variable *variable = pnn_tflite_input(node, 0).variable;
    if (!variable)
        pnn_tflite_refuse(node, "its handle does not come from VAR_HANDLE");
    else if (value->is_handle || value->info.type != variable->info.type)
        pnn_tflite_refuse(node, "its variable holds %s", pnn_type_name(variable->info.type));
    else
        return variable;
    return NULL;
}

static void read_variable(const pnn_tflite_node *node) {
    pnn_tflite_tensor output = pnn_tflite_output(node, 0);
    pnn_tflite_variable *variable = has_operands(node, 1, 1) ? find_variable(node, &output) : NULL;
    if (!variable) return;
    pnn_variable_id id = pnn_tflite_variable_id(node->graph, variable);
    bind_output(node, (pnn_tflite_tensor){.id = pnn_builder_read(node->graph->builder, id),
                                          .info = variable->info});
}

static void assign_variable(const pnn_tflite_node *node) {
    pnn_tflite_tensor value = pnn_tflite_input(node, 1);
    pnn_tflite_variable *variable = has_operands(node, 2, 0) ? find_variable(node, &value) : NULL;
    if (!variable) return;
    pnn_variable_id id = pnn_tflite_variable_id(node->graph, variable);
    pnn_builder_write(node->graph->builder, id, pnn_tflite_relabel(node, &value, &variable->info));
}

/* Unless first values stand for it, the subgraph runs while a flag that it sets is clear. */
static void call_once(const pnn_tflite_node *node) {
    if (!has_operands(node, 0, 0) || !pnn_tflite_names_subgraphs(node)) return;
    pnn_tflite_subgraph *graph = node->graph;
    const pnn_tflite_model *model = graph->model;
    uint32_t callee = pnn_flat_uint32(node->options, CALL_ONCE_SUBGRAPH);
    if (model->initializer && model->initializer->index == callee && !model->initializer_runs)
        return;
    pnn_variable_id flag = pnn_tflite_variable_id(graph, pnn_tflite_called_flag(graph, callee));
    pnn_tensor_id called = pnn_builder_read(graph->builder, flag);

    pnn_builder_begin_body(graph->builder, "nothing");
    int64_t skip = pnn_builder_end_body(graph->builder);

    pnn_tflite_begin_body(node, CALL_ONCE_SUBGRAPH);
    pnn_tflite_inline(node, CALL_ONCE_SUBGRAPH, (pnn_tflite_values){0}, (pnn_tflite_values){0});
    pnn_builder_write(graph->builder, flag,
                      pnn_tflite_constant(node, PNN_BOOL, (pnn_shape){0}, &(uint8_t){1}));
    int64_t run = pnn_builder_end_body(graph->builder);

    pnn_tflite_node branch = pnn_tflite_rewire(node, "if", &called, 1, NULL, 0);
    PNN_TFLITE_EMIT(&branch, {.name = "then", .integer = skip}, {.name = "else", .integer = run});
}

#define ANY_TYPE "float32 int8 uint8 int16 int32 int64 bool complex64"

/* Those without a name leave no node of their own. */
const pnn_tflite_operator pnn_tflite_control[] = {
    {"ASSIGN_VARIABLE", NULL, OPTIONS_NONE, assign_variable, ANY_TYPE},
    {"CALL", NULL, OPTIONS_CALL, pnn_tflite_call, ANY_TYPE},
    {"CALL_ONCE", "if", OPTIONS_CALL_ONCE, call_once, ANY_TYPE},
    {"DENSIFY", NULL, OPTIONS_NONE, densify, "float32 float16 int8"},
    {"IF", "if", OPTIONS_IF, pnn_tflite_if, ANY_TYPE},
    {"READ_VARIABLE", NULL, OPTIONS_NONE, read_variable, ANY_TYPE},
    {"STABLEHLO_COMPOSITE", NULL, OPTIONS_COMPOSITE, pnn_tflite_composite, ANY_TYPE},
    {"VAR_HANDLE", NULL, OPTIONS_VAR_HANDLE, var_handle, ANY_TYPE},
    {"WHILE", "while", OPTIONS_WHILE, pnn_tflite_while, ANY_TYPE},
    {0},
};
