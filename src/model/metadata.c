/* What readers record about a model, and how users get it. */
#include <string.h>

#include "model/draft.h"

static const pnn_port_metadata blank_port = {
    .origin = "",
    .saved_shape = {.rank = PNN_OPEN},
    .shape = {.rank = PNN_OPEN},
    .dimension_names = {"", "", "", "", "", "", "", "", "", ""},
    .title = "",
    .description = "",
    .label_file = "",
};
_Static_assert(PNN_MAX_RANK == 10, "each dimension has a name above");

pnn_metadata pnn_blank_metadata(void) {
    return (pnn_metadata){.format = "",
                          .name = "",
                          .description = "",
                          .graph_description = "",
                          .version = "",
                          .author = "",
                          .license = "",
                          .domain = "",
                          .producer = "",
                          .producer_version = "",
                          .fault = ""};
}

pnn_metadata *pnn_builder_metadata(pnn_builder *builder) { return &builder->model->metadata; }

const char *pnn_builder_text(pnn_builder *builder, const void *text, size_t length) {
    char *copy = length ? pnn_builder_elements(builder, length + 1) : NULL;
    return copy ? memcpy(copy, text, length) : "";
}

pnn_port_metadata *pnn_builder_port_metadata(pnn_builder *builder, bool is_output) {
    pnn_draft *draft = pnn_current_draft(builder);
    if (!draft) return NULL;
    pnn_port *ports = is_output ? draft->graph.outputs : draft->graph.inputs;
    size_t count = is_output ? draft->graph.output_count : draft->graph.input_count;
    if (count == 0 || ports[count - 1].metadata) return NULL;
    pnn_port_metadata *metadata = pnn_builder_elements(builder, sizeof *metadata);
    if (metadata) *metadata = blank_port;
    ports[count - 1].metadata = metadata;
    return metadata;
}

const pnn_metadata *pnn_model_metadata(const pnn_model *model) {
    return model ? &model->metadata : NULL;
}

static const pnn_port_metadata *find_port(const pnn_port *ports, size_t count, const char *name) {
    for (size_t i = 0; name && i < count; i++)
        if (strcmp(ports[i].name, name) == 0)
            return ports[i].metadata ? ports[i].metadata : &blank_port;
    return NULL;
}

const pnn_port_metadata *pnn_model_input_metadata(const pnn_model *model, size_t entry,
                                                  const char *name) {
    if (!pnn_model_entry(model, entry)) return NULL;
    const pnn_graph *graph = model->program.graphs[entry];
    return find_port(graph->inputs, pnn_public_inputs(graph), name);
}

const pnn_port_metadata *pnn_model_output_metadata(const pnn_model *model, size_t entry,
                                                   const char *name) {
    if (!pnn_model_entry(model, entry)) return NULL;
    const pnn_graph *graph = model->program.graphs[entry];
    return find_port(graph->outputs, pnn_public_outputs(graph), name);
}
