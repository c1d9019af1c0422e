/* Branches and loops. */
#include "formats/onnx/lower/control.h"

static void branch(pnn_onnx_node *node) {
    static const char *const names[] = {"then_branch", "else_branch"};
    pnn_onnx_captures captures = pnn_onnx_find_captures(node);
    pnn_onnx_branch branches[2];
    for (size_t i = 0; i < 2; i++) {
        pnn_proto graph = pnn_onnx_subgraph(node, names[i]);
        pnn_onnx_list results = {
            pnn_onnx_allocate(node->scope->reader, node->output_count, sizeof *results.values),
            node->output_count};
        if (!results.values || !pnn_onnx_goes_on(node)) return;
        pnn_onnx_body body;
        pnn_onnx_begin_body(node, &body, names[i], &captures);
        pnn_onnx_read_subgraph(node, graph, (pnn_onnx_list){0}, results.values, results.count);
        branches[i] = pnn_onnx_end_branch(node, &body, results);
    }
    pnn_onnx_list inputs = {0};
    pnn_onnx_append(node, &inputs, node->inputs[0]);
    for (size_t i = 0; i < captures.operands.count; i++)
        pnn_onnx_append(node, &inputs, captures.operands.values[i]);
    pnn_onnx_join_branches(node, inputs, branches, node->outputs);
}

/* Some exporters declare the index and the condition as vectors of one element. */
static pnn_onnx_value as_declared(const pnn_onnx_node *node, pnn_proto *graph,
                                  pnn_onnx_value scalar) {
    pnn_proto input = {.file = graph->file};
    pnn_proto_next_item(graph, GRAPH_INPUTS, &input);
    if (pnn_onnx_read_declaration(node->scope->reader, input).shape.rank != 1) return scalar;
    return APPLY(node, "reshape", scalar, INTEGERS(node, 1));
}

static void loop_turn(pnn_onnx_node *node, const pnn_onnx_loop *loop, pnn_onnx_turn *turn) {
    pnn_proto rest = loop->graph;
    pnn_onnx_list arguments = {0};
    pnn_onnx_append(node, &arguments, as_declared(node, &rest, turn->index));
    pnn_onnx_append(node, &arguments, as_declared(node, &rest, turn->condition));
    for (size_t i = 0; i < turn->carried.count; i++)
        pnn_onnx_append(node, &arguments, turn->carried.values[i]);
    size_t count = turn->carried.count + loop->stack_count;
    pnn_onnx_value *results = pnn_onnx_allocate(node->scope->reader, 1 + count, sizeof *results);
    if (!results) return;
    pnn_onnx_read_subgraph(node, loop->graph, arguments, results, 1 + count);
    turn->condition = results[0];
    for (size_t i = 0; i < count; i++) turn->results[i] = results[1 + i];
}

/* Checks the inputs from `first` on, of which `carried` are carried. */
static bool has_operands(const pnn_onnx_node *node, size_t first, size_t carried) {
    for (size_t i = first; i < node->input_count; i++)
        if (!node->inputs[i].id) pnn_onnx_reject(node, "input %zu is missing", i);
    if (node->output_count < carried)
        pnn_onnx_reject(node, "it carries %zu values, and has %zu outputs", carried,
                        node->output_count);
    return pnn_onnx_goes_on(node);
}

static void general_loop(pnn_onnx_node *node) {
    size_t carried = node->input_count > 2 ? node->input_count - 2 : 0;
    pnn_onnx_loop loop = {.graph = pnn_onnx_subgraph(node, "body"),
                          .limit = node->inputs[0],
                          .condition = node->inputs[1],
                          .carried = {node->inputs + 2, carried},
                          .stack_count = node->output_count - carried,
                          .turn = loop_turn};
    if (has_operands(node, 2, carried)) pnn_onnx_emit_loop(node, &loop, node->outputs);
}

/* A list whose default is zeros. Finding it takes time for each operand, so that is done once. */
static pnn_attribute read_entries(const pnn_onnx_node *node, const char *name) {
    pnn_attribute list = {.name = name};
    list.integers = pnn_onnx_integers(node, name, &list.count);
    return list;
}

static int64_t entry(const pnn_onnx_node *node, const pnn_attribute *list, size_t index) {
    if (list->count && index >= list->count)
        pnn_onnx_reject(node, "%s has only %zu entries", list->name, list->count);
    return index < list->count ? list->integers[index] : 0;
}

static pnn_onnx_value size_of(const pnn_onnx_node *node, pnn_onnx_value value, int64_t axis) {
    return pnn_onnx_sizes(node, value, axis,
                          axis == -1 || axis > PNN_MAX_RANK ? PNN_ONNX_END : axis + 1);
}

static pnn_onnx_value pick(const pnn_onnx_node *node, pnn_onnx_value value, int64_t axis,
                           pnn_onnx_value index) {
    return APPLY_WITH(node, "gather", ATTRIBUTES({.name = "axis", .integer = axis}), value, index);
}

static void scan_turn(pnn_onnx_node *node, const pnn_onnx_loop *loop, pnn_onnx_turn *turn) {
    pnn_attribute axes = read_entries(node, "scan_input_axes");
    pnn_onnx_list arguments = {0};
    for (size_t i = 0; i < turn->carried.count; i++)
        pnn_onnx_append(node, &arguments, turn->carried.values[i]);
    for (size_t i = 0; i < turn->fixed.count; i++)
        pnn_onnx_append(node, &arguments,
                        pick(node, turn->fixed.values[i], entry(node, &axes, i), turn->index));
    pnn_onnx_read_subgraph(node, loop->graph, arguments, turn->results,
                           turn->carried.count + loop->stack_count);
}

/* `operands` are the states, and then the sequences, which it may replace. */
static void scan_sequences(pnn_onnx_node *node, pnn_onnx_list operands, pnn_onnx_value *results) {
    size_t states = operands.count - (size_t)pnn_onnx_integer(node, "num_scan_inputs", 0);
    pnn_onnx_loop loop = {.graph = pnn_onnx_subgraph(node, "body"),
                          .carried = {operands.values, states},
                          .fixed = {operands.values + states, operands.count - states},
                          .stack_count = node->output_count - states,
                          .turn = scan_turn};
    pnn_attribute axes = read_entries(node, "scan_input_axes");
    pnn_attribute directions =
        read_entries(node, node->opset < 9 ? "directions" : "scan_input_directions");
    for (size_t i = 0; i < loop.fixed.count; i++) {
        pnn_onnx_value *sequence = &loop.fixed.values[i];
        int64_t axis = entry(node, &axes, i);
        /* With the longest for the limit, a shorter sequence fails the run. */
        pnn_onnx_value length = size_of(node, *sequence, axis);
        loop.limit = i ? APPLY(node, "maximum", loop.limit, length) : length;
        if (entry(node, &directions, i))
            *sequence = APPLY(node, "reverse", *sequence, INTEGERS(node, axis));
    }
    pnn_onnx_emit_loop(node, &loop, results);
    axes = read_entries(node, "scan_output_axes");
    directions = read_entries(node, "scan_output_directions");
    for (size_t i = 0; i < loop.stack_count && pnn_onnx_goes_on(node); i++) {
        pnn_onnx_value *stack = &results[states + i];
        if (entry(node, &directions, i)) *stack = APPLY(node, "reverse", *stack, INTEGERS(node, 0));
        *stack = pnn_onnx_move_axis(node, *stack, 0, entry(node, &axes, i));
    }
}

static void batch_turn(pnn_onnx_node *node, const pnn_onnx_loop *loop, pnn_onnx_turn *turn) {
    (void)loop;
    pnn_onnx_list operands = {0};
    for (size_t i = 0; i < turn->fixed.count; i++)
        pnn_onnx_append(node, &operands, pick(node, turn->fixed.values[i], 0, turn->index));
    if (pnn_onnx_goes_on(node)) scan_sequences(node, operands, turn->results);
}

/* In opset 8, each operand has a batch axis too, and the first is the sequences' lengths. */
static void scan(pnn_onnx_node *node) {
    size_t first = node->opset < 9 && node->input_count;
    pnn_onnx_list operands = {node->inputs + first, node->input_count - first};
    int64_t sequences = pnn_onnx_integer(node, "num_scan_inputs", 0);
    if (sequences < 1 || (uint64_t)sequences > operands.count)
        pnn_onnx_reject(node, "num_scan_inputs must be from 1 to %zu", operands.count);
    if (first && node->inputs[0].id) pnn_onnx_refuse(node, "sequence_lens is not implemented");
    pnn_proto graph = pnn_onnx_subgraph(node, "body");
    if (!has_operands(node, first, operands.count - (size_t)sequences)) return;
    if (!first) {
        scan_sequences(node, operands, node->outputs);
        return;
    }
    pnn_onnx_loop batch = {.graph = graph,
                           .limit = size_of(node, operands.values[0], 0),
                           .fixed = operands,
                           .stack_count = node->output_count,
                           .turn = batch_turn};
    pnn_onnx_emit_loop(node, &batch, node->outputs);
}

const pnn_onnx_operator pnn_onnx_control[] = {
    {"If", 1, branch},
    {"Loop", 0, general_loop},
    {"Scan", 0, scan},
    {0},
};
