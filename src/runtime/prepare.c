/* The stages that turn a model into a network. Until they are detached, its graphs point into the
 * model and into `temporary`. */
#include "backends/backends.h"
#include "base/sizes.h"
#include "model/model.h"
#include "passes/passes.h"
#include "plan/packing.h"
#include "plan/placement.h"
#include "runtime/network.h"
#include "runtime/pairs.h"
#include "runtime/resizing.h"

static pnn_status list_files(const pnn_model *model, pnn_arena *temporary, pnn_error *error) {
    pnn_bytes *list = pnn_arena_array(temporary, pnn_bytes, model->source_count);
    if (!list) return pnn_out_of_memory(error);
    temporary->files.list = list;
    for (size_t i = 0; i < model->source_count; i++)
        if (model->sources[i].kind == PNN_SOURCE_MAPPED)
            list[temporary->files.count++] =
                (pnn_bytes){model->sources[i].data, model->sources[i].length};
    return PNN_OK;
}

/* Replaces the model's graph with a copy to rewrite. */
static pnn_status adopt(pnn_network *network, pnn_graph **graph, pnn_arena *temporary,
                        pnn_error *error) {
    pnn_graph *copy = pnn_arena_array(&network->arena, pnn_graph, 1);
    if (!copy) return pnn_out_of_memory(error);
    PNN_TRY(pnn_graph_copy(*graph, temporary, copy, error));
    *graph = copy;
    return pnn_program_add(&network->program, copy, &network->arena, error);
}

static pnn_status adopt_variables(pnn_network *network, const pnn_model *model,
                                  const pnn_network_options *options, pnn_arena *temporary,
                                  pnn_error *error) {
    pnn_program *program = &network->program;
    size_t count = model->program.variable_count;
    program->variables = pnn_arena_array(&network->arena, pnn_variable,
                                         pnn_add_sizes(count, options->state_pair_count));
    if (!program->variables) return pnn_out_of_memory(error);
    for (size_t i = 0; i < count; i++) program->variables[i] = model->program.variables[i];
    program->variable_count = count;
    return pnn_pair_state(program, options->state_pairs, options->state_pair_count, temporary,
                          error);
}

/* The list of graphs grows on the way, by the bodies of the nodes that are still needed. */
static pnn_status rewrite(pnn_network *network, const pnn_model *model,
                          const pnn_network_options *options, pnn_arena *temporary,
                          pnn_error *error) {
    pnn_program *program = &network->program;
    program->entry_count = model->program.entry_count;
    for (size_t i = 0; i < program->entry_count; i++)
        PNN_TRY(adopt(network, &(pnn_graph *){model->program.graphs[i]}, temporary, error));
    PNN_TRY(pnn_resize_inputs(program, options->input_shapes, options->input_shape_count, temporary,
                              error));
    PNN_TRY(adopt_variables(network, model, options, temporary, error));
    for (size_t g = 0; g < program->graph_count; g++) {
        pnn_graph *graph = program->graphs[g];
        pnn_status status = pnn_optimize(graph, options->deadline_ns, temporary, error);
        if (options->input_shape_count) status = pnn_blame_inputs(status, error);
        PNN_TRY(pnn_program_blame(program, graph, status, error));
        for (size_t n = 0; n < graph->node_count; n++) {
            pnn_node *node = graph->nodes[n];
            for (size_t b = 0; b < PNN_COUNT(node->bodies) && node->bodies[b]; b++)
                PNN_TRY(adopt(network, &node->bodies[b], temporary, error));
        }
    }
    return PNN_OK;
}

static pnn_status place(pnn_network *network, pnn_arena *temporary, pnn_error *error) {
    const pnn_program *program = &network->program;
    /* Refusals are appended, and a call that succeeds must leave the caller's text alone. */
    pnn_error listing = {error ? error->text : NULL, error ? error->capacity : 0, 0};
    size_t refused = 0;
    pnn_status status = PNN_OK;
    for (size_t i = 0; status == PNN_OK && i < program->graph_count; i++) {
        pnn_graph *graph = program->graphs[i];
        size_t before = refused;
        status = pnn_place_nodes(graph, network->backends.devices, network->backends.count,
                                 temporary, &refused, &listing);
        if (status == PNN_OK && refused > before && (graph->is_body || program->entry_count > 1))
            pnn_error_append(&listing, " (the last %zu in %s '%s')", refused - before,
                             graph->is_body ? "body" : "entry point", graph->name);
    }
    if (status == PNN_OK && refused) {
        pnn_error_prefix(&listing, "%zu unsupported node%s: ", refused, refused == 1 ? "" : "s");
        status = PNN_UNSUPPORTED;
    }
    if (status != PNN_OK && error) *error = listing;
    return status;
}

static pnn_status pack(pnn_network *network, const pnn_model *model,
                       const pnn_network_options *options, pnn_weights *weights, pnn_error *error) {
    const pnn_program *program = &network->program;
    PNN_TRY(pnn_cache_load(network, model, options, error));
    pnn_cache_result cached = network->cache.report.result;
    PNN_TRY(pnn_stock_take(&weights->stock, program, weights->temporary, error));
    for (size_t g = 0; g < program->graph_count; g++)
        PNN_TRY(pnn_pack_graph(program->graphs[g], cached == PNN_CACHE_HIT, options->deadline_ns,
                               weights, error));
    if (cached != PNN_CACHE_HIT && cached != PNN_CACHE_UNUSED)
        pnn_cache_save(network, weights->temporary);
    return PNN_OK;
}

static pnn_status detach(pnn_program *program, pnn_weights *weights, pnn_error *error) {
    for (size_t g = 0; g < program->graph_count; g++) {
        pnn_graph *graph = program->graphs[g];
        PNN_TRY(pnn_graph_detach(graph, weights->arena, error));
        for (size_t i = 0; i < graph->tensor_count; i++)
            PNN_TRY(pnn_weights_keep(weights, &graph->tensors[i]->data,
                                     pnn_tensor_bytes(graph->tensors[i]), error));
    }
    for (size_t i = 0; i < program->variable_count; i++) {
        pnn_variable *variable = &program->variables[i];
        if (!pnn_tensor_info_detach(&variable->info, weights->arena))
            return pnn_out_of_memory(error);
        PNN_TRY(pnn_weights_keep(weights, &variable->first_value, pnn_first_value_bytes(variable),
                                 error));
    }
    return PNN_OK;
}

/* A graph whose inputs are not open will only ever have these shapes, so its faults show now. */
static pnn_status plan_declared_shapes(pnn_network *network, const pnn_graph *graph,
                                       pnn_arena *temporary, pnn_error *error) {
    pnn_form *forms = pnn_arena_array(temporary, pnn_form, pnn_binding_count(graph));
    if (!forms) return pnn_out_of_memory(error);
    for (size_t i = 0; i < pnn_binding_count(graph); i++)
        forms[i].is_private = pnn_is_state_binding(graph, i);
    for (size_t i = 0; i < graph->input_count; i++) {
        forms[i].shape = graph->inputs[i].tensor->info.shape;
        if (pnn_shape_is_open(&forms[i].shape)) return PNN_OK;
    }
    pnn_plan *plan;
    char text[512];
    pnn_status status =
        pnn_plan_cache_get(&network->plans, network->environment,
                           &(pnn_plan_key){.graph = graph, .threads = 1, .forms = forms}, &plan,
                           &(pnn_error){text, sizeof text, 0});
    pnn_plan_release(plan);
    return status == PNN_OK || status == PNN_INPUT_NEEDED ? PNN_OK
                                                          : pnn_fail(error, status, "%s", text);
}

pnn_status pnn_network_build(pnn_network *network, const pnn_model *model,
                             const pnn_network_options *options, pnn_arena *temporary,
                             pnn_error *error) {
    pnn_program *program = &network->program;
    pnn_weights weights = {.arena = &network->arena, .temporary = temporary};
    PNN_TRY(pnn_open_devices(network->environment,
                             options->backends ? options->backends : PNN_DEFAULT_BACKENDS,
                             &network->backends, error));
    PNN_TRY(list_files(model, temporary, error));
    PNN_TRY(rewrite(network, model, options, temporary, error));
    PNN_TRY(place(network, temporary, error));
    PNN_TRY(pack(network, model, options, &weights, error));
    PNN_TRY(pnn_upload_packed(&network->uploads, program, &network->arena, temporary, error));
    PNN_TRY(detach(program, &weights, error));
    network->weight_bytes += weights.bytes;
    PNN_TRY(pnn_program_describe(program, &network->arena, error));
    for (size_t i = 0; i < program->entry_count; i++)
        PNN_TRY(plan_declared_shapes(network, program->graphs[i], temporary, error));
    return pnn_check_preparing_deadline(options->deadline_ns, error);
}
