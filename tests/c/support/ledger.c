#include "ledger.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "island.h"
#include "probe.h"
#include "testing.h"
#include "witness.h"

/* Large as an integer, and near the largest float32. */
enum { JUNK = 0x7e };

/* Kept apart from the memory, so that a sanitizer guards both of its ends. */
struct ledger_block {
    ledger_block *next;
    void *memory;
    size_t bytes;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *allocate(void *user, size_t bytes, size_t alignment) {
    ledger *accounts = user;
    void *memory = NULL;
    pthread_mutex_lock(&lock);
    if (++accounts->allocations != accounts->fail_at &&
        !(accounts->refuses && accounts->refuses())) {
        ledger_block *block = malloc(sizeof *block);
        size_t least = sizeof(void *);
        if (!block || posix_memalign(&memory, alignment < least ? least : alignment, bytes))
            abort();
        memset(memory, JUNK, bytes);
        *block = (ledger_block){accounts->blocks, memory, bytes};
        accounts->blocks = block;
        accounts->live_bytes += bytes;
    }
    pthread_mutex_unlock(&lock);
    return memory;
}

static void release(void *user, void *memory, size_t bytes) {
    ledger *accounts = user;
    pthread_mutex_lock(&lock);
    ledger_block **link = &accounts->blocks;
    while (*link && (*link)->memory != memory) link = &(*link)->next;
    ledger_block *block = *link;
    if (!block || block->bytes != bytes) {
        /* Any thread may get here, and cmocka can fail only its own. */
        fprintf(stderr, "released %zu bytes at %p, which were not allocated so\n", bytes, memory);
        abort();
    }
    *link = block->next;
    accounts->live_bytes -= bytes;
    pthread_mutex_unlock(&lock);

    /* Spoils the memory for any pointer that outlives it. */
    explicit_bzero(memory, bytes);
    free(memory);
    free(block);
}

pnn_environment *ledger_environment(ledger *accounts, size_t memory_limit) {
    static const pnn_backend *const backends[] = {&probe_backend, &island_backend,
                                                  &witness_backend};
    pnn_allocator allocator = {accounts, allocate, release};
    pnn_environment_options options = {.size = sizeof options,
                                       .allocator = &allocator,
                                       .memory_limit = memory_limit,
                                       .backends = backends,
                                       .backend_count = COUNT(backends)};
    pnn_environment *environment;
    ASSERT_OK(pnn_environment_create(&options, &environment, why()));
    return environment;
}

bool ledger_scribble(ledger *accounts, size_t bytes) {
    ledger_block *block = accounts->blocks;
    while (block && block->bytes != bytes) block = block->next;
    if (block) memset(block->memory, JUNK, bytes);
    return block != NULL;
}
