#include "graph/evaluate.h"
#include "passes/passes.h"

pnn_status pnn_fold_constants(pnn_graph *graph, pnn_arena *arena, pnn_error *error) {
    char text[512];
    for (size_t i = 0; i < graph->node_count; i++) {
        pnn_node *node = graph->nodes[i];
        bool folded;
        pnn_status status = pnn_node_fold(node, arena, &folded, &(pnn_error){text, sizeof text, 0});
        PNN_TRY(pnn_defer_fault(graph, node, status, text, error));
        if (folded) graph->nodes[i] = NULL;
    }
    pnn_graph_link(graph);
    return PNN_OK;
}
