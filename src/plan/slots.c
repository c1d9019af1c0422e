#include "plan/planner.h"

pnn_status pnn_plan_slots(pnn_planner *planner, pnn_error *error) {
    pnn_plan *plan = planner->plan;
    size_t binding_count = plan->graph.input_count + plan->graph.output_count;
    plan->slots = pnn_arena_array(&plan->arena, pnn_slot, plan->slot_count);
    plan->binding_slots = pnn_arena_array(&plan->arena, size_t, binding_count);
    if (!plan->slots || !plan->binding_slots) return pnn_out_of_memory(error);
    for (size_t i = 0; i < binding_count; i++) plan->binding_slots[i] = PNN_NO_SLOT;

    for (size_t s = 0; s < plan->info.step_count; s++) {
        const pnn_step *step = &plan->steps[s];
        for (size_t i = 0; i < step->spec.input_count + step->spec.output_count; i++) {
            const pnn_tensor *operand = step->spec.operands[i];
            pnn_slot *slot = &plan->slots[step->first_slot + i];
            *slot = (pnn_slot){.step = s, .next = PNN_NO_SLOT};
            if (operand) slot->location = pnn_storage_of(planner, operand)->location;
            if (slot->location.kind != PNN_IN_BINDING) continue;
            slot->next = plan->binding_slots[slot->location.binding];
            plan->binding_slots[slot->location.binding] = step->first_slot + i;
        }
    }
    return PNN_OK;
}
