/* Reads a model's signatures, each of which becomes an entry point. */
#include "formats/tflite/tflite.h"

#include <string.h>

#include "formats/tflite/metadata.h"
#include "formats/tflite/schema.h"
#include "formats/tflite/survey.h"

bool pnn_tflite_recognize(const pnn_source *source) {
    return source->length >= PNN_TFLITE_HEADER_LENGTH &&
           memcmp((const char *)source->data + 4, "TFL3", 4) == 0;
}

/* The names that a signature's `maps` give to each of `indexes`, with NULL where they give none.
 * A tensor that is listed twice takes its names in turn. Returns NULL on failure. */
static const char **read_names(pnn_tflite_subgraph *graph, pnn_flat_vector indexes,
                               pnn_flat_vector maps) {
    typedef struct alias {
        const char *name;
        struct alias *next;
    } alias;
    alias *aliases = pnn_tflite_allocate(graph, maps.count, sizeof *aliases);
    alias **first = pnn_tflite_allocate(graph, graph->tensors.count, sizeof(alias *));
    const char **names = pnn_tflite_allocate(graph, indexes.count, sizeof *names);
    if (!aliases || !first || !names) return NULL;
    for (size_t i = maps.count; i-- > 0;) {
        pnn_flat_table map = pnn_flat_table_at(maps, i, "name");
        uint32_t tensor = pnn_flat_uint32(map, TENSOR_MAP_TENSOR);
        if (!pnn_flat_table_at(graph->tensors, tensor, "tensor").position) return NULL;
        aliases[i] = (alias){pnn_flat_string(map, TENSOR_MAP_NAME), first[tensor]};
        first[tensor] = &aliases[i];
    }
    for (size_t i = 0; i < indexes.count; i++) {
        uint32_t tensor = (uint32_t)pnn_flat_int32_at(indexes, i);
        if (tensor >= graph->tensors.count || !first[tensor]) continue;
        names[i] = first[tensor]->name;
        first[tensor] = first[tensor]->next;
    }
    return names;
}

static void add_inputs(pnn_tflite_subgraph *graph, pnn_flat_table signature) {
    pnn_flat_vector maps = pnn_flat_tables(signature, SIGNATURE_INPUTS);
    const char **names = read_names(graph, graph->inputs, maps);
    for (size_t i = 0; names && i < graph->inputs.count; i++) {
        pnn_tflite_add_input(graph, pnn_flat_int32_at(graph->inputs, i), names[i]);
        pnn_tflite_describe_port(graph->model->metadata, graph, false, i);
    }
}

static void add_outputs(pnn_tflite_subgraph *graph, pnn_flat_table signature) {
    pnn_flat_vector maps = pnn_flat_tables(signature, SIGNATURE_OUTPUTS);
    const char **names = read_names(graph, graph->outputs, maps);
    for (size_t i = 0; names && i < graph->outputs.count; i++) {
        pnn_tflite_tensor tensor = pnn_tflite_result(graph, i);
        if (tensor.variable)
            pnn_flat_fail(graph->file, PNN_UNSUPPORTED, "output %zu is a variable's handle", i);
        pnn_builder_output(graph->builder, tensor.id, names[i] ? names[i] : tensor.info.name);
        pnn_tflite_describe_port(graph->model->metadata, graph, true, i);
    }
}

static void add_entry(pnn_tflite_subgraph *graph, pnn_flat_table signature) {
    const char *key = pnn_flat_string(signature, SIGNATURE_KEY);
    pnn_builder_entry(graph->builder, key && *key ? key : "main");
    add_inputs(graph, signature);
    pnn_tflite_add_nodes(graph);
    add_outputs(graph, signature);
}

static void survey_entry(pnn_tflite_subgraph *graph, pnn_flat_table signature) {
    (void)signature;
    pnn_tflite_survey(graph);
}

typedef void entry_visitor(pnn_tflite_subgraph *graph, pnn_flat_table signature);

/* An absent signature reads as one for subgraph 0 that names nothing. */
static void visit_entry(pnn_tflite_model *model, pnn_flat_table signature, entry_visitor *visit) {
    pnn_tflite_subgraph *graph =
        pnn_tflite_enter(model, pnn_flat_uint32(signature, SIGNATURE_SUBGRAPH));
    if (!graph) return;
    visit(graph, signature);
    pnn_tflite_leave(graph);
}

static void visit_entries(pnn_tflite_model *model, pnn_flat_vector signatures,
                          entry_visitor *visit) {
    model->operators_visited = model->tensors_visited = 0;
    if (signatures.count == 0) visit_entry(model, (pnn_flat_table){.buffer = model->file}, visit);
    /* Subgraph 0 is what LiteRT runs by default, so its signatures go first. */
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < signatures.count && model->file->status == PNN_OK; i++) {
            pnn_flat_table signature = pnn_flat_table_at(signatures, i, "signature");
            bool is_default = pnn_flat_uint32(signature, SIGNATURE_SUBGRAPH) == 0;
            if (is_default == (pass == 0)) visit_entry(model, signature, visit);
        }
    }
}

pnn_status pnn_tflite_read(pnn_builder *builder, const pnn_source *source,
                           const pnn_reader_options *options, pnn_error *error) {
    (void)options;
    pnn_flatbuffer file;
    pnn_flat_table root = pnn_flat_open(&file, source->data, source->length, error);
    uint32_t version = pnn_flat_uint32(root, MODEL_VERSION);
    if (version != SCHEMA_VERSION)
        pnn_flat_fail(&file, PNN_BAD_MODEL, "the file has TFLite schema version %u, not %d",
                      version, SCHEMA_VERSION);
    pnn_tflite_metadata metadata;
    pnn_tflite_open_metadata(&metadata, builder, source);
    pnn_tflite_model model = {.builder = builder, .file = &file, .metadata = &metadata};
    model.operator_codes = pnn_flat_tables(root, MODEL_OPERATOR_CODES);
    model.buffers = pnn_flat_tables(root, MODEL_BUFFERS);
    model.subgraphs = pnn_flat_tables(root, MODEL_SUBGRAPHS);
    pnn_flat_vector signatures = pnn_flat_tables(root, MODEL_SIGNATURES);
    uint64_t budget = file.budget;
    visit_entries(&model, signatures, survey_entry);
    file.budget = budget;
    visit_entries(&model, signatures, add_entry);
    pnn_tflite_close_metadata(&metadata, builder);
    return file.status;
}
