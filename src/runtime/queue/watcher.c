/* One thread waits on behalf of every submission that is not running. An event says only that it is
 * time to look, so a submission that has gone meanwhile leaves nothing stale behind. */
#include <errno.h>
#include <linux/sync_file.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/file.h"
#include "runtime/queue/queue.h"

static bool watch_descriptor(const pnn_queue *queue, int descriptor) {
    return epoll_ctl(queue->events, EPOLL_CTL_ADD, descriptor,
                     &(struct epoll_event){.events = EPOLLIN}) == 0;
}

pnn_status pnn_watcher_open(pnn_queue *queue, pnn_error *error) {
    queue->timer_ns = UINT64_MAX;
    queue->events = epoll_create1(EPOLL_CLOEXEC);
    if (queue->events >= 0) queue->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    if (queue->timer >= 0 && watch_descriptor(queue, queue->timer)) return PNN_OK;
    return pnn_fail_system(error, errno, "cannot make", "a queue's descriptors");
}

/* Setting the timer also clears it, so it is never read. */
static void set_timer(pnn_queue *queue, uint64_t ns) {
    queue->timer_ns = ns;
    struct itimerspec setting = {.it_value = pnn_timespec(ns == UINT64_MAX ? 0 : ns)};
    timerfd_settime(queue->timer, TFD_TIMER_ABSTIME, &setting, NULL);
}

void pnn_watcher_wake_by(pnn_queue *queue, uint64_t ns) {
    if (ns < queue->timer_ns) set_timer(queue, ns);
}

/* PNN_PENDING, or how the wait ended. */
static pnn_status look_at(const pnn_wait *wait, pnn_error *error) {
    if (wait->fence) {
        pnn_status status = (pnn_status)atomic_load(&wait->fence->status);
        if (status == PNN_OK || status == PNN_PENDING) return status;
        return pnn_fail(error, status, "a run that it waited on failed: %s", wait->fence->message);
    }
    struct pollfd polled = {.fd = wait->descriptor, .events = POLLIN};
    if (poll(&polled, 1, 0) <= 0) return PNN_PENDING;
    if (!(polled.revents & POLLIN) || polled.revents & POLLERR)
        return pnn_fail(error, PNN_WAIT_FAILED,
                        "a descriptor that it waited on was closed or failed");
    /* A sync_file is readable even if its work failed. Other kinds refuse this call. */
    struct sync_file_info info = {0};
    if (ioctl(wait->descriptor, SYNC_IOC_FILE_INFO, &info) != 0 || info.status >= 0) return PNN_OK;
    pnn_error_set_system(error, -info.status, "a sync_file that it waited on", "failed");
    return PNN_WAIT_FAILED;
}

static void drop_wait(const pnn_queue *queue, pnn_submission *submission, size_t index) {
    pnn_wait wait = submission->waits[index];
    submission->waits[index] = submission->waits[--submission->wait_count];
    epoll_ctl(queue->events, EPOLL_CTL_DEL, wait.descriptor, NULL);
    close(wait.descriptor);
    pnn_fence_release(wait.fence);
}

void pnn_watcher_drop_waits(pnn_queue *queue, pnn_submission *submission) {
    while (submission->wait_count) drop_wait(queue, submission, 0);
}

/* One that has already failed is added too, and wakes the watcher at once. */
static pnn_status add_wait(const pnn_queue *queue, pnn_submission *submission, pnn_wait wait,
                           pnn_error *error) {
    if (look_at(&wait, NULL) == PNN_OK) return PNN_OK;
    if (wait.fence) PNN_TRY(pnn_fence_descriptor(wait.fence, &wait.descriptor, error));
    PNN_TRY(pnn_duplicate(wait.descriptor, &wait.descriptor, error));
    if (wait.fence) pnn_retain(&wait.fence->references);
    submission->waits[submission->wait_count++] = wait;
    return watch_descriptor(queue, wait.descriptor)
               ? PNN_OK
               : pnn_fail_system(error, errno, "cannot watch", "a descriptor");
}

pnn_status pnn_watcher_add_waits(pnn_queue *queue, pnn_submission *submission,
                                 const pnn_submit_options *options, pnn_error *error) {
    pnn_status status = PNN_OK;
    for (size_t i = 0; status == PNN_OK && i < options->fence_count; i++)
        status = options->fences[i]
                     ? add_wait(queue, submission, (pnn_wait){-1, options->fences[i]}, error)
                     : pnn_fail(error, PNN_INVALID_ARGUMENT, "fence %zu is NULL", i);
    for (size_t i = 0; status == PNN_OK && i < options->descriptor_count; i++)
        status = add_wait(queue, submission, (pnn_wait){options->descriptors[i], NULL}, error);
    if (status != PNN_OK) pnn_watcher_drop_waits(queue, submission);
    return status;
}

/* PNN_OK if it may go on waiting or is now ready, or else why it must end. */
static pnn_status review(const pnn_queue *queue, pnn_submission *submission, uint64_t now) {
    pnn_error error = {submission->fence.message, sizeof submission->fence.message, 0};
    for (size_t i = submission->wait_count; i-- > 0;) {
        pnn_status status = look_at(&submission->waits[i], &error);
        if (status == PNN_OK)
            drop_wait(queue, submission, i);
        else if (status != PNN_PENDING)
            return status;
    }
    if (submission->state == PNN_WAITING && submission->wait_count == 0) {
        submission->state = PNN_READY;
        submission->run.ready_ns = now;
    }
    pnn_deadline deadline = pnn_run_deadline(&submission->run);
    return now >= deadline.ns ? deadline.status : PNN_OK;
}

void *pnn_watch(void *argument) {
    pthread_setname_np(pthread_self(), "pinnace-watch");
    pnn_queue *queue = argument;
    for (bool is_stopping = false; !is_stopping;) {
        epoll_wait(queue->events, &(struct epoll_event){0}, 1, -1);
        pthread_mutex_lock(&queue->lock);
        pnn_submission *dropped = NULL;
        uint64_t now = pnn_now_ns();
        uint64_t earliest = UINT64_MAX;
        for (pnn_submission *submission = queue->first; submission; submission = submission->next) {
            if (submission->state != PNN_WAITING && submission->state != PNN_READY) continue;
            pnn_status status = review(queue, submission, now);
            uint64_t deadline = pnn_run_deadline(&submission->run).ns;
            if (status != PNN_OK)
                pnn_queue_drop(queue, submission, status, &dropped);
            else if (deadline < earliest)
                earliest = deadline;
        }
        if (earliest != queue->timer_ns) set_timer(queue, earliest);
        is_stopping = queue->is_stopping;
        pnn_queue_unlock(queue, dropped);
    }
    return NULL;
}
