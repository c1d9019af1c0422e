#include "graph/evaluate.h"
#include "passes/passes.h"

pnn_status pnn_fold_constants_except(pnn_graph *graph, const pnn_op *kept, pnn_arena *arena,
                                     pnn_error *error) {
    char text[512];
    for (size_t i = 0; i < graph->node_count; i++) {
        pnn_node *node = graph->nodes[i];
        bool folded = false;
        pnn_error own = {text, sizeof text, 0};
        pnn_status status = node->op == kept ? pnn_node_infer(node, &own)
                                             : pnn_node_fold(node, arena, &folded, &own);
        PNN_TRY(pnn_defer_fault(graph, node, status, text, error));
        if (folded) graph->nodes[i] = NULL;
    }
    pnn_graph_link(graph);
    return PNN_OK;
}

pnn_status pnn_fold_constants(pnn_graph *graph, pnn_arena *arena, pnn_error *error) {
    return pnn_fold_constants_except(graph, NULL, arena, error);
}
