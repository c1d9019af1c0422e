/* Nanoseconds from cancelling a queued run, at a random moment of it, to its callback. */
#include <err.h>
#include <stdlib.h>

#include "figures.h"
#include "support.h"

enum { TIMING_NS = 100000000 };

typedef struct runner {
    pnn_queue *queue;
    pnn_context *context;
    job work;
    uint64_t ended_ns;
} runner;

static void note_end(void *user, pnn_status status, const char *message) {
    ((runner *)user)->ended_ns = pnn_now_ns();
    if (status != PNN_OK && status != PNN_CANCELLED) errx(1, "%s", message);
}

static void run_whole(void *state) {
    const runner *self = state;
    submit_and_wait(self->queue, self->context, self->work.request);
}

/* Returns false if the run had ended already. One that goes on to succeed is a sample too. */
static bool cancel_after(runner *self, uint64_t delay_ns) {
    pnn_submit_options options = {sizeof options, .ended = note_end, .user = self};
    pnn_fence *fence;
    check(pnn_queue_submit(self->queue, self->context, self->work.request, &options, &fence,
                           message_room()));
    sleep_until(pnn_now_ns() + delay_ns);
    uint64_t cancelled_ns = pnn_now_ns();
    pnn_fence_cancel(fence);
    bool stopped = pnn_fence_wait(fence, 0, NULL) == PNN_CANCELLED;
    pnn_fence_release(fence);
    if (self->ended_ns < cancelled_ns) return false;
    emit("latency", (double)(self->ended_ns - cancelled_ns));
    emit("stopped", stopped);
    return true;
}

void measure_cancel(const settings *given) {
    pnn_network *network = load_network(given->model, NULL);
    int cpu = pin_apart();
    runner self = {.queue = make_queue(1, &cpu), .context = make_context(network, NULL)};
    self.work = make_job(network, self.context);
    double whole_ns = median_ns(run_whole, &self, TIMING_NS);
    emit("whole", whole_ns);

    unsigned short seed[3] = {1, 2, 3};
    for (size_t samples = 0, misses = 0; samples < given->rounds;) {
        if (cancel_after(&self, (uint64_t)(erand48(seed) * whole_ns)))
            samples++;
        else if (++misses > 100 + given->rounds)
            errx(1, "this model's runs end too soon to be cancelled");
    }

    release_job(&self.work);
    pnn_context_release(self.context);
    pnn_queue_release(self.queue);
    pnn_network_release(network);
}
