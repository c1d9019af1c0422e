#include "graph/evaluate.h"
#include "ops/rules.h"
#include "passes/passes.h"

/* A quantised clamp that changes the scale rounds a second time, which fusing would lose. */
static bool can_fuse(const pnn_node *clamp, const pnn_node *writer) {
    return writer && clamp->inputs[0]->uses == 1 && pnn_node_attribute(writer, "minimum") &&
           !pnn_check_stored_values(clamp) && !pnn_node_check(writer);
}

pnn_status pnn_fuse_clamps(pnn_graph *graph, pnn_arena *arena, pnn_error *error) {
    (void)arena;
    (void)error;
    for (size_t i = 0; i < graph->node_count; i++) {
        const pnn_node *clamp = graph->nodes[i];
        if (clamp->op != &pnn_op_clamp) continue;
        pnn_node *writer = clamp->inputs[0]->writer;
        if (!can_fuse(clamp, writer)) continue;

        pnn_bounds first = pnn_node_bounds(writer);
        pnn_bounds second = pnn_node_bounds(clamp);
        pnn_node_edit_attribute(writer, "minimum")->real = pnn_bound(first.lowest, second);
        pnn_node_edit_attribute(writer, "maximum")->real = pnn_bound(first.highest, second);
        writer->outputs[0] = clamp->outputs[0];
        writer->outputs[0]->writer = writer;
        graph->nodes[i] = NULL;
    }
    pnn_graph_link(graph);
    return PNN_OK;
}
