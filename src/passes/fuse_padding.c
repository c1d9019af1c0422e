#include "graph/evaluate.h"
#include "ops/movement/pad.h"
#include "passes/passes.h"

/* Pools are left alone: they leave their padding out, rather than read it as zero. */
static bool reads_padding_as_zero(const pnn_node *node) {
    return (node->op == &pnn_op_convolution || node->op == &pnn_op_depthwise_convolution) &&
           pnn_node_integer(node, "padding") == PNN_PADDING_EXPLICIT;
}

static bool pads_only_rows_and_columns(const pnn_node *pad) {
    return pad && pad->op == &pnn_op_pad && !pnn_node_check(pad) && pad->inputs[1]->data &&
           pnn_output(pad)->shape.rank == 4 && !pnn_pad_before(pad, 0) && !pnn_pad_after(pad, 0) &&
           !pnn_pad_before(pad, 3) && !pnn_pad_after(pad, 3);
}

pnn_status pnn_fuse_padding(pnn_graph *graph, pnn_arena *arena, pnn_error *error) {
    for (size_t n = 0; n < graph->node_count; n++) {
        pnn_node *node = graph->nodes[n];
        if (!reads_padding_as_zero(node)) continue;
        const pnn_node *pad = node->inputs[0]->writer;
        if (!pads_only_rows_and_columns(pad)) continue;

        pnn_attribute *attribute = pnn_node_edit_attribute(node, "pads");
        int64_t *pads = pnn_arena_copy(arena, attribute->integers, 4, sizeof *pads);
        if (!pads) return pnn_out_of_memory(error);
        for (int i = 0; i < 2; i++) {
            pads[i] += pnn_pad_before(pad, 1 + i);
            pads[2 + i] += pnn_pad_after(pad, 1 + i);
        }
        attribute->integers = pads;
        node->inputs[0] = pad->inputs[0];
    }
    pnn_graph_link(graph);
    return PNN_OK;
}
