#include "graph/graph.h"

#include "base/names.h"
#include "base/sizes.h"

const pnn_node_info *pnn_node_describe(const pnn_node *node) { return &node->info; }
size_t pnn_node_position(const pnn_node *node) { return node->position; }
size_t pnn_node_input_count(const pnn_node *node) { return node->input_count; }
size_t pnn_node_output_count(const pnn_node *node) { return node->output_count; }
const void *pnn_node_packed(const pnn_node *node) { return node->packed; }
void *pnn_node_uploaded(const pnn_node *node) { return node->uploaded; }

const pnn_tensor *pnn_node_input(const pnn_node *node, size_t index) {
    return index < node->input_count ? node->inputs[index] : NULL;
}

const pnn_tensor *pnn_node_output(const pnn_node *node, size_t index) {
    return index < node->output_count ? node->outputs[index] : NULL;
}

const pnn_attribute *pnn_node_attribute(const pnn_node *node, const char *name) {
    for (size_t i = 0; i < node->attribute_count; i++)
        if (pnn_same_name(node->attributes[i].name, name)) return &node->attributes[i];
    return NULL;
}

const pnn_tensor_info *pnn_tensor_describe(const pnn_tensor *tensor) { return &tensor->info; }
const void *pnn_tensor_constant(const pnn_tensor *tensor) { return tensor->data; }
size_t pnn_tensor_row_stride(const pnn_tensor *tensor) { return tensor->row_stride; }
const pnn_node *pnn_tensor_writer(const pnn_tensor *tensor) { return tensor->writer; }
size_t pnn_tensor_uses(const pnn_tensor *tensor) { return tensor->uses; }

bool pnn_node_is_empty(const pnn_node *node) {
    for (size_t i = 0; i < node->output_count; i++)
        if (pnn_shape_elements(&node->outputs[i]->info.shape) != 0) return false;
    return true;
}

size_t pnn_node_units(const pnn_node *node) {
    if (node->op->units) return node->op->units(node);
    return node->op->flags & PNN_OP_UNDIVIDED ? 1 : pnn_tensor_elements(node->outputs[0]);
}

size_t pnn_node_scratch(const pnn_node *node) {
    return node->op->scratch ? node->op->scratch(node) : 0;
}

uint64_t pnn_node_work(const pnn_node *node) {
    return pnn_multiply_sizes(pnn_tensor_elements(node->outputs[0]),
                              node->op->depth ? node->op->depth(node) : node->output_count);
}

uint64_t pnn_node_multiply_adds(const pnn_node *node) {
    return node->op->multiplies ? pnn_node_work(node) : 0;
}

void pnn_error_at_node(pnn_error *error, const pnn_node *node) {
    pnn_error_prefix(error, "node %zu (%s): ", node->info.origin_index, node->info.origin);
}

void pnn_error_at_graph(pnn_error *error, const pnn_graph *graph) {
    pnn_error_prefix(error, "%s '%s': ", graph->is_body ? "body" : "entry point", graph->name);
}

void pnn_graph_link(pnn_graph *graph) {
    for (size_t i = 0; i < graph->tensor_count; i++) {
        graph->tensors[i]->writer = NULL;
        graph->tensors[i]->uses = graph->tensors[i]->last_use = 0;
    }
    size_t count = 0;
    for (size_t n = 0; n < graph->node_count; n++) {
        pnn_node *node = graph->nodes[n];
        if (!node) continue;
        node->position = count;
        graph->nodes[count++] = node;
        for (size_t i = 0; i < node->input_count; i++) {
            if (!node->inputs[i]) continue;
            node->inputs[i]->uses++;
            node->inputs[i]->last_use = node->position;
        }
        for (size_t i = 0; i < node->output_count; i++) node->outputs[i]->writer = node;
    }
    graph->node_count = count;
    for (size_t i = 0; i < graph->output_count; i++) {
        graph->outputs[i].tensor->uses++;
        graph->outputs[i].tensor->last_use = SIZE_MAX;
    }
}
