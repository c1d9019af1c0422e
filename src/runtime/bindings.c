/* Binding memory to a request, with the checks that need only the one binding. */
#include <string.h>

#include "base/sizes.h"
#include "runtime/request.h"

static pnn_status find_binding(const pnn_graph *graph, bool is_output, const pnn_binding *binding,
                               size_t *found, pnn_error *error) {
    size_t first = is_output ? graph->input_count : 0;
    size_t count = is_output ? pnn_public_outputs(graph) : pnn_public_inputs(graph);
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

static size_t row_bytes(pnn_type type, const pnn_shape *shape) {
    return (size_t)pnn_shape_product(shape, 2, 4) * pnn_type_size(type);
}

size_t pnn_input_span(pnn_type type, const pnn_form *form) {
    if (!form->row_stride) return (size_t)pnn_shape_elements(&form->shape) * pnn_type_size(type);
    size_t rows = (size_t)pnn_shape_product(&form->shape, 0, 2);
    return pnn_add_sizes(pnn_multiply_sizes(rows - 1, form->row_stride),
                         row_bytes(type, &form->shape));
}

void pnn_copy_dense(void *to, const pnn_form *from, pnn_type type) {
    size_t bytes = pnn_count_bytes(type, &from->shape);
    size_t rows = from->row_stride ? (size_t)pnn_shape_product(&from->shape, 0, 2) : 1;
    for (size_t row = 0; bytes && row < rows; row++)
        memcpy((char *)to + row * (bytes / rows), (const char *)from->data + row * from->row_stride,
               bytes / rows);
}

static pnn_status read_shape(const pnn_tensor_info *info, bool is_output,
                             const pnn_binding *binding, pnn_form *form, pnn_error *error) {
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
    form->shape = *(shape ? shape : is_output ? &info->shape : info->default_shape);
    form->row_stride = 0;
    if (!binding->row_stride) return PNN_OK;

    if (is_output || form->shape.rank != 4)
        return pnn_fail(error, PNN_INVALID_ARGUMENT,
                        "only an input of rank 4 may have a row stride");
    size_t bytes = row_bytes(info->type, &form->shape);
    if (binding->row_stride < bytes)
        return pnn_fail(error, PNN_INVALID_ARGUMENT,
                        "the row stride is %zu bytes, and a row has %zu", binding->row_stride,
                        bytes);
    if (binding->row_stride > bytes && bytes && pnn_shape_product(&form->shape, 0, 2) > 1)
        form->row_stride = binding->row_stride;
    return PNN_OK;
}

static pnn_status read_memory(bool is_output, const pnn_binding *binding, pnn_region *region,
                              pnn_error *error) {
    if (binding->held && (!is_output || binding->data || binding->buffer || binding->length))
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "only an output with no memory may be held");
    if (binding->buffer ? binding->data != NULL : binding->offset != 0)
        return pnn_fail(error, PNN_INVALID_ARGUMENT,
                        "give either `data`, or `buffer` and `offset`");
    *region = (pnn_region){.is_bound = true,
                           .has_shape = binding->shape != NULL,
                           .data = binding->data,
                           .length = binding->length,
                           .buffer = binding->buffer,
                           .offset = binding->offset};
    if (!binding->buffer) {
        if (binding->length && !binding->data)
            return pnn_fail(error, PNN_INVALID_ARGUMENT, "the address is NULL");
        if (binding->length > UINTPTR_MAX - (uintptr_t)binding->data)
            return pnn_fail(error, PNN_INVALID_ARGUMENT, "the length passes the end of memory");
        return PNN_OK;
    }
    const pnn_buffer_info *buffer = &binding->buffer->info;
    if (is_output && buffer->read_only)
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "its buffer is read-only");
    if (binding->offset > buffer->length || binding->length > buffer->length - binding->offset)
        return pnn_fail(error, PNN_INVALID_ARGUMENT,
                        "%zu bytes from %zu lie outside its buffer, which has %zu", binding->length,
                        binding->offset, buffer->length);
    region->data = (char *)buffer->data + binding->offset;
    if (!binding->length) region->length = buffer->length - binding->offset;
    return PNN_OK;
}

static pnn_status read_binding(const pnn_tensor_info *info, bool is_output,
                               const pnn_binding *binding, pnn_region *region, pnn_form *form,
                               pnn_error *error) {
    PNN_TRY(read_shape(info, is_output, binding, form, error));
    PNN_TRY(read_memory(is_output, binding, region, error));
    form->held = binding->held;
    form->is_private = false;
    form->data = region->data;
    size_t size = pnn_max(pnn_type_size(info->type), 1);
    form->misaligned = ((uintptr_t)region->data | form->row_stride) & (size - 1);
    if (is_output) return PNN_OK;

    /* With nothing else to go by, a longer length means that the caller has another shape in mind.
     */
    region->span = pnn_input_span(info->type, form);
    bool may_be_longer = binding->shape || binding->row_stride || !binding->length;
    if (may_be_longer ? region->length >= region->span : region->length == region->span)
        return PNN_OK;
    return pnn_fail(
        error, PNN_INVALID_ARGUMENT, "%s %zu bytes, and %s %s needs %zu",
        region->buffer && !binding->length ? "the rest of its buffer is" : "the length is",
        region->length, pnn_type_name(info->type), pnn_shape_text(&form->shape).text, region->span);
}

static void apply_binding(pnn_request *request, size_t index, const pnn_region *region,
                          const pnn_form *form) {
    pnn_buffer *previous = request->regions[index].buffer;
    if (region->buffer) pnn_retain(&region->buffer->references);
    request->regions[index] = *region;
    request->forms[index] = *form;
    request->is_checked = false;
    pnn_buffer_release(previous);
}

/* Goes through the list, checking it and perhaps applying it. */
static pnn_status walk(pnn_request *request, bool is_output, const pnn_binding *bindings,
                       size_t count, bool apply, pnn_error *error) {
    const pnn_graph *graph = request->graph;
    const char *next = (const char *)bindings;
    request->bind_calls++;
    for (size_t i = 0; i < count; i++, next += bindings->size) {
        const pnn_binding *binding = (const pnn_binding *)next;
        pnn_binding resized;
        if (binding->size != sizeof resized) {
            PNN_TRY(pnn_read_sized(&resized, sizeof resized, binding, "pnn_binding", error));
            binding = &resized;
        }
        size_t index;
        PNN_TRY(find_binding(graph, is_output, binding, &index, error));
        pnn_region region;
        pnn_form form;
        pnn_status status = request->regions[index].named_in == request->bind_calls
                                ? pnn_fail(error, PNN_INVALID_ARGUMENT, "it is given twice")
                                : read_binding(&pnn_binding_port(graph, index)->tensor->info,
                                               is_output, binding, &region, &form, error);
        if (status != PNN_OK) return pnn_at_binding(status, graph, index, error);
        if (apply) apply_binding(request, index, &region, &form);
        request->regions[index].named_in = request->bind_calls;
    }
    return PNN_OK;
}

static pnn_status bind(pnn_request *request, bool is_output, const pnn_binding *bindings,
                       size_t count, pnn_error *error) {
    if (count && !bindings) return pnn_fail(error, PNN_INVALID_ARGUMENT, "`bindings` is NULL");
    PNN_TRY(pnn_request_enter(request, error));
    /* A list of several must not be half applied. */
    pnn_status status =
        count > 1 ? walk(request, is_output, bindings, count, false, error) : PNN_OK;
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
