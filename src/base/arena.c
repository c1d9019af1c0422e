#include "base/arena.h"

#include <string.h>

#include "base/pages.h"
#include "base/sizes.h"

/* A request of more than a quarter of a block gets one to itself, which bounds the waste. */
enum { BLOCK_BYTES = 16384, SMALL_ALIGNMENT = 16 };

struct pnn_arena_block {
    pnn_arena_block *next;
    size_t bytes;
    _Alignas(PNN_ALIGNMENT) char memory[];
};

static char *add_block(pnn_arena *arena, size_t room) {
    size_t bytes = pnn_add_sizes(room, sizeof(pnn_arena_block));
    if (pnn_add_sizes(arena->bytes, bytes) > arena->environment->memory_limit) return NULL;
    pnn_arena_block *block = pnn_allocate(arena->environment, bytes);
    if (!block) return NULL;
    block->next = arena->blocks;
    block->bytes = bytes;
    arena->blocks = block;
    arena->bytes += bytes;
    return block->memory;
}

static char *take(pnn_arena *arena, size_t bytes) {
    if (bytes > BLOCK_BYTES / 4) return add_block(arena, bytes);
    size_t alignment = bytes >= PNN_ALIGNMENT ? PNN_ALIGNMENT : SMALL_ALIGNMENT;
    size_t gap = -(uintptr_t)arena->next & (alignment - 1);
    if (!arena->next || gap + bytes > arena->room) {
        char *fresh = add_block(arena, BLOCK_BYTES);
        if (!fresh) return NULL;
        arena->next = fresh;
        arena->room = BLOCK_BYTES;
        gap = 0;
    }
    char *memory = arena->next + gap;
    arena->next += gap + bytes;
    arena->room -= gap + bytes;
    return memory;
}

void *pnn_arena_allocate(pnn_arena *arena, size_t count, size_t size) {
    size_t bytes = pnn_multiply_sizes(count, size);
    char *memory = take(arena, bytes);
    return memory ? memset(memory, 0, bytes) : NULL;
}

void *pnn_arena_copy(pnn_arena *arena, const void *source, size_t count, size_t size) {
    size_t bytes = pnn_multiply_sizes(count, size);
    char *memory = take(arena, bytes);
    return memory && bytes ? memcpy(memory, source, bytes) : memory;
}

char *pnn_arena_text(pnn_arena *arena, const char *text, size_t length) {
    char *copy = pnn_arena_allocate(arena, pnn_add_sizes(length, 1), 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

/* The capacity is always the next power of two, so it need not be stored. */
void *pnn_arena_grow(pnn_arena *arena, void *array, size_t count, size_t size) {
    if (count & (count - 1)) return array;
    void *larger = pnn_arena_allocate(arena, pnn_max(2 * count, 1), size);
    return larger && count ? memcpy(larger, array, count * size) : larger;
}

void pnn_arena_take_back(pnn_arena *arena, const void *memory, size_t bytes) {
    pnn_arena_block *block = arena->blocks;
    if (bytes <= BLOCK_BYTES / 4 || block->memory != memory) return;
    arena->blocks = block->next;
    arena->bytes -= block->bytes;
    pnn_free(arena->environment, block, block->bytes);
}

pnn_status pnn_arena_lock(const pnn_arena *arena, pnn_error *error) {
    for (const pnn_arena_block *block = arena->blocks; block; block = block->next)
        PNN_TRY(pnn_lock_pages(block, block->bytes, error));
    return PNN_OK;
}

void pnn_arena_unlock(const pnn_arena *arena) {
    for (const pnn_arena_block *block = arena->blocks; block; block = block->next)
        pnn_unlock_pages(block, block->bytes);
}

void pnn_arena_free(pnn_arena *arena) {
    while (arena->blocks) {
        pnn_arena_block *block = arena->blocks;
        arena->blocks = block->next;
        pnn_free(arena->environment, block, block->bytes);
    }
    *arena = (pnn_arena){.environment = arena->environment};
}
