/* A counted loop with stacked results, as a `while`.
 *
 * Its values are the captures, the index, the limit, the condition, the carried and the fixed ones,
 * and then two for each stack: its elements so far, as a vector, and the shape of one turn's. */
#include "formats/onnx/lower/control.h"

enum { INDEX, LIMIT, CONDITION, CARRIED };

typedef struct place {
    pnn_onnx_type type;
    pnn_shape shape;
} place;

/* The loop's values after the captures. */
typedef struct places {
    place *list;
    size_t stacks; /* Where those begin. */
    size_t count;
} places;

static pnn_onnx_value as_scalar(const pnn_onnx_node *node, pnn_onnx_value value) {
    if (pnn_onnx_shape(node, value)->rank == 0) return value;
    return APPLY(node, "reshape", value, pnn_onnx_vector(node, NULL, 0));
}

static void add_to_stack(const pnn_onnx_node *node, pnn_onnx_value result, place pair[2],
                         pnn_onnx_list *outputs) {
    pair[0] = (place){result.type, {1, {PNN_OPEN}}};
    pair[1] = (place){ONNX_INT64, {1, {pnn_onnx_shape(node, result)->rank}}};
    pnn_onnx_value stack = pnn_onnx_body_input(node, pair[0].type, pair[0].shape);
    pnn_onnx_body_input(node, pair[1].type, pair[1].shape);
    pnn_onnx_value flat = APPLY(node, "reshape", result, INTEGERS(node, -1));
    pnn_onnx_append(node, outputs, JOIN(node, 0, stack, flat));
    pnn_onnx_append(node, outputs, pnn_onnx_sizes(node, result, 0, PNN_ONNX_END));
}

/* Returns 0 if a carried value turns out to change its rank. Its place is then open. */
static int64_t add_body(pnn_onnx_node *node, const pnn_onnx_loop *loop,
                        const pnn_onnx_captures *captures, const places *all) {
    pnn_onnx_reader *reader = node->scope->reader;
    size_t carried = loop->carried.count;
    pnn_onnx_value *values = pnn_onnx_allocate(reader, all->stacks, sizeof *values);
    pnn_onnx_value *results =
        pnn_onnx_allocate(reader, carried + loop->stack_count, sizeof *results);
    if (!values || !results) return 0;
    pnn_onnx_body body;
    pnn_onnx_begin_body(node, &body, "body", captures);
    for (size_t i = 0; i < all->stacks; i++)
        values[i] = pnn_onnx_body_input(node, all->list[i].type, all->list[i].shape);
    pnn_onnx_turn turn = {.index = values[INDEX],
                          .condition = values[CONDITION],
                          .carried = {values + CARRIED, carried},
                          .fixed = {values + CARRIED + carried, loop->fixed.count},
                          .results = results};
    loop->turn(node, loop, &turn);
    values[INDEX] = APPLY(node, "add", values[INDEX], pnn_onnx_scalar(node, ONNX_INT64, 1));
    values[CONDITION] = as_scalar(node, turn.condition);
    bool ranks_hold = true;
    for (size_t i = 0; i < carried; i++) {
        pnn_shape *shape = &all->list[CARRIED + i].shape;
        int rank = pnn_onnx_shape(node, results[i])->rank;
        values[CARRIED + i] = results[i];
        if (shape->rank == PNN_OPEN || rank == PNN_OPEN || rank == shape->rank) continue;
        *shape = (pnn_shape){.rank = PNN_OPEN};
        ranks_hold = false;
    }
    pnn_onnx_list outputs = body.captured;
    for (size_t i = 0; i < all->stacks; i++) pnn_onnx_append(node, &outputs, values[i]);
    for (size_t i = 0; i < loop->stack_count; i++)
        add_to_stack(node, results[carried + i], &all->list[all->stacks + 2 * i], &outputs);
    int64_t id = pnn_onnx_end_body(node, &body, outputs);
    return ranks_hold ? id : 0;
}

static int64_t add_condition(pnn_onnx_node *node, pnn_onnx_list captured, const places *all) {
    pnn_onnx_body body;
    pnn_onnx_begin_body(node, &body, "condition", NULL);
    for (size_t i = 0; i < captured.count; i++)
        pnn_onnx_body_input(node, captured.values[i].type, (pnn_shape){.rank = PNN_OPEN});
    pnn_onnx_value values[CARRIED] = {0};
    for (size_t i = 0; i < all->count; i++) {
        pnn_onnx_value input = pnn_onnx_body_input(node, all->list[i].type, all->list[i].shape);
        if (i < CARRIED) values[i] = input;
    }
    pnn_onnx_value remains = APPLY_AS(node, ONNX_BOOL, "less", values[INDEX], values[LIMIT]);
    pnn_onnx_value holds = APPLY(node, "logical_and", remains, values[CONDITION]);
    return pnn_onnx_end_body(node, &body, (pnn_onnx_list){&holds, 1});
}

/* With no turns, a stack has the sizes that the graph declares, and 0 for any others. The stacked
 * results are the graph's last. */
static void start_stacks(const pnn_onnx_node *node, const pnn_onnx_loop *loop, const places *all,
                         pnn_onnx_list *inputs) {
    pnn_proto rest = loop->graph;
    pnn_proto output = {.file = rest.file};
    for (size_t left = pnn_proto_count(rest, GRAPH_OUTPUTS); left > loop->stack_count; left--)
        pnn_proto_next_item(&rest, GRAPH_OUTPUTS, &output);
    for (size_t i = all->stacks; i < all->count; i += 2) {
        pnn_proto_next_item(&rest, GRAPH_OUTPUTS, &output);
        pnn_shape declared = pnn_onnx_read_declaration(node->scope->reader, output).shape;
        int64_t rank = all->list[i + 1].shape.dims[0];
        if (rank == PNN_OPEN) rank = declared.rank == PNN_OPEN ? 0 : declared.rank;
        int64_t sizes[PNN_MAX_RANK] = {0};
        for (int axis = 0; rank == declared.rank && axis < rank; axis++)
            sizes[axis] = declared.dims[axis] == PNN_OPEN ? 0 : declared.dims[axis];
        pnn_onnx_append(node, inputs,
                        pnn_onnx_constant(node, all->list[i].type, (pnn_shape){1, {0}}, NULL));
        pnn_onnx_append(node, inputs, pnn_onnx_vector(node, sizes, (size_t)rank));
    }
}

static void start_values(const pnn_onnx_node *node, const pnn_onnx_loop *loop,
                         pnn_onnx_list *inputs) {
    pnn_onnx_append(node, inputs, pnn_onnx_scalar(node, ONNX_INT64, 0));
    pnn_onnx_append(node, inputs,
                    loop->limit.id ? as_scalar(node, loop->limit)
                                   : pnn_onnx_constant(node, ONNX_INT64, (pnn_shape){0},
                                                       &(int64_t){INT64_MAX}));
    pnn_onnx_append(node, inputs,
                    loop->condition.id ? as_scalar(node, loop->condition)
                                       : pnn_onnx_scalar(node, ONNX_BOOL, 1));
    for (size_t i = 0; i < loop->carried.count; i++)
        pnn_onnx_append(node, inputs, loop->carried.values[i]);
    for (size_t i = 0; i < loop->fixed.count; i++)
        pnn_onnx_append(node, inputs, loop->fixed.values[i]);
}

void pnn_onnx_emit_loop(pnn_onnx_node *node, const pnn_onnx_loop *loop, pnn_onnx_value *results) {
    pnn_onnx_captures captures = pnn_onnx_find_captures(node);
    pnn_onnx_list captured = captures.operands;
    pnn_onnx_list inputs = captured;
    start_values(node, loop, &inputs);
    places all = {.stacks = inputs.count - captured.count};
    all.count = all.stacks + 2 * loop->stack_count;
    all.list = pnn_onnx_allocate(node->scope->reader, all.count, sizeof(place));
    if (!all.list || !pnn_onnx_goes_on(node)) return;
    for (size_t i = 0; i < all.stacks; i++) {
        pnn_onnx_value first = inputs.values[captured.count + i];
        all.list[i].type = first.type;
        if (i >= CARRIED) all.list[i].shape = pnn_onnx_rank_alone(pnn_onnx_shape(node, first));
    }
    int64_t body = 0;
    while (!body && pnn_onnx_goes_on(node)) body = add_body(node, loop, &captures, &all);
    if (!pnn_onnx_goes_on(node)) return;
    int64_t condition = add_condition(node, captured, &all);
    start_stacks(node, loop, &all, &inputs);
    pnn_onnx_list outputs = {0};
    for (size_t i = 0; i < inputs.count; i++)
        pnn_onnx_append(node, &outputs, pnn_onnx_temporary(node, inputs.values[i].type));
    pnn_onnx_emit(
        node, "while",
        ATTRIBUTES({.name = "condition", .integer = condition}, {.name = "body", .integer = body}),
        inputs.values, inputs.count, outputs.values, outputs.count);
    if (!outputs.values || !pnn_onnx_goes_on(node)) return;
    const pnn_onnx_value *last = outputs.values + captured.count;
    for (size_t i = 0; i < loop->carried.count; i++) *results++ = last[CARRIED + i];
    for (size_t i = all.stacks; i < all.count; i += 2) {
        pnn_onnx_value turns = APPLY(node, "reshape", last[INDEX], INTEGERS(node, 1));
        *results++ = APPLY(node, "reshape", last[i], JOIN(node, 0, turns, last[i + 1]));
    }
}
