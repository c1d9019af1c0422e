/* An allocated context's first run makes no allocation, lock, system call or page fault. Each test
 * sets up in a new child, where no code has been paged in by an earlier run. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/support.h"

static volatile size_t calls;

/* The linker's --wrap sends this program's calls here, the library's among them. */
#define COUNTED(type, name, parameters, ...)                                                       \
    type real_##name parameters __asm__("__real_" #name);                                          \
    type counted_##name parameters __asm__("__wrap_" #name);                                       \
    type counted_##name parameters { return calls++, real_##name(__VA_ARGS__); }

COUNTED(void *, malloc, (size_t bytes), bytes)
COUNTED(void *, calloc, (size_t count, size_t size), count, size)
COUNTED(void *, aligned_alloc, (size_t alignment, size_t bytes), alignment, bytes)
COUNTED(int, posix_memalign, (void **memory, size_t alignment, size_t bytes), memory, alignment,
        bytes)
COUNTED(int, pthread_mutex_lock, (pthread_mutex_t * mutex), mutex)

/* Every block is untouched pages, as large ones are from any allocator. */
static void *map_block(void *user, size_t bytes, size_t alignment) {
    (void)user, (void)alignment;
    calls++;
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static void unmap_block(void *user, void *memory, size_t bytes) {
    (void)user;
    calls++;
    munmap(memory, bytes);
}

/* Anything but exiting, and reading the count of page faults, then kills the process. */
static void forbid_system_calls(void) {
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getrusage, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {COUNT(filter), filter};
    assert_int_equal(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0), 0);
    assert_int_equal(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    assert_int_equal(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
}

static long page_faults(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

typedef enum verdict { CLEAN, SYSTEM_CALL, ALLOCATION_OR_LOCK, PAGE_FAULT, WRONG, BROKEN } verdict;

static const char *const verdict_names[] = {"clean",      "system call",  "allocation or lock",
                                            "page fault", "wrong result", "crash"};

typedef struct scenario {
    pnn_type type;
    const char *backends;
    void (*misdeed)(void); /* Shows that the watch sees what it is meant to. */
} scenario;

static verdict watch_runs(const scenario *what) {
    pnn_allocator allocator = {NULL, map_block, unmap_block};
    pnn_environment_options options = {.size = sizeof options, .allocator = &allocator};
    pnn_environment *environment;
    ASSERT_OK(pnn_environment_create(&options, &environment, why()));
    graph *g = new_graph_in(environment, 1);
    add_classifier(g, what->type, PNN_OPEN);
    session s = start_graph(g, what->backends);

    /* For each of two batch sizes, the same inputs at three addresses. The last are bound while
     * allocating, and their outputs stay poisoned. */
    arrays inputs[2][3], outputs[2][3];
    for (int size = 0; size < 2; size++) {
        for (int i = 0; i < 3; i++) {
            input_recipe recipe = {.open = SHAPE(1 + size)};
            inputs[size][i] = new_inputs(&s, &(generator){1}, &recipe);
            outputs[size][i] = new_outputs(&s, GUARD_END);
        }
        assert_null(plan(&s)->not_real_time);
        ASSERT_OK(pnn_context_allocate(s.context, s.request, why()));
    }

    forbid_system_calls();
    calls = 0;
    long faults = page_faults();
    bool right = pnn_context_allocate(s.context, s.request, NULL) == PNN_OK;
    for (int i = 0; i < 4; i++) {
        right = right && try_run_on(&s, &inputs[i % 2][i / 2], &outputs[i % 2][i / 2]) == PNN_OK;
    }
    if (what->misdeed) what->misdeed();
    if (calls) return ALLOCATION_OR_LOCK;
    if (page_faults() != faults) return PAGE_FAULT;
    for (int size = 0; size < 2; size++) {
        const arrays *found = outputs[size];
        right = right && same_bits(&found[0], &found[1]) && !same_bits(&found[0], &found[2]);
    }
    return right ? CLEAN : WRONG;
}

static const char *judge(scenario what) {
    pid_t child = fork();
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", true); /* Or a failure would run the other tests here. */
        _exit(watch_runs(&what));
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    if (WIFSIGNALED(status))
        return verdict_names[WTERMSIG(status) == SIGSYS ? SYSTEM_CALL : BROKEN];
    return verdict_names[WEXITSTATUS(status) < BROKEN ? WEXITSTATUS(status) : BROKEN];
}

TEST(first_run_with_new_bindings_is_real_time) {
    for (size_t t = 0; t < COUNT(kernel_types); t++) {
        assert_string_equal(judge((scenario){kernel_types[t], "reference", NULL}), "clean");
        for (const char *const *name = cpu_backends(); *name; name++) {
            assert_string_equal(judge((scenario){kernel_types[t], *name, NULL}), "clean");
        }
    }
}

static void make_system_call(void) { getppid(); }

static void allocate(void) {
    void *volatile memory = malloc(1);
    free(memory);
}

static void lock(void) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
}

static void touch_new_page(void) {
    static volatile char untouched[1000000];
    untouched[sizeof untouched / 2] = 1;
}

TEST(watch_sees_each_kind_of_misdeed) {
    assert_string_equal(judge((scenario){PNN_INT8, "reference", make_system_call}), "system call");
    assert_string_equal(judge((scenario){PNN_INT8, "reference", allocate}), "allocation or lock");
    assert_string_equal(judge((scenario){PNN_INT8, "reference", lock}), "allocation or lock");
    assert_string_equal(judge((scenario){PNN_INT8, "reference", touch_new_page}), "page fault");
}
