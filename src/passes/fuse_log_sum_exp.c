#include "graph/evaluate.h"
#include "ops/elementwise/elements.h"
#include "passes/passes.h"

static bool is_real(const pnn_node *node, const pnn_op *op) {
    return node && node->op == op && !node->is_faulty && pnn_is_real(pnn_output(node)->type) &&
           !pnn_node_check(node);
}

pnn_status pnn_fuse_log_sum_exp(pnn_graph *graph, pnn_arena *arena, pnn_error *error) {
    (void)arena;
    (void)error;
    for (size_t i = 0; i < graph->node_count; i++) {
        const pnn_node *logarithm = graph->nodes[i];
        if (!is_real(logarithm, &pnn_op_log) || logarithm->inputs[0]->uses != 1) continue;
        pnn_node *sum = logarithm->inputs[0]->writer;
        if (!is_real(sum, &pnn_op_reduce_sum)) continue;
        const pnn_node *exponential = sum->inputs[0]->writer;
        if (!is_real(exponential, &pnn_op_exp)) continue;

        sum->op = &pnn_op_reduce_log_sum_exp;
        sum->info.name = sum->op->name;
        sum->inputs[0] = exponential->inputs[0];
        sum->outputs[0] = logarithm->outputs[0];
        sum->outputs[0]->writer = sum;
        graph->nodes[i] = NULL;
    }
    pnn_graph_link(graph);
    return PNN_OK;
}
