#include "graph/program.h"

pnn_status pnn_program_add(pnn_program *program, pnn_graph *graph, pnn_arena *arena,
                           pnn_error *error) {
    pnn_graph **graphs =
        pnn_arena_grow(arena, program->graphs, program->graph_count, sizeof(void *));
    if (!graphs) return pnn_out_of_memory(error);
    program->graphs = graphs;
    graph->index = program->graph_count;
    graphs[program->graph_count++] = graph;
    return PNN_OK;
}

pnn_status pnn_program_describe(pnn_program *program, pnn_arena *arena, pnn_error *error) {
    program->entries = pnn_arena_array(arena, pnn_entry_info, program->entry_count);
    if (!program->entries) return pnn_out_of_memory(error);
    for (size_t i = 0; i < program->entry_count; i++)
        PNN_TRY(pnn_graph_describe(program->graphs[i], arena, &program->entries[i], error));
    return PNN_OK;
}

pnn_status pnn_program_blame(const pnn_program *program, const pnn_graph *graph, pnn_status status,
                             pnn_error *error) {
    if (status != PNN_OK && (graph->is_body || program->entry_count > 1))
        pnn_error_at_graph(error, graph);
    return status;
}
