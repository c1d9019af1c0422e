#include "streams.h"

#include <pthread.h>
#include <string.h>

enum { JOBS = 2, ROUNDS = 2 };

typedef struct stream {
    pnn_network *network;
    pnn_pool *pool;
    pthread_barrier_t *start_line;
    arrays inputs[JOBS], outputs[JOBS], right[JOBS];
    pthread_t thread;
    bool passed;
} stream;

static void *run_stream(void *argument) {
    stream *self = argument;
    pthread_barrier_wait(self->start_line);
    session s = {0};
    pnn_context_options options = {.size = sizeof options, .pool = self->pool};
    self->passed = pnn_context_create(self->network, &options, &s.context, NULL) == PNN_OK &&
                   pnn_request_create(self->network, NULL, &s.request, NULL) == PNN_OK;
    for (int i = 0; self->passed && i < JOBS * ROUNDS; i++) {
        const arrays *outputs = &self->outputs[i % JOBS];
        for (size_t j = 0; j < outputs->count; j++) {
            memset(outputs->items[j].data, 0xff, outputs->items[j].length);
        }
        self->passed = try_run_on(&s, &self->inputs[i % JOBS], outputs) == PNN_OK &&
                       same_bits(outputs, &self->right[i % JOBS]);
    }
    stop(&s);
    return NULL;
}

void check_streams(pnn_network *network, pnn_pool *pool, size_t count, pnn_network *serial) {
    static stream streams[MOST_STREAMS];
    if (count > MOST_STREAMS) FAIL("too many streams");
    pthread_barrier_t start_line;
    assert_int_equal(pthread_barrier_init(&start_line, NULL, (unsigned)count), 0);

    generator random = {count};
    session s = start(serial, NULL);
    for (size_t i = 0; i < count; i++) {
        streams[i] = (stream){.network = network, .pool = pool, .start_line = &start_line};
        for (size_t job = 0; job < JOBS; job++) {
            input_recipe recipe = {.open = SHAPE(1 + (int64_t)(i + job) % 3)};
            streams[i].inputs[job] = new_inputs(&s, &random, &recipe);
            streams[i].right[job] = run_on(&s, &streams[i].inputs[job]);
            streams[i].outputs[job] = new_outputs(&s, GUARD_START);
        }
    }
    stop(&s);

    for (size_t i = 0; i < count; i++) {
        assert_int_equal(pthread_create(&streams[i].thread, NULL, run_stream, &streams[i]), 0);
    }
    for (size_t i = 0; i < count; i++) pthread_join(streams[i].thread, NULL);
    pthread_barrier_destroy(&start_line);
    for (size_t i = 0; i < count; i++) {
        if (!streams[i].passed) FAIL("thread %zu did not get the serial results", i);
        for (size_t job = 0; job < JOBS; job++) {
            release_arrays(&streams[i].inputs[job]);
            release_arrays(&streams[i].outputs[job]);
            release_arrays(&streams[i].right[job]);
        }
    }
}
