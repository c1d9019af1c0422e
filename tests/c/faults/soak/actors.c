#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "soak.h"

enum { ACTIONS = 400, STREAMS = 3, REQUESTS = 3, KEPT_TICKETS = 6 };

typedef struct stream {
    const workload *work;
    history *past;
    pnn_context *context;
    pnn_request *requests[REQUESTS];
    pnn_queue **queue;
    bool shares_memory;
} stream;

typedef struct actor {
    world *shared;
    generator random;
    stream streams[STREAMS];
    pnn_queue *queue; /* Its own, which it closes now and then. */
    ticket *kept[KEPT_TICKETS];
    /* An eventfd that runs wait on. It is opened before the actor blocks, so none waits for ever.
     */
    int gate;
    size_t history_count;
    history histories[STREAMS + ACTIONS];
} actor;

static void open_gate(actor *self) {
    CHECK(eventfd_write(self->gate, 1) == 0);
    close(self->gate);
    self->gate = eventfd(0, EFD_CLOEXEC);
    CHECK(self->gate >= 0);
}

/* ---- Making and releasing, with runs in flight ---- */

static void close_stream(const stream *old) {
    pnn_context_release(old->context);
    for (size_t i = 0; i < REQUESTS; i++) pnn_request_release(old->requests[i]);
}

static void open_stream(actor *self, stream *made) {
    world *shared = self->shared;
    generator *random = &self->random;
    int queue = random_between(random, 0, SHARED_QUEUES);
    *made = (stream){&PICK(random, shared->workloads), &self->histories[self->history_count++],
                     .queue = queue < SHARED_QUEUES ? &shared->queues[queue] : &self->queue,
                     .shares_memory = queue == 0 && one_in(random, 2)};
    pnn_network *own = NULL;
    pnn_network_options preparing = {sizeof preparing, made->work->backends,
                                     (pnn_priority)random_between(random, 0, PNN_PRIORITY_HIGH),
                                     .cache_folder = one_in(random, 2) ? shared->cache.text : NULL};
    if (one_in(random, 3))
        CHECK_OK(pnn_network_prepare(made->work->model, &preparing, &own, why()));
    if (own && pnn_network_cache(own)->path && one_in(random, 2))
        unlink(pnn_network_cache(own)->path);

    pnn_network *network = own ? own : made->work->network;
    pnn_pool *pool = NULL;
    pnn_pool_options pooling = {sizeof pooling, shared->environment, .threads = 2};
    if (one_in(random, 8)) CHECK_OK(pnn_pool_create(&pooling, &pool, why()));
    pnn_context_options options = {sizeof options, one_in(random, 2) ? shared->pool : pool,
                                   .profile = one_in(random, 4)};
    CHECK_OK(pnn_context_create(network, &options, &made->context, why()));
    if (made->shares_memory)
        CHECK_OK(pnn_context_supply(made->context, shared->working_memory, why()));
    for (size_t i = 0; i < REQUESTS; i++)
        CHECK_OK(pnn_request_create(network, NULL, &made->requests[i], why()));
    pnn_pool_release(pool);
    pnn_network_release(own);
}

static void renew_stream(actor *self) {
    stream *chosen = &PICK(&self->random, self->streams);
    close_stream(chosen);
    open_stream(self, chosen);
}

static void renew_queue(actor *self) {
    if (one_in(&self->random, 2)) {
        open_gate(self);
        pnn_queue_close(self->queue, PNN_CLOSE_DRAIN);
    }
    pnn_queue_release(self->queue);
    pnn_queue_options options = {.size = sizeof options,
                                 self->shared->environment,
                                 (size_t)random_between(&self->random, 1, 2),
                                 4};
    CHECK_OK(pnn_queue_create(&options, &self->queue, why()));
}

/* ---- Running ---- */

static void submit(actor *self) {
    generator *random = &self->random;
    const stream *on = &PICK(random, self->streams);
    pnn_request *request = PICK(random, on->requests);
    ticket *made = new_ticket(on->work, on->past, request, self->shared->environment, random);
    if (!made) return;
    ticket **place = &PICK(random, self->kept), *earlier = PICK(random, self->kept);
    pnn_run_options limits = choose_limits(made, random);
    int descriptor = self->gate;
    pnn_submit_options options = {sizeof options,
                                  &limits,
                                  (pnn_priority)random_between(random, 0, PNN_PRIORITY_HIGH),
                                  .replace = one_in(random, 4),
                                  .descriptors = &descriptor,
                                  .descriptor_count = one_in(random, 6),
                                  .ended = end_ticket,
                                  .user = made};
    if (earlier && one_in(random, 4)) {
        options.fences = &earlier->fence;
        options.fence_count = 1;
        made->excuses |= earlier->excuses;
    } else if (earlier && one_in(random, 2)) {
        CHECK_OK(pnn_fence_descriptor(earlier->fence, &descriptor, why()));
    }
    expect_ending(made);
    pnn_fence **fence = one_in(random, 5) ? NULL : &made->fence;
    pnn_status status = pnn_queue_submit(*on->queue, on->context, request, &options, fence, why());
    CHECK(status == PNN_OK || status == PNN_QUEUE_FULL);
    if (status != PNN_OK) expect_no_ending(made);
    release_ticket(made->fence ? *place : made);
    if (status == PNN_OK && fence) *place = made;
}

static void run_here(actor *self) {
    generator *random = &self->random;
    const stream *on = &PICK(random, self->streams);
    if (on->past->unended || on->shares_memory) return;
    pnn_request *request = PICK(random, on->requests);
    ticket *made = new_ticket(on->work, on->past, request, self->shared->environment, random);
    CHECK(made);
    if (one_in(random, 4)) CHECK_OK(pnn_context_free(on->context, why()));
    if (one_in(random, 4)) CHECK_OK(pnn_context_allocate(on->context, request, why()));
    pnn_run_options limits = choose_limits(made, random);
    made->excuses &= ~(1U << PNN_CANCELLED | 1U << PNN_SUPERSEDED);
    expect_ending(made);
    pnn_status status = pnn_run(on->context, request, &limits, why());
    end_ticket(made, status, last_message());
    release_ticket(made);
}

static void cancel(actor *self) {
    const ticket *chosen = PICK(&self->random, self->kept);
    if (chosen && !one_in(&self->random, 3))
        pnn_fence_cancel(chosen->fence);
    else
        pnn_context_cancel(PICK(&self->random, self->streams).context);
}

static void wait_for_one(actor *self) {
    const ticket *chosen = PICK(&self->random, self->kept);
    if (!chosen || await_ticket(chosen, pnn_now_ns() + 100000) != PNN_PENDING) return;
    open_gate(self);
    CHECK(await_ticket(chosen, FAR_OFF) != PNN_PENDING);
}

static void swap_ticket(actor *self) {
    ticket **place = &PICK(&self->random, self->kept);
    *place = atomic_exchange(&PICK(&self->random, self->shared->board), *place);
}

/* The child inherits whatever the other threads were in the middle of. */
static void run_in_child(actor *self) {
    if (!self->shared->may_fork || !one_in(&self->random, 4)) return;
    const workload *work = &PICK(&self->random, self->shared->workloads);
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        workload copy = *work;
        pnn_network_options options = {.size = sizeof options, .backends = work->backends};
        if (one_in(&self->random, 2))
            CHECK_OK(pnn_network_prepare(work->model, &options, &copy.network, why()));
        run_all_samples(&copy);
        _exit(EXIT_SUCCESS);
    }
    int status;
    CHECK(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0);
}

static const struct {
    void (*function)(actor *self);
    int percent;
} actions[] = {{submit, 50},      {wait_for_one, 15}, {run_here, 10},
               {cancel, 7},       {swap_ticket, 6},   {open_gate, 5},
               {renew_stream, 5}, {renew_queue, 1},   {run_in_child, 1}};

void act(world *shared, uint64_t seed) {
    actor self = {shared, {seed}, .gate = eventfd(0, EFD_CLOEXEC)};
    renew_queue(&self);
    for (size_t i = 0; i < STREAMS; i++) open_stream(&self, &self.streams[i]);
    for (int i = 0; i < ACTIONS; i++) {
        size_t chosen = 0;
        for (int draw = random_between(&self.random, 0, 99); draw >= actions[chosen].percent;)
            draw -= actions[chosen++].percent;
        actions[chosen].function(&self);
    }
    for (size_t i = 0; i < STREAMS; i++) close_stream(&self.streams[i]);
    for (size_t i = 0; i < KEPT_TICKETS; i++) release_ticket(self.kept[i]);
    pnn_queue_release(self.queue);
    open_gate(&self);
    close(self.gate);
    uint64_t patience = FAR_OFF;
    for (size_t i = 0; i < self.history_count; i++)
        for (; self.histories[i].unended; sleep_until(pnn_now_ns() + MILLISECOND_NS))
            CHECK(pnn_now_ns() < patience);
}
