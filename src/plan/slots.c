#include "plan/planner.h"

pnn_status pnn_plan_slots(pnn_planner *planner, pnn_error *error) {
    pnn_plan *plan = planner->plan;
    const pnn_graph *graph = &plan->graph;
    plan->slots = pnn_arena_array(&plan->arena, pnn_slot, plan->slot_count);
    if (!plan->slots) return pnn_out_of_memory(error);
    for (size_t i = 0; i < pnn_binding_count(graph); i++)
        plan->bindings[i].first_slot = PNN_NO_SLOT;
    for (size_t i = 0; i < graph->output_count; i++)
        if (planner->held[i])
            plan->bindings[graph->input_count + i].held_offset = planner->held[i]->location.offset;

    for (size_t s = 0, index = 0; s < plan->info.step_count; s++) {
        const pnn_step_spec *spec = &plan->steps[s].spec;
        for (size_t end = index + spec->input_count + spec->output_count; index < end; index++) {
            pnn_slot *slot = &plan->slots[index];
            *slot = (pnn_slot){.step = s, .next = PNN_NO_SLOT};
            if (planner->replicas[index]) slot->location = planner->replicas[index]->location;
            if (slot->location.kind != PNN_IN_BINDING && slot->location.kind != PNN_IN_MIRROR)
                continue;
            slot->next = plan->bindings[slot->location.binding].first_slot;
            plan->bindings[slot->location.binding].first_slot = index;
        }
    }
    return PNN_OK;
}
