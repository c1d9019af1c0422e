/* Results a second from streams that share a network and a queue of two threads. */
#include <err.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "figures.h"
#include "support.h"

/* A stream that replaces has one frame running, one waiting and one arriving. */
enum { WORKERS = 2, STREAMS = 4, FRAMES = 3 };

typedef struct stream stream;

typedef struct frame {
    job work;
    stream *owner;
    atomic_bool busy;
    bool has_result;
} frame;

struct stream {
    pnn_queue *queue;
    pnn_context *context;
    frame frames[FRAMES];
    uint64_t end_ns; /* Of the round. */
    atomic_size_t results;
    _Atomic uint64_t last_result_ns;
    sem_t ended; /* Posted for each submission that is not followed up by its callback. */
};

typedef struct server {
    pnn_queue *queue;
    job expected;
    stream streams[STREAMS];
} server;

static void open_server(server *self, const char *model) {
    pnn_network *network = load_network(model, NULL);
    self->queue = make_queue(WORKERS, NULL);
    for (stream *each = self->streams; each < self->streams + STREAMS; each++) {
        *each = (stream){.queue = self->queue, .context = make_context(network, NULL)};
        sem_init(&each->ended, 0, 0);
        for (size_t i = 0; i < FRAMES; i++) {
            each->frames[i].work = make_job(network, each->context);
            each->frames[i].owner = each;
        }
    }
    self->expected = make_job(network, self->streams[0].context);
    run_job(self->streams[0].context, &self->expected);
    pnn_network_release(network);
}

static void close_server(server *self) {
    pnn_queue_release(self->queue);
    for (stream *each = self->streams; each < self->streams + STREAMS; each++) {
        for (frame *used = each->frames; used < each->frames + FRAMES; used++) {
            if (used->has_result) check_result(&used->work, &self->expected);
            release_job(&used->work);
        }
        pnn_context_release(each->context);
        sem_destroy(&each->ended);
    }
    release_job(&self->expected);
}

static void submit(frame *next, bool replace, void (*ended)(void *, pnn_status, const char *)) {
    pnn_submit_options options = {sizeof options, .replace = replace, .ended = ended, .user = next};
    check(pnn_queue_submit(next->owner->queue, next->owner->context, next->work.request, &options,
                           NULL, message_room()));
}

static void count_result(frame *done) {
    done->has_result = true;
    done->owner->results++;
    done->owner->last_result_ns = pnn_now_ns();
}

static double per_second(size_t results, uint64_t duration_ns) {
    return 1e9 * (double)results / (double)duration_ns;
}

/* ---- As fast as possible --------------------------------------------------------------------- */

static void submit_again(void *user, pnn_status status, const char *message) {
    frame *done = user;
    if (status != PNN_OK) errx(1, "%s", message);
    count_result(done);
    if (done->owner->last_result_ns < done->owner->end_ns)
        submit(done, false, submit_again);
    else
        sem_post(&done->owner->ended);
}

/* One stream for each worker, never short of a frame. */
static double run_flat_out(server *self, uint64_t duration_ns) {
    uint64_t start = pnn_now_ns();
    for (stream *each = self->streams; each < self->streams + WORKERS; each++) {
        each->end_ns = start + duration_ns;
        each->results = 0;
        submit(&each->frames[0], false, submit_again);
    }
    double rate = 0;
    for (stream *each = self->streams; each < self->streams + WORKERS; each++) {
        sem_wait(&each->ended);
        rate += per_second(each->results, each->last_result_ns - start);
    }
    return rate;
}

/* A process with a network of its own. For each start time that it is sent, it answers a rate. */
static void serve_alone(const settings *given, int channel) {
    pnn_network *network = load_network(given->model, NULL);
    pnn_context *context = make_context(network, NULL);
    job work = make_job(network, context);
    for (uint64_t start; read(channel, &start, sizeof start) == sizeof start;) {
        size_t results = 0;
        uint64_t elapsed;
        do {
            run_job(context, &work);
            results++;
            elapsed = pnn_now_ns() - start;
        } while (elapsed < given->round_ns);
        double rate = per_second(results, elapsed);
        if (write(channel, &rate, sizeof rate) < 0) err(1, "write");
    }
    _exit(0);
}

static double run_processes(const int channels[WORKERS]) {
    uint64_t start = pnn_now_ns();
    for (size_t i = 0; i < WORKERS; i++)
        if (write(channels[i], &start, sizeof start) < 0) err(1, "write");
    double total = 0;
    for (size_t i = 0; i < WORKERS; i++) {
        double rate;
        if (read(channels[i], &rate, sizeof rate) != sizeof rate) errx(1, "a child process failed");
        total += rate;
    }
    return total;
}

void measure_streams(const settings *given) {
    int channels[WORKERS];
    pid_t processes[WORKERS];
    for (size_t i = 0; i < WORKERS; i++) {
        int ends[2];
        if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) != 0) err(1, "socketpair");
        channels[i] = ends[0];
        processes[i] = start_process();
        if (processes[i] == 0) {
            for (size_t j = 0; j <= i; j++) close(channels[j]);
            serve_alone(given, ends[1]);
        }
        close(ends[1]);
    }
    server shared;
    open_server(&shared, given->model);
    run_processes(channels); /* A round to warm each side. */
    run_flat_out(&shared, given->round_ns);
    for (size_t round = 0; round < given->rounds; round++) {
        if (round % 2) emit("processes", run_processes(channels));
        emit("streams", run_flat_out(&shared, given->round_ns));
        if (round % 2 == 0) emit("processes", run_processes(channels));
    }
    close_server(&shared);
    for (size_t i = 0; i < WORKERS; i++) {
        close(channels[i]);
        join_process(processes[i]);
    }
}

/* ---- Faster than possible -------------------------------------------------------------------- */

static void free_frame(void *user, pnn_status status, const char *message) {
    frame *done = user;
    if (status != PNN_OK && status != PNN_SUPERSEDED) errx(1, "%s", message);
    if (status == PNN_OK && pnn_now_ns() <= done->owner->end_ns) count_result(done);
    atomic_store(&done->busy, false);
    sem_post(&done->owner->ended);
}

/* Returns false if every frame is still the queue's. */
static bool offer_frame(stream *to) {
    for (frame *next = to->frames; next < to->frames + FRAMES; next++) {
        if (atomic_exchange(&next->busy, true)) continue;
        submit(next, true, free_frame);
        return true;
    }
    return false;
}

/* Frames come steadily, to each stream in turn. What ends after the round is not counted. */
static void run_overloaded(server *self, double offered_rate, uint64_t duration_ns) {
    uint64_t start = pnn_now_ns();
    for (size_t i = 0; i < STREAMS; i++) {
        self->streams[i].end_ns = start + duration_ns;
        self->streams[i].results = 0;
    }
    size_t submitted[STREAMS] = {0}, all_submitted = 0, all_results = 0;
    for (size_t number = 0;; number++) {
        uint64_t due_ns = (uint64_t)(1e9 * (double)number / offered_rate);
        if (due_ns >= duration_ns) break;
        sleep_until(start + due_ns);
        submitted[number % STREAMS] += offer_frame(&self->streams[number % STREAMS]);
    }
    for (size_t i = 0; i < STREAMS; i++) {
        for (size_t j = 0; j < submitted[i]; j++) sem_wait(&self->streams[i].ended);
        char series[16];
        snprintf(series, sizeof series, "stream_%zu", i);
        emit(series, (double)self->streams[i].results);
        all_submitted += submitted[i];
        all_results += self->streams[i].results;
    }
    emit("offered", per_second(all_submitted, duration_ns));
    emit("served", per_second(all_results, duration_ns));
}

void measure_overload(const settings *given) {
    server shared;
    open_server(&shared, given->model);
    run_flat_out(&shared, given->round_ns);
    for (size_t round = 0; round < given->rounds; round++) {
        double peak = run_flat_out(&shared, given->round_ns);
        emit("peak", peak);
        run_overloaded(&shared, 2 * peak, given->round_ns);
    }
    close_server(&shared);
}
