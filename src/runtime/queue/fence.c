#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "runtime/queue/queue.h"

/* Here and in each waiter, one thing is stored and then the other's is loaded, so at least one of
 * the two sees the other. */
void pnn_fence_signal(pnn_fence *fence, pnn_status status) {
    atomic_store(&fence->status, status);
    if (atomic_load(&fence->has_sleepers)) pnn_wake_all(&fence->status);
    int descriptor = atomic_load(&fence->descriptor);
    if (descriptor >= 0) eventfd_write(descriptor, 1);
}

static pnn_status check_process(const pnn_fence *fence, pnn_error *error) {
    if (atomic_load(&fence->status) != PNN_PENDING || pnn_crew_is_here(&fence->queue->crew))
        return PNN_OK;
    return pnn_fail(error, PNN_CANCELLED,
                    "the run stayed with the parent when this process forked");
}

pnn_status pnn_fence_wait(pnn_fence *fence, uint64_t deadline_ns, pnn_error *error) {
    if (!fence) return pnn_fail(error, PNN_INVALID_ARGUMENT, "`fence` is NULL");
    PNN_TRY(check_process(fence, error));
    pnn_status status;
    while ((status = (pnn_status)atomic_load(&fence->status)) == PNN_PENDING) {
        if (deadline_ns && pnn_now_ns() >= deadline_ns)
            return pnn_fail(error, PNN_PENDING, "the run has not ended");
        atomic_store(&fence->has_sleepers, true);
        pnn_sleep_while(&fence->status, PNN_PENDING, deadline_ns);
    }
    return status == PNN_OK ? PNN_OK : pnn_fail(error, status, "%s", fence->message);
}

pnn_status pnn_fence_descriptor(pnn_fence *fence, int *descriptor, pnn_error *error) {
    if (!fence || !descriptor)
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "`fence` or `descriptor` is NULL");
    *descriptor = atomic_load(&fence->descriptor);
    PNN_TRY(check_process(fence, error));
    if (*descriptor >= 0) return PNN_OK;
    int made = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (made < 0) return pnn_fail_system(error, errno, "cannot make", "a fence's descriptor");
    if (atomic_compare_exchange_strong(&fence->descriptor, descriptor, made))
        *descriptor = made;
    else
        close(made);
    if (atomic_load(&fence->status) != PNN_PENDING) eventfd_write(*descriptor, 1);
    return PNN_OK;
}

void pnn_fence_cancel(pnn_fence *fence) {
    if (!fence || atomic_load(&fence->status) != PNN_PENDING ||
        !pnn_crew_is_here(&fence->queue->crew))
        return;
    pnn_submission *submission = (pnn_submission *)fence;
    pnn_queue *queue = fence->queue;
    pnn_submission *dropped = NULL;
    /* The callback may release the fence, and with it the last hold on the queue. */
    pnn_retain(&queue->references);
    pthread_mutex_lock(&queue->lock);
    pnn_queue_drop(queue, submission, PNN_CANCELLED, &dropped);
    pnn_queue_unlock(queue, dropped);
    pnn_queue_let_go(queue);
}

void pnn_fence_release(pnn_fence *fence) {
    if (!fence || !pnn_drop(&fence->references)) return;
    pnn_queue *queue = fence->queue;
    if (fence->descriptor >= 0) close(fence->descriptor);
    pnn_free(queue->environment, fence, ((pnn_submission *)fence)->bytes);
    pnn_queue_let_go(queue);
}
