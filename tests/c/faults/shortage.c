#include "shortage.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/ledger.h"
#include "support/system.h"

/* ---- Who is refused ---- */

pnn_status last_status;

static atomic_bool is_in_call, lasts, is_over;
static atomic_size_t requests, first_refused;
static const char *_Atomic refused; /* The first function that was. */

static bool refuses(const char *function) {
    if (!is_in_call || is_over) return false;
    size_t number = ++requests;
    if (number == first_refused) refused = function;
    return refused && (lasts || number == first_refused);
}

static bool refuses_allocation(void) { return refuses("the allocator"); }

bool was_refused(const char *name) { return refused && !strncmp(refused, name, strlen(name)); }

void begin_call(void) { is_in_call = true; }

void end_call(pnn_status status) {
    is_in_call = false;
    last_status = status;
}

bool must_repeat(const void *handle, bool may_cope, const char *file, int line) {
    if (!refused || is_over) return false;
    is_over = true;
    if (last_status == PNN_OK && may_cope) return false;
    if (last_status != PNN_OUT_OF_MEMORY && last_status != PNN_SYSTEM_ERROR)
        fail_at(file, line, "request %zu, to %s, was refused, and the call says \"%s\": %s",
                first_refused, refused, pnn_status_name(last_status), last_message());
    const char *cause = last_status == PNN_OUT_OF_MEMORY ? "" : "cannot ";
    expect_status(last_status, last_status, (const char *[]){cause, NULL}, file, line);
    if (handle) fail_at(file, line, "a call that failed left its handle set");
    return true;
}

/* ---- The stand-ins ---- */

#define STAND_IN(type, name, parameters)                                                           \
    type real_##name parameters __asm__("__real_" #name);                                          \
    type fake_##name parameters __asm__("__wrap_" #name);                                          \
    type fake_##name parameters

/* Where `asks` holds, the call is a request. If it is refused, it sets errno to `cause`. */
#define REFUSABLE(type, name, parameters, arguments, asks, cause, failure)                         \
    STAND_IN(type, name, parameters) {                                                             \
        if (!(asks) || !refuses(#name)) return real_##name arguments;                              \
        errno = (cause);                                                                           \
        return failure;                                                                            \
    }

/* Any of an arena's allocations may be the one that needs a new block, in some other model. */
REFUSABLE(void *, pnn_arena_allocate, (void *arena, size_t count, size_t size),
          (arena, count, size), REFUSES_ARENAS, ENOMEM, NULL)
REFUSABLE(void *, pnn_arena_copy, (void *arena, const void *source, size_t count, size_t size),
          (arena, source, count, size), REFUSES_ARENAS, ENOMEM, NULL)
REFUSABLE(char *, pnn_arena_text, (void *arena, const char *text, size_t length),
          (arena, text, length), REFUSES_ARENAS, ENOMEM, NULL)
REFUSABLE(void *, pnn_arena_grow, (void *arena, void *array, size_t count, size_t size),
          (arena, array, count, size), REFUSES_ARENAS && !(count & (count - 1)), ENOMEM, NULL)
REFUSABLE(bool, pnn_arena_move, (void *from, void *to, const void *memory), (from, to, memory),
          REFUSES_ARENAS, ENOMEM, false)

REFUSABLE(int, open, (const char *name, int flags, mode_t mode), (name, flags, mode), true, EMFILE,
          -1)
REFUSABLE(FILE *, fopen, (const char *name, const char *mode), (name, mode), true, EMFILE, NULL)
REFUSABLE(FILE *, fdopen, (int file, const char *mode), (file, mode), true, ENOMEM, NULL)
REFUSABLE(int, fcntl, (int file, int command, long argument), (file, command, argument),
          command == F_DUPFD_CLOEXEC, EMFILE, -1)
REFUSABLE(int, eventfd, (unsigned count, int flags), (count, flags), true, EMFILE, -1)
REFUSABLE(int, timerfd_create, (int clock, int flags), (clock, flags), true, EMFILE, -1)
REFUSABLE(int, epoll_create1, (int flags), (flags), true, EMFILE, -1)
REFUSABLE(int, epoll_ctl, (int set, int action, int file, struct epoll_event *event),
          (set, action, file, event), action == EPOLL_CTL_ADD, ENOSPC, -1)
REFUSABLE(int, mkdir, (const char *name, mode_t mode), (name, mode), true, ENOSPC, -1)
REFUSABLE(int, rename, (const char *from, const char *to), (from, to), true, ENOSPC, -1)
REFUSABLE(int, ftruncate, (int file, off_t length), (file, length), true, EIO, -1)
REFUSABLE(int, flock, (int file, int action), (file, action), true, ENOLCK, -1)

/* The machine's own limit on locked memory plays no part. */
STAND_IN(int, mlock, (const void *memory, size_t bytes)) {
    (void)memory, (void)bytes;
    errno = ENOMEM;
    return refuses("mlock") ? -1 : 0;
}

static atomic_size_t mapped_pages, threads;

static size_t pages_in(size_t bytes) { return (bytes - 1) / (size_t)getpagesize() + 1; }

STAND_IN(void *, mmap, (void *at, size_t bytes, int access, int flags, int file, off_t offset)) {
    errno = ENOMEM;
    void *made = refuses("mmap") ? MAP_FAILED : real_mmap(at, bytes, access, flags, file, offset);
    if (made != MAP_FAILED) mapped_pages += pages_in(bytes);
    return made;
}

STAND_IN(int, munmap, (void *memory, size_t bytes)) {
    mapped_pages -= pages_in(bytes);
    return real_munmap(memory, bytes);
}

STAND_IN(int, pthread_create,
         (pthread_t * thread, const pthread_attr_t *how, void *(*function)(void *), void *user)) {
    int result =
        refuses("pthread_create") ? EAGAIN : real_pthread_create(thread, how, function, user);
    threads += result == 0;
    return result;
}

STAND_IN(int, pthread_join, (pthread_t thread, void **result)) {
    threads--;
    return real_pthread_join(thread, result);
}

/* ---- Trials ---- */

static void run_trial(void (*trial)(pnn_environment *environment, void *user), void *user) {
    size_t pages = mapped_pages, running = threads, descriptors = count_descriptors();
    requests = 0;
    refused = NULL;
    is_over = false;
    ledger accounts = {.refuses = refuses_allocation};
    pnn_environment *environment = ledger_environment(&accounts, (size_t)1 << 30);
    trial(environment, user);
    pnn_environment_release(environment);
    const char *leak = accounts.blocks                      ? "memory"
                       : mapped_pages != pages              ? "a mapping"
                       : threads != running                 ? "a thread"
                       : count_descriptors() != descriptors ? "a descriptor"
                                                            : NULL;
    if (leak) FAIL("%s leaked when request %zu was refused", leak, first_refused);
    if (first_refused && !refused) FAIL("request %zu was never made", first_refused);
}

size_t refuse_each_request(void (*trial)(pnn_environment *environment, void *user), void *user) {
    first_refused = 0;
    run_trial(trial, user);
    size_t count = requests;
    for (first_refused = 1; first_refused <= count; first_refused++) {
        lasts = false;
        run_trial(trial, user);
        lasts = true;
        if (requests > first_refused) run_trial(trial, user);
    }
    return count;
}
