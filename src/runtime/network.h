#ifndef PNN_RUNTIME_NETWORK_H
#define PNN_RUNTIME_NETWORK_H

#include "runtime/devices.h"
#include "runtime/plan_cache.h"

struct pnn_network {
    pnn_references references;
    pnn_environment *environment;
    pnn_arena arena;
    pnn_device_list backends;
    pnn_graph *graphs;
    pnn_entry_info *entries;
    size_t entry_count;
    size_t weight_bytes;
    pnn_plan_cache plans;
};

#endif
