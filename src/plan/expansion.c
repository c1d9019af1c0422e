#include "plan/expansion.h"

#include "base/sizes.h"
#include "graph/evaluate.h"
#include "ops/control/control.h"
#include "passes/passes.h"

/* Longer loops are stepped through by the run. */
enum { MOST_LOOPED_NODES = 20000, MOST_LOOPED_BYTES = 32 << 20, MOST_LOOPED_WORK = 32 << 20 };

enum { PAGE_TENSORS = 512 };

/* One of the network's graphs, as it is being copied. */
typedef struct scope {
    const pnn_graph *source;
    /* The copies, by tensor index. Pages are made as they are needed, so that a short segment of a
     * long graph is cheap. */
    pnn_tensor ***pages;
} scope;

/* As PNN_TRY, and also returns if the expansion is blocked. */
#define PROCEED(call)                                                                              \
    do {                                                                                           \
        PNN_TRY(call);                                                                             \
        if (expansion->is_blocked) return PNN_OK;                                                  \
    } while (0)

static pnn_status open_scope(pnn_expansion *expansion, const pnn_graph *source, scope *opened) {
    *opened = (scope){source, pnn_arena_array(expansion->temporary, pnn_tensor **,
                                              pnn_divide_up(source->tensor_count, PAGE_TENSORS))};
    return opened->pages ? PNN_OK : pnn_out_of_memory(expansion->error);
}

/* NULL if it has none yet. */
static pnn_tensor *copy_of(const scope *within, const pnn_tensor *source) {
    pnn_tensor *const *page = within->pages[source->index / PAGE_TENSORS];
    return page ? page[source->index % PAGE_TENSORS] : NULL;
}

static pnn_status set_copy(pnn_expansion *expansion, const scope *within, const pnn_tensor *source,
                           pnn_tensor *copy) {
    pnn_tensor ***page = &within->pages[source->index / PAGE_TENSORS];
    if (!*page)
        *page = pnn_arena_array(expansion->temporary, pnn_tensor *,
                                pnn_min(within->source->tensor_count, PAGE_TENSORS));
    if (!*page) return pnn_out_of_memory(expansion->error);
    (*page)[source->index % PAGE_TENSORS] = copy;
    return PNN_OK;
}

static pnn_status add_tensor(pnn_expansion *expansion, const scope *within,
                             const pnn_tensor *source, pnn_tensor **copy) {
    pnn_plan *plan = expansion->plan;
    pnn_graph *graph = &plan->graph;
    *copy = pnn_arena_array(&plan->arena, pnn_tensor, 1);
    graph->tensors =
        pnn_arena_grow(&plan->arena, graph->tensors, graph->tensor_count, sizeof(void *));
    if (!*copy || !graph->tensors) return pnn_out_of_memory(expansion->error);
    **copy = (pnn_tensor){.info = source->info,
                          .index = graph->tensor_count,
                          .is_constant = source->is_constant,
                          .data = source->data};
    graph->tensors[graph->tensor_count++] = *copy;
    return set_copy(expansion, within, source, *copy);
}

/* Inputs must all come before outputs. */
static pnn_status add_binding(pnn_expansion *expansion, bool is_output, pnn_port port,
                              pnn_form form, size_t origin) {
    pnn_plan *plan = expansion->plan;
    pnn_graph *graph = &plan->graph;
    size_t binding = pnn_binding_count(graph);
    pnn_port **ports = is_output ? &graph->outputs : &graph->inputs;
    size_t *count = is_output ? &graph->output_count : &graph->input_count;
    *ports = pnn_arena_grow(&plan->arena, *ports, *count, sizeof port);
    plan->forms = pnn_arena_grow(&plan->arena, plan->forms, binding, sizeof form);
    plan->origins = pnn_arena_grow(&plan->arena, plan->origins, binding, sizeof origin);
    if (!*ports || !plan->forms || !plan->origins) return pnn_out_of_memory(expansion->error);
    form.data = NULL;
    plan->forms[binding] = form;
    plan->origins[binding] = origin;
    (*ports)[(*count)++] = port;
    return PNN_OK;
}

static pnn_status add_input(pnn_expansion *expansion, const scope *within, pnn_port port,
                            size_t origin) {
    PNN_TRY(add_tensor(expansion, within, port.tensor, &port.tensor));
    port.tensor->info.shape = expansion->key->forms[origin].shape;
    return add_binding(expansion, false, port, expansion->key->forms[origin], origin);
}

/* A tensor that is neither copied yet nor a constant was computed before the segment. */
static pnn_status find_copy(pnn_expansion *expansion, const scope *within, pnn_tensor *source,
                            pnn_tensor **copy) {
    if (!source) return PNN_OK;
    if (!copy_of(within, source))
        PNN_TRY(source->is_constant
                    ? add_tensor(expansion, within, source, copy)
                    : add_input(expansion, within,
                                (pnn_port){.name = source->info.name, .tensor = source},
                                source->index));
    *copy = copy_of(within, source);
    return PNN_OK;
}

static pnn_status copy_inputs(pnn_expansion *expansion, const scope *within, const pnn_node *source,
                              pnn_tensor ***inputs) {
    *inputs = pnn_arena_array(&expansion->plan->arena, pnn_tensor *,
                              source->input_count + source->output_count);
    if (!*inputs) return pnn_out_of_memory(expansion->error);
    for (size_t i = 0; i < source->input_count; i++)
        PNN_TRY(find_copy(expansion, within, source->inputs[i], &(*inputs)[i]));
    return PNN_OK;
}

static pnn_status keep_node(pnn_expansion *expansion, const pnn_node *node) {
    pnn_plan *plan = expansion->plan;
    pnn_graph *graph = &plan->graph;
    if (graph->node_count == PNN_MAX_NODES)
        return pnn_fail(expansion->error, PNN_LIMIT_EXCEEDED, "a plan has at most %d nodes",
                        PNN_MAX_NODES);
    pnn_node *kept = pnn_arena_copy(&plan->arena, node, 1, sizeof *node);
    graph->nodes = pnn_arena_grow(&plan->arena, graph->nodes, graph->node_count, sizeof(void *));
    if (!kept || !graph->nodes) return pnn_out_of_memory(expansion->error);
    kept->position = graph->node_count;
    graph->nodes[graph->node_count++] = kept;
    for (size_t i = 0; i < kept->output_count; i++) {
        kept->outputs[i]->writer = kept;
        if (!pnn_shape_is_open(&kept->outputs[i]->info.shape)) continue;
        pnn_error_set(expansion->error, "the shape of output %zu is not known", i);
        pnn_error_at_node(expansion->error, kept);
        return PNN_UNSUPPORTED;
    }
    return PNN_OK;
}

static pnn_status expand_computation(pnn_expansion *expansion, const scope *within,
                                     const pnn_node *source) {
    pnn_node node = *source;
    PNN_TRY(copy_inputs(expansion, within, source, &node.inputs));
    /* No backend was given a node that planning is sure to compute. Its inputs may still come from
     * an earlier segment. */
    bool must_fold = !node.device && !(node.op->flags & (PNN_OP_VIEW | PNN_OP_READS_SHAPE));
    for (size_t i = 0; i < node.input_count; i++)
        if (node.inputs[i] &&
            ((must_fold && !node.is_faulty) || pnn_node_shape_depends_on(&node, i)))
            PROCEED(pnn_demand_value(expansion, node.inputs[i]));
    node.outputs = node.inputs + node.input_count;
    for (size_t i = 0; i < node.output_count; i++)
        PNN_TRY(add_tensor(expansion, within, source->outputs[i], &node.outputs[i]));
    bool folded;
    PNN_TRY(pnn_node_fold(&node, &expansion->plan->arena, &folded, expansion->error));
    if (folded && expansion->open_loops && !(node.op->flags & PNN_OP_VIEW))
        expansion->looped_work = pnn_add_sizes(expansion->looped_work, pnn_node_work(&node));
    if (folded) return PNN_OK;
    if (!must_fold) return keep_node(expansion, &node);
    pnn_error_set(expansion->error, "its operands do not fit it");
    pnn_error_at_node(expansion->error, &node);
    return PNN_BAD_MODEL;
}

/* Within a loop, blocks once unrolling has cost too many nodes, or too much room or work in
 * folding. */
static pnn_status spend(pnn_expansion *expansion, size_t nodes) {
    if (expansion->open_loops == 0) return PNN_OK;
    const pnn_arena *arena = &expansion->plan->arena;
    expansion->looped_nodes += nodes;
    expansion->is_blocked = expansion->looped_nodes > MOST_LOOPED_NODES ||
                            expansion->looped_work > MOST_LOOPED_WORK ||
                            arena->bytes - expansion->bytes_before_loops >
                                pnn_min(MOST_LOOPED_BYTES, arena->environment->memory_limit / 4);
    return PNN_OK;
}

static pnn_status expand_node(pnn_expansion *expansion, const scope *within, const pnn_node *node);

/* `results` may be `arguments`. */
static pnn_status inline_body(pnn_expansion *expansion, const pnn_graph *body,
                              pnn_tensor *const *arguments, pnn_tensor **results) {
    scope inner;
    PNN_TRY(open_scope(expansion, body, &inner));
    for (size_t i = 0; i < body->input_count; i++) {
        PNN_TRY(pnn_check_argument(body, i, &arguments[i]->info.shape, expansion->error));
        PNN_TRY(set_copy(expansion, &inner, body->inputs[i].tensor, arguments[i]));
    }
    for (size_t i = 0; i < body->node_count; i++) {
        pnn_status status = expand_node(expansion, &inner, body->nodes[i]);
        if (status != PNN_OK) pnn_error_at_graph(expansion->error, body);
        PROCEED(status);
    }
    for (size_t i = 0; i < body->output_count; i++)
        PNN_TRY(find_copy(expansion, &inner, body->outputs[i].tensor, &results[i]));
    return PNN_OK;
}

static pnn_status decide(pnn_expansion *expansion, pnn_tensor *condition, bool *holds) {
    PNN_TRY(pnn_check_condition(&condition->info.shape, expansion->error));
    PROCEED(pnn_demand_value(expansion, condition));
    *holds = pnn_load_integer(PNN_BOOL, condition->data, 0);
    return PNN_OK;
}

static pnn_status unroll(pnn_expansion *expansion, const pnn_node *loop, pnn_tensor **values) {
    const pnn_graph *test = loop->bodies[PNN_CONDITION];
    const pnn_graph *body = loop->bodies[PNN_LOOP_BODY];
    for (;;) {
        pnn_tensor *condition = NULL;
        bool holds = false;
        PROCEED(inline_body(expansion, test, values, &condition));
        if (condition) PROCEED(decide(expansion, condition, &holds));
        if (!holds) return PNN_OK;
        PROCEED(spend(expansion, 1 + body->input_count / 8));
        PROCEED(inline_body(expansion, body, values, values));
    }
}

static pnn_status expand_control(pnn_expansion *expansion, const scope *within,
                                 const pnn_node *node) {
    pnn_tensor **values;
    PNN_TRY(copy_inputs(expansion, within, node, &values));
    if (node->op == &pnn_op_while) {
        if (expansion->open_loops++ == 0)
            expansion->bytes_before_loops = expansion->plan->arena.bytes;
        PROCEED(unroll(expansion, node, values));
        expansion->open_loops--;
    } else {
        bool holds = false;
        PROCEED(decide(expansion, values[0], &holds));
        PROCEED(
            inline_body(expansion, node->bodies[holds ? PNN_THEN : PNN_ELSE], values + 1, values));
    }
    for (size_t i = 0; i < node->output_count; i++)
        PNN_TRY(set_copy(expansion, within, node->outputs[i], values[i]));
    return PNN_OK;
}

static pnn_status expand_node(pnn_expansion *expansion, const scope *within, const pnn_node *node) {
    PROCEED(spend(expansion, 1));
    if (!node->bodies[0]) return expand_computation(expansion, within, node);
    pnn_status status = expand_control(expansion, within, node);
    if (status != PNN_OK) pnn_error_at_node(expansion->error, node);
    return status;
}

static pnn_status add_outputs(pnn_expansion *expansion, const scope *top) {
    const pnn_plan *plan = expansion->plan;
    const pnn_graph *source = top->source;
    for (size_t i = 0; plan->is_whole && i < source->output_count; i++) {
        pnn_port port = source->outputs[i];
        size_t binding = source->input_count + i;
        PNN_TRY(find_copy(expansion, top, port.tensor, &port.tensor));
        PNN_TRY(add_binding(expansion, true, port, expansion->key->forms[binding], binding));
    }
    for (size_t n = plan->key.first_node; !plan->is_whole && n < plan->end_node; n++)
        for (size_t i = 0; i < source->nodes[n]->output_count; i++) {
            const pnn_tensor *tensor = source->nodes[n]->outputs[i];
            if (!tensor->uses || tensor->last_use < plan->end_node) continue;
            pnn_port port = {.name = tensor->info.name, .tensor = copy_of(top, tensor)};
            PNN_TRY(
                add_binding(expansion, true, port, (pnn_form){.is_private = true}, tensor->index));
        }
    return PNN_OK;
}

/* Copies the nodes before `end_node`, or lowers that to the one that blocks. */
static pnn_status expand_segment(pnn_expansion *expansion) {
    pnn_plan *plan = expansion->plan;
    const pnn_graph *source = plan->key.graph;
    scope top;
    PNN_TRY(open_scope(expansion, source, &top));
    bool is_request = pnn_is_request_key(&plan->key);
    for (size_t i = 0; is_request && i < source->input_count; i++) {
        PNN_TRY(add_input(expansion, &top, source->inputs[i], i));
        if (expansion->was_read[i])
            PNN_TRY(pnn_demand_value(expansion, plan->graph.inputs[i].tensor));
    }
    for (size_t n = plan->key.first_node; n < plan->end_node; n++) {
        PNN_TRY(expand_node(expansion, &top, source->nodes[n]));
        if (!expansion->is_blocked) continue;
        plan->end_node = n;
        return PNN_OK;
    }
    plan->is_whole = is_request && plan->end_node == source->node_count;
    PNN_TRY(add_outputs(expansion, &top));
    pnn_graph_link(&plan->graph);
    return pnn_remove_dead_nodes(&plan->graph, &plan->arena, expansion->error);
}

/* A node may block after much of it has been inlined. Starting again leaves none of that in the
 * plan. A request's inputs that led there stay in the key, so that other values still get whole
 * plans. */
pnn_status pnn_expand(pnn_plan *plan, const pnn_plan_key *key, pnn_arena *temporary,
                      pnn_error *error) {
    plan->end_node = key->graph->node_count;
    bool *was_read =
        pnn_arena_array(temporary, bool, pnn_is_request_key(key) ? key->graph->input_count : 0);
    if (!was_read) return pnn_out_of_memory(error);
    for (;;) {
        pnn_expansion expansion = {
            .plan = plan, .key = key, .temporary = temporary, .error = error, .was_read = was_read};
        plan->graph = (pnn_graph){.name = key->graph->name};
        PNN_TRY(expand_segment(&expansion));
        if (!expansion.is_blocked) return PNN_OK;
        pnn_arena_free(&plan->arena);
    }
}
