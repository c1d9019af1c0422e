/* ONNX asks for nodes in an order in which they can run, but tools that edit models often append
 * theirs at the end. */
#include "formats/onnx/lower.h"
#include "graph/graph.h"

typedef struct listed_node {
    pnn_proto message;
    pnn_proto inputs; /* Where the search for what it needs goes on. */
    bool is_seen;
    struct listed_node *waiting; /* The one that it is being read for. */
} listed_node;

typedef struct ordering {
    const pnn_onnx_scope *scope;
    listed_node *nodes;
    pnn_onnx_names writers; /* The value's `id` is a position in `nodes`. */
    pnn_onnx_names inner;   /* What one node's subgraphs define for themselves. */
} ordering;

static listed_node *unseen_writer(const ordering *order, pnn_proto name) {
    const pnn_onnx_name *found = name.length ? pnn_onnx_find(&order->writers, name) : NULL;
    if (!found || order->nodes[found->value.id].is_seen || pnn_onnx_find(&order->inner, name) ||
        pnn_onnx_find(&order->scope->names, name))
        return NULL;
    return &order->nodes[found->value.id];
}

static void note_definitions(ordering *order, pnn_proto graph) {
    pnn_onnx_reader *reader = order->scope->reader;
    for (pnn_proto_field field; pnn_proto_next(&graph, &field);) {
        if (field.number == GRAPH_INPUTS || field.number == GRAPH_INITIALIZERS)
            pnn_onnx_add(reader, &order->inner,
                         pnn_proto_child(field.bytes,
                                         field.number == GRAPH_INPUTS ? VALUE_NAME : TENSOR_NAME));
        for (pnn_proto name;
             field.number == GRAPH_NODES && pnn_proto_next_item(&field.bytes, NODE_OUTPUTS, &name);)
            pnn_onnx_add(reader, &order->inner, name);
    }
}

static listed_node *find_need(ordering *order, pnn_proto node, pnn_proto *inputs);

static listed_node *find_graph_need(ordering *order, pnn_proto graph) {
    pnn_onnx_reader *reader = order->scope->reader;
    if (!graph.data || !pnn_onnx_descend(reader)) return NULL;
    note_definitions(order, graph);
    listed_node *need = NULL;
    for (pnn_proto_field field; !need && pnn_proto_next(&graph, &field);) {
        if (field.number == GRAPH_NODES) need = find_need(order, field.bytes, &field.bytes);
        if (field.number == GRAPH_OUTPUTS)
            need = unseen_writer(order, pnn_proto_child(field.bytes, VALUE_NAME));
    }
    reader->depth--;
    return need;
}

/* A node that has not been seen, and whose result this one or one of its subgraphs reads. */
static listed_node *find_need(ordering *order, pnn_proto node, pnn_proto *inputs) {
    listed_node *need = NULL;
    for (pnn_proto name; !need && pnn_proto_next_item(inputs, NODE_INPUTS, &name);)
        need = unseen_writer(order, name);
    for (pnn_proto attribute; !need && pnn_proto_next_item(&node, NODE_ATTRIBUTES, &attribute);)
        need = find_graph_need(order, pnn_proto_child(attribute, ATTRIBUTE_GRAPH));
    return need;
}

/* In a cycle, some node is read before its input is defined, and fails for that. */
void pnn_onnx_read_nodes(pnn_onnx_scope *scope, pnn_proto owner, uint32_t field) {
    pnn_onnx_reader *reader = scope->reader;
    size_t count = pnn_proto_count(owner, field);
    if (count > PNN_MAX_NODES)
        pnn_proto_fail(&reader->file, PNN_LIMIT_EXCEEDED, "a graph has %zu nodes; the limit is %d",
                       count, PNN_MAX_NODES);
    ordering order = {.scope = scope,
                      .nodes = pnn_onnx_allocate(reader, count, sizeof(listed_node))};
    if (!order.nodes) return;
    for (size_t i = 0; i < count && pnn_proto_next_item(&owner, field, &order.nodes[i].message);
         i++)
        for (pnn_proto name, rest = order.nodes[i].message;
             pnn_proto_next_item(&rest, NODE_OUTPUTS, &name);) {
            pnn_onnx_name *added = pnn_onnx_add(reader, &order.writers, name);
            if (added) added->value.id = (pnn_tensor_id)i;
        }
    for (size_t i = 0; i < count; i++) {
        listed_node *next = order.nodes[i].is_seen ? NULL : &order.nodes[i];
        while (next && !pnn_onnx_has_failed(reader)) {
            if (!next->is_seen) next->inputs = next->message;
            next->is_seen = true;
            order.inner = (pnn_onnx_names){0};
            listed_node *need = find_need(&order, next->message, &next->inputs);
            if (need)
                need->waiting = next;
            else
                pnn_onnx_read_node(scope, next->message,
                                   field == FUNCTION_NODES ? scope->call->index
                                                           : (size_t)(next - order.nodes));
            next = need ? need : next->waiting;
        }
    }
}
