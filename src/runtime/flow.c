#include "runtime/flow.h"

#include "base/sizes.h"
#include "ops/control/control.h"
#include "runtime/context.h"

#define DEFAULT_LOOP_TIMEOUT_NS UINT64_C(10000000000)

void pnn_flow_destroy(pnn_flow *flow) {
    if (!flow) return;
    for (size_t i = 0; i < PNN_PINNED_SEGMENTS; i++) pnn_instance_destroy(flow->instances[i]);
    pnn_cells_free(&flow->cells);
    pnn_arena_free(&flow->arena);
    pnn_free(flow->arena.environment, flow, sizeof *flow);
}

pnn_stop pnn_flow_stop(const pnn_flow *flow, pnn_stop stop) {
    if (flow->top->deadline_ns < stop.deadline.ns)
        stop.deadline = (pnn_deadline){flow->top->deadline_ns, PNN_LOOP_TIMED_OUT};
    return stop;
}

static pnn_status push(pnn_flow *flow, const pnn_graph *graph, pnn_error *error) {
    pnn_frame *frame = flow->frames[graph->index];
    if (!frame) {
        frame = pnn_arena_array(&flow->arena, pnn_frame, 1);
        pnn_form *forms = pnn_arena_array(&flow->arena, pnn_form, graph->tensor_count);
        pnn_cell **cells = pnn_arena_array(&flow->arena, pnn_cell *, graph->tensor_count);
        if (!frame || !forms || !cells) return pnn_out_of_memory(error);
        *frame = (pnn_frame){.graph = graph, .forms = forms, .cells = cells};
        flow->frames[graph->index] = frame;
    }
    frame->caller = flow->top;
    frame->position = frame->swept = 0;
    frame->is_at_control = false;
    frame->deadline_ns = flow->top ? flow->top->loop_deadline_ns : UINT64_MAX;
    flow->top = frame;
    return PNN_OK;
}

/* The caller's memory for a tensor that is one of the entry point's outputs, if it can lie there.
 */
static void *find_home(const pnn_request *request, const pnn_frame *frame, size_t tensor,
                       size_t bytes) {
    const pnn_graph *graph = frame->graph;
    for (size_t i = 0; !graph->is_body && i < pnn_public_outputs(graph); i++) {
        size_t binding = graph->input_count + i;
        if (graph->outputs[i].tensor->index == tensor && !request->forms[binding].misaligned &&
            bytes <= request->regions[binding].span)
            return request->regions[binding].data;
    }
    return NULL;
}

/* Gives the segment's outputs memory, and moves the frame to its end. */
static pnn_status bind_outputs(pnn_flow *flow, const pnn_request *request, pnn_instance *instance,
                               pnn_error *error) {
    const pnn_plan *plan = instance->plan;
    pnn_frame *frame = flow->top;
    for (size_t i = plan->graph.input_count; i < pnn_binding_count(&plan->graph); i++) {
        const pnn_tensor *tensor = pnn_binding_port(&plan->graph, i)->tensor;
        size_t bytes = pnn_tensor_bytes(tensor);
        pnn_region region = {.data = find_home(request, frame, plan->origins[i], bytes)};
        pnn_cell *cell = NULL;
        if (!region.data) {
            PNN_TRY(pnn_cells_take(&flow->cells, bytes, &cell, error));
            region.data = cell->data;
        }
        pnn_frame_set(
            frame, plan->origins[i],
            (pnn_value){{.shape = tensor->info.shape, .is_private = true, .data = region.data},
                        cell});
        pnn_instance_bind(instance, i, &region);
    }
    frame->position = plan->end_node;
    frame->is_at_control = frame->position < frame->graph->node_count &&
                           frame->graph->nodes[frame->position]->bodies[0];
    return PNN_OK;
}

static pnn_status create_flow(pnn_context *context, pnn_error *error) {
    const pnn_environment *environment = context->network->environment;
    if (!context->flow) context->flow = pnn_allocate_zeroed(environment, sizeof(pnn_flow));
    pnn_flow *flow = context->flow;
    if (!flow) return pnn_out_of_memory(error);
    flow->arena.environment = flow->cells.environment = environment;
    if (!flow->frames)
        flow->frames =
            pnn_arena_array(&flow->arena, pnn_frame *, context->network->program.graph_count);
    return flow->frames ? PNN_OK : pnn_out_of_memory(error);
}

pnn_status pnn_flow_begin(pnn_context *context, pnn_request *request, uint64_t loop_timeout_ns,
                          pnn_error *error) {
    PNN_TRY(create_flow(context, error));
    pnn_flow *flow = context->flow;
    for (pnn_cell *cell = flow->cells.first; cell; cell = cell->next)
        PNN_TRY(pnn_request_check_apart(
            request, &(pnn_region){.data = cell->data, .span = cell->capacity}, error));
    for (; flow->top; flow->top = flow->top->caller) pnn_frame_clear(flow->top);
    /* Held outputs are let go too. */
    for (pnn_cell *cell = flow->cells.first; cell; cell = cell->next) cell->holders = 0;
    flow->loop_timeout_ns = loop_timeout_ns ? loop_timeout_ns : DEFAULT_LOOP_TIMEOUT_NS;
    const pnn_graph *graph = request->graph;
    PNN_TRY(push(flow, graph, error));
    for (size_t i = 0; i < graph->input_count; i++)
        pnn_frame_set(flow->top, graph->inputs[i].tensor->index,
                      (pnn_value){.form = request->forms[i]});
    return bind_outputs(flow, request, context->instances[0], error);
}

static pnn_status begin_segment(pnn_context *context, pnn_request *request, pnn_instance **instance,
                                pnn_error *error) {
    pnn_flow *flow = context->flow;
    const pnn_frame *frame = flow->top;
    pnn_status status =
        pnn_context_find_instance(context, flow->instances, PNN_PINNED_SEGMENTS, frame->graph,
                                  frame->position, frame->forms, error);
    PNN_TRY(pnn_program_blame(&context->network->program, frame->graph, status, error));
    const pnn_plan *plan = flow->instances[0]->plan;
    PNN_TRY(pnn_context_reserve(context, flow->instances[0], request, error));
    for (size_t i = 0; i < plan->graph.input_count; i++)
        pnn_instance_bind(flow->instances[0], i,
                          &(pnn_region){.data = (void *)frame->forms[plan->origins[i]].data});
    PNN_TRY(bind_outputs(flow, request, flow->instances[0], error));
    *instance = flow->instances[0];
    return PNN_OK;
}

static pnn_status call(pnn_flow *flow, const pnn_graph *body, pnn_tensor *const *arguments,
                       pnn_error *error) {
    const pnn_frame *caller = flow->top;
    PNN_TRY(push(flow, body, error));
    for (size_t i = 0; i < body->input_count; i++) {
        pnn_value value = pnn_frame_get(caller, arguments[i]);
        PNN_TRY(pnn_blame_inputs(pnn_check_argument(body, i, &value.form.shape, error), error));
        pnn_frame_set(flow->top, body->inputs[i].tensor->index, value);
    }
    return PNN_OK;
}

static pnn_status read_condition(const pnn_frame *frame, const pnn_tensor *tensor, bool *holds,
                                 pnn_error *error) {
    pnn_form form = pnn_frame_get(frame, tensor).form;
    PNN_TRY(pnn_blame_inputs(pnn_check_condition(&form.shape, error), error));
    *holds = pnn_load_integer(PNN_BOOL, form.data, 0);
    return PNN_OK;
}

/* A loop's outputs hold its values from one turn to the next. */
static pnn_status enter_node(pnn_flow *flow, pnn_error *error) {
    pnn_frame *frame = flow->top;
    const pnn_node *node = frame->graph->nodes[frame->position];
    frame->loop_deadline_ns = frame->deadline_ns;
    if (node->op == &pnn_op_if) {
        bool holds;
        PNN_TRY(read_condition(frame, node->inputs[0], &holds, error));
        return call(flow, node->bodies[holds ? PNN_THEN : PNN_ELSE], node->inputs + 1, error);
    }
    frame->loop_deadline_ns =
        pnn_min(frame->deadline_ns, pnn_add_sizes(pnn_now_ns(), flow->loop_timeout_ns));
    for (size_t i = 0; i < node->input_count; i++)
        pnn_frame_set(frame, node->outputs[i]->index, pnn_frame_get(frame, node->inputs[i]));
    return call(flow, node->bodies[PNN_CONDITION], node->outputs, error);
}

static pnn_status leave_body(pnn_flow *flow, pnn_error *error) {
    const pnn_frame *ended = flow->top;
    const pnn_graph *body = ended->graph;
    pnn_frame *caller = ended->caller;
    const pnn_node *node = caller->graph->nodes[caller->position];
    bool goes_on = node->op == &pnn_op_while;
    bool is_condition = goes_on && body == node->bodies[PNN_CONDITION];
    if (is_condition) PNN_TRY(read_condition(ended, body->outputs[0].tensor, &goes_on, error));
    for (size_t i = 0; !is_condition && i < body->output_count; i++)
        pnn_frame_set(caller, node->outputs[i]->index,
                      pnn_frame_get(ended, body->outputs[i].tensor));
    pnn_frame_clear(ended);
    flow->top = caller;
    if (goes_on)
        return call(flow, node->bodies[is_condition ? PNN_LOOP_BODY : PNN_CONDITION], node->outputs,
                    error);
    caller->position++;
    caller->is_at_control = false;
    return PNN_OK;
}

pnn_status pnn_flow_next(pnn_context *context, pnn_request *request, const pnn_stop *stop,
                         pnn_instance **instance, pnn_error *error) {
    pnn_flow *flow = context->flow;
    *instance = NULL;
    for (;;) {
        pnn_frame *frame = flow->top;
        pnn_frame_sweep(frame);
        pnn_stop limits = pnn_flow_stop(flow, *stop);
        PNN_TRY(pnn_stop_if_due(&limits, error));
        if (frame->is_at_control)
            PNN_TRY(enter_node(flow, error));
        else if (frame->position < frame->graph->node_count)
            return begin_segment(context, request, instance, error);
        else if (frame->caller)
            PNN_TRY(leave_body(flow, error));
        else
            return pnn_flow_deliver(context, request, error);
    }
}
