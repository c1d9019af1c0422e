/* Stopping inside one long step of the built-in backends, and inside preparing. */

#include "support/jobs.h"
#include "support/support.h"

enum { HEIGHT = 8192, WIDTH = 8, DEPTH = 256, FILTERS = 64 };

typedef struct long_step {
    session s;
    float *y;
    size_t outputs;
} long_step;

/* One convolution that would take seconds. Its memory is only touched as far as it gets. */
static long_step set_up(const char *backend, pnn_pool *pool) {
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SHAPE(1, PNN_OPEN, PNN_OPEN, DEPTH));
    output(g, layer(g, x, SHAPE(FILTERS, 9, 9, DEPTH), ORDINARY, "convolution padding=same"));
    long_step step = {.s = start_graph(g, backend), .outputs = (size_t)HEIGHT * WIDTH * FILTERS};
    RENEW_CONTEXT(&step.s, .pool = pool);
    pnn_buffer *in = new_buffer(sizeof(float) * HEIGHT * WIDTH * DEPTH);
    pnn_buffer *out = new_buffer(step.outputs * sizeof(float));
    ASSERT_OK(TRY_INPUT(&step.s, .buffer = in, .shape = &SHAPE(1, HEIGHT, WIDTH, DEPTH)));
    ASSERT_OK(TRY_OUTPUT(&step.s, .buffer = out));
    step.y = buffer_at(out, 0);
    pnn_buffer_release(in), pnn_buffer_release(out);
    assert_int_equal(plan(&step.s)->step_count, 1);
    ASSERT_OK(pnn_context_allocate(step.s.context, step.s.request, why()));
    return step;
}

typedef enum stopper { DEADLINE, TIMEOUT, CANCEL, STOPPER_COUNT } stopper;

static void stop_after(long_step *step, stopper how, uint64_t span) {
    if (how == DEADLINE) {
        ASSERT_FAILS(TRY_RUN(&step->s, .deadline_ns = pnn_now_ns() + span), PNN_DEADLINE_MISSED,
                     "deadline");
    } else if (how == TIMEOUT) {
        ASSERT_FAILS(TRY_RUN(&step->s, .timeout_ns = span), PNN_TIMED_OUT, "time");
    } else {
        pnn_queue *queue = new_queue(1, 0);
        job j = {.s = step->s};
        SUBMIT(queue, &j);
        sleep_until(pnn_now_ns() + span);
        pnn_fence_cancel(j.fence);
        ASSERT_FAILS(outcome(&j), PNN_CANCELLED, "cancel");
        pnn_fence_release(j.fence);
        pnn_queue_release(queue);
    }
}

/* A result is its filter's bias, which is never zero. Clears them for the next run. */
static size_t take_written(const long_step *step) {
    size_t written = 0;
    for (size_t i = 0; i < step->outputs; i += FILTERS) {
        written += step->y[i] != 0;
        step->y[i] = 0;
    }
    return written * FILTERS;
}

static void check_long_step(const char *backend, pnn_pool *pool) {
    long_step step = set_up(backend, pool);
    for (stopper how = DEADLINE; how < STOPPER_COUNT; how++) {
        /* The run is given longer until it has begun, and must then be far from its end. */
        size_t written = 0;
        for (uint64_t span = MILLISECOND_NS; !written; span *= 2) {
            stop_after(&step, how, span);
            written = take_written(&step);
        }
        assert_true(written < step.outputs / 2);
    }
    static const float pixel[DEPTH];
    bind_input(&step.s, 0, pixel, sizeof pixel, &SHAPE(1, 1, 1, DEPTH));
    run(&step.s);
    assert_int_equal(take_written(&step), FILTERS);
    stop(&step.s);
}

TEST(long_step_is_stopped_part_way_and_the_context_runs_again) {
    check_long_step("cpu", NULL);
    check_long_step("cpu", shared_pool());
    check_long_step("reference", NULL);
    check_long_step("reference", shared_pool());
}

static uint64_t packing_deadline;
static atomic_int packs;

static pnn_status pack_slowly(void *device, const pnn_node *node, pnn_packer *packer,
                              pnn_error *error) {
    packs++;
    sleep_until(packing_deadline);
    return probe_backend.pack(device, node, packer, error);
}

TEST(preparing_stops_at_its_deadline_and_leaves_the_model_usable) {
    pnn_backend slow = probe_backend;
    slow.pack = pack_slowly;
    pnn_environment_options setting = {
        .size = sizeof setting, .backends = (const pnn_backend *[]){&slow}, .backend_count = 1};
    pnn_environment *environment;
    ASSERT_OK(pnn_environment_create(&setting, &environment, why()));
    graph *g = new_graph_in(environment, 0);
    tensor x = input(g, FLOAT32, SHAPE(2));
    for (int i = 0; i < 3; i++) x = node(g, FLOAT32, OPERANDS(x, x), "multiply");
    output(g, x);
    pnn_model *model = finish(g);

    pnn_network *network;
    pnn_network_options options = {.size = sizeof options, .backends = "probe", .deadline_ns = 1};
    ASSERT_FAILS(pnn_network_prepare(model, &options, &network, why()), PNN_DEADLINE_MISSED,
                 "deadline");
    assert_int_equal(packs, 0);
    for (uint64_t span = MILLISECOND_NS; !packs; span *= 2) {
        options.deadline_ns = packing_deadline = pnn_now_ns() + span;
        ASSERT_FAILS(pnn_network_prepare(model, &options, &network, why()), PNN_DEADLINE_MISSED,
                     "deadline");
        assert_null(network);
    }
    assert_int_equal(packs, 1);
    options.deadline_ns = FAR_OFF;
    ASSERT_OK(pnn_network_prepare(model, &options, &network, why()));
    pnn_network_release(network);
    pnn_model_release(model);
    pnn_environment_release(environment);
}
