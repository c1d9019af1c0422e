#include "base/arena.h"

#include <string.h>

#include "base/sizes.h"

/* AddressSanitizer is told where each allocation in a shared block ends. */
#ifdef PNN_SANITIZED
#include <sanitizer/asan_interface.h>
enum { GUARD_BYTES = 16 };
#else
#define ASAN_POISON_MEMORY_REGION(memory, bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(memory, bytes) ((void)0)
enum { GUARD_BYTES = 0 };
#endif

/* No allocation takes more than a quarter of a shared block, which bounds the waste. */
enum { BLOCK_BYTES = 4 * PNN_LARGE_ALLOCATION, SMALL_ALIGNMENT = 16 };

struct pnn_arena_block {
    pnn_arena_block *next;
    pnn_arena_block *previous;
    size_t bytes;
    bool is_shared;
    _Alignas(PNN_ALIGNMENT) char memory[];
};

static bool has_room(pnn_arena *arena, size_t bytes) {
    arena->wanted_bytes = pnn_add_sizes(arena->bytes, bytes);
    return arena->wanted_bytes <= arena->environment->memory_limit;
}

pnn_status pnn_arena_explain(const pnn_arena *arena, pnn_status status, const char *what,
                             pnn_error *error) {
    if (status == PNN_OUT_OF_MEMORY)
        PNN_TRY(pnn_check_memory_limit(arena->environment, arena->wanted_bytes, what, error));
    return status;
}

static void link_block(pnn_arena *arena, pnn_arena_block *block) {
    block->next = arena->blocks;
    block->previous = NULL;
    if (block->next) block->next->previous = block;
    arena->blocks = block;
    arena->bytes += block->bytes;
}

static void unlink_block(pnn_arena *arena, const pnn_arena_block *block) {
    *(block->previous ? &block->previous->next : &arena->blocks) = block->next;
    if (block->next) block->next->previous = block->previous;
    arena->bytes -= block->bytes;
}

static pnn_arena_block *block_of(const void *memory) {
    return (pnn_arena_block *)((const char *)memory - offsetof(pnn_arena_block, memory));
}

static char *add_block(pnn_arena *arena, size_t room, bool is_shared) {
    size_t bytes = pnn_add_sizes(room, sizeof(pnn_arena_block));
    if (!has_room(arena, bytes)) return NULL;
    pnn_arena_block *block = pnn_allocate(arena->environment, bytes);
    if (!block) return NULL;
    pnn_populate(block, bytes);
    block->bytes = bytes;
    block->is_shared = is_shared;
    link_block(arena, block);
    return block->memory;
}

static char *take(pnn_arena *arena, size_t bytes) {
    if (bytes > PNN_LARGE_ALLOCATION) return add_block(arena, bytes, false);
    size_t alignment = bytes >= PNN_ALIGNMENT ? PNN_ALIGNMENT : SMALL_ALIGNMENT;
    size_t gap = GUARD_BYTES + (-((uintptr_t)arena->next + GUARD_BYTES) & (alignment - 1));
    if (!arena->next || gap + bytes > arena->room) {
        char *fresh = add_block(arena, BLOCK_BYTES, true);
        if (!fresh) return NULL;
        ASAN_POISON_MEMORY_REGION(fresh, BLOCK_BYTES);
        arena->next = fresh;
        arena->room = BLOCK_BYTES;
        gap = 0;
    }
    char *memory = arena->next + gap;
    arena->next += gap + bytes;
    arena->room -= gap + bytes;
    ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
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

void pnn_arena_release(pnn_arena *arena, const void *memory) {
    pnn_arena_block *block = block_of(memory);
    unlink_block(arena, block);
    pnn_free(arena->environment, block, block->bytes);
}

bool pnn_arena_move(pnn_arena *from, pnn_arena *to, const void *memory) {
    pnn_arena_block *block = block_of(memory);
    if (!has_room(to, block->bytes)) return false;
    unlink_block(from, block);
    link_block(to, block);
    return true;
}

size_t pnn_arena_list_large(const pnn_arena *arena, pnn_bytes *list) {
    size_t count = 0;
    for (const pnn_arena_block *block = arena->blocks; block; block = block->next) {
        if (block->is_shared) continue;
        if (list) list[count] = (pnn_bytes){block->memory, block->bytes - sizeof *block};
        count++;
    }
    return count;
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
        ASAN_UNPOISON_MEMORY_REGION(block, block->bytes);
        pnn_free(arena->environment, block, block->bytes);
    }
    *arena = (pnn_arena){.environment = arena->environment};
}
