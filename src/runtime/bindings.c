/* Binding memory to a request, and the checks that come before any kernel runs. */
#include <string.h>

#include "runtime/request.h"

static pnn_status find_binding(const pnn_graph *graph, bool is_output, const pnn_binding *binding,
                               size_t *found, pnn_error *error) {
    size_t first = is_output ? graph->input_count : 0;
    size_t count = is_output ? graph->output_count : graph->input_count;
    const char *kind = is_output ? "output" : "input";
    if (!binding->name) {
        *found = first + binding->index;
        if (binding->index < count) return PNN_OK;
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "there is no %s %zu; the model has %zu", kind,
                        binding->index, count);
    }
    for (*found = first; *found < first + count; ++*found)
        if (strcmp(pnn_binding_port(graph, *found)->name, binding->name) == 0) return PNN_OK;
    pnn_error_set(error, "there is no %s '%s'; the model has", kind, binding->name);
    for (size_t i = 0; i < count; i++)
        pnn_error_append(error, "%s '%s'", i ? "," : "", pnn_binding_port(graph, first + i)->name);
    if (count == 0) pnn_error_append(error, " none");
    return PNN_INVALID_ARGUMENT;
}

static size_t bytes_at(const pnn_tensor_info *info, const pnn_shape *shape) {
    return (size_t)pnn_shape_elements(shape) * pnn_type_size(info->type);
}

static pnn_status check_binding(const pnn_tensor_info *info, bool is_output,
                                const pnn_binding *binding, pnn_error *error) {
    if (binding->type && binding->type != info->type)
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "the type is %s, and must be %s",
                        pnn_type_name(binding->type), pnn_type_name(info->type));
    const pnn_shape *shape = binding->shape;
    if (shape && (!pnn_shape_is_valid(shape) || pnn_shape_is_open(shape)))
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "the shape %s is open, negative or too large",
                        pnn_shape_text(shape).text);
    if (shape && !pnn_shape_matches(shape, &info->shape))
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "the shape is %s, and must be %s",
                        pnn_shape_text(shape).text, pnn_shape_text(&info->shape).text);
    if (binding->length && !binding->data)
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "the address is NULL");
    if (binding->length > UINTPTR_MAX - (uintptr_t)binding->data)
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "the length passes the end of memory");
    size_t size = pnn_type_size(info->type);
    if (size && (uintptr_t)binding->data & (size - 1))
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "the address is not a multiple of %zu", size);
    if (is_output) return PNN_OK;

    size_t bytes = bytes_at(info, shape ? shape : info->default_shape);
    if (shape ? binding->length >= bytes : binding->length == bytes) return PNN_OK;
    return pnn_fail(error, PNN_INVALID_ARGUMENT, "the length is %zu bytes, and %s %s needs %zu",
                    binding->length, pnn_type_name(info->type),
                    pnn_shape_text(shape ? shape : info->default_shape).text, bytes);
}

static void apply_binding(pnn_request *request, size_t index, const pnn_binding *binding) {
    pnn_region *region = &request->regions[index];
    region->is_bound = true;
    region->has_shape = binding->shape != NULL;
    region->data = binding->data;
    region->length = binding->length;
    if (binding->shape) request->shapes[index] = *binding->shape;
    if (index < request->graph->input_count) {
        const pnn_tensor_info *info = &request->graph->inputs[index].tensor->info;
        if (!binding->shape) request->shapes[index] = *info->default_shape;
        request->lengths[index] = bytes_at(info, &request->shapes[index]);
    }
    request->is_checked = false;
}

/* Goes through the list, either checking it or applying it. */
static pnn_status walk(pnn_request *request, bool is_output, const pnn_binding *bindings,
                       size_t count, bool apply, pnn_error *error) {
    const pnn_graph *graph = request->graph;
    const char *next = (const char *)bindings;
    for (size_t i = 0; i < count; i++, next += bindings->size) {
        pnn_binding binding;
        size_t index;
        PNN_TRY(pnn_read_sized(&binding, sizeof binding, next, "pnn_binding", error));
        PNN_TRY(find_binding(graph, is_output, &binding, &index, error));
        if (apply) {
            apply_binding(request, index, &binding);
            continue;
        }
        pnn_region *region = &request->regions[index];
        pnn_status status = region->named_in == request->bind_calls
                                ? pnn_fail(error, PNN_INVALID_ARGUMENT, "it is given twice")
                                : check_binding(&pnn_binding_port(graph, index)->tensor->info,
                                                is_output, &binding, error);
        region->named_in = request->bind_calls;
        if (status == PNN_OK) continue;
        pnn_error_at_binding(error, graph, index);
        return status;
    }
    return PNN_OK;
}

static pnn_status bind(pnn_request *request, bool is_output, const pnn_binding *bindings,
                       size_t count, pnn_error *error) {
    if (count && !bindings) return pnn_fail(error, PNN_INVALID_ARGUMENT, "`bindings` is NULL");
    PNN_TRY(pnn_request_enter(request, error));
    request->bind_calls++;
    pnn_status status = walk(request, is_output, bindings, count, false, error);
    if (status == PNN_OK) status = walk(request, is_output, bindings, count, true, error);
    pnn_request_leave(request);
    return status;
}

pnn_status pnn_request_bind_inputs(pnn_request *request, const pnn_binding *bindings, size_t count,
                                   pnn_error *error) {
    return bind(request, false, bindings, count, error);
}

pnn_status pnn_request_bind_outputs(pnn_request *request, const pnn_binding *bindings, size_t count,
                                    pnn_error *error) {
    return bind(request, true, bindings, count, error);
}

pnn_status pnn_request_check_bound(const pnn_request *request, pnn_error *error) {
    const pnn_graph *graph = request->graph;
    for (size_t i = 0; i < graph->input_count + graph->output_count; i++) {
        if (request->regions[i].is_bound) continue;
        pnn_error_set(error, "it is missing");
        pnn_error_at_binding(error, graph, i);
        return PNN_INVALID_ARGUMENT;
    }
    return PNN_OK;
}

static bool overlap(const pnn_request *request, size_t a, size_t b) {
    uintptr_t first = (uintptr_t)request->regions[a].data;
    uintptr_t second = (uintptr_t)request->regions[b].data;
    return request->lengths[a] && request->lengths[b] && first < second + request->lengths[b] &&
           second < first + request->lengths[a];
}

static pnn_status check_output(const pnn_request *request, size_t index, pnn_error *error) {
    const pnn_graph *graph = request->graph;
    const pnn_region *region = &request->regions[index];
    const pnn_shape *shape = &request->output_shapes[index - graph->input_count];
    if (region->has_shape && !pnn_shapes_equal(&request->shapes[index], shape))
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "the shape is %s, and must be %s",
                        pnn_shape_text(&request->shapes[index]).text, pnn_shape_text(shape).text);
    if (region->length < request->lengths[index])
        return pnn_fail(error, PNN_OUTPUT_TOO_SMALL, "the length is %zu bytes, and %s needs %zu",
                        region->length, pnn_shape_text(shape).text, request->lengths[index]);
    for (size_t other = 0; other < index; other++)
        if (overlap(request, index, other))
            return pnn_fail(error, PNN_INVALID_ARGUMENT, "it overlaps %s '%s'",
                            other < graph->input_count ? "input" : "output",
                            pnn_binding_port(graph, other)->name);
    return PNN_OK;
}

pnn_status pnn_request_check(pnn_request *request, const pnn_plan *plan, pnn_error *error) {
    const pnn_graph *graph = request->graph;
    for (size_t i = graph->input_count; i < graph->input_count + graph->output_count; i++) {
        pnn_status status = check_output(request, i, error);
        if (status == PNN_OK) continue;
        pnn_error_at_binding(error, graph, i);
        return status;
    }
    if (request->forbid_copies && plan->first_copied_output)
        return pnn_fail(error, PNN_COPY_FORBIDDEN,
                        "output '%s': it is an input, a constant or another output, so it needs a "
                        "copy, and the request forbids copies",
                        plan->first_copied_output);
    request->is_checked = true;
    return PNN_OK;
}
