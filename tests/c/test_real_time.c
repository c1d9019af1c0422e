/* An allocated context's first run makes no allocation, lock, system call or page fault. Each test
 * sets up in a new child, where no code has been paged in by an earlier run. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/bindings.h"
#include "support/loops.h"
#include "support/support.h"
#include "support/system.h"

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

/* Anything but exiting, and reading the count of page faults, then kills the process. A run with a
 * deadline may also read the clock, which some machines cannot do without the kernel. */
static void forbid_system_calls(bool reads_clock) {
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, reads_clock ? SYS_clock_gettime : SYS_exit_group, 3, 0),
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

static pnn_environment *mapping_environment(void) {
    pnn_allocator allocator = {NULL, map_block, unmap_block};
    pnn_environment_options options = {.size = sizeof options, .allocator = &allocator};
    pnn_environment *environment;
    ASSERT_OK(pnn_environment_create(&options, &environment, why()));
    return environment;
}

static session start_classifier(const scenario *what) {
    graph *g = new_graph_in(mapping_environment(), 1);
    add_classifier(g, what->type, PNN_OPEN);
    return start_graph(g, what->backends);
}

static verdict watch_runs(const scenario *what) {
    session s = start_classifier(what);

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

    forbid_system_calls(false);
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

/* Padded frames in imported memory, one output there too and one held, in a supplied arena that
 * nothing has touched, with deadlines and timing. */
static verdict watch_camera(const scenario *what) {
    enum { FRAMES = 3, STRIDE = 320, FRAME_BYTES = 24 * STRIDE, RESULT_BYTES = 2048 };
    session s = start_classifier(what);
    pnn_buffer *frames[FRAMES];
    pnn_binding in[FRAMES], out[FRAMES][2];
    for (int i = 0; i < FRAMES; i++) {
        frames[i] = new_buffer(FRAME_BYTES + RESULT_BYTES);
        fill_random(&(generator){1}, what->type, buffer_at(frames[i], 0), FRAME_BYTES, 1);
        memset(buffer_at(frames[i], FRAME_BYTES), 0xff, RESULT_BYTES);
        in[i] = BINDING(.buffer = frames[i], .length = FRAME_BYTES, .row_stride = STRIDE);
        out[i][0] = BINDING(.buffer = frames[i], .offset = FRAME_BYTES);
        out[i][1] = BINDING(.index = 1, .held = true);
    }
    ASSERT_OK(pnn_request_bind_inputs(s.request, &in[2], 1, why()));
    ASSERT_OK(pnn_request_bind_outputs(s.request, out[2], 2, why()));
    assert_null(plan(&s)->not_real_time);
    ASSERT_OK(pnn_context_supply(s.context, new_buffer(plan(&s)->arena_bytes), why()));
    ASSERT_OK(pnn_context_allocate(s.context, s.request, why()));
    const pnn_run_options *options = RUN_OPTIONS(.deadline_ns = FAR_OFF, .timed = true);

    forbid_system_calls(true);
    calls = 0;
    long faults = page_faults();
    bool right = true;
    for (int i = 0; i < 2; i++) {
        right = right && pnn_request_bind_inputs(s.request, &in[i], 1, NULL) == PNN_OK &&
                pnn_request_bind_outputs(s.request, out[i], 2, NULL) == PNN_OK &&
                pnn_run(s.context, s.request, options, NULL) == PNN_OK;
        pnn_context_cancel(s.context);
    }
    if (calls) return ALLOCATION_OR_LOCK;
    if (page_faults() != faults) return PAGE_FAULT;
    const void *first = buffer_at(frames[0], FRAME_BYTES);
    right = right && !memcmp(first, buffer_at(frames[1], FRAME_BYTES), RESULT_BYTES) &&
            memcmp(first, buffer_at(frames[2], FRAME_BYTES), RESULT_BYTES) != 0;
    return right && last_report(&s)->bytes_copied == 0 ? CLEAN : WRONG;
}

/* A variable, and a loop whose length an input decides. */
static verdict watch_stream(const scenario *what) {
    enum { LENGTH = 5000 };
    graph *g = new_graph_in(mapping_environment(), 1);
    variable total = new_variable(g, "total", FLOAT32, SHAPE(LENGTH), SHAPE(LENGTH), NULL);
    write_variable(g, total,
                   repeat(g, read_variable(g, total), input(g, INT32, SCALAR), increment, NULL));
    output(g, node(g, FLOAT32, OPERANDS(read_variable(g, total), INDEXES(g, 0)), "mean"));
    session s = start_graph(g, what->backends);
    int32_t turns[1];
    float mean[1] = {0};
    char saved[LENGTH * sizeof(float) + 100];
    memset(saved, 1, sizeof saved);
    BIND_INPUT(&s, 0, turns), BIND_OUTPUT(&s, 0, mean);
    for (turns[0] = 1; turns[0] <= 2; turns[0]++)
        ASSERT_OK(pnn_context_allocate(s.context, s.request, why()));

    forbid_system_calls(false);
    calls = 0;
    long faults = page_faults();
    size_t length;
    bool right = true;
    for (turns[0] = 1; turns[0] <= 2; turns[0]++)
        right = right && pnn_run(s.context, s.request, NULL, NULL) == PNN_OK &&
                pnn_context_save(s.context, saved, sizeof saved, &length, NULL) == PNN_OK &&
                pnn_context_reset(s.context, NULL) == PNN_OK &&
                pnn_context_restore(s.context, saved, length, NULL) == PNN_OK;
    if (calls) return ALLOCATION_OR_LOCK;
    if (page_faults() != faults) return PAGE_FAULT;
    return right && mean[0] > 2.99F && mean[0] < 3.01F ? CLEAN : WRONG;
}

static const char *judge_by(verdict (*watch)(const scenario *), scenario what) {
    pid_t child = fork();
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", true); /* Or a failure would run the other tests here. */
        _exit(watch(&what));
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    if (WIFSIGNALED(status))
        return verdict_names[WTERMSIG(status) == SIGSYS ? SYSTEM_CALL : BROKEN];
    return verdict_names[WEXITSTATUS(status) < BROKEN ? WEXITSTATUS(status) : BROKEN];
}

static const char *judge(scenario what) { return judge_by(watch_runs, what); }

TEST(first_run_on_buffers_padded_rows_and_supplied_memory_is_real_time) {
    for (size_t t = 0; t < COUNT(kernel_types); t++) {
        assert_string_equal(judge_by(watch_camera, (scenario){kernel_types[t], "reference", NULL}),
                            "clean");
        assert_string_equal(judge_by(watch_camera, (scenario){kernel_types[t], "cpu", NULL}),
                            "clean");
    }
}

TEST(first_run_with_new_bindings_is_real_time) {
    for (size_t t = 0; t < COUNT(kernel_types); t++) {
        assert_string_equal(judge((scenario){kernel_types[t], "reference", NULL}), "clean");
        for (const char *const *name = cpu_backends(); *name; name++) {
            assert_string_equal(judge((scenario){kernel_types[t], *name, NULL}), "clean");
        }
    }
}

TEST(state_and_unrolled_loops_are_real_time_from_the_first_run) {
    assert_string_equal(judge_by(watch_stream, (scenario){PNN_FLOAT32, "cpu,reference", NULL}),
                        "clean");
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
