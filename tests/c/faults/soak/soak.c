/* Rounds of actors, for SOAK_SECONDS, from SOAK_SEED. The seed fixes the random numbers, but not
 * how the threads interleave. After each round, the process must hold just what it held before. */
#include "soak.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support/island.h"

enum { ACTORS = 4, LEAST_ROUNDS = 2, ROUND_LIMIT_SECONDS = 500, WORKING_BYTES = 1 << 20 };

static world shared;
static atomic_size_t live_bytes;

void give_up(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: %s (this thread's last message: %s)\n", file, line, condition,
            last_message());
    abort();
}

static void *allocate(void *user, size_t bytes, size_t alignment) {
    (void)user;
    void *memory;
    CHECK(posix_memalign(&memory, alignment, bytes) == 0);
    COUNT_UP(&live_bytes, bytes);
    return memory;
}

static void release(void *user, void *memory, size_t bytes) {
    (void)user;
    COUNT_UP(&live_bytes, -bytes);
    free(memory);
}

static void create_world(void) {
    pnn_environment_options options = {sizeof options, &(pnn_allocator){NULL, allocate, release},
                                       .backends = (const pnn_backend *[]){&island_backend},
                                       .backend_count = 1};
    ASSERT_OK(pnn_environment_create(&options, &shared.environment, why()));
    for (kind i = 0; i < KINDS; i++) create_workload(&shared.workloads[i], i, shared.environment);
    pnn_pool_options pooling = {sizeof pooling, shared.environment, .threads = 3};
    ASSERT_OK(pnn_pool_create(&pooling, &shared.pool, why()));
    for (size_t i = 0; i < SHARED_QUEUES; i++) {
        pnn_queue_options queueing = {sizeof queueing, shared.environment, .threads = 2 - i,
                                      .depth = 8};
        ASSERT_OK(pnn_queue_create(&queueing, &shared.queues[i], why()));
    }
    static _Alignas(64) char memory[WORKING_BYTES];
    pnn_buffer_options importing = {.size = sizeof importing, .environment = shared.environment};
    ASSERT_OK(
        pnn_buffer_import_memory(memory, sizeof memory, &importing, &shared.working_memory, why()));
    shared.cache = scratch_folder();
#ifdef MAY_FORK
    shared.may_fork = true;
#endif
}

static void destroy_world(void) {
    for (size_t i = 0; i < SHARED_QUEUES; i++) pnn_queue_release(shared.queues[i]);
    for (kind i = 0; i < KINDS; i++) destroy_workload(&shared.workloads[i]);
    pnn_buffer_release(shared.working_memory);
    pnn_pool_release(shared.pool);
    pnn_environment_release(shared.environment);
    remove_scratch_folder(&shared.cache);
}

/* ---- Rounds ---- */

static atomic_size_t working_actors;

static void *run_actor(void *seed) {
    act(&shared, *(const uint64_t *)seed);
    COUNT_UP(&working_actors, -1);
    return NULL;
}

static void ignore(int number) { (void)number; }

/* Signals interrupt the actors' waits all the while. */
static void run_round(uint64_t seed) {
    pthread_t threads[ACTORS];
    uint64_t seeds[ACTORS];
    alarm(ROUND_LIMIT_SECONDS);
    working_actors = ACTORS;
    for (size_t i = 0; i < ACTORS; i++) {
        seeds[i] = seed * ACTORS + i;
        assert_int_equal(pthread_create(&threads[i], NULL, run_actor, &seeds[i]), 0);
    }
    for (size_t i = 0; working_actors; i++) {
        pthread_kill(threads[i % ACTORS], SIGUSR1);
        sleep_until(pnn_now_ns() + MILLISECOND_NS);
    }
    for (size_t i = 0; i < ACTORS; i++) pthread_join(threads[i], NULL);
    for (size_t i = 0; i < BOARD_PLACES; i++) release_ticket(atomic_exchange(&shared.board[i], 0));
}

static size_t count_mapped_files(void) {
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps) FAIL("cannot list the mappings");
    size_t count = 0;
    for (char line[PATH_MAX]; fgets(line, sizeof line, maps);)
        count += strstr(line, "memfd:test") || strstr(line, ".pnncache");
    fclose(maps);
    return count;
}

static double peak_megabytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss / 1024;
}

static size_t count_endings(void) {
    size_t count = 0;
    for (size_t i = 0; i < COUNT(totals.endings); i++) count += totals.endings[i];
    return count;
}

static uint64_t setting(const char *name, uint64_t usual) {
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : usual;
}

static void report(size_t rounds, size_t bytes, size_t descriptors) {
    printf("%zu rounds, %zu imports, %zu runs:", rounds, totals.imports, totals.accepted);
    for (pnn_status status = 0; status < COUNT(totals.endings); status++) {
        if (status != PNN_OK && status < PNN_CANCELLED) continue;
        printf(" %zu %s;", totals.endings[status], pnn_status_name(status));
        assert_true(totals.endings[status] > 0);
    }
    printf("\nafter each round, %zu bytes and %zu descriptors; %.1f s of processor time\n", bytes,
           descriptors, (double)clock() / CLOCKS_PER_SEC);
}

TEST(every_run_ends_once_and_is_right_and_nothing_builds_up) {
    assert_int_equal(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore}, NULL), 0);
    create_world();
    for (kind i = 0; i < KINDS; i++) run_all_samples(&shared.workloads[i]);
    size_t bytes = live_bytes, descriptors = count_descriptors(), threads = count_threads();
    uint64_t seed = setting("SOAK_SEED", 1), start = pnn_now_ns();
    uint64_t length = setting("SOAK_SECONDS", 2) * 1000 * MILLISECOND_NS;
    size_t rounds = 0;
    double halfway_peak = 0;
    for (; rounds < LEAST_ROUNDS || pnn_now_ns() - start < length; rounds++) {
        run_round(seed << 32 | rounds);
        assert_int_equal(count_endings(), totals.accepted);
        /* A queue lets go of a run's objects just after its callback. */
        ASSERT_SOON(totals.live_tickets == 0);
        for (kind i = 0; i < KINDS; i++) run_all_samples(&shared.workloads[i]);
        ASSERT_SOON(live_bytes == bytes);
        ASSERT_SOON(count_descriptors() == descriptors);
        ASSERT_SOON(count_threads() == threads);
        assert_int_equal(count_mapped_files(), 0);
        if (!rounds || pnn_now_ns() - start < length / 2) halfway_peak = peak_megabytes();
    }
    report(rounds, bytes, descriptors);
    printf("peak resident memory %.1f MB halfway, and %.1f MB at the end\n", halfway_peak,
           peak_megabytes());
    destroy_world();
    assert_int_equal(live_bytes, 0);
    assert_true(island.imports > 0 && island.unimports == island.imports);
    assert_int_equal(island.releases, island.allocations);
}
