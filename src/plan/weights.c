#include "plan/weights.h"

#include <string.h>

#include "base/hash.h"
#include "base/sizes.h"

/* Most blocks differ within this, which spares hashing the rest. */
enum { HEAD_BYTES = 1024 };

/* Packed blocks and constants are kept apart: they differ in alignment and in where they go. */
static bool look_alike(const pnn_weight_block *a, const pnn_weight_block *b) {
    return a->hash == b->hash && a->bytes == b->bytes && !a->packed_number == !b->packed_number;
}

static bool are_equal(const pnn_weight_block *a, const pnn_weight_block *b) {
    return look_alike(a, b) && memcmp(a->data, b->data, a->bytes) == 0;
}

static pnn_weight_block *probe(const pnn_weights *weights, const pnn_weight_block *block,
                               bool (*match)(const pnn_weight_block *, const pnn_weight_block *)) {
    size_t index = block->hash % weights->capacity;
    while (weights->table[index].data && !match(&weights->table[index], block))
        index = (index + 1) % weights->capacity;
    return &weights->table[index];
}

/* Gives the equal block, or else an empty place for this one. NULL if out of memory. */
static pnn_weight_block *find(pnn_weights *weights, pnn_weight_block *block) {
    if (2 * weights->count >= weights->capacity) {
        pnn_weights larger = *weights;
        larger.capacity = pnn_max(4 * weights->capacity, 64);
        larger.table = pnn_arena_array(weights->temporary, pnn_weight_block, larger.capacity);
        if (!larger.table) return NULL;
        for (size_t i = 0; i < weights->capacity; i++)
            if (weights->table[i].data)
                *probe(&larger, &weights->table[i], are_equal) = weights->table[i];
        *weights = larger;
    }
    block->hash = pnn_hash(block->data, pnn_min(block->bytes, HEAD_BYTES)) + block->bytes;
    pnn_weight_block *place = probe(weights, block, look_alike);
    if (!place->data || are_equal(place, block)) return place;
    block->hash = pnn_hash(block->data, block->bytes);
    return probe(weights, block, are_equal);
}

static void insert(pnn_weights *weights, pnn_weight_block *place, pnn_weight_block block) {
    *place = block;
    weights->count++;
    weights->bytes += block.bytes;
}

pnn_status pnn_weights_share(pnn_weights *weights, pnn_node *node, pnn_error *error) {
    pnn_weight_block block = {
        .data = node->packed, .bytes = node->packed_bytes, .packed_number = weights->count + 1};
    pnn_weight_block *place = find(weights, &block);
    if (!place) return pnn_out_of_memory(error);
    if (!place->data)
        insert(weights, place, block);
    else if (block.bytes > PNN_LARGE_ALLOCATION)
        pnn_arena_release(weights->arena, block.data);
    node->packed = place->data;
    node->packed_number = place->packed_number;
    return PNN_OK;
}

pnn_status pnn_weights_keep(pnn_weights *weights, const void **data, size_t bytes,
                            pnn_error *error) {
    if (!*data) return PNN_OK;
    pnn_weight_block block = {.data = *data, .bytes = bytes};
    pnn_weight_block *place = find(weights, &block);
    if (!place) return pnn_out_of_memory(error);
    if (!place->data) {
        block.data = pnn_stock_hand_over(&weights->stock, *data, bytes, weights->arena);
        if (!block.data) return pnn_out_of_memory(error);
        insert(weights, place, block);
    }
    *data = place->data;
    return PNN_OK;
}
