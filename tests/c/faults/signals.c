/* The program's signals, among the library's waits and threads. */
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/jobs.h"
#include "support/support.h"

static atomic_int handled;

static void count_signal(int number) {
    (void)number;
    handled++;
}

typedef struct waiter {
    pnn_queue *queue;
    job *awaited;
    uint64_t deadline_ns;
    pnn_status status;
    _Atomic uint64_t returned_ns;
    pthread_t thread;
} waiter;

static void *wait_for_fence_or_queue(void *argument) {
    waiter *self = argument;
    if (self->queue) pnn_queue_close(self->queue, PNN_CLOSE_DRAIN);
    self->status = pnn_fence_wait(self->awaited->fence, self->deadline_ns, NULL);
    self->returned_ns = pnn_now_ns();
    return NULL;
}

/* The handler is installed without SA_RESTART, so each signal interrupts a system call. */
static void start_and_pester(waiter *self, int signals) {
    assert_int_equal(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count_signal}, NULL), 0);
    assert_int_equal(pthread_create(&self->thread, NULL, wait_for_fence_or_queue, self), 0);
    for (int i = 0; i < signals && !self->returned_ns; i++) {
        sleep_until(pnn_now_ns() + MILLISECOND_NS);
        pthread_kill(self->thread, SIGUSR1);
    }
}

TEST(signals_end_no_wait_early_and_put_off_no_deadline) {
    pnn_queue *queue = new_queue(1, 0);
    job *a = new_job('a', 1);
    int gate = eventfd(0, EFD_CLOEXEC);
    SUBMIT(queue, a, WHEN_READABLE(gate));

    waiter timed = {.awaited = a, .deadline_ns = pnn_now_ns() + 50 * MILLISECOND_NS};
    start_and_pester(&timed, PATIENCE_NS / MILLISECOND_NS);
    assert_true(timed.returned_ns >= timed.deadline_ns && timed.status == PNN_PENDING);
    pthread_join(timed.thread, NULL);

    waiter patient[] = {{.awaited = a}, {.queue = queue, .awaited = a, .deadline_ns = 1}};
    for (size_t i = 0; i < COUNT(patient); i++) start_and_pester(&patient[i], 20);
    assert_int_equal(eventfd_write(gate, 1), 0);
    for (size_t i = 0; i < COUNT(patient); i++) {
        pthread_join(patient[i].thread, NULL);
        assert_int_equal(patient[i].status, PNN_OK);
    }
    assert_true(handled > 0 && take_result(a));
    close(gate);
    pnn_queue_release(queue);
    release_jobs();
}

static pnn_status note_mask(const pnn_task *task, pnn_error *error) {
    (void)error;
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    job *j = task->slots[1];
    j->fails = !sigismember(&blocked, SIGINT) || !sigismember(&blocked, SIGUSR1);
    return PNN_OK;
}

static void *locked_page;

static void unlock_page(int number) {
    count_signal(number);
    mprotect(locked_page, (size_t)getpagesize(), PROT_READ | PROT_WRITE);
}

/* Crash reporters and garbage collectors rely on this. A fault that is blocked kills at once. */
TEST(library_threads_leave_signals_to_the_program_but_let_it_handle_their_faults) {
    pnn_queue *queue = new_queue(1, 0);
    job *a = new_job('a', 1);
    probe.on_task = note_mask;
    size_t bytes = (size_t)getpagesize();
    locked_page = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    bind_output(&a->s, 0, locked_page, sizeof a->y);
    struct sigaction previous;
    handled = 0;
    a->fails = true;
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = unlock_page}, &previous);
    SUBMIT(queue, a);
    ASSERT_OK(outcome(a));
    sigaction(SIGSEGV, &previous, NULL);
    assert_true(handled == 1 && !a->fails);
    ASSERT_FLOATS(locked_page, 4, 1);
    munmap(locked_page, bytes);
    pnn_queue_release(queue);
    release_jobs();
}
