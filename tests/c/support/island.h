/* A backend named "island", with memory of its own, which runs float32 `add` and `multiply` of
 * equal shapes. An argument, as in "island:add", limits it to that operator.
 *
 * Its memory is known by handles, through which nothing else can reach it. An import is a private
 * copy of the buffer that only `sync` keeps in step, so a missing call shows in the results. */
#ifndef TESTS_ISLAND_H
#define TESTS_ISLAND_H

#include <stdatomic.h>

#include <pinnace/backend.h>

typedef struct island_state {
    /* Set by the test. */
    bool refuse_imports;
    bool fail_allocate, fail_upload, fail_download, fail_sync;

    /* Recorded. */
    atomic_size_t allocations, releases;
    atomic_size_t offers, imports, unimports; /* An offer is a call of `import`. */
    atomic_size_t uploaded, downloaded, synced_to, synced_from; /* In bytes. */
} island_state;

extern island_state island;
extern const pnn_backend island_backend;

void island_reset(void);

#endif
