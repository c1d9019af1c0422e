#include "graph/evaluate.h"
#include "passes/passes.h"

pnn_status pnn_fold_constants(pnn_graph *graph, pnn_arena *arena, pnn_error *error) {
    for (size_t i = 0; i < graph->node_count; i++) {
        bool folded;
        PNN_TRY(pnn_node_fold(graph->nodes[i], arena, &folded, error));
        if (folded) graph->nodes[i] = NULL;
    }
    pnn_graph_link(graph);
    return PNN_OK;
}
