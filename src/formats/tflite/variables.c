#include "formats/tflite/variables.h"

#include <stdio.h>
#include <string.h>

#include "formats/tflite/lower.h"
#include "graph/types.h"

static bool keys_equal(const pnn_tflite_variable_key *a, const pnn_tflite_variable_key *b) {
    return a->kind == b->kind && a->subgraph == b->subgraph && a->number == b->number &&
           strcmp(a->name, b->name) == 0 && strcmp(a->container, b->container) == 0;
}

static pnn_tflite_variable *find(pnn_tflite_subgraph *graph, pnn_tflite_variable_key key) {
    if (!key.container) key.container = "";
    if (!key.name) key.name = "";
    /* Comparing is paid for, so that many long names cannot make the search slow. */
    size_t cost = 1 + (strlen(key.name) + strlen(key.container)) / 64;
    for (pnn_tflite_variable *each = graph->model->variables; each; each = each->next) {
        if (!pnn_flat_spend(graph->file, cost)) return NULL;
        if (keys_equal(&each->key, &key)) return each;
    }
    pnn_tflite_variable *made = pnn_tflite_allocate(graph, 1, sizeof *made);
    if (!made) return NULL;
    made->next = graph->model->variables;
    made->key = key;
    return graph->model->variables = made;
}

static pnn_tflite_variable *find_fixed(pnn_tflite_subgraph *graph, pnn_tflite_variable_key key,
                                       pnn_tensor_info info) {
    pnn_tflite_variable *variable = find(graph, key);
    if (!variable) return NULL;
    variable->info = info;
    variable->first_shape = info.shape;
    return variable;
}

pnn_flat_vector pnn_tflite_plain_elements(pnn_tflite_subgraph *graph,
                                          const pnn_tflite_declared *tensor) {
    pnn_flat_vector bytes = pnn_tflite_stored_bytes(graph, tensor);
    const pnn_shape *shape = &tensor->info.shape;
    if (!bytes.count || pnn_flat_has(tensor->table, TENSOR_SPARSITY) ||
        !pnn_shape_is_valid(shape) || pnn_shape_is_open(shape) ||
        bytes.count < pnn_count_bytes(tensor->info.type, shape))
        return (pnn_flat_vector){0};
    bytes.count = pnn_count_bytes(tensor->info.type, shape);
    return bytes;
}

pnn_tflite_variable *pnn_tflite_resource(pnn_tflite_subgraph *graph, pnn_flat_table options) {
    pnn_tflite_variable_key key = {.kind = PNN_TFLITE_RESOURCE};
    key.container = pnn_flat_string(options, VAR_HANDLE_CONTAINER);
    key.name = pnn_flat_string(options, VAR_HANDLE_SHARED_NAME);
    return find(graph, key);
}

pnn_tflite_variable *pnn_tflite_tensor_variable(pnn_tflite_subgraph *graph,
                                                const pnn_tflite_declared *tensor) {
    pnn_tflite_variable_key key = {PNN_TFLITE_MARKED, graph->index, (uint32_t)tensor->index, NULL,
                                   tensor->info.name};
    pnn_tensor_info info = tensor->info;
    info.shape = pnn_tflite_saved_shape(tensor);
    pnn_tflite_variable *variable = find_fixed(graph, key, info);
    if (variable) variable->first_value = pnn_tflite_plain_elements(graph, tensor);
    return variable;
}

pnn_tflite_variable *pnn_tflite_called_flag(pnn_tflite_subgraph *graph, uint32_t callee) {
    pnn_tflite_variable_key key = {.kind = PNN_TFLITE_CALLED, .subgraph = callee};
    return find_fixed(graph, key, (pnn_tensor_info){.type = PNN_BOOL});
}

/* Saved states hold this name, so it depends on the file alone. */
static const char *make_name(pnn_tflite_subgraph *graph, const pnn_tflite_variable_key *key) {
    size_t room = strlen(key->container) + strlen(key->name) + 48;
    char *name = pnn_tflite_allocate(graph, room, 1);
    if (!name) return NULL;
    if (key->kind == PNN_TFLITE_PRIVATE)
        snprintf(name, room, "subgraph_%u/state_%u", key->subgraph, key->number);
    else if (key->kind == PNN_TFLITE_CALLED)
        snprintf(name, room, "subgraph_%u/called", key->subgraph);
    else
        snprintf(name, room, "%s%s%s", key->container, *key->container ? "/" : "", key->name);
    return name;
}

pnn_variable_id pnn_tflite_variable_id(pnn_tflite_subgraph *graph, pnn_tflite_variable *variable) {
    if (!variable) return 0;
    if (variable->id) return variable->id;
    pnn_tensor_info info = variable->info;
    info.size = sizeof info;
    info.name = make_name(graph, &variable->key);
    info.default_shape = &variable->first_shape;
    bool is_set_later = variable->key.kind == PNN_TFLITE_RESOURCE && graph->model->initializer_runs;
    const void *data = is_set_later ? NULL : variable->first_value.elements;
    size_t length = data ? variable->first_value.count : 0;
    /* The builder copies it, once for each variable that shares it. */
    if (!pnn_flat_spend(graph->file, length)) return 0;
    variable->id = pnn_builder_variable(graph->builder, &info, data, length);
    return variable->id;
}

void pnn_tflite_update(const pnn_tflite_node *node, size_t position, pnn_tensor_id value) {
    pnn_tflite_subgraph *graph = node->graph;
    pnn_tflite_variable *variable = pnn_tflite_input(node, position).storage;
    if (!variable) return;
    pnn_builder_write(graph->builder, variable->id, value);
    graph->states[variable->key.number].id = pnn_builder_read(graph->builder, variable->id);
}

pnn_variable_id pnn_tflite_private_variable(const pnn_tflite_node *node, pnn_type type,
                                            pnn_shape shape) {
    pnn_tflite_subgraph *graph = node->graph;
    pnn_tflite_variable_key key = {
        .kind = PNN_TFLITE_PRIVATE, .subgraph = graph->index, .number = graph->private_variables++};
    pnn_tensor_info info = {.type = type, .shape = shape};
    return pnn_tflite_variable_id(graph, find_fixed(graph, key, info));
}
