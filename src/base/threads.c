#include "base/threads.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/machine.h"
#include "base/sizes.h"

pnn_status pnn_choose_thread_count(size_t *count, pnn_error *error) {
    if (*count > PNN_MAX_THREADS)
        return pnn_fail(error, PNN_LIMIT_EXCEEDED, "there may be at most %d threads, not %zu",
                        PNN_MAX_THREADS, *count);
    if (*count == 0) *count = pnn_min(pnn_machine_threads(""), PNN_MAX_THREADS);
    return PNN_OK;
}

pnn_status pnn_crew_create(pnn_crew *crew, size_t capacity, pnn_arena *arena, pnn_error *error) {
    *crew = (pnn_crew){getpid(), pnn_arena_array(arena, pthread_t, capacity), 0};
    return crew->threads ? PNN_OK : pnn_out_of_memory(error);
}

static pnn_status set_affinity(pthread_t thread, const pnn_thread_options *options,
                               pnn_error *error) {
    cpu_set_t allowed[8];
    CPU_ZERO_S(sizeof allowed, allowed);
    for (size_t i = 0; i < options->cpu_count; i++) {
        if (!options->cpus || (size_t)options->cpus[i] >= sizeof allowed * CHAR_BIT)
            return pnn_fail(error, PNN_INVALID_ARGUMENT, "`cpus` must list processors' numbers");
        CPU_SET_S((size_t)options->cpus[i], sizeof allowed, allowed);
    }
    int result = pthread_setaffinity_np(thread, sizeof allowed, allowed);
    return result ? pnn_fail_system(error, result, "cannot set", "a thread's affinity") : PNN_OK;
}

static pnn_status set_policy(pthread_t thread, const pnn_thread_options *options,
                             pnn_error *error) {
    static const int policies[] = {[PNN_POLICY_OTHER] = SCHED_OTHER,
                                   [PNN_POLICY_BATCH] = SCHED_BATCH,
                                   [PNN_POLICY_IDLE] = SCHED_IDLE,
                                   [PNN_POLICY_FIFO] = SCHED_FIFO,
                                   [PNN_POLICY_ROUND_ROBIN] = SCHED_RR};
    if ((size_t)options->policy >= PNN_COUNT(policies))
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "%d is not a policy", (int)options->policy);
    int result = pthread_setschedparam(thread, policies[options->policy],
                                       &(struct sched_param){.sched_priority = options->priority});
    return result ? pnn_fail_system(error, result, "cannot set", "a thread's policy") : PNN_OK;
}

pnn_status pnn_crew_start(pnn_crew *crew, void *(*function)(void *), void *argument,
                          const pnn_thread_options *scheduling, pnn_error *error) {
    pnn_thread_options chosen;
    PNN_TRY(pnn_read_sized(&chosen, sizeof chosen, scheduling, "pnn_thread_options", error));
    /* Threads inherit the mask, and the program's signals are not theirs to take. But a fault that
     * is blocked kills the process, without running its handler. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t blocked, previous;
    sigfillset(&blocked);
    for (size_t i = 0; i < PNN_COUNT(faults); i++) sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    pthread_t thread;
    int result = pthread_create(&thread, NULL, function, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (result != 0) return pnn_fail_system(error, result, "cannot start", "a thread");
    crew->threads[crew->count++] = thread;
    if (chosen.cpu_count) PNN_TRY(set_affinity(thread, &chosen, error));
    return chosen.policy ? set_policy(thread, &chosen, error) : PNN_OK;
}

bool pnn_crew_is_here(const pnn_crew *crew) { return crew->process == getpid(); }

void pnn_crew_join(pnn_crew *crew) {
    if (pnn_crew_is_here(crew))
        for (size_t i = 0; i < crew->count; i++) pthread_join(crew->threads[i], NULL);
    crew->count = 0;
}

void pnn_sleep_while(atomic_uint *word, unsigned value, uint64_t deadline_ns) {
    struct timespec deadline = pnn_timespec(deadline_ns);
    syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, value, deadline_ns ? &deadline : NULL, NULL,
            FUTEX_BITSET_MATCH_ANY);
}

void pnn_wake_all(atomic_uint *word) {
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}
