/* Nanoseconds to submit a one-node graph and learn of its end, beside two threads that wake each
 * other through eventfds. Both pairs are pinned alike, because where a woken thread lands matters
 * more than anything that is measured here. */
#include <err.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "figures.h"
#include "one_node.h"
#include "support.h"

enum { BATCH = 16, GO_ON = 1, STOP = 2 };

typedef struct trip {
    int partner_cpu;
    int there, back;
    pnn_queue *queue;
    pnn_context *context;
    job work;
} trip;

static void *echo(void *state) {
    const trip *self = state;
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(self->partner_cpu, &set);
    if (sched_setaffinity(0, sizeof set, &set) != 0) err(1, "sched_setaffinity");
    for (eventfd_t value = GO_ON; value == GO_ON;)
        if (eventfd_read(self->there, &value) || eventfd_write(self->back, 1)) err(1, "eventfd");
    return NULL;
}

static void exchange(const trip *self, eventfd_t value) {
    if (eventfd_write(self->there, value) || eventfd_read(self->back, &value)) err(1, "eventfd");
}

static void hand_off(void *state) {
    for (size_t i = 0; i < BATCH; i++) exchange(state, GO_ON);
}

static void wait_on_fence(void *state) {
    const trip *self = state;
    for (size_t i = 0; i < BATCH; i++)
        submit_and_wait(self->queue, self->context, self->work.request);
}

static void poll_descriptor(void *state) {
    const trip *self = state;
    pnn_error *error = message_room();
    for (size_t i = 0; i < BATCH; i++) {
        pnn_fence *fence;
        struct pollfd ended = {.events = POLLIN};
        check(
            pnn_queue_submit(self->queue, self->context, self->work.request, NULL, &fence, error));
        check(pnn_fence_descriptor(fence, &ended.fd, error));
        if (poll(&ended, 1, -1) < 0) err(1, "poll");
        check(pnn_fence_wait(fence, 0, error));
        pnn_fence_release(fence);
    }
}

void measure_round_trip(const settings *given) {
    static const struct {
        const char *series;
        void (*batch)(void *state);
    } ways[] = {{"eventfd", hand_off}, {"fence", wait_on_fence}, {"descriptor", poll_descriptor}};
    size_t count = sizeof ways / sizeof *ways;

    pnn_network *network = prepare_one_node("cpu");
    trip self = {.partner_cpu = pin_apart(), .there = eventfd(0, 0), .back = eventfd(0, 0)};
    if (self.there < 0 || self.back < 0) err(1, "eventfd");
    self.queue = make_queue(1, &self.partner_cpu);
    self.context = make_context(network, NULL);
    self.work = make_job(network, self.context);
    pthread_t partner;
    if (pthread_create(&partner, NULL, echo, &self) != 0) errx(1, "cannot start a thread");

    for (size_t round = 0; round < given->rounds; round++)
        for (size_t i = 0; i < count; i++) {
            size_t way = (round + i) % count;
            emit(ways[way].series, median_ns(ways[way].batch, &self, given->round_ns) / BATCH);
        }

    exchange(&self, STOP);
    pthread_join(partner, NULL);
    close(self.there);
    close(self.back);
    release_job(&self.work);
    pnn_context_release(self.context);
    pnn_queue_release(self.queue);
    pnn_network_release(network);
}
