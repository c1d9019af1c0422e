/* The arena planner. A block is memory that is live over a run of steps: a tensor with those that
 * overwrite it in place, or a step's scratch. The largest are placed first, each in the tightest
 * gap among the blocks that are live at the same time. */
#include <stdlib.h>

#include "base/sizes.h"
#include "plan/planner.h"

typedef struct pnn_block {
    size_t space;
    size_t bytes;
    size_t first_step;
    size_t last_step;
    size_t offset;
    struct pnn_block *above; /* Placed blocks, in order of offset. */
} pnn_block;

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

static void find_last_steps(const pnn_planner *planner) {
    const pnn_plan *plan = planner->plan;
    for (size_t s = 0; s < plan->info.step_count; s++) {
        const pnn_step *step = &plan->steps[s];
        for (size_t i = 0; i < step->spec.input_count + step->spec.output_count; i++) {
            pnn_replica *replica = planner->replicas[step->first_slot + i];
            if (replica) replica->last_step = replica->is_held ? SIZE_MAX : s;
        }
    }
}

static void make_blocks(const pnn_planner *planner, block_list *list, pnn_block **scratch) {
    const pnn_plan *plan = planner->plan;
    find_last_steps(planner);
    for (size_t s = 0; s < plan->info.step_count; s++) {
        pnn_step *step = &plan->steps[s];
        pnn_replica *const *replicas = planner->replicas + step->first_slot;
        for (size_t i = 0; i < step->spec.output_count; i++) {
            pnn_replica *output = replicas[step->spec.input_count + i];
            if (output->location.kind == PNN_IN_BINDING || output->bytes == 0) continue;
            output->block = i == 0 ? find_reusable(&step->spec, replicas, s) : NULL;
            if (!output->block)
                output->block = add_block(list, output->location.space, aligned(output->bytes), s);
            output->block->last_step = output->last_step;
        }
        step->scratch_stride = aligned(step->spec.scratch_bytes);
        if (step->scratch_stride)
            scratch[s] =
                add_block(list, 0, pnn_multiply_sizes(step->scratch_stride, step->threads), s);
    }
}

static int largest_then_earliest(const void *a, const void *b) {
    const pnn_block *first = *(const pnn_block *const *)a;
    const pnn_block *second = *(const pnn_block *const *)b;
    if (first->bytes != second->bytes) return first->bytes < second->bytes ? 1 : -1;
    return (first > second) - (first < second);
}

static void place(pnn_block *block, pnn_block **lowest) {
    size_t free_from = 0;
    size_t tightest = SIZE_MAX;
    for (const pnn_block *other = *lowest; other; other = other->above) {
        if (other->last_step < block->first_step || other->first_step > block->last_step) continue;
        size_t gap = other->offset > free_from ? other->offset - free_from : 0;
        if (gap >= block->bytes && gap < tightest) {
            tightest = gap;
            block->offset = free_from;
        }
        free_from = pnn_max(free_from, pnn_add_sizes(other->offset, other->bytes));
    }
    if (tightest == SIZE_MAX) block->offset = free_from;

    while (*lowest && (*lowest)->offset < block->offset) lowest = &(*lowest)->above;
    block->above = *lowest;
    *lowest = block;
}

pnn_status pnn_plan_memory(pnn_planner *planner, pnn_error *error) {
    pnn_plan *plan = planner->plan;
    size_t step_count = plan->info.step_count;
    size_t most = plan->slot_count + step_count;
    block_list list = {pnn_arena_array(&planner->temporary, pnn_block, most), 0};
    pnn_block **order = pnn_arena_array(&planner->temporary, pnn_block *, most);
    pnn_block **scratch = pnn_arena_array(&planner->temporary, pnn_block *, step_count);
    if (!list.blocks || !order || !scratch) return pnn_out_of_memory(error);
    make_blocks(planner, &list, scratch);

    for (size_t i = 0; i < list.count; i++) order[i] = &list.blocks[i];
    qsort(order, list.count, sizeof(pnn_block *), largest_then_earliest);
    pnn_block *lowest[PNN_MAX_SPACES] = {0};
    for (size_t i = 0; i < list.count; i++) {
        pnn_block *block = order[i];
        place(block, &lowest[block->space]);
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
