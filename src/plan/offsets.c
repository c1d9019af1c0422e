/* The largest blocks are placed first, each in the tightest gap among its rivals: the placed blocks
 * that are live at the same time. An index by step finds those without visiting the rest. */
#include "plan/offsets.h"

#include <stdlib.h>

#include "base/sizes.h"

/* With more rivals than this, a block goes above them all rather than pay for sorting them. */
enum { MOST_SORTED_RIVALS = 512 };

typedef struct entry {
    const pnn_block *block;
    struct entry *next;
} entry;

typedef struct time_index {
    size_t step_count;
    /* A segment tree over the steps: step s is leaf step_count + s, and n's parent is n / 2. Each
     * block is listed in the fewest nodes that cover its life. */
    entry **live;
    entry **starting; /* At each step. */
    const pnn_block **rivals;
} time_index;

static bool push(entry **list, const pnn_block *block, pnn_arena *arena) {
    entry *added = pnn_arena_array(arena, entry, 1);
    if (!added) return false;
    *added = (entry){block, *list};
    *list = added;
    return true;
}

static bool remember(const time_index *index, const pnn_block *block, pnn_arena *arena) {
    size_t begin = index->step_count + block->first_step;
    size_t end = index->step_count + block->last_step + 1;
    for (; begin < end; begin = (begin + 1) / 2, end /= 2) {
        if (begin % 2 && !push(&index->live[begin], block, arena)) return false;
        if (end % 2 && !push(&index->live[end - 1], block, arena)) return false;
    }
    return push(&index->starting[block->first_step], block, arena);
}

static size_t gather(const entry *list, size_t space, const pnn_block **rivals, size_t count) {
    for (; list; list = list->next)
        if (list->block->space == space) rivals[count++] = list->block;
    return count;
}

/* A rival is either live when the block starts, or starts while it is live. */
static size_t find_rivals(const time_index *index, const pnn_block *block) {
    size_t count = 0;
    for (size_t node = index->step_count + block->first_step; node > 0; node /= 2)
        count = gather(index->live[node], block->space, index->rivals, count);
    for (size_t step = block->first_step + 1; step <= block->last_step; step++)
        count = gather(index->starting[step], block->space, index->rivals, count);
    return count;
}

static int lowest_first(const void *a, const void *b) {
    size_t first = (*(const pnn_block *const *)a)->offset;
    size_t second = (*(const pnn_block *const *)b)->offset;
    return (first > second) - (first < second);
}

static void place(pnn_block *block, const pnn_block **rivals, size_t count) {
    bool seeks_gap = count <= MOST_SORTED_RIVALS;
    if (seeks_gap) qsort(rivals, count, sizeof(pnn_block *), lowest_first);
    size_t free_from = 0;
    size_t tightest = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        size_t gap = rivals[i]->offset > free_from ? rivals[i]->offset - free_from : 0;
        if (seeks_gap && gap >= block->bytes && gap < tightest) {
            tightest = gap;
            block->offset = free_from;
        }
        free_from = pnn_max(free_from, pnn_add_sizes(rivals[i]->offset, rivals[i]->bytes));
    }
    if (tightest == SIZE_MAX) block->offset = free_from;
}

static int largest_then_earliest(const void *a, const void *b) {
    const pnn_block *first = *(const pnn_block *const *)a;
    const pnn_block *second = *(const pnn_block *const *)b;
    if (first->bytes != second->bytes) return first->bytes < second->bytes ? 1 : -1;
    return (first > second) - (first < second);
}

pnn_status pnn_assign_offsets(pnn_block *blocks, size_t count, size_t step_count,
                              pnn_arena *temporary, pnn_error *error) {
    time_index index = {step_count, pnn_arena_array(temporary, entry *, 2 * step_count),
                        pnn_arena_array(temporary, entry *, step_count),
                        pnn_arena_array(temporary, const pnn_block *, count)};
    pnn_block **order = pnn_arena_array(temporary, pnn_block *, count);
    if (!index.live || !index.starting || !index.rivals || !order) return pnn_out_of_memory(error);
    for (size_t i = 0; i < count; i++) order[i] = &blocks[i];
    qsort(order, count, sizeof(pnn_block *), largest_then_earliest);
    for (size_t i = 0; i < count; i++) {
        place(order[i], index.rivals, find_rivals(&index, order[i]));
        if (!remember(&index, order[i], temporary)) return pnn_out_of_memory(error);
    }
    return PNN_OK;
}
