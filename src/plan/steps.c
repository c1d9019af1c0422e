#include <string.h>

#include "base/sizes.h"
#include "plan/planner.h"

enum {
    /* Handing work to other threads and waiting for them takes about a microsecond, and moving the
     * operands between their caches takes more. */
    SHORTEST_DIVIDED_NS = 8000,
    SHORTEST_TASK_NS = 2000,
    MOST_TASKS_PER_THREAD = 8,
};

size_t pnn_planner_threads(const pnn_planner *planner) { return planner->plan->key.threads; }

pnn_status pnn_planner_allocate(pnn_planner *planner, size_t bytes, void **memory,
                                pnn_error *error) {
    pnn_arena *arena = &planner->plan->arena;
    PNN_TRY(pnn_check_memory_limit(arena->environment, pnn_add_sizes(arena->bytes, bytes),
                                   "the plan", error));
    *memory = pnn_arena_allocate(arena, bytes, 1);
    return *memory ? PNN_OK : pnn_out_of_memory(error);
}

static pnn_status check_spec(pnn_planner *planner, const pnn_step_spec *spec, pnn_error *error) {
    if (!spec->name || !spec->execute || !spec->operands || spec->output_count == 0 ||
        (spec->node_count && !spec->nodes) || (spec->config_bytes && !spec->config))
        return pnn_fail(error, PNN_BACKEND_FAILED, "a step is not fully specified");
    for (size_t i = 0; i < spec->input_count + spec->output_count; i++) {
        const pnn_tensor *operand = spec->operands[i];
        bool is_input = i < spec->input_count;
        if (!operand && is_input) continue;
        if (!operand || (pnn_tensor_elements(operand) > 0 &&
                         pnn_storage_of(planner, operand)->is_written != is_input))
            return pnn_fail(error, PNN_BACKEND_FAILED, "step '%s': operand %zu is %s", spec->name,
                            i, is_input ? "not yet computed" : "missing or already computed");
        pnn_storage_of(planner, operand)->is_written = true;
    }
    return PNN_OK;
}

static void divide(pnn_step *step, size_t threads) {
    const pnn_step_spec *spec = &step->spec;
    step->threads = spec->units > 1 && spec->cost_ns >= SHORTEST_DIVIDED_NS ? threads : 1;
    size_t tasks = pnn_min(spec->cost_ns / SHORTEST_TASK_NS, threads * MOST_TASKS_PER_THREAD);
    step->grain = pnn_max(spec->units / pnn_max(tasks, 1), 1);
}

static pnn_status keep_spec(pnn_step *step, pnn_arena *arena, pnn_error *error) {
    pnn_step_spec *spec = &step->spec;
    spec->units = pnn_max(spec->units, 1);
    spec->nodes = pnn_arena_copy(arena, spec->nodes, spec->node_count, sizeof(void *));
    spec->operands = pnn_arena_copy(arena, spec->operands, spec->input_count + spec->output_count,
                                    sizeof(void *));
    void *config = pnn_arena_allocate(arena, pnn_max(spec->config_bytes, PNN_ALIGNMENT), 1);
    const pnn_node_info **nodes = pnn_arena_array(arena, const pnn_node_info *, spec->node_count);
    if (!spec->nodes || !spec->operands || !config || !nodes) return pnn_out_of_memory(error);
    spec->config = spec->config_bytes ? memcpy(config, spec->config, spec->config_bytes) : config;

    step->info = (pnn_step_info){.name = spec->name,
                                 .backend = step->device ? step->device->info.name : NULL,
                                 .node_count = spec->node_count,
                                 .nodes = nodes,
                                 .shape = spec->operands[spec->input_count]->info.shape};
    for (size_t i = 0; i < spec->node_count; i++) {
        nodes[i] = &spec->nodes[i]->info;
        step->info.multiply_adds += pnn_node_multiply_adds(spec->nodes[i]);
    }
    return PNN_OK;
}

static pnn_status append_step(pnn_planner *planner, const pnn_step_spec *spec, pnn_error *error) {
    pnn_plan *plan = planner->plan;
    pnn_step step = {.spec = *spec, .device = planner->device, .first_slot = plan->slot_count};
    PNN_TRY(keep_spec(&step, &plan->arena, error));
    divide(&step, plan->key.threads);
    pnn_step *steps = pnn_arena_grow(&plan->arena, plan->steps, plan->info.step_count, sizeof step);
    if (!steps) return pnn_out_of_memory(error);
    plan->steps = steps;
    plan->steps[plan->info.step_count++] = step;
    plan->slot_count += spec->input_count + spec->output_count;
    return PNN_OK;
}

pnn_status pnn_planner_add_step(pnn_planner *planner, const pnn_step_spec *spec, pnn_error *error) {
    pnn_step_spec ours;
    PNN_TRY(pnn_read_sized(&ours, sizeof ours, spec, "pnn_step_spec", error));
    PNN_TRY(check_spec(planner, &ours, error));
    return append_step(planner, &ours, error);
}

static pnn_status copy_bytes(const pnn_task *task, pnn_error *error) {
    (void)error;
    memcpy((char *)task->slots[1] + task->begin, (const char *)task->slots[0] + task->begin,
           task->end - task->begin);
    return PNN_OK;
}

/* The copy's destination is a tensor of its own, which lies in the output's binding. */
static pnn_status finish_output(pnn_planner *planner, size_t index, pnn_error *error) {
    pnn_plan *plan = planner->plan;
    const pnn_port *port = &plan->graph.outputs[index];
    const pnn_storage *source = pnn_storage_of(planner, port->tensor);
    size_t binding = plan->graph.input_count + index;
    size_t bytes = pnn_tensor_bytes(port->tensor);
    if (!source->is_written)
        return pnn_fail(error, PNN_BACKEND_FAILED, "no step computes output '%s'", port->name);
    if (bytes == 0 ||
        (source->location.kind == PNN_IN_BINDING && source->location.binding == binding))
        return PNN_OK;

    pnn_tensor *destination = pnn_arena_copy(&plan->arena, port->tensor, 1, sizeof *destination);
    if (!destination) return pnn_out_of_memory(error);
    destination->index = plan->graph.tensor_count + index;
    pnn_storage *storage = &planner->storage[destination->index];
    *storage = (pnn_storage){.owner = storage, .location = {PNN_IN_BINDING, .binding = binding}};
    plan->info.bytes_copied += bytes;
    if (!plan->first_copied_output) plan->first_copied_output = port->name;
    return append_step(
        planner,
        &(pnn_step_spec){.name = "copy",
                         .operands = (const pnn_tensor *[]){port->tensor, destination},
                         .input_count = 1,
                         .output_count = 1,
                         .units = bytes,
                         .cost_ns = bytes / 16,
                         .real_time = true,
                         .execute = copy_bytes},
        error);
}

pnn_status pnn_plan_steps(pnn_planner *planner, pnn_error *error) {
    const pnn_graph *graph = &planner->plan->graph;
    for (size_t begin = 0, end = 0; begin < graph->node_count; begin = end) {
        const pnn_device *device = planner->device = graph->nodes[begin]->device;
        while (end < graph->node_count && graph->nodes[end]->device == device) end++;
        pnn_status status =
            device->backend.plan(device->handle, (const pnn_node *const *)graph->nodes + begin,
                                 end - begin, planner, error);
        if (status == PNN_OK) continue;
        pnn_error_prefix(error, "backend '%s': ", device->info.name);
        return status;
    }
    planner->device = NULL;
    for (size_t i = 0; i < graph->output_count; i++) PNN_TRY(finish_output(planner, i, error));
    return PNN_OK;
}
