/* The runtime's own steps, which move a tensor when it does not lie where it is needed. */
#include <string.h>

#include "plan/planner.h"

pnn_status pnn_new_replica(pnn_planner *planner, pnn_location location, size_t bytes,
                           pnn_replica **replica, pnn_error *error) {
    *replica = pnn_arena_array(&planner->temporary, pnn_replica, 1);
    if (!*replica) return pnn_out_of_memory(error);
    **replica = (pnn_replica){.location = location, .bytes = bytes, .is_written = bytes == 0};
    return PNN_OK;
}

/* A unit of work is a row, or a byte if the source is dense. */
typedef struct copy_step {
    size_t unit_bytes;
    size_t source_stride;
} copy_step;

static pnn_status copy_units(const pnn_task *task, pnn_error *error) {
    (void)error;
    const copy_step *step = task->config;
    size_t at_once = step->source_stride == step->unit_bytes ? task->end - task->begin : 1;
    for (size_t unit = task->begin; unit < task->end; unit += at_once)
        memcpy((char *)task->slots[1] + unit * step->unit_bytes,
               (const char *)task->slots[0] + unit * step->source_stride,
               at_once * step->unit_bytes);
    return PNN_OK;
}

static pnn_step *last_step(const pnn_planner *planner) {
    return &planner->plan->steps[planner->plan->info.step_count - 1];
}

static pnn_status add_move(pnn_planner *planner, enum pnn_step_kind kind, pnn_step_spec spec,
                           const pnn_tensor *tensor, pnn_replica *from, pnn_replica *to,
                           pnn_error *error) {
    spec.name = kind == PNN_COPY ? "copy" : kind == PNN_UPLOAD ? "upload" : "download";
    spec.operands = (const pnn_tensor *[]){tensor, tensor};
    spec.input_count = spec.output_count = 1;
    to->is_written = true;
    PNN_TRY(pnn_append_step(planner, kind, &spec, (pnn_replica *[]){from, to}, error));
    last_step(planner)->moves_binding = pnn_storage_of(planner, tensor)->is_binding;
    return PNN_OK;
}

/* A copy is on account of one binding, and is strided if that is. */
static pnn_status add_copy(pnn_planner *planner, size_t binding, pnn_replica *from, pnn_replica *to,
                           pnn_error *error) {
    pnn_plan *plan = planner->plan;
    const pnn_tensor *tensor = pnn_binding_port(&plan->graph, binding)->tensor;
    const pnn_form *form = &plan->forms[binding];
    copy_step step = {1, 1};
    if (form->row_stride)
        step = (copy_step){(size_t)pnn_shape_product(&form->shape, 2, 4) *
                               pnn_type_size(tensor->info.type),
                           form->row_stride};
    PNN_TRY(add_move(planner, PNN_COPY,
                     (pnn_step_spec){.config = &step,
                                     .config_bytes = sizeof step,
                                     .units = to->bytes / step.unit_bytes,
                                     .cost_ns = to->bytes / 8,
                                     .real_time = true,
                                     .execute = copy_units},
                     tensor, from, to, error));
    /* A segment's output may be a view of the caller's input. */
    if (!plan->is_whole && from->location.kind == PNN_IN_BINDING) binding = from->location.binding;
    bool is_counted = !plan->forms[binding].is_private;
    last_step(planner)->moves_binding = plan->bindings[binding].is_copied = is_counted;
    if (is_counted) plan->info.bytes_copied += to->bytes;
    return PNN_OK;
}

static pnn_status make_dense(pnn_planner *planner, const pnn_tensor *tensor, pnn_error *error) {
    pnn_storage *storage = pnn_storage_of(planner, tensor);
    pnn_replica *dense = &storage->dense;
    if (dense->is_written) return PNN_OK;
    if (storage->input)
        return add_copy(planner, storage->input->location.binding, storage->input, dense, error);
    for (pnn_replica *source = dense->next; source; source = source->next)
        if (source->is_written)
            return add_move(planner, PNN_DOWNLOAD, (pnn_step_spec){0}, tensor, source, dense,
                            error);
    return pnn_fail(error, PNN_BACKEND_FAILED, "tensor '%s' is not yet computed",
                    tensor->info.name);
}

static pnn_status find_replica(pnn_planner *planner, const pnn_tensor *tensor,
                               pnn_replica **replica, pnn_error *error) {
    pnn_replica *dense = &pnn_storage_of(planner, tensor)->dense;
    *replica = dense;
    if (planner->space == 0) return PNN_OK;
    for (*replica = dense->next; *replica; *replica = (*replica)->next)
        if ((*replica)->location.space == planner->space) return PNN_OK;
    pnn_location location = {.kind = dense->location.kind == PNN_IN_BINDING ? PNN_IN_MIRROR
                                                                            : PNN_IN_ARENA,
                             .space = planner->space,
                             .binding = dense->location.binding};
    PNN_TRY(pnn_new_replica(planner, location, dense->bytes, replica, error));
    (*replica)->next = dense->next;
    dense->next = *replica;
    return PNN_OK;
}

pnn_status pnn_replica_to_write(pnn_planner *planner, const pnn_tensor *tensor,
                                pnn_replica **replica, pnn_error *error) {
    const pnn_storage *storage = pnn_storage_of(planner, tensor);
    for (const pnn_replica *other = &storage->dense; other; other = other->next)
        if (storage->input || (other->is_written && other->bytes))
            return pnn_fail(error, PNN_BACKEND_FAILED, "tensor '%s' is already computed",
                            tensor->info.name);
    return find_replica(planner, tensor, replica, error);
}

static pnn_status upload_constant(pnn_planner *planner, const void *data, pnn_replica *replica,
                                  pnn_error *error) {
    pnn_plan *plan = planner->plan;
    void *memory;
    PNN_TRY(pnn_upload(&plan->constants, &plan->arena, planner->device, data, replica->bytes,
                       &memory, error));
    replica->location =
        (pnn_location){.kind = PNN_IN_CONSTANT, .space = planner->space, .constant = memory};
    replica->is_written = true;
    return PNN_OK;
}

pnn_status pnn_replica_to_read(pnn_planner *planner, const pnn_tensor *tensor, bool may_be_strided,
                               pnn_replica **replica, pnn_error *error) {
    pnn_storage *storage = pnn_storage_of(planner, tensor);
    if (may_be_strided && tensor->row_stride) {
        *replica = storage->input;
        if (planner->space == 0) return PNN_OK;
        return pnn_fail(error, PNN_BACKEND_FAILED, "only ordinary memory can be strided");
    }
    if (tensor->is_constant && !tensor->data && planner->space != 0)
        return pnn_fail(error, PNN_BACKEND_FAILED, "tensor '%s' was absorbed", tensor->info.name);
    PNN_TRY(find_replica(planner, tensor, replica, error));
    if ((*replica)->is_written) return PNN_OK;
    if (storage->dense.location.kind == PNN_IN_CONSTANT)
        return upload_constant(planner, storage->dense.location.constant, *replica, error);
    PNN_TRY(make_dense(planner, tensor, error));
    if (*replica == &storage->dense) return PNN_OK;
    return add_move(planner, PNN_UPLOAD, (pnn_step_spec){0}, tensor, &storage->dense, *replica,
                    error);
}

static pnn_status plan_output(pnn_planner *planner, size_t binding, pnn_error *error) {
    const pnn_plan *plan = planner->plan;
    const pnn_tensor *tensor = pnn_binding_port(&plan->graph, binding)->tensor;
    PNN_TRY(make_dense(planner, tensor, error));
    pnn_replica *result = &pnn_storage_of(planner, tensor)->dense;
    const pnn_location *at = &result->location;
    bool held = plan->forms[binding].held;
    bool is_there =
        held ? at->kind == PNN_IN_ARENA : at->kind == PNN_IN_BINDING && at->binding == binding;
    if (!is_there && result->bytes) {
        pnn_replica *source = result;
        PNN_TRY(pnn_new_replica(
            planner, held ? (pnn_location){.kind = PNN_IN_ARENA} : pnn_in_binding(binding),
            source->bytes, &result, error));
        PNN_TRY(add_copy(planner, binding, source, result, error));
    }
    if (held) {
        result->is_held = true;
        planner->held[binding - plan->graph.input_count] = result;
    }
    return PNN_OK;
}

pnn_status pnn_plan_outputs(pnn_planner *planner, pnn_error *error) {
    const pnn_graph *graph = &planner->plan->graph;
    for (size_t i = graph->input_count; i < pnn_binding_count(graph); i++)
        PNN_TRY(plan_output(planner, i, error));
    return PNN_OK;
}
