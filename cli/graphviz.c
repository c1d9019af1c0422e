#include "graphviz.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <pinnace/backend.h>

enum { LONGEST_NAME = 60 };

typedef struct writer {
    FILE *file;
    const pnn_network *network;
    size_t graph_count; /* Each graph's number goes into its nodes' identifiers. */
} writer;

/* Within a label's quotes, where Graphviz gives meaning to backslashes and to HTML's entities. */
static void write_text(const writer *self, const char *name) {
    char *cut = format("%.*s%s", LONGEST_NAME, name, strlen(name) > LONGEST_NAME ? "..." : "");
    char *text = as_printable(cut);
    for (const char *at = text; *at; at++) {
        if (*at == '"' || *at == '\\') fputc('\\', self->file);
        fputc(*at, self->file);
        if (*at == '&') fputs("amp;", self->file);
    }
    free(text);
    free(cut);
}

static const char *color_of(const writer *self, const char *backend) {
    static const char *const colors[] = {"#b3cde3", "#fbb4ae", "#ccebc5", "#fed9a6",
                                         "#decbe4", "#ffffcc", "#e5d8bd", "#fddaec"};
    for (size_t index = 0; backend && pnn_network_backend(self->network, index); index++) {
        if (strcmp(pnn_network_backend(self->network, index)->name, backend) == 0)
            return colors[index % (sizeof colors / sizeof *colors)];
    }
    return "white";
}

static void write_port(const writer *self, const char *identifier, const char *name) {
    fprintf(self->file, "%s [shape=ellipse, fillcolor=\"#eeeeee\", label=\"", identifier);
    write_text(self, name);
    fputs("\"];\n", self->file);
}

static short_text identify(char kind, size_t graph, size_t index) {
    short_text result;
    snprintf(result.text, sizeof result.text, "%c%zu_%zu", kind, graph, index);
    return result;
}

/* From wherever the tensor comes from. A variable gets a source of its own at each use. */
static void write_edge(const writer *self, const pnn_entry_info *entry, size_t graph,
                       const pnn_tensor *value, const char *to, size_t operand) {
    const pnn_tensor_info *info = pnn_tensor_describe(value);
    const pnn_node *node = pnn_tensor_writer(value);
    if (!node && !info->default_shape) return;
    size_t input = 0;
    while (!node && input < entry->input_count && pnn_entry_input(entry, input) != value) input++;
    short_text from =
        node ? identify('n', graph, pnn_node_position(node)) : identify('i', graph, input);
    if (!node && input == entry->input_count) {
        snprintf(from.text, sizeof from.text, "v%.100s_%zu", to, operand);
        write_port(self, from.text, info->name);
    }
    fprintf(self->file, "%s -> %s [label=\" %s%s\"];\n", from.text, to, pnn_type_name(info->type),
            shape_text(&info->shape).text);
}

static void write_node(const writer *self, const pnn_node_info *info, const char *identifier) {
    fprintf(self->file, "%s [fillcolor=\"%s\", label=\"%s\\n%zu ", identifier,
            color_of(self, info->backend), info->name, info->origin_index);
    write_text(self, info->origin);
    if (info->backend) {
        fputs("\\non ", self->file);
        write_text(self, info->backend);
    }
    fputs("\"];\n", self->file);
}

/* A body is drawn inside the graph of the node that runs it, which `owner` identifies. */
static void write_graph(writer *self, const pnn_entry_info *entry, const char *owner) {
    size_t graph = self->graph_count++, own_nodes = entry->node_count;
    fprintf(self->file, "subgraph cluster%zu {\nlabel=\"", graph);
    write_text(self, entry->name);
    fprintf(self->file, "\";\ng%zu [shape=point, style=invis];\n", graph);
    for (size_t index = 0; index < entry->input_count; index++) {
        write_port(self, identify('i', graph, index).text, entry->inputs[index]->name);
    }
    for (size_t index = 0; index < own_nodes; index++) {
        const pnn_node *node = pnn_entry_node(entry, index);
        short_text identifier = identify('n', graph, index);
        write_node(self, entry->nodes[index], identifier.text);
        for (size_t operand = 0; operand < pnn_node_input_count(node); operand++) {
            const pnn_tensor *input = pnn_node_input(node, operand);
            if (input) write_edge(self, entry, graph, input, identifier.text, operand);
        }
        const pnn_entry_info *body = NULL;
        for (size_t which = 0; (body = pnn_node_body(node, which)); which++) {
            own_nodes -= body->node_count;
            write_graph(self, body, identifier.text);
        }
    }
    for (size_t index = 0; index < entry->output_count; index++) {
        short_text identifier = identify('o', graph, index);
        write_port(self, identifier.text, entry->outputs[index]->name);
        write_edge(self, entry, graph, pnn_entry_output(entry, index), identifier.text, 0);
    }
    fputs("}\n", self->file);
    if (owner) {
        fprintf(self->file, "%s -> g%zu [style=dashed, lhead=cluster%zu];\n", owner, graph, graph);
    }
}

bool graphviz_write(const session *work, const char *path) {
    writer self = {.file = fopen(path, "we"), .network = work->network};
    if (!self.file) return fail("%s: %s", path, strerror(errno));
    fputs("digraph {\ncompound=true;\nfontname=sans;\n"
          "node [shape=box, style=filled, fontname=sans, fontsize=11];\n"
          "edge [fontname=sans, fontsize=9];\n",
          self.file);
    for (size_t index = work->entry_index; pnn_model_entry(work->model, index); index++) {
        write_graph(&self,
                    work->network ? pnn_network_entry(work->network, index)
                                  : pnn_model_entry(work->model, index),
                    NULL);
        if (work->options->entry) break;
    }
    fputs("}\n", self.file);
    return close_written(self.file, path);
}
