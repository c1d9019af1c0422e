#include "streams.h"

#include <math.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "timing.h"

typedef struct race {
    pnn_queue *queue;
    budget limit;
    atomic_size_t tickets; /* One is drawn for each run, and numbers its time. */
    double *times;
    atomic_bool failed;
    sem_t stopped; /* Posted once by each stream. */
} race;

/* It has one run in the queue at a time, and submits the next as that one ends. */
typedef struct stream {
    race *shared;
    session work;
    size_t ticket, runs;
    double submitted_ms;
} stream;

static void stop_with(stream *self, const char *message) {
    if (message && !atomic_exchange(&self->shared->failed, true)) complain("%s", message);
    sem_post(&self->shared->stopped);
}

static bool draw_ticket(stream *self) {
    race *shared = self->shared;
    self->submitted_ms = now_ms();
    self->ticket = shared->tickets;
    while (!shared->failed && budget_allows(&shared->limit, self->ticket, self->submitted_ms)) {
        if (atomic_compare_exchange_weak(&shared->tickets, &self->ticket, self->ticket + 1)) {
            return true;
        }
    }
    return false;
}

static void ended(void *user, pnn_status status, const char *message);

static void submit_next(stream *self) {
    session *work = &self->work;
    pnn_submit_options wanted = {.size = sizeof wanted, .ended = ended, .user = self};
    if (!draw_ticket(self)) {
        stop_with(self, NULL);
    } else if (pnn_queue_submit(self->shared->queue, work->context, work->request, &wanted, NULL,
                                &work->error) != PNN_OK) {
        stop_with(self, work->error.text);
    }
}

static void ended(void *user, pnn_status status, const char *message) {
    stream *self = user;
    if (status != PNN_OK) {
        stop_with(self, message);
        return;
    }
    self->shared->times[self->ticket] = now_ms() - self->submitted_ms;
    self->runs++;
    submit_next(self);
}

static void describe(race *shared, const stream *streams, size_t count, double ms, cJSON *object) {
    size_t runs = shared->tickets;
    json_add_count(object, "runs", runs);
    cJSON_AddNumberToObject(object, "runs_per_second", (double)runs / (ms / 1e3));
    describe_times(shared->times, runs, cJSON_AddObjectToObject(object, "latency_ms"));
    cJSON *shares = cJSON_AddArrayToObject(object, "runs_of_each");
    for (size_t index = 0; index < count; index++) {
        cJSON_AddItemToArray(shares, cJSON_CreateNumber((double)streams[index].runs));
    }
}

static bool run_race(session *work, stream *streams, cJSON *report) {
    size_t count = work->options->streams;
    race shared = {0};
    /* A run that is calling `ended` may still hold its place. */
    pnn_queue_options wanted = {
        .size = sizeof wanted, .environment = work->environment, .depth = 2 * count};
    if (!session_check(work, pnn_queue_create(&wanted, &shared.queue, &work->error))) return false;
    sem_init(&shared.stopped, 0, 0);
    shared.limit = budget_start(work->options->runs);
    shared.times = new_array(shared.limit.most, sizeof *shared.times);

    double start = now_ms();
    for (size_t index = 0; index < count; index++) {
        streams[index].shared = &shared;
        submit_next(&streams[index]);
    }
    for (size_t stopped = 0; stopped < count;) stopped += sem_wait(&shared.stopped) == 0;
    double ms = now_ms() - start;

    pnn_queue_release(shared.queue);
    sem_destroy(&shared.stopped);
    if (!shared.failed) {
        describe(&shared, streams, count, ms, cJSON_AddObjectToObject(report, "streams"));
    }
    free(shared.times);
    return !shared.failed;
}

bool streams_measure(session *work, cJSON *report) {
    stream *streams = new_array(work->options->streams, sizeof *streams);
    size_t opened = 0;
    bool done = true;
    while (done && opened < work->options->streams) {
        done = session_add_stream(work, &streams[opened++].work);
    }
    done = done && run_race(work, streams, report);
    while (opened) session_close(&streams[--opened].work);
    free(streams);
    return done;
}

void streams_print(const cJSON *streams) {
    double fewest = INFINITY, most = 0;
    for (cJSON *runs = json_first(streams, "runs_of_each"); runs; runs = runs->next) {
        fewest = fmin(fewest, runs->valuedouble);
        most = fmax(most, runs->valuedouble);
    }
    say_field("streams", "%d, at %.1f runs a second together (%.0f to %.0f runs each)",
              cJSON_GetArraySize(json_item(streams, "runs_of_each")),
              json_number(streams, "runs_per_second"), fewest, most);
    const cJSON *times = json_item(streams, "latency_ms");
    say_field("", "from submission to end, p50 %.4g ms, p99 %.4g, maximum %.4g",
              json_number(times, "p50"), json_number(times, "p99"), json_number(times, "maximum"));
}
