/* The largest blocks are placed first, each in the tightest gap among its rivals: the placed blocks
 * that are live at the same time. An index by step finds those without visiting the rest. */
#include "plan/offsets.h"

#include <stdlib.h>

#include "base/sizes.h"

/* With more rivals than this, a block goes above them all rather than pay for listing them. */
enum { MOST_LISTED_RIVALS = 512 };

typedef struct entry {
    const pnn_block *block;
    struct entry *next;
    size_t top; /* The highest end of this block and the rest of its list. */
} entry;

/* The placed blocks of one space. Its trees are segment trees over the steps: step s is leaf
 * step_count + s, and n's parent is n / 2. */
typedef struct time_index {
    size_t step_count;
    entry **live;          /* A tree. Each block is in the fewest nodes that cover its life. */
    entry **starting;      /* At each step. */
    size_t *starting_tops; /* A tree of the highest end of the blocks that start in each node. */
} time_index;

static size_t top_of(const pnn_block *block) { return pnn_add_sizes(block->offset, block->bytes); }

static bool push(entry **list, const pnn_block *block, pnn_arena *arena) {
    entry *added = pnn_arena_array(arena, entry, 1);
    if (!added) return false;
    *added = (entry){block, *list, pnn_max(top_of(block), *list ? (*list)->top : 0)};
    *list = added;
    return true;
}

static bool remember(const time_index *index, const pnn_block *block, pnn_arena *arena) {
    size_t begin = index->step_count + block->first_step;
    size_t end = index->step_count + block->last_step + 1;
    for (size_t node = begin; node > 0 && index->starting_tops[node] < top_of(block); node /= 2)
        index->starting_tops[node] = top_of(block);
    for (; begin < end; begin = (begin + 1) / 2, end /= 2) {
        if (begin % 2 && !push(&index->live[begin], block, arena)) return false;
        if (end % 2 && !push(&index->live[end - 1], block, arena)) return false;
    }
    return push(&index->starting[block->first_step], block, arena);
}

typedef struct rival_list {
    const pnn_block **blocks;
    size_t count;
} rival_list;

static bool gather(const entry *list, rival_list *rivals) {
    for (; list && rivals->count < MOST_LISTED_RIVALS; list = list->next)
        rivals->blocks[rivals->count++] = list->block;
    return !list;
}

/* A rival is either live when the block starts, or starts while it is live. False if there are too
 * many, so no step is passed by more blocks than can be listed. */
static bool list_rivals(const time_index *index, const pnn_block *block, rival_list *rivals) {
    rivals->count = 0;
    for (size_t node = index->step_count + block->first_step; node > 0; node /= 2)
        if (!gather(index->live[node], rivals)) return false;
    for (size_t step = block->first_step + 1; step <= block->last_step; step++)
        if (!gather(index->starting[step], rivals)) return false;
    return true;
}

static size_t top_of_rivals(const time_index *index, const pnn_block *block) {
    size_t begin = index->step_count + block->first_step;
    size_t end = index->step_count + block->last_step + 1;
    size_t top = 0;
    for (size_t node = begin; node > 0; node /= 2)
        if (index->live[node]) top = pnn_max(top, index->live[node]->top);
    for (; begin < end; begin = (begin + 1) / 2, end /= 2) {
        if (begin % 2) top = pnn_max(top, index->starting_tops[begin]);
        if (end % 2) top = pnn_max(top, index->starting_tops[end - 1]);
    }
    return top;
}

static int lowest_first(const void *a, const void *b) {
    size_t first = (*(const pnn_block *const *)a)->offset;
    size_t second = (*(const pnn_block *const *)b)->offset;
    return (first > second) - (first < second);
}

static size_t find_gap(size_t bytes, rival_list rivals) {
    qsort(rivals.blocks, rivals.count, sizeof(pnn_block *), lowest_first);
    size_t free_from = 0, offset = 0;
    size_t tightest = SIZE_MAX;
    for (size_t i = 0; i < rivals.count; i++) {
        const pnn_block *rival = rivals.blocks[i];
        size_t gap = rival->offset > free_from ? rival->offset - free_from : 0;
        if (gap >= bytes && gap < tightest) {
            tightest = gap;
            offset = free_from;
        }
        free_from = pnn_max(free_from, top_of(rival));
    }
    return tightest == SIZE_MAX ? free_from : offset;
}

static int by_space_then_largest(const void *a, const void *b) {
    const pnn_block *first = *(const pnn_block *const *)a;
    const pnn_block *second = *(const pnn_block *const *)b;
    if (first->space != second->space) return first->space < second->space ? -1 : 1;
    if (first->bytes != second->bytes) return first->bytes < second->bytes ? 1 : -1;
    return (first > second) - (first < second);
}

static bool start_index(time_index *index, size_t step_count, pnn_arena *arena) {
    *index = (time_index){step_count, pnn_arena_array(arena, entry *, 2 * step_count),
                          pnn_arena_array(arena, entry *, step_count),
                          pnn_arena_array(arena, size_t, 2 * step_count)};
    return index->live && index->starting && index->starting_tops;
}

pnn_status pnn_assign_offsets(pnn_block *blocks, size_t count, size_t step_count,
                              pnn_arena *temporary, pnn_error *error) {
    rival_list rivals = {
        pnn_arena_array(temporary, const pnn_block *, pnn_min(count, MOST_LISTED_RIVALS)), 0};
    pnn_block **order = pnn_arena_array(temporary, pnn_block *, count);
    if (!rivals.blocks || !order) return pnn_out_of_memory(error);
    for (size_t i = 0; i < count; i++) order[i] = &blocks[i];
    qsort(order, count, sizeof(pnn_block *), by_space_then_largest);
    time_index index = {0};
    for (size_t i = 0; i < count; i++) {
        pnn_block *block = order[i];
        bool starts_space = i == 0 || block->space != order[i - 1]->space;
        if (starts_space && !start_index(&index, step_count, temporary))
            return pnn_out_of_memory(error);
        block->offset = list_rivals(&index, block, &rivals) ? find_gap(block->bytes, rivals)
                                                            : top_of_rivals(&index, block);
        if (!remember(&index, block, temporary)) return pnn_out_of_memory(error);
    }
    return PNN_OK;
}
