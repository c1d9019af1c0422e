/* Entering subgraphs. Each use reads one anew, so the limits count every use. */
#include "formats/tflite/subgraph.h"

#include <string.h>

#include "formats/tflite/schema.h"

enum { MOST_NESTED = 32, MOST_OPERATORS = 1000000, MOST_TENSORS = 4000000 };

static void *allocate(pnn_tflite_model *model, size_t count, size_t size) {
    if (model->file->status != PNN_OK) return NULL;
    void *memory = pnn_builder_temporary(model->builder, count ? count : 1, size);
    if (!memory) pnn_flat_fail(model->file, PNN_OUT_OF_MEMORY, "out of memory");
    return memory;
}

void *pnn_tflite_allocate(pnn_tflite_subgraph *graph, size_t count, size_t size) {
    return allocate(graph->model, count, size);
}

static bool count_visit(pnn_tflite_model *model, const pnn_tflite_subgraph *graph) {
    model->operators_visited += graph->operators.count;
    model->tensors_visited += graph->tensors.count;
    if (model->depth > MOST_NESTED)
        pnn_flat_fail(model->file, PNN_LIMIT_EXCEEDED, "subgraphs are nested over %d deep",
                      MOST_NESTED);
    if (model->operators_visited > MOST_OPERATORS || model->tensors_visited > MOST_TENSORS)
        pnn_flat_fail(model->file, PNN_LIMIT_EXCEEDED,
                      "counting each use of a subgraph, the file has over %d operators or %d "
                      "tensors",
                      MOST_OPERATORS, MOST_TENSORS);
    return model->file->status == PNN_OK;
}

pnn_tflite_subgraph *pnn_tflite_enter(pnn_tflite_model *model, uint32_t index) {
    pnn_flat_table table = pnn_flat_table_at(model->subgraphs, index, "subgraph");
    if (!model->opened)
        model->opened = allocate(model, model->subgraphs.count, sizeof(pnn_tflite_subgraph *));
    if (!model->opened || model->file->status != PNN_OK) return NULL;
    if (!model->opened[index]) model->opened[index] = allocate(model, 1, sizeof **model->opened);
    pnn_tflite_subgraph *graph = model->opened[index];
    if (!graph) return NULL;
    if (graph->is_entered) {
        pnn_flat_fail(model->file, PNN_BAD_MODEL, "subgraph %u calls itself", index);
        return NULL;
    }
    *graph = (pnn_tflite_subgraph){.builder = model->builder,
                                   .file = model->file,
                                   .model = model,
                                   .index = index,
                                   .states = graph->states};
    graph->tensors = pnn_flat_tables(table, SUBGRAPH_TENSORS);
    graph->inputs = pnn_flat_scalars(table, SUBGRAPH_INPUTS, sizeof(int32_t));
    graph->outputs = pnn_flat_scalars(table, SUBGRAPH_OUTPUTS, sizeof(int32_t));
    graph->operators = pnn_flat_tables(table, SUBGRAPH_OPERATORS);
    if (!count_visit(model, graph)) return NULL;
    if (graph->states)
        memset(graph->states, 0, graph->tensors.count * sizeof *graph->states);
    else
        graph->states = allocate(model, graph->tensors.count, sizeof *graph->states);
    if (!graph->states) return NULL;
    graph->is_entered = true;
    model->depth++;
    return graph;
}

void pnn_tflite_leave(pnn_tflite_subgraph *graph) {
    graph->is_entered = false;
    graph->model->depth--;
}
