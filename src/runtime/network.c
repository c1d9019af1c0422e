#include "runtime/network.h"

#include "base/file.h"
#include "base/pages.h"
#include "model/model.h"
#include "passes/passes.h"
#include "plan/packing.h"
#include "plan/placement.h"

/* Until they are detached, the graphs point into the model and into `temporary`. */
static pnn_status rewrite(pnn_network *network, const pnn_model *model, uint64_t deadline_ns,
                          pnn_arena *temporary, pnn_error *error) {
    for (size_t i = 0; i < network->entry_count; i++) {
        PNN_TRY(pnn_graph_copy(&model->graphs[i], &network->arena, &network->graphs[i], error));
        PNN_TRY(pnn_optimize(&network->graphs[i], deadline_ns, temporary, error));
    }
    return PNN_OK;
}

static pnn_status place(pnn_network *network, pnn_arena *temporary, pnn_error *error) {
    /* Refusals are appended, and a call that succeeds must leave the caller's text alone. */
    pnn_error listing = {error ? error->text : NULL, error ? error->capacity : 0, 0};
    size_t refused = 0;
    pnn_status status = PNN_OK;
    for (size_t i = 0; status == PNN_OK && i < network->entry_count; i++) {
        size_t before = refused;
        status = pnn_place_nodes(&network->graphs[i], network->backends.devices,
                                 network->backends.count, temporary, &refused, &listing);
        if (status == PNN_OK && refused > before && network->entry_count > 1)
            pnn_error_append(&listing, " (the last %zu in entry point '%s')", refused - before,
                             network->graphs[i].name);
    }
    if (status == PNN_OK && refused) {
        pnn_error_prefix(&listing, "%zu unsupported node%s: ", refused, refused == 1 ? "" : "s");
        status = PNN_UNSUPPORTED;
    }
    if (status != PNN_OK && error) *error = listing;
    return status;
}

static pnn_status pack(pnn_network *network, const pnn_model *model,
                       const pnn_network_options *options, pnn_arena *temporary, pnn_error *error) {
    PNN_TRY(pnn_cache_load(network, model, options, error));
    if (network->cache.report.result == PNN_CACHE_HIT) return PNN_OK;
    for (size_t g = 0; g < network->entry_count; g++)
        for (size_t n = 0; n < network->graphs[g].node_count; n++) {
            PNN_TRY(pnn_check_preparing_deadline(options->deadline_ns, error));
            PNN_TRY(pnn_pack_node(network->graphs[g].nodes[n], &network->arena, error));
        }
    if (network->cache.report.result != PNN_CACHE_UNUSED) pnn_cache_save(network, temporary);
    return PNN_OK;
}

static size_t count_weight_bytes(const pnn_graph *graph) {
    size_t bytes = 0;
    for (size_t i = 0; i < graph->node_count; i++) bytes += graph->nodes[i]->packed_bytes;
    for (size_t i = 0; i < graph->tensor_count; i++)
        if (graph->tensors[i]->data) bytes += pnn_tensor_bytes(graph->tensors[i]);
    return bytes;
}

/* A graph whose inputs are not open will only ever have these shapes, so its faults show now. */
static pnn_status plan_declared_shapes(pnn_network *network, const pnn_graph *graph,
                                       pnn_arena *temporary, pnn_error *error) {
    pnn_form *forms = pnn_arena_array(temporary, pnn_form, pnn_binding_count(graph));
    if (!forms) return pnn_out_of_memory(error);
    for (size_t i = 0; i < graph->input_count; i++) {
        forms[i].shape = graph->inputs[i].tensor->info.shape;
        if (pnn_shape_is_open(&forms[i].shape)) return PNN_OK;
    }
    pnn_plan *plan;
    PNN_TRY(pnn_plan_cache_get(&network->plans, network->environment,
                               &(pnn_plan_key){graph, 1, false, forms}, &plan, error));
    pnn_plan_release(plan);
    return PNN_OK;
}

static pnn_status prepare(pnn_network *network, const pnn_model *model,
                          const pnn_network_options *options, pnn_arena *temporary,
                          pnn_error *error) {
    pnn_arena *arena = &network->arena;
    PNN_TRY(pnn_open_devices(network->environment,
                             options->backends ? options->backends : "cpu,reference",
                             &network->backends, error));
    network->entry_count = model->entry_count;
    network->graphs = pnn_arena_array(arena, pnn_graph, model->entry_count);
    network->entries = pnn_arena_array(arena, pnn_entry_info, model->entry_count);
    if (!network->graphs || !network->entries) return pnn_out_of_memory(error);
    PNN_TRY(rewrite(network, model, options->deadline_ns, temporary, error));
    PNN_TRY(place(network, temporary, error));
    PNN_TRY(pack(network, model, options, temporary, error));
    for (size_t i = 0; i < network->entry_count; i++) {
        pnn_graph *graph = &network->graphs[i];
        PNN_TRY(pnn_forget_absorbed(graph, temporary, error));
        PNN_TRY(pnn_graph_detach(graph, arena, error));
        PNN_TRY(pnn_graph_describe(graph, arena, &network->entries[i], error));
        PNN_TRY(plan_declared_shapes(network, graph, temporary, error));
        network->weight_bytes += count_weight_bytes(graph);
    }
    return pnn_check_preparing_deadline(options->deadline_ns, error);
}

pnn_status pnn_network_prepare(const pnn_model *model, const pnn_network_options *options,
                               pnn_network **network, pnn_error *error) {
    if (network) *network = NULL;
    if (!model || !network)
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "`model` or `network` is NULL");
    pnn_network_options chosen;
    PNN_TRY(pnn_read_sized(&chosen, sizeof chosen, options, "pnn_network_options", error));
    PNN_TRY(pnn_check_priority(chosen.priority, error));
    if (chosen.cache_token_length && !chosen.cache_token)
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "`cache_token` is NULL");
    pnn_environment *environment = model->environment;
    pnn_network *made = pnn_allocate(environment, sizeof *made);
    if (!made) return pnn_out_of_memory(error);
    pnn_retain(&environment->references);
    *made = (pnn_network){.environment = environment,
                          .arena = {.environment = environment},
                          .priority = chosen.priority ? chosen.priority : PNN_PRIORITY_MEDIUM,
                          .plans = {.lock = PTHREAD_MUTEX_INITIALIZER}};

    pnn_arena temporary = {.environment = environment};
    pnn_status status = prepare(made, model, &chosen, &temporary, error);
    pnn_arena_free(&temporary);
    if (status == PNN_OK)
        *network = made;
    else
        pnn_network_release(made);
    return status;
}

void pnn_network_release(pnn_network *network) {
    if (!network || !pnn_drop(&network->references)) return;
    pnn_environment *environment = network->environment;
    pnn_plan_cache_clear(&network->plans);
    if (network->is_locked) pnn_arena_unlock(&network->arena);
    pnn_unmap_file(network->cache.mapping, network->cache.mapping_bytes);
    pnn_arena_free(&network->arena);
    pnn_free(environment, network, sizeof *network);
    pnn_environment_release(environment);
}

pnn_status pnn_network_lock(pnn_network *network, pnn_error *error) {
    network->is_locked = true;
    PNN_TRY(pnn_arena_lock(&network->arena, error));
    return pnn_lock_pages(network->cache.mapping, network->cache.mapping_bytes, error);
}

const pnn_cache_report *pnn_network_cache(const pnn_network *network) {
    return network ? &network->cache.report : NULL;
}

const pnn_entry_info *pnn_network_entry(const pnn_network *network, size_t index) {
    return network && index < network->entry_count ? &network->entries[index] : NULL;
}

size_t pnn_network_weight_bytes(const pnn_network *network) {
    return network ? network->weight_bytes : 0;
}

const pnn_backend_info *pnn_network_backend(const pnn_network *network, size_t index) {
    return network && index < network->backends.count ? &network->backends.devices[index]->info
                                                      : NULL;
}

double pnn_network_measure_peak(const pnn_network *network, size_t index) {
    if (!pnn_network_backend(network, index)) return 0;
    const pnn_device *device = network->backends.devices[index];
    return device->backend.measure_peak ? device->backend.measure_peak(device->handle) : 0;
}
