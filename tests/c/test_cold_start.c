/* This program has one test, so that its threads make the process's first calls to the library. */
#include <pthread.h>

#include "support/bindings.h"
#include "support/support.h"

typedef struct errand {
    const char *backends;
    pthread_barrier_t *start_line;
    char result[1024];
    size_t length; /* Stays 0 on failure. */
} errand;

static void *load_and_run(void *argument) {
    errand *self = argument;
    _Alignas(8) uint8_t pixels[16384];
    for (size_t i = 0; i < sizeof pixels; i++) pixels[i] = (uint8_t)(i * 7 % 63);
    if (self->start_line) pthread_barrier_wait(self->start_line);

    pnn_model *model = NULL;
    session s = {0};
    pnn_network_options options = {.size = sizeof options, .backends = self->backends};
    if (pnn_model_load(DEMO_MODEL, NULL, &model, NULL) == PNN_OK &&
        pnn_network_prepare(model, &options, &s.network, NULL) == PNN_OK &&
        pnn_context_create(s.network, NULL, &s.context, NULL) == PNN_OK &&
        pnn_request_create(s.network, NULL, &s.request, NULL) == PNN_OK) {
        const pnn_shape *shape = pnn_network_entry(s.network, 0)->inputs[0]->default_shape;
        pnn_binding in = BINDING(.data = pixels, .length = sizeof pixels, .shape = shape);
        pnn_binding out = BINDING(.data = self->result, .length = sizeof self->result);
        if (pnn_request_bind_inputs(s.request, &in, 1, NULL) == PNN_OK &&
            pnn_request_bind_outputs(s.request, &out, 1, NULL) == PNN_OK && TRY_RUN(&s) == PNN_OK)
            self->length = last_report(&s)->output_lengths[0];
    }
    stop(&s);
    pnn_network_release(s.network);
    pnn_model_release(model);
    return NULL;
}

TEST(networks_loaded_and_run_at_once_give_the_same_results_as_one_after_another) {
    errand errands[] = {{.backends = "cpu"},
                        {.backends = "cpu"},
                        {.backends = "cpu:portable"},
                        {.backends = "reference"}};
    pthread_t threads[COUNT(errands)];
    pthread_barrier_t start_line;
    assert_int_equal(pthread_barrier_init(&start_line, NULL, COUNT(errands)), 0);
    for (size_t i = 0; i < COUNT(errands); i++) {
        errands[i].start_line = &start_line;
        assert_int_equal(pthread_create(&threads[i], NULL, load_and_run, &errands[i]), 0);
    }
    for (size_t i = 0; i < COUNT(errands); i++) pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&start_line);

    for (size_t i = 0; i < COUNT(errands); i++) {
        errand alone = {.backends = errands[i].backends};
        load_and_run(&alone);
        assert_true(alone.length > 0 && errands[i].length == alone.length);
        assert_memory_equal(errands[i].result, alone.result, alone.length);
    }
}
