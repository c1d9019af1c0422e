/* Memory that is freed all at once, with its owner. */
#ifndef PNN_BASE_ARENA_H
#define PNN_BASE_ARENA_H

#include "base/environment.h"
#include "base/pages.h"

typedef struct pnn_arena_block pnn_arena_block;

/* Set `environment`, which must outlive the arena, and zero the rest. */
typedef struct pnn_arena {
    const pnn_environment *environment;
    pnn_arena_block *blocks;
    char *next;
    size_t room;
    size_t bytes;        /* Taken from the allocator so far. */
    size_t wanted_bytes; /* The same, with the last block that it asked for. */
    pnn_mappings files;  /* Optional: those that its contents are computed from. */
} pnn_arena;

/* Zeroed memory for `count` elements, aligned to PNN_ALIGNMENT if it is at least that long. NULL if
 * the size overflows, passes the environment's limit or cannot be had; never NULL for size zero. */
void *pnn_arena_allocate(pnn_arena *arena, size_t count, size_t size);

#define pnn_arena_array(arena, type, count) ((type *)pnn_arena_allocate(arena, count, sizeof(type)))

void *pnn_arena_copy(pnn_arena *arena, const void *source, size_t count, size_t size);

/* Copies `length` bytes, and adds a NUL. */
char *pnn_arena_text(pnn_arena *arena, const char *text, size_t length);

/* Returns `array`, or a larger copy of it, with room for one more than `count` elements. `array`
 * must have been grown from NULL by this function alone. */
void *pnn_arena_grow(pnn_arena *arena, void *array, size_t count, size_t size);

/* An allocation of more than this has a block to itself, so it can leave the arena early. */
#define PNN_LARGE_ALLOCATION 4096

/* Both take a large allocation, by its start. A move fails if it would pass the limit. */
void pnn_arena_release(pnn_arena *arena, const void *memory);
bool pnn_arena_move(pnn_arena *from, pnn_arena *to, const void *memory);

/* Counts the large allocations, and lists them unless `list` is NULL. */
size_t pnn_arena_list_large(const pnn_arena *arena, pnn_bytes *list);

/* Passes `status` on, but names the memory limit if that is why the arena ran out. */
PNN_CHECKED pnn_status pnn_arena_explain(const pnn_arena *arena, pnn_status status,
                                         const char *what, pnn_error *error);

/* Of all that it holds now. */
PNN_CHECKED pnn_status pnn_arena_lock(const pnn_arena *arena, pnn_error *error);
void pnn_arena_unlock(const pnn_arena *arena);

/* Frees everything, and leaves the arena ready for use. */
void pnn_arena_free(pnn_arena *arena);

#endif
