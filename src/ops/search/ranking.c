#include "ops/search/ranking.h"

static bool is_below(pnn_ranked a, pnn_ranked b) {
    return (a.key < b.key) | ((a.key == b.key) & (a.tie < b.tie));
}

static void climb(pnn_ranked *items, size_t hole, size_t top, pnn_ranked item) {
    for (; hole > top && is_below(items[(hole - 1) / 2], item); hole = (hole - 1) / 2)
        items[hole] = items[(hole - 1) / 2];
    items[hole] = item;
}

/* Puts `item` in the place of the one at `top`, whose children head arranged heaps. */
static void replace(const pnn_heap *heap, size_t top, pnn_ranked item) {
    pnn_ranked *items = heap->items;
    size_t hole = top;
    for (size_t child = 2 * hole + 1; child < heap->count; child = 2 * hole + 1) {
        if (child + 1 < heap->count) child += !is_below(items[child + 1], items[child]);
        items[hole] = items[child];
        hole = child;
    }
    climb(items, hole, top, item);
}

void pnn_heap_arrange(pnn_heap *heap) {
    for (size_t top = heap->count / 2; top-- > 0;) replace(heap, top, heap->items[top]);
}

void pnn_heap_push(pnn_heap *heap, pnn_ranked item) { climb(heap->items, heap->count++, 0, item); }

pnn_ranked pnn_heap_pop(pnn_heap *heap) {
    pnn_ranked highest = heap->items[0];
    heap->count--;
    replace(heap, 0, heap->items[heap->count]);
    return highest;
}

void pnn_shortlist_offer(pnn_shortlist *list, pnn_ranked item) {
    pnn_heap *heap = &list->heap;
    if (heap->count < list->limit) {
        heap->items[heap->count++] = item;
        if (heap->count == list->limit) pnn_heap_arrange(heap);
    } else if (is_below(item, heap->items[0])) {
        replace(heap, 0, item);
    }
}

void pnn_shortlist_sort(pnn_shortlist *list) {
    pnn_heap heap = list->heap;
    if (heap.count < list->limit) pnn_heap_arrange(&heap);
    while (heap.count > 1) {
        pnn_ranked highest = pnn_heap_pop(&heap);
        heap.items[heap.count] = highest;
    }
}
