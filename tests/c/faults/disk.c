/* What befalls files on a device: writers that die or race, a full disk, and a model that is
 * replaced. The linker's --wrap brings the library's writes here. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/bindings.h"
#include "support/support.h"
#include "support/system.h"

/* `mishap` comes before the write of this number, counted from 1. */
static int writes, fateful_write;
static void (*mishap)(FILE *file);
static void (*before_locking)(void);

size_t real_fwrite(const void *data, size_t size, size_t count,
                   FILE *file) __asm__("__real_fwrite");
size_t fake_fwrite(const void *data, size_t size, size_t count,
                   FILE *file) __asm__("__wrap_fwrite");
size_t fake_fwrite(const void *data, size_t size, size_t count, FILE *file) {
    if (++writes == fateful_write && fflush(file) == 0) mishap(file);
    return real_fwrite(data, size, count, file);
}

int real_flock(int descriptor, int action) __asm__("__real_flock");
int fake_flock(int descriptor, int action) __asm__("__wrap_flock");
int fake_flock(int descriptor, int action) {
    void (*function)(void) = before_locking;
    before_locking = NULL;
    if (function) function();
    return real_flock(descriptor, action);
}

static void arrange(int write, void (*what)(FILE *file)) {
    writes = 0;
    fateful_write = write;
    mishap = what;
}

static void die(FILE *file) {
    (void)file;
    raise(SIGKILL);
}

static void freeze(FILE *file) {
    (void)file;
    raise(SIGSTOP);
}

static void fill_disk(FILE *file) {
    int full = open("/dev/full", O_WRONLY | O_CLOEXEC);
    if (full < 0 || dup2(full, fileno(file)) < 0) abort();
    close(full);
}

/* ---- The cache ---- */

static path folder;
static pnn_model *model;
static arrays inputs, right;

/* The network stays right whatever became of the cache. */
static pnn_cache_report start_cached(void) {
    pnn_network_options options = {.size = sizeof options, .cache_folder = folder.text};
    pnn_network *network;
    ASSERT_OK(pnn_network_prepare(model, &options, &network, why()));
    session s = start(network, NULL);
    arrays outputs = run_on(&s, &inputs);
    assert_true(same_bits(&outputs, &right));
    release_arrays(&outputs);
    stop(&s);
    pnn_cache_report report = *pnn_network_cache(network);
    pnn_network_release(network);
    return report;
}

static void empty_folder(void) {
    remove_scratch_folder(&folder);
    folder = scratch_folder();
}

/* Returns the number of writes that saving takes. */
static int set_up(void) {
    graph *g = new_graph(1);
    add_classifier(g, PNN_FLOAT32, 1);
    model = finish(g);
    pnn_network *network = prepare(model, NULL);
    session s = start(network, NULL);
    inputs = new_inputs(&s, &(generator){1}, NULL);
    right = run_on(&s, &inputs);
    stop(&s);
    pnn_network_release(network);
    folder = scratch_folder();
    arrange(0, NULL);
    assert_true(start_cached().saved && writes > 4);
    empty_folder();
    return writes;
}

static void assert_one_whole_file_and_tear_down(void) {
    assert_int_equal(start_cached().result, PNN_CACHE_HIT);
    assert_null(strchr(list_folder(&folder), ' '));
    remove_scratch_folder(&folder);
    release_arrays(&inputs), release_arrays(&right);
    pnn_model_release(model);
}

/* The child's exit status is whether it saved the file. */
static pid_t start_writer(int write, void (*what)(FILE *file), rlim_t size_limit) {
    pid_t child = fork();
    if (child < 0) FAIL("cannot fork");
    if (child) return child;
    setenv("CMOCKA_TEST_ABORT", "1", true);
    signal(SIGXFSZ, SIG_DFL);
    if (size_limit) setrlimit(RLIMIT_FSIZE, &(struct rlimit){size_limit, size_limit});
    arrange(write, what);
    _exit(start_cached().saved);
}

static int await(pid_t child) {
    int status;
    assert_int_equal(waitpid(child, &status, WUNTRACED), child);
    return status;
}

TEST(writers_that_are_killed_leave_no_cache_and_no_growing_litter) {
    for (int write = set_up(); write > 0; write--) {
        assert_int_equal(await(start_writer(write, die, 0)), W_EXITCODE(0, SIGKILL));
        assert_null(strchr(list_folder(&folder), ' '));
    }
    pnn_cache_report report = start_cached();
    assert_true(report.result == PNN_CACHE_ABSENT && report.saved);
    assert_one_whole_file_and_tear_down();
}

TEST(disk_that_fills_at_any_write_is_no_failure_and_leaves_nothing) {
    for (int write = set_up(); write > 0; write--) {
        arrange(write, fill_disk);
        assert_false(start_cached().saved);
        assert_string_equal(list_folder(&folder), "");
    }
    assert_true(start_cached().saved);
    assert_one_whole_file_and_tear_down();
}

TEST(limit_on_the_size_of_files_does_not_kill_the_process) {
    set_up();
    assert_true(start_cached().saved);
    size_t length;
    free(load_bytes(path_in(&folder, list_folder(&folder)).text, &length));
    empty_folder();
    assert_int_equal(await(start_writer(0, NULL, length - 1)), W_EXITCODE(false, 0));
    assert_string_equal(list_folder(&folder), "");
    assert_int_equal(await(start_writer(0, NULL, length)), W_EXITCODE(true, 0));
    assert_one_whole_file_and_tear_down();
}

TEST(process_neither_waits_for_a_writer_nor_disturbs_it) {
    pid_t writer = start_writer(set_up() / 2, freeze, 0);
    assert_true(WIFSTOPPED(await(writer)));
    pnn_cache_report report = start_cached();
    assert_int_equal(kill(writer, SIGCONT), 0);
    assert_int_equal(await(writer), W_EXITCODE(true, 0));
    assert_true(report.result == PNN_CACHE_ABSENT && !report.saved);
    assert_one_whole_file_and_tear_down();
}

static void let_another_write(void) {
    assert_int_equal(await(start_writer(0, NULL, 0)), W_EXITCODE(true, 0));
}

/* By then the draft that it opened is the cache, which others may have mapped. */
TEST(writer_that_is_overtaken_before_it_locks_writes_nothing) {
    set_up();
    arrange(0, NULL);
    before_locking = let_another_write;
    assert_false(start_cached().saved);
    assert_int_equal(writes, 0);
    assert_one_whole_file_and_tear_down();
}

/* ---- Other files ---- */

static float roots[] = {2, 3}, squares[2];

static session start_dumping(void) {
    folder = scratch_folder();
    session s = start_graph(square_graph(2), NULL);
    RENEW_CONTEXT(&s, .dump_folder = folder.text, .profile = true);
    BIND_INPUT(&s, 0, roots);
    BIND_OUTPUT(&s, 0, squares);
    return s;
}

TEST(full_disk_fails_a_dump_or_a_trace_and_the_context_goes_on) {
    session s = start_dumping();
    arrange(1, fill_disk);
    ASSERT_FAILS(TRY_RUN(&s), PNN_SYSTEM_ERROR, "input_0", strerror(ENOSPC));
    run(&s);
    ASSERT_FLOATS(squares, 4, 9);
    path trace = path_in(&folder, "trace.json");
    arrange(1, fill_disk);
    ASSERT_FAILS(pnn_context_write_trace(s.context, trace.text, why()), PNN_SYSTEM_ERROR,
                 "trace.json", strerror(ENOSPC));
    ASSERT_OK(pnn_context_write_trace(s.context, trace.text, why()));
    stop(&s);
    remove_scratch_folder(&folder);
}

TEST(limit_on_size_and_a_broken_pipe_fail_a_dump_or_a_trace_without_a_signal) {
    session s = start_dumping();
    run(&s);
    signal(SIGXFSZ, SIG_DFL);
    signal(SIGPIPE, SIG_DFL);

    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){10, usual.rlim_max}), 0);
    pnn_status traced = pnn_context_write_trace(s.context, path_in(&folder, "trace").text, NULL);
    pnn_status dumped = TRY_RUN(&s);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(traced, PNN_SYSTEM_ERROR);
    ASSERT_FAILS(dumped, PNN_SYSTEM_ERROR, "input_0", strerror(EFBIG));

    int ends[2];
    assert_int_equal(pipe(ends), 0);
    close(ends[0]);
    char name[32];
    snprintf(name, sizeof name, "/proc/self/fd/%d", ends[1]);
    run(&s);
    ASSERT_FAILS(pnn_context_write_trace(s.context, name, why()), PNN_SYSTEM_ERROR,
                 strerror(EPIPE));
    close(ends[1]);

    sigset_t blocked;
    assert_int_equal(pthread_sigmask(SIG_BLOCK, NULL, &blocked), 0);
    assert_false(sigismember(&blocked, SIGXFSZ) || sigismember(&blocked, SIGPIPE));
    stop(&s);
    remove_scratch_folder(&folder);
}

typedef struct runner {
    session s;
    arrays outputs;
    atomic_int runs, faults;
    atomic_bool stops;
} runner;

static void *keep_running(void *argument) {
    runner *self = argument;
    for (; !self->stops; self->runs++)
        self->faults += try_run_on(&self->s, &inputs, &self->outputs) != PNN_OK ||
                        !same_bits(&self->outputs, &right);
    return NULL;
}

static void await_runs(const runner *self) {
    int wanted = self->runs + 2;
    ASSERT_SOON(self->runs >= wanted);
}

static void overwrite_under(const char *backends) {
    size_t length;
    char *bytes = load_bytes(DEMO_MODEL, &length);
    path file = path_in(&folder, "model"), update = path_in(&folder, "update");
    save_bytes(file.text, bytes, length);
    ASSERT_OK(pnn_model_load(file.text, NULL, &model, why()));
    pnn_network *network = prepare(model, backends);
    runner r = {.s = start(network, NULL)};
    inputs = new_inputs(&r.s, &(generator){1}, &(input_recipe){.open = SHAPE(1)});
    right = run_on(&r.s, &inputs);
    r.outputs = new_outputs(&r.s, GUARD_END);

    /* A rename is safe even before preparing. Writing in place is safe after it. */
    memset(bytes, 0x55, length);
    save_bytes(update.text, bytes, length);
    int loaded = open(file.text, O_WRONLY | O_CLOEXEC);
    if (loaded < 0 || rename(update.text, file.text) != 0) FAIL("cannot replace the model");
    pnn_network *later = prepare(model, backends);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, keep_running, &r), 0);
    await_runs(&r);
    assert_int_equal(write(loaded, bytes, length), length);
    await_runs(&r);
    assert_int_equal(ftruncate(loaded, 0), 0);
    await_runs(&r);
    r.stops = true;
    pthread_join(thread, NULL);
    assert_int_equal(r.faults, 0);

    /* A pool's plan is made only now. */
    session fresh = start(later, shared_pool());
    arrays outputs = run_on(&fresh, &inputs);
    assert_true(same_bits(&outputs, &right));
    stop(&fresh), stop(&r.s);
    release_arrays(&outputs), release_arrays(&r.outputs);
    release_arrays(&inputs), release_arrays(&right);
    pnn_network_release(later), pnn_network_release(network);
    pnn_model_release(model);
    close(loaded);
    free(bytes);
}

TEST(model_file_may_be_replaced_overwritten_and_emptied_under_a_running_network) {
    folder = scratch_folder();
    overwrite_under("cpu,reference");
    overwrite_under("reference");
    remove_scratch_folder(&folder);
}
