/* A unit of work is an element of the output. In place, only the update is written. */
#include "ops/movement/update_slice.h"

#include "backends/cpu/cpu.h"
#include "ops/movement/walk.h"

typedef struct update_step {
    const pnn_node *node;
    size_t element_bytes;
    /* The update is runs of elements. From the first, this walks to each one's place. */
    pnn_walk places;
    size_t runs;
    size_t run_length;
} update_step;

/* The places rise, so a bisection finds the first run that ends after `offset`. */
static size_t first_run_after(const update_step *step, size_t origin, size_t offset) {
    size_t low = 0;
    for (size_t high = offset > origin ? step->runs : 0; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (origin + pnn_walk_seek(&step->places, middle).offset + step->run_length <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static pnn_status execute(const pnn_task *task, pnn_error *error) {
    (void)error;
    const update_step *step = task->config;
    size_t size = step->element_bytes;
    char *output = task->slots[3];
    if (output != task->slots[0])
        memcpy(output + task->begin * size, (const char *)task->slots[0] + task->begin * size,
               (task->end - task->begin) * size);
    if (step->runs == 0) return PNN_OK;

    const pnn_shape *shape = &pnn_output(step->node)->shape;
    size_t origin = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        origin = origin * (size_t)shape->dims[axis] +
                 (size_t)pnn_update_start(step->node, task->slots[2], axis);
    size_t run = first_run_after(step, origin, task->begin);
    pnn_cursor place = pnn_walk_seek(&step->places, run);
    for (; run < step->runs && origin + place.offset < task->end; run++) {
        size_t start = origin + place.offset;
        size_t begin = pnn_max(start, task->begin);
        size_t end = pnn_min(start + step->run_length, task->end);
        memcpy(output + begin * size,
               (const char *)task->slots[1] + (run * step->run_length + begin - start) * size,
               (end - begin) * size);
        pnn_walk_advance(&step->places, &place);
    }
    return PNN_OK;
}

static pnn_status plan(const pnn_cpu_planner *cpu, const pnn_cpu_group *group, pnn_error *error) {
    const pnn_node *node = group->node;
    const pnn_tensor_info *output = pnn_output(node);
    const pnn_shape *update = &pnn_input(node, 1)->shape;
    update_step step = {
        .node = node, .element_bytes = pnn_type_size(output->type), .run_length = 1};
    pnn_walk *places = &step.places;
    for (int axis = 0; axis < update->rank; axis++)
        pnn_walk_add(places, update->dims[axis], pnn_axis_stride(&output->shape, axis));
    if (places->rank > 0 && places->strides[places->rank - 1] == 1)
        step.run_length = places->sizes[--places->rank];
    step.runs = (size_t)pnn_shape_elements(update) / pnn_max(step.run_length, 1);
    size_t elements = (size_t)pnn_shape_elements(&output->shape);
    return pnn_cpu_add_step(
        cpu, node, 3,
        (pnn_step_spec){.in_place_inputs = 1,
                        .config = &step,
                        .config_bytes = sizeof step,
                        .units = elements,
                        .cost_ns = 4 * step.runs + pnn_moving_ns(1, elements * step.element_bytes),
                        .execute = execute},
        error);
}

static bool handles(const pnn_node *node) { return node->op == &pnn_op_update_slice; }

const pnn_cpu_op pnn_cpu_update_slice = {.handles = handles, .plan = plan};
