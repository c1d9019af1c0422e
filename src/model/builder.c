#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/sizes.h"
#include "graph/types.h"
#include "model/model.h"
#include "model/verifier.h"
#include "ops/ops.h"

enum { MAX_ENTRIES = 1024 };

struct pnn_builder {
    pnn_environment *environment;
    pnn_model *model; /* NULL once finished. */
    pnn_arena temporary;
    pnn_status status; /* The first failure. */
    pnn_error error;
    char message[512];
};

typedef enum tensor_role { INPUT, COPIED, BORROWED, COMPUTED } tensor_role;

pnn_status pnn_builder_create(pnn_environment *environment, pnn_builder **builder,
                              pnn_error *error) {
    if (!builder) return pnn_fail(error, PNN_INVALID_ARGUMENT, "`builder` is NULL");
    *builder = NULL;
    pnn_model *model;
    PNN_TRY(pnn_model_create(environment, &model, error));
    pnn_builder *made = pnn_allocate_zeroed(model->environment, sizeof *made);
    if (!made) {
        pnn_model_release(model);
        return pnn_out_of_memory(error);
    }
    pnn_retain(&model->environment->references);
    made->temporary.environment = made->environment = model->environment;
    made->model = model;
    made->error = (pnn_error){made->message, sizeof made->message, 0};
    *builder = made;
    return PNN_OK;
}

void pnn_builder_release(pnn_builder *builder) {
    if (!builder) return;
    pnn_environment *environment = builder->environment;
    pnn_model_release(builder->model);
    pnn_arena_free(&builder->temporary);
    pnn_free(environment, builder, sizeof *builder);
    pnn_environment_release(environment);
}

static bool is_usable(const pnn_builder *builder) { return builder && builder->status == PNN_OK; }

static pnn_status add_graph(pnn_model *model, const char *name, pnn_error *error) {
    if (!name) return pnn_fail(error, PNN_INVALID_ARGUMENT, "an entry point needs a name");
    if (model->entry_count == MAX_ENTRIES)
        return pnn_fail(error, PNN_LIMIT_EXCEEDED, "a model has at most %d entry points",
                        MAX_ENTRIES);
    for (size_t i = 0; i < model->entry_count; i++)
        if (strcmp(model->graphs[i].name, name) == 0)
            return pnn_fail(error, PNN_BAD_MODEL, "two entry points are named '%s'", name);
    model->graphs =
        pnn_arena_grow(&model->arena, model->graphs, model->entry_count, sizeof(pnn_graph));
    name = pnn_arena_text(&model->arena, name, strlen(name));
    if (!model->graphs || !name) return pnn_out_of_memory(error);
    model->graphs[model->entry_count++] = (pnn_graph){.name = name};
    return PNN_OK;
}

void pnn_builder_entry(pnn_builder *builder, const char *name) {
    if (is_usable(builder)) builder->status = add_graph(builder->model, name, &builder->error);
}

/* The graph being built, or NULL if the builder has failed. */
static pnn_graph *current_graph(pnn_builder *builder) {
    if (is_usable(builder) && builder->model->entry_count == 0) pnn_builder_entry(builder, "main");
    return is_usable(builder) ? &builder->model->graphs[builder->model->entry_count - 1] : NULL;
}

static pnn_status add_port(pnn_port **ports, size_t *count, pnn_port port, pnn_arena *arena,
                           pnn_error *error) {
    *ports = pnn_arena_grow(arena, *ports, *count, sizeof port);
    if (!*ports || !port.name) return pnn_out_of_memory(error);
    (*ports)[(*count)++] = port;
    return PNN_OK;
}

static pnn_status set_elements(pnn_tensor *tensor, tensor_role role, const void *data,
                               size_t length, pnn_arena *arena, pnn_error *error) {
    const pnn_tensor_info *info = &tensor->info;
    if (pnn_shape_is_open(&info->shape))
        return pnn_fail(error, PNN_BAD_MODEL, "a constant cannot have the open shape %s",
                        pnn_shape_text(&info->shape).text);
    size_t bytes = pnn_tensor_bytes(tensor);
    if (!data) length = 0;
    if (role == BORROWED ? length < bytes : length != bytes)
        return pnn_fail(error, PNN_BAD_MODEL, "%s %s needs %zu bytes, and has %zu",
                        pnn_type_name(info->type), pnn_shape_text(&info->shape).text, bytes,
                        length);
    bool in_place = role == BORROWED && bytes && (uintptr_t)data % pnn_type_size(info->type) == 0;
    tensor->is_constant = true;
    tensor->data = in_place ? data : pnn_arena_copy(arena, data, bytes, 1);
    return tensor->data ? PNN_OK : pnn_out_of_memory(error);
}

static pnn_status set_info(pnn_tensor *tensor, tensor_role role, pnn_arena *arena,
                           pnn_error *error) {
    pnn_tensor_info info = tensor->info;
    if (role != INPUT) info.default_shape = NULL;
    PNN_TRY(pnn_verify_tensor(&info, role == COMPUTED, error));
    pnn_shape ones = {.rank = info.shape.rank < 0 ? 0 : info.shape.rank};
    for (int i = 0; i < ones.rank; i++) ones.dims[i] = llabs(info.shape.dims[i]);
    if (role == INPUT && !info.default_shape) info.default_shape = &ones;
    if (!pnn_tensor_info_detach(&info, arena)) return pnn_out_of_memory(error);
    info.size = sizeof info;
    tensor->info = info;
    return PNN_OK;
}

static pnn_status add_tensor(pnn_graph *graph, const pnn_tensor_info *info, tensor_role role,
                             const void *data, size_t length, pnn_arena *arena, pnn_error *error) {
    if (!info) return pnn_fail(error, PNN_INVALID_ARGUMENT, "a tensor's `info` is NULL");
    if (graph->tensor_count >= UINT32_MAX)
        return pnn_fail(error, PNN_LIMIT_EXCEEDED, "a graph has too many tensors");
    pnn_tensor *tensor = pnn_arena_array(arena, pnn_tensor, 1);
    graph->tensors = pnn_arena_grow(arena, graph->tensors, graph->tensor_count, sizeof(void *));
    if (!tensor || !graph->tensors) return pnn_out_of_memory(error);
    PNN_TRY(pnn_read_sized(&tensor->info, sizeof *info, info, "pnn_tensor_info", error));
    if (!tensor->info.name) tensor->info.name = "";

    pnn_status status = set_info(tensor, role, arena, error);
    if (status == PNN_OK && (role == COPIED || role == BORROWED))
        status = set_elements(tensor, role, data, length, arena, error);
    if (status != PNN_OK) {
        pnn_error_prefix(error, "tensor '%s': ", tensor->info.name);
        return status;
    }
    tensor->index = graph->tensor_count;
    graph->tensors[graph->tensor_count++] = tensor;
    if (role != INPUT) return PNN_OK;
    return add_port(&graph->inputs, &graph->input_count, (pnn_port){tensor->info.name, tensor},
                    arena, error);
}

static pnn_tensor_id build_tensor(pnn_builder *builder, const pnn_tensor_info *info,
                                  tensor_role role, const void *data, size_t length) {
    pnn_graph *graph = current_graph(builder);
    if (!graph) return PNN_NO_TENSOR;
    builder->status =
        add_tensor(graph, info, role, data, length, &builder->model->arena, &builder->error);
    return builder->status == PNN_OK ? (pnn_tensor_id)graph->tensor_count : PNN_NO_TENSOR;
}

pnn_tensor_id pnn_builder_input(pnn_builder *builder, const pnn_tensor_info *info) {
    return build_tensor(builder, info, INPUT, NULL, 0);
}

pnn_tensor_id pnn_builder_constant(pnn_builder *builder, const pnn_tensor_info *info,
                                   const void *data, size_t length) {
    return build_tensor(builder, info, COPIED, data, length);
}

pnn_tensor_id pnn_builder_borrow(pnn_builder *builder, const pnn_tensor_info *info,
                                 const void *data, size_t length) {
    return build_tensor(builder, info, BORROWED, data, length);
}

pnn_tensor_id pnn_builder_tensor(pnn_builder *builder, const pnn_tensor_info *info) {
    return build_tensor(builder, info, COMPUTED, NULL, 0);
}

/* Makes a list of `room` tensors, of which the first `count` are given. */
static pnn_status find_tensors(const pnn_graph *graph, const pnn_tensor_id *ids, size_t count,
                               size_t room, pnn_tensor ***tensors, pnn_arena *arena,
                               pnn_error *error) {
    *tensors = pnn_arena_array(arena, pnn_tensor *, room);
    if (!*tensors) return pnn_out_of_memory(error);
    for (size_t i = 0; i < count; i++) {
        if (ids[i] > graph->tensor_count)
            return pnn_fail(error, PNN_BAD_MODEL, "there is no tensor %u", ids[i]);
        if (ids[i] != PNN_NO_TENSOR) (*tensors)[i] = graph->tensors[ids[i] - 1];
    }
    return PNN_OK;
}

static pnn_status fill_node(const pnn_graph *graph, const pnn_node_spec *spec, pnn_node *node,
                            pnn_arena *arena, pnn_error *error) {
    if ((spec->input_count && !spec->inputs) || (spec->output_count && !spec->outputs) ||
        (spec->attribute_count && !spec->attributes))
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "a list with a count is NULL");
    const pnn_op *op = node->op = pnn_find_op(spec->name);
    if (!op) return pnn_fail(error, PNN_BAD_MODEL, "there is no operator '%s'", spec->name);
    node->info.name = op->name;
    /* Every optional input gets a place, so that kernels need not count. */
    node->input_count = op->optional_inputs == PNN_ANY_COUNT
                            ? spec->input_count
                            : pnn_max(spec->input_count, op->required_inputs + op->optional_inputs);
    node->output_count = spec->output_count;
    PNN_TRY(find_tensors(graph, spec->inputs, spec->input_count, node->input_count, &node->inputs,
                         arena, error));
    PNN_TRY(find_tensors(graph, spec->outputs, spec->output_count, node->output_count,
                         &node->outputs, arena, error));
    return pnn_verify_attributes(node, spec->attributes, spec->attribute_count, arena, error);
}

static pnn_status add_node(pnn_graph *graph, const pnn_node_spec *given, pnn_arena *arena,
                           pnn_error *error) {
    pnn_node_spec spec;
    PNN_TRY(pnn_read_sized(&spec, sizeof spec, given, "pnn_node_spec", error));
    if (!spec.name) return pnn_fail(error, PNN_INVALID_ARGUMENT, "a node needs an operator's name");
    if (graph->node_count == PNN_MAX_NODES)
        return pnn_fail(error, PNN_LIMIT_EXCEEDED, "a graph has at most %d nodes", PNN_MAX_NODES);
    pnn_node *node = pnn_arena_array(arena, pnn_node, 1);
    graph->nodes = pnn_arena_grow(arena, graph->nodes, graph->node_count, sizeof(void *));
    if (!node || !graph->nodes) return pnn_out_of_memory(error);
    node->info.origin = spec.origin ? spec.origin : spec.name;
    node->info.origin_index = spec.origin ? spec.origin_index : graph->node_count;
    pnn_status status = fill_node(graph, &spec, node, arena, error);
    if (status != PNN_OK) {
        pnn_error_at_node(error, node);
        return status;
    }
    graph->nodes[graph->node_count++] = node;
    return pnn_node_detach(node, arena) ? PNN_OK : pnn_out_of_memory(error);
}

void pnn_builder_node(pnn_builder *builder, const pnn_node_spec *spec) {
    pnn_graph *graph = current_graph(builder);
    if (graph) builder->status = add_node(graph, spec, &builder->model->arena, &builder->error);
}

void pnn_builder_output(pnn_builder *builder, pnn_tensor_id tensor, const char *name) {
    pnn_graph *graph = current_graph(builder);
    if (!graph) return;
    if (tensor == PNN_NO_TENSOR || tensor > graph->tensor_count) {
        builder->status =
            pnn_fail(&builder->error, PNN_BAD_MODEL, "output %zu: there is no tensor %u",
                     graph->output_count, tensor);
        return;
    }
    pnn_arena *arena = &builder->model->arena;
    pnn_port port = {.tensor = graph->tensors[tensor - 1]};
    port.name = name ? pnn_arena_text(arena, name, strlen(name)) : port.tensor->info.name;
    builder->status = add_port(&graph->outputs, &graph->output_count, port, arena, &builder->error);
}

static pnn_status complete(pnn_model *model, pnn_error *error) {
    model->entries = pnn_arena_array(&model->arena, pnn_entry_info, model->entry_count);
    if (!model->entries) return pnn_out_of_memory(error);
    for (size_t i = 0; i < model->entry_count; i++) {
        pnn_graph *graph = &model->graphs[i];
        pnn_status status = pnn_verify_graph(graph, &model->arena, error);
        if (status != PNN_OK) {
            if (model->entry_count > 1) pnn_error_prefix(error, "entry point '%s': ", graph->name);
            return status;
        }
        PNN_TRY(pnn_graph_describe(graph, &model->arena, &model->entries[i], error));
    }
    return PNN_OK;
}

pnn_status pnn_builder_finish(pnn_builder *builder, pnn_model **model, pnn_error *error) {
    if (model) *model = NULL;
    if (!builder || !model)
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "`builder` or `model` is NULL");
    if (current_graph(builder)) builder->status = complete(builder->model, &builder->error);
    if (builder->status != PNN_OK) return pnn_fail(error, builder->status, "%s", builder->message);
    *model = builder->model;
    builder->model = NULL;
    builder->status =
        pnn_fail(&builder->error, PNN_INVALID_ARGUMENT, "the builder has already finished");
    return PNN_OK;
}

pnn_status pnn_builder_open_file(pnn_builder *builder, const char *path, pnn_source *source,
                                 pnn_error *error) {
    source->kind = PNN_SOURCE_MAPPED;
    PNN_TRY(pnn_map_file(path, &source->data, &source->length, error));
    builder->model->source = *source;
    return PNN_OK;
}

pnn_status pnn_builder_open_memory(pnn_builder *builder, const void *data, size_t length,
                                   bool borrow, pnn_source *source, pnn_error *error) {
    *source = (pnn_source){data, length, PNN_SOURCE_BORROWED};
    if (!borrow && length) {
        PNN_TRY(pnn_check_memory_limit(builder->environment, length, "the model", error));
        void *copy = pnn_allocate(builder->environment, length);
        if (!copy) return pnn_out_of_memory(error);
        *source = (pnn_source){memcpy(copy, data, length), length, PNN_SOURCE_ALLOCATED};
    }
    builder->model->source = *source;
    return PNN_OK;
}

void *pnn_builder_temporary(pnn_builder *builder, size_t count, size_t size) {
    void *memory = pnn_arena_allocate(&builder->temporary, count, size);
    if (!memory && is_usable(builder)) builder->status = pnn_out_of_memory(&builder->error);
    return memory;
}
