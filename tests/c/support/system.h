/* Files, descriptors and threads, as a test sets them up and looks at them. */
#ifndef TESTS_SYSTEM_H
#define TESTS_SYSTEM_H

#include <limits.h>

#include "testing.h"

#define MILLISECOND_NS UINT64_C(1000000)

/* How long a test waits for something that must happen. Only a failing test waits it out. */
#define PATIENCE_NS (60000 * MILLISECOND_NS)

/* A deadline that no test reaches. */
#define FAR_OFF (pnn_now_ns() + 10 * PATIENCE_NS)

void sleep_until(uint64_t time_ns);

/* Looks again and again until the condition holds. */
#define ASSERT_SOON(condition)                                                                     \
    for (uint64_t give_up = pnn_now_ns() + PATIENCE_NS; !(condition);                              \
         sleep_until(pnn_now_ns() + MILLISECOND_NS))                                               \
    assert_true(pnn_now_ns() < give_up)

typedef struct path {
    char text[PATH_MAX];
} path;

/* An empty folder, in the current one. */
path scratch_folder(void);
void remove_scratch_folder(const path *folder);
path path_in(const path *folder, const char *name);

/* The names in a folder, in order, with spaces between them. */
const char *list_folder(const path *folder);

/* Followed by a NUL. Give it to `free`. */
char *load_bytes(const char *file, size_t *length);
void save_bytes(const char *file, const void *data, size_t length);

/* Full of zeros. It can be sealed. */
int new_memfd(size_t length);

size_t count_descriptors(void);
size_t count_threads(void);

/* Whether the process uses under a tenth of a processor for a while. */
bool is_idle(void);

bool is_readable(int descriptor);

#endif
