/* The arena planner. A block is memory that is live over a run of steps: a tensor with those that
 * overwrite it in place, or a step's scratch. The largest are placed first, each in the tightest
 * gap among the blocks that are live at the same time. */
#include <stdlib.h>

#include "base/sizes.h"
#include "plan/planner.h"

typedef struct pnn_block {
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

static pnn_block *add_block(block_list *list, size_t bytes, size_t step) {
    list->blocks[list->count] = (pnn_block){.bytes = bytes, .first_step = step, .last_step = step};
    return &list->blocks[list->count++];
}

/* An input can be overwritten if it dies here, and every slot that reads it allows that. */
static pnn_block *find_reusable(const pnn_planner *planner, size_t index) {
    const pnn_step_spec *spec = &planner->plan->steps[index].spec;
    size_t bytes = pnn_tensor_bytes(spec->operands[spec->input_count]);
    for (size_t i = 0; i < pnn_min(spec->input_count, 32); i++) {
        if (!spec->operands[i] || pnn_tensor_bytes(spec->operands[i]) != bytes) continue;
        const pnn_storage *storage = pnn_storage_of(planner, spec->operands[i]);
        bool reusable = storage->block && storage->last_step == index;
        for (size_t j = 0; reusable && j < spec->input_count; j++)
            if (spec->operands[j] && pnn_storage_of(planner, spec->operands[j]) == storage)
                reusable = j < 32 && spec->in_place_inputs >> j & 1;
        if (reusable) return storage->block;
    }
    return NULL;
}

static void make_blocks(const pnn_planner *planner, block_list *list, pnn_block **scratch) {
    const pnn_plan *plan = planner->plan;
    for (size_t s = 0; s < plan->info.step_count; s++) {
        const pnn_step_spec *spec = &plan->steps[s].spec;
        for (size_t i = 0; i < spec->input_count + spec->output_count; i++)
            if (spec->operands[i]) pnn_storage_of(planner, spec->operands[i])->last_step = s;
    }
    for (size_t s = 0; s < plan->info.step_count; s++) {
        pnn_step *step = &plan->steps[s];
        for (size_t i = 0; i < step->spec.output_count; i++) {
            const pnn_tensor *output = step->spec.operands[step->spec.input_count + i];
            pnn_storage *storage = pnn_storage_of(planner, output);
            if (storage->location.kind != PNN_IN_ARENA || !pnn_tensor_elements(output)) continue;
            storage->block = i == 0 ? find_reusable(planner, s) : NULL;
            if (!storage->block)
                storage->block = add_block(list, aligned(pnn_tensor_bytes(output)), s);
            storage->block->last_step = storage->last_step;
        }
        step->scratch_stride = aligned(step->spec.scratch_bytes);
        if (step->scratch_stride)
            scratch[s] =
                add_block(list, pnn_multiply_sizes(step->scratch_stride, step->threads), s);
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
    size_t most = plan->graph.tensor_count + step_count;
    block_list list = {pnn_arena_array(&planner->temporary, pnn_block, most), 0};
    pnn_block **order = pnn_arena_array(&planner->temporary, pnn_block *, most);
    pnn_block **scratch = pnn_arena_array(&planner->temporary, pnn_block *, step_count);
    if (!list.blocks || !order || !scratch) return pnn_out_of_memory(error);
    make_blocks(planner, &list, scratch);

    for (size_t i = 0; i < list.count; i++) order[i] = &list.blocks[i];
    qsort(order, list.count, sizeof(pnn_block *), largest_then_earliest);
    pnn_block *lowest = NULL;
    size_t end = 0;
    for (size_t i = 0; i < list.count; i++) {
        place(order[i], &lowest);
        end = pnn_max(end, pnn_add_sizes(order[i]->offset, order[i]->bytes));
    }
    plan->info.arena_bytes = end;

    for (size_t i = 0; i < plan->graph.tensor_count; i++)
        if (planner->storage[i].block)
            planner->storage[i].location.offset = planner->storage[i].block->offset;
    for (size_t i = 0; i < step_count; i++)
        if (scratch[i]) plan->steps[i].scratch_offset = scratch[i]->offset;
    return pnn_check_memory_limit(plan->arena.environment, end, "the working memory", error);
}
