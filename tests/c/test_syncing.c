/* The system calls around a run's use of a dma-buf, a file or a sync_file. Few machines have a
 * dma-buf device, so a memfd stands in, and the linker's --wrap sends the library's calls about it
 * here. */
#include <errno.h>
#include <linux/dma-buf.h>
#include <linux/magic.h>
#include <linux/sync_file.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "support/jobs.h"
#include "support/support.h"

enum { FILE_BYTES = 8192, MOST_FILES = 2 };

static struct double_state {
    long file_system;
    ino_t files[MOST_FILES];
    size_t file_count;
    int last_descriptor;              /* The buffer's own. */
    int calls, failing_call, failure; /* Calls count from 1. */
    /* "a(r" starts reading the first file, "b)rw" ends access to the second, and "run" is a step.
     */
    char journal[256];
    int sync_file_status;
    const char *flushed;
    size_t flushed_bytes;
} fake;

#define NOTE(...) append(fake.journal, sizeof fake.journal, __VA_ARGS__)

static int number_of(int descriptor) {
    struct stat status;
    for (size_t i = 0; fstat(descriptor, &status) == 0 && i < fake.file_count; i++) {
        if (fake.files[i] == status.st_ino) return (int)i;
    }
    return -1;
}

static bool fails_now(void) {
    if (++fake.calls != fake.failing_call) return false;
    errno = fake.failure;
    return true;
}

int real_fstatfs(int descriptor, struct statfs *status) __asm__("__real_fstatfs");
int fake_fstatfs(int descriptor, struct statfs *status) __asm__("__wrap_fstatfs");
int fake_fstatfs(int descriptor, struct statfs *status) {
    int result = real_fstatfs(descriptor, status);
    if (number_of(descriptor) >= 0) status->f_type = fake.file_system;
    return result;
}

int fake_ioctl(int descriptor, unsigned long request, void *argument) __asm__("__wrap_ioctl");
int fake_ioctl(int descriptor, unsigned long request, void *argument) {
    static const char *const modes[] = {"?", "r", "w", "rw"};
    if (request == SYNC_IOC_FILE_INFO) {
        ((struct sync_file_info *)argument)->status = fake.sync_file_status;
        return 0;
    }
    int number = number_of(descriptor);
    if (number < 0 || request != DMA_BUF_IOCTL_SYNC) FAIL("an unexpected ioctl");
    if (fails_now()) return -1;
    uint64_t flags = ((const struct dma_buf_sync *)argument)->flags;
    NOTE("%c%c%s ", 'a' + number, flags & DMA_BUF_SYNC_END ? ')' : '(',
         modes[flags & DMA_BUF_SYNC_RW]);
    return 0;
}

int real_msync(void *address, size_t length, int flags) __asm__("__real_msync");
int fake_msync(void *address, size_t length, int flags) __asm__("__wrap_msync");
int fake_msync(void *address, size_t length, int flags) {
    if (fails_now()) return -1;
    NOTE("flush ");
    fake.flushed = address;
    fake.flushed_bytes = length;
    return real_msync(address, length, flags);
}

static session s;
static enum { SUCCEED, FAIL_IN_STEP, CANCEL_IN_STEP } step_does;

static pnn_status note_step(const pnn_task *task, pnn_error *error) {
    (void)task;
    NOTE("run ");
    if (step_does == CANCEL_IN_STEP) pnn_context_cancel(s.context);
    return step_does == FAIL_IN_STEP ? pnn_fail(error, PNN_BACKEND_FAILED, "broken") : PNN_OK;
}

/* Binds x to the start of one file, and x * x to the second page of the last. */
static void set_up(long file_system, size_t file_count) {
    fake = (struct double_state){.file_system = file_system, .failure = EIO};
    step_does = SUCCEED;
    probe.on_task = note_step;
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SHAPE(2));
    output(g, node(g, FLOAT32, OPERANDS(node(g, FLOAT32, OPERANDS(x, x), "multiply")),
                   "clamp minimum=0"));
    output(g, node(g, FLOAT32, OPERANDS(x), "tanh"));
    s = start_graph(g, "probe,reference");
    ASSERT_OK(TRY_OUTPUT(&s, .index = 1, .held = true));
    for (size_t i = 0; i < file_count; i++) {
        int descriptor = new_memfd(FILE_BYTES);
        struct stat status;
        assert_int_equal(fstat(descriptor, &status), 0);
        fake.files[fake.file_count++] = status.st_ino;
        pnn_buffer *buffer = descriptor_buffer(descriptor, 0, 0);
        close(descriptor);
        fake.last_descriptor = pnn_buffer_describe(buffer)->descriptor;
        assert_int_equal(pnn_buffer_describe(buffer)->length, FILE_BYTES);
        assert_int_equal(pnn_buffer_describe(buffer)->is_dma_buf, file_system == DMA_BUF_MAGIC);
        memcpy(buffer_at(buffer, 0), ARRAY(float, 2, 3), 2 * sizeof(float));
        if (i == 0) ASSERT_OK(TRY_INPUT(&s, .buffer = buffer));
        ASSERT_OK(TRY_OUTPUT(&s, .buffer = buffer, .offset = 5000));
        pnn_buffer_release(buffer);
    }
}

static const char *take_journal(void) {
    static char text[sizeof fake.journal];
    memcpy(text, fake.journal, sizeof text);
    fake.journal[0] = '\0';
    return text;
}

/* An output is synced for reading too, or the bytes beside it could be written back stale. */
#define BRACKETED "a(r b(rw run a)r b)rw "

static void run_and_stop(const char *journal) {
    step_does = SUCCEED;
    for (int i = 0; i < 2; i++) {
        run(&s);
        assert_string_equal(take_journal(), journal);
        ASSERT_FLOATS(last_report(&s)->outputs[0], 4, 9);
        assert_int_equal(last_report(&s)->bytes_copied, 0);
    }
    stop(&s);
    assert_string_equal(take_journal(), "");
}

TEST(each_run_starts_and_ends_access_to_its_dma_bufs) {
    set_up(DMA_BUF_MAGIC, 2);
    ASSERT_OK(pnn_context_allocate(s.context, s.request, why()));
    ASSERT_OK(pnn_context_warm_up(s.context, s.request, why()));
    assert_string_equal(take_journal(), "run ");
    run_and_stop(BRACKETED);
}

TEST(dma_buf_that_holds_an_input_and_an_output_is_synced_once_for_both) {
    set_up(DMA_BUF_MAGIC, 1);
    run(&s);
    assert_string_equal(take_journal(), "a(rw run a)rw ");

    pnn_buffer *again = descriptor_buffer(fake.last_descriptor, 4096, 0);
    ASSERT_OK(TRY_OUTPUT(&s, .buffer = again));
    pnn_buffer_release(again);
    run_and_stop("a(rw run a)rw ");
}

TEST(dma_buf_cannot_be_working_memory) {
    set_up(DMA_BUF_MAGIC, 2);
    pnn_buffer *again = descriptor_buffer(fake.last_descriptor, 0, 4096);
    ASSERT_FAILS(pnn_context_supply(s.context, again, why()), PNN_INVALID_ARGUMENT, "dma-buf");
    pnn_buffer_release(again);
    run_and_stop(BRACKETED);
}

TEST(access_ends_when_a_run_fails_or_is_cancelled) {
    set_up(DMA_BUF_MAGIC, 2);
    step_does = FAIL_IN_STEP;
    ASSERT_FAILS(TRY_RUN(&s), PNN_BACKEND_FAILED, "broken");
    assert_string_equal(take_journal(), BRACKETED);
    step_does = CANCEL_IN_STEP;
    ASSERT_FAILS(TRY_RUN(&s), PNN_CANCELLED, "cancel");
    assert_string_equal(take_journal(), BRACKETED);
    run_and_stop(BRACKETED);
}

TEST(submitted_run_syncs_only_if_it_starts) {
    set_up(DMA_BUF_MAGIC, 2);
    pnn_queue *queue = new_queue(1, 0);
    job j = {.s = s};
    SUBMIT(queue, &j, .run = RUN_OPTIONS(.start_deadline_ns = 1));
    ASSERT_FAILS(outcome(&j), PNN_START_MISSED, "start");
    assert_string_equal(take_journal(), "");
    SUBMIT(queue, &j);
    ASSERT_OK(outcome(&j));
    assert_string_equal(take_journal(), BRACKETED);
    pnn_fence_release(j.fence);
    pnn_queue_release(queue);
    run_and_stop(BRACKETED);
}

TEST(failed_sync_fails_the_run_and_ends_what_was_started) {
    const char *const journals[] = {"", "a(r a)r ", "a(r b(rw run b)rw ", "a(r b(rw run a)r "};
    for (size_t i = 0; i < COUNT(journals); i++) {
        set_up(DMA_BUF_MAGIC, 2);
        fake.failing_call = (int)i + 1;
        ASSERT_FAILS(TRY_RUN(&s), PNN_SYSTEM_ERROR, i % 2 ? "output_0" : "input_0", strerror(EIO));
        assert_string_equal(take_journal(), journals[i]);
        run_and_stop(BRACKETED);
    }
}

TEST(interrupted_sync_is_repeated) {
    for (int call = 1; call <= 4; call++) {
        set_up(DMA_BUF_MAGIC, 2);
        fake.failing_call = call;
        fake.failure = call % 2 ? EINTR : EAGAIN;
        run_and_stop(BRACKETED);
    }
}

TEST(output_in_a_file_on_a_disk_is_flushed) {
    set_up(EXT4_SUPER_MAGIC, 2);
    fake.failing_call = 1;
    ASSERT_FAILS(TRY_RUN(&s), PNN_SYSTEM_ERROR, strerror(EIO));
    take_journal();
    run(&s);
    assert_string_equal(take_journal(), "run flush ");
    const char *y = last_report(&s)->outputs[0];
    assert_true(fake.flushed <= y && y + 2 * sizeof(float) <= fake.flushed + fake.flushed_bytes);
    run_and_stop("run flush ");
}

TEST(memfd_needs_no_call) {
    set_up(TMPFS_MAGIC, 2);
    run_and_stop("run ");
}

TEST(sync_file_that_signals_a_failure_fails_the_run) {
    pnn_queue *queue = new_queue(1, 0);
    job *a = new_job('a', 1);
    int readable = eventfd(1, EFD_CLOEXEC);
    fake.sync_file_status = -ETIMEDOUT;
    SUBMIT(queue, a, WHEN_READABLE(readable));
    ASSERT_FAILS(outcome(a), PNN_WAIT_FAILED, "sync_file", strerror(ETIMEDOUT));
    fake.sync_file_status = 1;
    SUBMIT(queue, a, WHEN_READABLE(readable));
    ASSERT_DONE(a);
    assert_string_equal(step_journal(), "a");
    close(readable);
    pnn_queue_release(queue);
    release_jobs();
}
