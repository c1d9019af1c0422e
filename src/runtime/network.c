#include "runtime/network.h"

#include "base/file.h"
#include "base/pages.h"
#include "model/model.h"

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
                          .priority = chosen.priority ? chosen.priority : PNN_PRIORITY_MEDIUM};
    pnn_plan_cache_create(&made->plans);

    pnn_arena temporary = {.environment = environment};
    pnn_status status = pnn_network_build(made, model, &chosen, &temporary, error);
    status = pnn_arena_explain(&temporary, status, "preparing", error);
    status = pnn_arena_explain(&made->arena, status, "the network", error);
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
    pnn_plan_cache_destroy(&network->plans);
    pnn_uploads_release(&network->uploads);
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
    return network ? pnn_program_entry(&network->program, index) : NULL;
}

const pnn_tensor_info *pnn_network_variable(const pnn_network *network, size_t index) {
    return network ? pnn_program_variable(&network->program, index) : NULL;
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
