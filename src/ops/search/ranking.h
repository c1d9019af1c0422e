/* Sorting and selecting in the caller's memory, in O(n log n) at worst.
 *
 * Everything rests on one binary heap, in which a hole sinks to a leaf, by the right child where
 * both are level, and the new item then climbs from there. That fixes the order of items that are
 * level, and it is the order that LiteRT's Linux builds get from their C++ library. */
#ifndef PNN_OPS_SEARCH_RANKING_H
#define PNN_OPS_SEARCH_RANKING_H

#include <string.h>

#include "ops/rules.h"

/* Items are in order of `key`, and then of `tie`. */
typedef struct pnn_ranked {
    uint64_t key;
    uint32_t tie;
    uint32_t index;
} pnn_ranked;

/* Keys rise with the values. Both zeros share one, and every NaN has the highest. */
static inline uint32_t pnn_float_key(float value) {
    if (isnan(value)) return UINT32_MAX;
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return value < 0 ? ~bits : bits | 0x80000000U;
}

static inline uint64_t pnn_double_key(double value) {
    if (isnan(value)) return UINT64_MAX;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return value < 0 ? ~bits : bits | UINT64_C(1) << 63;
}

static inline bool pnn_is_rankable(pnn_type type) {
    return type == PNN_FLOAT32 || type == PNN_FLOAT64 || type == PNN_BOOL || pnn_is_integer(type);
}

static inline uint64_t pnn_element_key(pnn_type type, const void *data, size_t index) {
    if (type == PNN_FLOAT32) return pnn_float_key(((const float *)data)[index]);
    if (type == PNN_FLOAT64) return pnn_double_key(((const double *)data)[index]);
    uint64_t bits = (uint64_t)pnn_load_integer(type, data, index);
    return type == PNN_UINT64 ? bits : bits ^ UINT64_C(1) << 63;
}

/* Once arranged, its first item is the highest. */
typedef struct pnn_heap {
    pnn_ranked *items;
    size_t count;
} pnn_heap;

void pnn_heap_arrange(pnn_heap *heap);
void pnn_heap_push(pnn_heap *heap, pnn_ranked item);
pnn_ranked pnn_heap_pop(pnn_heap *heap);

/* Keeps the lowest `limit` of the items that it is offered. The limit is not 0. When it is full,
 * its heap is arranged, so the first item is the next to go. */
typedef struct pnn_shortlist {
    pnn_heap heap;
    size_t limit;
} pnn_shortlist;

void pnn_shortlist_offer(pnn_shortlist *list, pnn_ranked item);

/* Puts the items in rising order. Nothing more may be offered. */
void pnn_shortlist_sort(pnn_shortlist *list);

#endif
