/* The arena planner. A block is memory that is live over a run of steps: a tensor with those that
 * overwrite it in place, or a step's scratch. */
#include "base/sizes.h"
#include "plan/offsets.h"
#include "plan/planner.h"

typedef struct block_list {
    pnn_block *blocks;
    size_t count;
} block_list;

static size_t aligned(size_t bytes) {
    return pnn_add_sizes(bytes, PNN_ALIGNMENT - 1) / PNN_ALIGNMENT * PNN_ALIGNMENT;
}

static pnn_block *add_block(block_list *list, size_t space, size_t bytes, size_t step) {
    list->blocks[list->count] =
        (pnn_block){.space = space, .bytes = bytes, .first_step = step, .last_step = step};
    return &list->blocks[list->count++];
}

/* An input can be overwritten if it dies here, and every slot that reads it allows that. A mirror
 * may turn out to be the caller's own memory, and a block is then not what the step reads or
 * writes. */
static pnn_block *find_reusable(const pnn_step_spec *spec, pnn_replica *const *replicas,
                                size_t step) {
    const pnn_replica *output = replicas[spec->input_count];
    if (output->location.kind != PNN_IN_ARENA) return NULL;
    for (size_t i = 0; i < pnn_min(spec->input_count, 32); i++) {
        const pnn_replica *input = replicas[i];
        bool reusable = input && input->location.kind == PNN_IN_ARENA &&
                        input->bytes == output->bytes && input->last_step == step;
        for (size_t j = 0; reusable && j < spec->input_count; j++)
            if (replicas[j] == input) reusable = j < 32 && spec->in_place_inputs >> j & 1;
        if (reusable) return input->block;
    }
    return NULL;
}

/* A plan whose tensors are dumped keeps them all until their step ends. */
static size_t stage_of(const pnn_plan *plan, const pnn_step *step, size_t slot) {
    return step->spec.stages && !plan->key.unfused ? step->spec.stages[slot] : 0;
}

static size_t count_stages(const pnn_plan *plan, const pnn_step *step) {
    size_t last = 0;
    for (size_t i = 0; step->spec.stages && i < step->spec.input_count + step->spec.output_count;
         i++)
        last = pnn_max(last, stage_of(plan, step, i));
    return last + 1;
}

/* Here each stage counts as a step. Returns how many that makes. */
static size_t find_last_steps(const pnn_planner *planner) {
    const pnn_plan *plan = planner->plan;
    size_t now = 0;
    for (size_t s = 0; s < plan->info.step_count; now += count_stages(plan, &plan->steps[s++])) {
        const pnn_step *step = &plan->steps[s];
        for (size_t i = 0; i < step->spec.input_count + step->spec.output_count; i++) {
            pnn_replica *replica = planner->replicas[step->first_slot + i];
            if (!replica) continue;
            replica->last_step = replica->is_held
                                     ? SIZE_MAX
                                     : pnn_max(replica->last_step, now + stage_of(plan, step, i));
        }
    }
    return now;
}

static void make_blocks(const pnn_planner *planner, size_t end, block_list *list,
                        pnn_block **scratch) {
    const pnn_plan *plan = planner->plan;
    for (size_t s = 0, now = 0; s < plan->info.step_count; s++) {
        pnn_step *step = &plan->steps[s];
        for (size_t i = 0; i < step->spec.output_count; i++) {
            pnn_replica *const *replicas = planner->replicas + step->first_slot;
            pnn_replica *output = replicas[step->spec.input_count + i];
            if (output->location.kind == PNN_IN_BINDING || output->bytes == 0) continue;
            size_t written = now + stage_of(plan, step, step->spec.input_count + i);
            if (i == 0 && !step->spec.stages)
                output->block = find_reusable(&step->spec, replicas, now);
            if (!output->block)
                output->block =
                    add_block(list, output->location.space, aligned(output->bytes), written);
            output->block->first_step = pnn_min(output->block->first_step, written);
            output->block->last_step = pnn_min(output->last_step, end - 1);
        }
        step->scratch_stride = aligned(step->spec.scratch_bytes);
        if (step->scratch_stride)
            scratch[s] =
                add_block(list, 0, pnn_multiply_sizes(step->scratch_stride, step->threads), now);
        now += count_stages(plan, step);
        if (scratch[s]) scratch[s]->last_step = now - 1;
    }
}

pnn_status pnn_plan_memory(pnn_planner *planner, pnn_error *error) {
    pnn_plan *plan = planner->plan;
    size_t step_count = plan->info.step_count;
    size_t most = plan->slot_count + step_count;
    block_list list = {pnn_arena_array(&planner->temporary, pnn_block, most), 0};
    pnn_block **scratch = pnn_arena_array(&planner->temporary, pnn_block *, step_count);
    if (!list.blocks || !scratch) return pnn_out_of_memory(error);
    size_t stage_count = find_last_steps(planner);
    make_blocks(planner, stage_count, &list, scratch);

    PNN_TRY(pnn_assign_offsets(list.blocks, list.count, stage_count, &planner->temporary, error));
    for (size_t i = 0; i < list.count; i++) {
        const pnn_block *block = &list.blocks[i];
        size_t *end = &plan->spaces[block->space].arena_bytes;
        *end = pnn_max(*end, pnn_add_sizes(block->offset, block->bytes));
    }
    plan->info.arena_bytes = plan->spaces[0].arena_bytes;

    for (size_t i = 0; i < plan->slot_count; i++) {
        pnn_replica *replica = planner->replicas[i];
        if (replica && replica->block) replica->location.offset = replica->block->offset;
    }
    for (size_t i = 0; i < step_count; i++)
        if (scratch[i]) plan->steps[i].scratch_offset = scratch[i]->offset;
    for (size_t i = 0; i < plan->space_count; i++)
        PNN_TRY(pnn_check_memory_limit(plan->arena.environment, plan->spaces[i].arena_bytes,
                                       "the working memory", error));
    return PNN_OK;
}
