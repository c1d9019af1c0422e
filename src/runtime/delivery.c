/* The end of a run in segments, when the outputs' shapes are known at last. */
#include "runtime/context.h"

/* A held output must outlast the caller's inputs, so it gets a cell if it has none. */
static pnn_status deliver_output(pnn_flow *flow, pnn_request *request, size_t output,
                                 pnn_error *error) {
    const pnn_graph *graph = request->graph;
    const pnn_tensor *tensor = graph->outputs[output].tensor;
    size_t binding = graph->input_count + output;
    size_t bytes = request->output_lengths[output];
    pnn_value value = pnn_frame_get(flow->top, tensor);
    void *place = request->regions[binding].data;
    if (request->forms[binding].held) {
        if (!value.cell) {
            PNN_TRY(pnn_cells_take(&flow->cells, bytes, &value.cell, error));
            value.cell->holders++;
        }
        place = value.cell->data;
    }
    request->outputs[output] = place;
    if (place == value.form.data || bytes == 0) return PNN_OK;
    pnn_copy_dense(place, &value.form, tensor->info.type);
    request->report.bytes_copied += bytes;
    return PNN_OK;
}

pnn_status pnn_flow_deliver(pnn_context *context, pnn_request *request, pnn_error *error) {
    pnn_flow *flow = context->flow;
    const pnn_graph *graph = request->graph;
    size_t count = pnn_public_outputs(graph);
    for (size_t i = 0; i < count; i++) {
        pnn_form form = pnn_frame_get(flow->top, graph->outputs[i].tensor).form;
        pnn_request_report_shape(request, i, &form.shape);
    }
    PNN_TRY(pnn_request_check_outputs(request, error));
    for (size_t i = 0; i < count; i++) PNN_TRY(deliver_output(flow, request, i, error));
    for (size_t i = count; i < graph->output_count; i++) {
        const pnn_port *port = &graph->outputs[i];
        pnn_form form = pnn_frame_get(flow->top, port->tensor).form;
        void *next;
        PNN_TRY(pnn_state_reserve(&context->variables, port->variable, &form.shape, &next, error));
        pnn_copy_dense(next, &form, port->tensor->info.type);
    }
    if (!request->forbid_copies || request->report.bytes_copied == 0) return PNN_OK;
    return pnn_fail(
        error, PNN_COPY_FORBIDDEN,
        "a branch, a loop or a shape that the run decides needed a copy, which is forbidden");
}
