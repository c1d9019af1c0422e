#include "passes/passes.h"

static bool is_opaque(const pnn_node *node) {
    for (size_t b = 0; b < PNN_COUNT(node->bodies) && node->bodies[b]; b++)
        for (size_t i = 0; i < node->bodies[b]->node_count; i++)
            if (is_opaque(node->bodies[b]->nodes[i])) return true;
    return node->op->flags & PNN_OP_OPAQUE;
}

static bool is_needed(const pnn_node *node) {
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i]->uses > 0) return true;
    return is_opaque(node);
}

pnn_status pnn_remove_dead_nodes(pnn_graph *graph, pnn_arena *arena, pnn_error *error) {
    (void)arena;
    (void)error;
    for (size_t n = graph->node_count; n-- > 0;) {
        const pnn_node *node = graph->nodes[n];
        if (is_needed(node)) continue;
        for (size_t i = 0; i < node->input_count; i++)
            if (node->inputs[i]) node->inputs[i]->uses--;
        graph->nodes[n] = NULL;
    }
    pnn_graph_link(graph);
    return PNN_OK;
}
