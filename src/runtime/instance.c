#include "runtime/instance.h"

pnn_status pnn_instance_create(pnn_plan *plan, pnn_instance **instance, pnn_error *error) {
    size_t step_count = plan->info.step_count;
    size_t binding_count = plan->graph.input_count + plan->graph.output_count;
    size_t bytes = sizeof(pnn_instance) + step_count * sizeof(pnn_step_time) +
                   (plan->slot_count + step_count + binding_count) * sizeof(void *);
    pnn_instance *made = *instance = pnn_allocate_zeroed(plan->arena.environment, bytes);
    if (!made) {
        pnn_plan_release(plan);
        return pnn_out_of_memory(error);
    }
    made->plan = plan;
    made->bytes = bytes;
    made->times = (pnn_step_time *)(made + 1);
    made->slots = (void **)(made->times + step_count);
    made->data = made->slots + plan->slot_count;
    made->bindings = made->data + step_count;
    return PNN_OK;
}

void pnn_instance_destroy(pnn_instance *instance) {
    if (!instance) return;
    pnn_plan *plan = instance->plan;
    for (size_t i = instance->created; i-- > 0;)
        if (plan->steps[i].spec.destroy) plan->steps[i].spec.destroy(instance->data[i]);
    pnn_free(plan->arena.environment, instance, instance->bytes);
    pnn_plan_release(plan);
}

static void move_slot(pnn_instance *instance, size_t slot, void *address) {
    size_t index = instance->plan->slots[slot].step;
    const pnn_step *step = &instance->plan->steps[index];
    instance->slots[slot] = address;
    if (step->spec.update)
        step->spec.update(instance->data[index], slot - step->first_slot, address);
}

pnn_status pnn_instance_create_data(pnn_instance *instance, pnn_error *error) {
    const pnn_plan *plan = instance->plan;
    for (; instance->created < plan->info.step_count; instance->created++) {
        const pnn_step *step = &plan->steps[instance->created];
        if (step->spec.create)
            PNN_TRY(step->spec.create(step->device->handle, step->spec.config,
                                      &instance->data[instance->created], error));
        for (size_t i = 0; i < step->spec.input_count; i++) {
            const pnn_location *location = &plan->slots[step->first_slot + i].location;
            if (location->kind == PNN_IN_CONSTANT)
                move_slot(instance, step->first_slot + i, (void *)location->constant);
        }
    }
    return PNN_OK;
}

void pnn_instance_set_arena(pnn_instance *instance, char *arena) {
    const pnn_plan *plan = instance->plan;
    if (instance->arena == arena) return;
    instance->arena = arena;
    for (size_t i = 0; i < plan->slot_count; i++)
        if (plan->slots[i].location.kind == PNN_IN_ARENA)
            move_slot(instance, i, arena + plan->slots[i].location.offset);
}

void pnn_instance_set_binding(pnn_instance *instance, size_t binding, void *address) {
    const pnn_plan *plan = instance->plan;
    if (instance->bindings[binding] == address) return;
    instance->bindings[binding] = address;
    for (size_t i = plan->binding_slots[binding]; i != PNN_NO_SLOT; i = plan->slots[i].next)
        move_slot(instance, i, address);
}
