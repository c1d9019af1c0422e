/* The checks of a whole request, which come before any kernel runs. */
#include "runtime/request.h"

pnn_status pnn_request_check_bound(const pnn_request *request, pnn_error *error) {
    for (size_t i = 0; i < pnn_binding_count(request->graph); i++)
        if (!request->regions[i].is_bound)
            return pnn_at_binding(pnn_fail(error, PNN_INVALID_ARGUMENT, "it is missing"),
                                  request->graph, i, error);
    return PNN_OK;
}

static bool overlap(const pnn_region *a, const pnn_region *b) {
    if (!a->span || !b->span) return false;
    uintptr_t first = (uintptr_t)a->data;
    uintptr_t second = (uintptr_t)b->data;
    return (first < second + b->span && second < first + a->span) ||
           (a->buffer && b->buffer &&
            pnn_buffers_overlap(a->buffer, a->offset, a->span, b->buffer, b->offset, b->span));
}

static pnn_status check_output(pnn_request *request, size_t index, pnn_error *error) {
    const pnn_graph *graph = request->graph;
    pnn_region *region = &request->regions[index];
    const pnn_form *form = &request->forms[index];
    const pnn_shape *shape = &request->output_shapes[index - graph->input_count];
    if (region->has_shape && !pnn_shape_matches(&form->shape, shape))
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "the shape is %s, and must be %s",
                        pnn_shape_text(&form->shape).text, pnn_shape_text(shape).text);
    region->span = pnn_shape_is_open(shape) ? region->length
                                            : request->output_lengths[index - graph->input_count];
    if (form->held) region->span = 0;
    if (region->length < region->span)
        return pnn_fail(error, PNN_OUTPUT_TOO_SMALL, "the length is %zu bytes, and %s needs %zu",
                        region->length, pnn_shape_text(shape).text, region->span);
    for (size_t other = 0; region->span && other < index; other++)
        if (overlap(region, &request->regions[other]))
            return pnn_fail(error, PNN_INVALID_ARGUMENT, "it overlaps %s '%s'",
                            other < graph->input_count ? "input" : "output",
                            pnn_binding_port(graph, other)->name);
    return PNN_OK;
}

static const char *why_copied(const pnn_form *form) {
    if (form->misaligned) return "it is not aligned to its elements";
    if (form->row_stride) return "a node that reads it cannot skip its rows' padding";
    return "it is an input, a constant or another output";
}

static pnn_status check_copies(const pnn_request *request, const pnn_plan *plan, size_t index,
                               pnn_error *error) {
    if (request->forbid_copies && plan->bindings[index].is_copied)
        return pnn_fail(error, PNN_COPY_FORBIDDEN, "%s, so it needs a copy, which is forbidden",
                        why_copied(&request->forms[index]));
    if (plan->space_count == 1) return PNN_OK;

    pnn_buffer *buffer = request->regions[index].buffer;
    for (size_t i = plan->bindings[index].first_slot; i != PNN_NO_SLOT; i = plan->slots[i].next) {
        const pnn_device *device = plan->spaces[plan->slots[i].location.space].device;
        if (!device) continue;
        if (buffer)
            PNN_TRY(pnn_buffer_import(buffer, request->network->environment, device, error));
        if (request->forbid_copies && request->regions[index].span &&
            !pnn_buffer_find_import(buffer, device))
            return pnn_fail(
                error, PNN_COPY_FORBIDDEN,
                "it is not in a buffer that backend '%s' can import, so it needs a copy, "
                "which is forbidden",
                device->info.name);
    }
    return PNN_OK;
}

pnn_status pnn_request_check_outputs(pnn_request *request, pnn_error *error) {
    const pnn_graph *graph = request->graph;
    for (size_t i = graph->input_count; i < graph->input_count + pnn_public_outputs(graph); i++)
        PNN_TRY(pnn_at_binding(check_output(request, i, error), graph, i, error));
    return PNN_OK;
}

pnn_status pnn_request_check(pnn_request *request, const pnn_plan *plan, pnn_error *error) {
    const pnn_graph *graph = request->graph;
    PNN_TRY(pnn_request_check_outputs(request, error));
    for (size_t i = 0; i < (plan->is_whole ? pnn_binding_count(graph) : graph->input_count); i++)
        if (!request->forms[i].is_private)
            PNN_TRY(pnn_at_binding(check_copies(request, plan, i, error), graph, i, error));
    request->is_checked = !plan->info.shapes_vary;
    return PNN_OK;
}

pnn_status pnn_request_check_apart(const pnn_request *request, const pnn_region *memory,
                                   pnn_error *error) {
    for (size_t i = 0; i < pnn_binding_count(request->graph); i++)
        if (overlap(&request->regions[i], memory))
            return pnn_at_binding(
                pnn_fail(error, PNN_INVALID_ARGUMENT, "it overlaps the context's working memory"),
                request->graph, i, error);
    return PNN_OK;
}
