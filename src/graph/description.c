/* The public view of a graph. Each part of it is the first member of what it describes, which is
 * how a tool gets from one to the other. */
#include "graph/graph.h"

typedef struct described_port {
    pnn_tensor_info info; /* With the port's name. */
    const pnn_tensor *tensor;
} described_port;

static size_t count_nodes(const pnn_graph *graph) {
    size_t count = graph->node_count;
    for (size_t i = 0; i < graph->node_count; i++) {
        const pnn_node *node = graph->nodes[i];
        for (size_t b = 0; b < PNN_COUNT(node->bodies) && node->bodies[b]; b++)
            count += count_nodes(node->bodies[b]);
    }
    return count;
}

static bool describe_ports(const pnn_graph *graph, pnn_arena *arena, pnn_entry_info *entry) {
    size_t inputs = pnn_public_inputs(graph), count = inputs + pnn_public_outputs(graph);
    described_port *ports = pnn_arena_array(arena, described_port, count);
    const pnn_tensor_info **infos = pnn_arena_array(arena, const pnn_tensor_info *, count);
    if (!ports || !infos) return false;
    for (size_t i = 0; i < count; i++) {
        const pnn_port *port = i < inputs ? &graph->inputs[i] : &graph->outputs[i - inputs];
        ports[i] = (described_port){port->tensor->info, port->tensor};
        ports[i].info.name = port->name;
        infos[i] = &ports[i].info;
    }
    *entry = (pnn_entry_info){.name = graph->name,
                              .input_count = inputs,
                              .inputs = infos,
                              .output_count = count - inputs,
                              .outputs = infos + inputs};
    return true;
}

/* `nodes` has room for the graph's own, and then for those of each body. */
static bool describe(pnn_graph *graph, const pnn_node_info **nodes, pnn_arena *arena,
                     pnn_entry_info *entry) {
    if (!entry || !describe_ports(graph, arena, entry)) return false;
    graph->description = entry;
    entry->nodes = nodes;
    entry->node_count = graph->node_count;
    for (size_t i = 0; i < graph->node_count; i++) {
        const pnn_node *node = graph->nodes[i];
        nodes[i] = &node->info;
        for (size_t b = 0; b < PNN_COUNT(node->bodies) && node->bodies[b]; b++) {
            pnn_entry_info *body = pnn_arena_array(arena, pnn_entry_info, 1);
            if (!describe(node->bodies[b], nodes + entry->node_count, arena, body)) return false;
            entry->node_count += body->node_count;
        }
    }
    return true;
}

pnn_status pnn_graph_describe(pnn_graph *graph, pnn_arena *arena, pnn_entry_info *entry,
                              pnn_error *error) {
    const pnn_node_info **nodes = pnn_arena_array(arena, const pnn_node_info *, count_nodes(graph));
    return nodes && describe(graph, nodes, arena, entry) ? PNN_OK : pnn_out_of_memory(error);
}

const pnn_node *pnn_entry_node(const pnn_entry_info *entry, size_t index) {
    return index < entry->node_count ? (const pnn_node *)entry->nodes[index] : NULL;
}

const pnn_tensor *pnn_entry_input(const pnn_entry_info *entry, size_t index) {
    return index < entry->input_count ? ((const described_port *)entry->inputs[index])->tensor
                                      : NULL;
}

const pnn_tensor *pnn_entry_output(const pnn_entry_info *entry, size_t index) {
    return index < entry->output_count ? ((const described_port *)entry->outputs[index])->tensor
                                       : NULL;
}

const pnn_entry_info *pnn_node_body(const pnn_node *node, size_t index) {
    return index < PNN_COUNT(node->bodies) && node->bodies[index] ? node->bodies[index]->description
                                                                  : NULL;
}
