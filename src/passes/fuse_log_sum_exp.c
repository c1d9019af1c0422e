#include "ops/elementwise/elements.h"
#include "passes/match.h"
#include "passes/passes.h"

pnn_status pnn_fuse_log_sum_exp(pnn_graph *graph, pnn_arena *arena, pnn_error *error) {
    (void)arena;
    (void)error;
    for (size_t i = 0; i < graph->node_count; i++) {
        const pnn_node *logarithm = graph->nodes[i];
        if (logarithm->op != &pnn_op_log || !pnn_is_real(pnn_output(logarithm)->type)) continue;
        pnn_node *sum = pnn_sole_writer(pnn_operand(pnn_any_writer(logarithm->outputs[0]), 0),
                                        &pnn_op_reduce_sum);
        const pnn_node *exponential = pnn_writer(pnn_operand(sum, 0), &pnn_op_exp);
        if (!sum || !exponential) continue;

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
