#include "graph/evaluate.h"
#include "passes/passes.h"

pnn_status pnn_align_constants(pnn_graph *graph, pnn_arena *arena, pnn_error *error) {
    for (size_t i = 0; i < graph->tensor_count; i++)
        if (graph->tensors[i]->uses) PNN_TRY(pnn_tensor_align(graph->tensors[i], arena, error));
    return PNN_OK;
}
