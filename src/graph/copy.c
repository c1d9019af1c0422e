#include <string.h>

#include "graph/graph.h"

static pnn_tensor **copy_operands(pnn_tensor *const *operands, size_t count, pnn_tensor *tensors,
                                  pnn_arena *arena) {
    pnn_tensor **copy = pnn_arena_array(arena, pnn_tensor *, count);
    for (size_t i = 0; copy && i < count; i++)
        if (operands[i]) copy[i] = &tensors[operands[i]->index];
    return copy;
}

static pnn_port *copy_ports(const pnn_port *ports, size_t count, pnn_tensor *tensors,
                            pnn_arena *arena) {
    pnn_port *copy = pnn_arena_array(arena, pnn_port, count);
    for (size_t i = 0; copy && i < count; i++)
        copy[i] = (pnn_port){.name = ports[i].name,
                             .tensor = &tensors[ports[i].tensor->index],
                             .variable = ports[i].variable};
    return copy;
}

pnn_status pnn_graph_copy(const pnn_graph *source, pnn_arena *arena, pnn_graph *copy,
                          pnn_error *error) {
    *copy = *source;
    pnn_tensor *tensors = pnn_arena_array(arena, pnn_tensor, source->tensor_count);
    pnn_node *nodes = pnn_arena_array(arena, pnn_node, source->node_count);
    if (!tensors || !nodes) return pnn_out_of_memory(error);
    copy->tensors = pnn_arena_array(arena, pnn_tensor *, source->tensor_count);
    copy->nodes = pnn_arena_array(arena, pnn_node *, source->node_count);
    copy->inputs = copy_ports(source->inputs, source->input_count, tensors, arena);
    copy->outputs = copy_ports(source->outputs, source->output_count, tensors, arena);
    if (!copy->tensors || !copy->nodes || !copy->inputs || !copy->outputs)
        return pnn_out_of_memory(error);

    for (size_t i = 0; i < source->tensor_count; i++) {
        tensors[i] = *source->tensors[i];
        copy->tensors[i] = &tensors[i];
    }
    for (size_t i = 0; i < source->node_count; i++) {
        pnn_node *node = copy->nodes[i] = &nodes[i];
        *node = *source->nodes[i];
        node->inputs = copy_operands(node->inputs, node->input_count, tensors, arena);
        node->outputs = copy_operands(node->outputs, node->output_count, tensors, arena);
        node->attributes =
            pnn_arena_copy(arena, node->attributes, node->attribute_count, sizeof(pnn_attribute));
        if (!node->inputs || !node->outputs || !node->attributes) return pnn_out_of_memory(error);
    }
    pnn_graph_link(copy);
    return PNN_OK;
}

static bool detach_text(const char **text, pnn_arena *arena) {
    *text = pnn_arena_text(arena, *text, strlen(*text));
    return *text != NULL;
}

bool pnn_tensor_info_detach(pnn_tensor_info *info, pnn_arena *arena) {
    pnn_quantization *quantization = &info->quantization;
    if (quantization->count) {
        quantization->scales =
            pnn_arena_copy(arena, quantization->scales, quantization->count, sizeof(float));
        quantization->zero_points =
            pnn_arena_copy(arena, quantization->zero_points, quantization->count, sizeof(int32_t));
        if (!quantization->scales || !quantization->zero_points) return false;
    }
    if (info->default_shape) {
        info->default_shape = pnn_arena_copy(arena, info->default_shape, 1, sizeof(pnn_shape));
        if (!info->default_shape) return false;
    }
    if (info->dimension_names) {
        size_t rank = info->shape.rank > 0 ? (size_t)info->shape.rank : 0;
        const char **names = pnn_arena_copy(arena, info->dimension_names, rank, sizeof *names);
        for (size_t i = 0; names && i < rank; i++)
            if (names[i] && !detach_text(&names[i], arena)) return false;
        info->dimension_names = names;
        if (!names) return false;
    }
    return detach_text(&info->name, arena);
}

bool pnn_node_detach(pnn_node *node, pnn_arena *arena) {
    for (size_t i = 0; i < node->attribute_count; i++) {
        pnn_attribute *attribute = &node->attributes[i];
        if (attribute->text && !detach_text(&attribute->text, arena)) return false;
        if (attribute->bytes) {
            attribute->bytes = pnn_arena_copy(arena, attribute->bytes, attribute->count, 1);
            if (!attribute->bytes) return false;
        }
        if (!attribute->integers) continue;
        attribute->integers =
            pnn_arena_copy(arena, attribute->integers, attribute->count, sizeof(int64_t));
        if (!attribute->integers) return false;
    }
    return detach_text(&node->info.origin, arena);
}

static bool detach_ports(pnn_port *ports, size_t count, pnn_arena *arena) {
    for (size_t i = 0; i < count; i++)
        if (!detach_text(&ports[i].name, arena)) return false;
    return true;
}

pnn_status pnn_graph_detach(pnn_graph *graph, pnn_arena *arena, pnn_error *error) {
    size_t count = 0;
    for (size_t i = 0; i < graph->tensor_count; i++) {
        pnn_tensor *tensor = graph->tensors[i];
        bool is_input = tensor->info.default_shape != NULL;
        if (!tensor->uses && !tensor->writer && !is_input) continue;
        if (!pnn_tensor_info_detach(&tensor->info, arena)) return pnn_out_of_memory(error);
        tensor->index = count;
        graph->tensors[count++] = tensor;
    }
    graph->tensor_count = count;
    for (size_t i = 0; i < graph->node_count; i++)
        if (!pnn_node_detach(graph->nodes[i], arena)) return pnn_out_of_memory(error);
    if (!detach_text(&graph->name, arena) ||
        !detach_ports(graph->inputs, graph->input_count, arena) ||
        !detach_ports(graph->outputs, graph->output_count, arena))
        return pnn_out_of_memory(error);
    pnn_graph attached = *graph;
    return pnn_graph_copy(&attached, arena, graph, error);
}
