/* Nanoseconds for a matrix product on normal inputs, on denormal ones, and on those flushed. */
#include <pinnace/builder.h>
#include <stdio.h>

#include "figures.h"
#include "support.h"

enum { SIDE = 256, ELEMENTS = SIDE * SIDE };

typedef struct trial {
    pnn_queue *queue;
    pnn_context *context;
    job work;
} trial;

static void fill(float *values, float value) {
    for (size_t i = 0; i < ELEMENTS; i++) values[i] = value;
}

static pnn_network *prepare_product(void) {
    static float weights[ELEMENTS];
    fill(weights, 0.001F);
    pnn_builder *builder;
    check(pnn_builder_create(NULL, &builder, message_room()));
    pnn_tensor_info info = {sizeof info, .type = PNN_FLOAT32, .shape = {2, {SIDE, SIDE}}};
    pnn_tensor_id inputs[] = {pnn_builder_input(builder, &info),
                              pnn_builder_constant(builder, &info, weights, sizeof weights)};
    pnn_tensor_id output = pnn_builder_tensor(builder, &info);
    pnn_builder_node(builder, &(pnn_node_spec){.size = sizeof(pnn_node_spec),
                                               .name = "fully_connected",
                                               .inputs = inputs,
                                               .input_count = 2,
                                               .outputs = &output,
                                               .output_count = 1});
    pnn_builder_output(builder, output, NULL);
    pnn_model *model;
    pnn_network *network;
    check(pnn_builder_finish(builder, &model, message_room()));
    check(pnn_network_prepare(model, NULL, &network, message_room()));
    pnn_model_release(model);
    pnn_builder_release(builder);
    return network;
}

static void run_trial(void *state) {
    const trial *each = state;
    if (each->queue)
        submit_and_wait(each->queue, each->context, each->work.request);
    else
        run_job(each->context, &each->work);
}

static void compare(const settings *given, pnn_network *network, const char *way, pnn_pool *pool,
                    pnn_queue *queue) {
    enum { NORMAL, DENORMAL, FLUSHED, KINDS };
    static const char *const names[KINDS] = {"normal", "denormal", "flushed"};
    trial trials[KINDS];
    for (size_t i = 0; i < KINDS; i++) {
        pnn_context_options options = {sizeof options, pool, .flush_denormals = i == FLUSHED};
        trials[i].queue = queue;
        check(pnn_context_create(network, &options, &trials[i].context, message_room()));
        trials[i].work = make_job(network, trials[i].context);
        fill((float *)trials[i].work.memory, i == NORMAL ? 1 : 1e-40F);
    }
    for (size_t turn = 0; turn < given->rounds * KINDS; turn++) {
        char series[32];
        snprintf(series, sizeof series, "%s_%s", way, names[turn % KINDS]);
        emit(series, median_ns(run_trial, &trials[turn % KINDS], given->round_ns));
    }
    for (size_t i = 0; i < KINDS; i++) {
        release_job(&trials[i].work);
        pnn_context_release(trials[i].context);
    }
}

void measure_denormals(const settings *given) {
    pnn_network *network = prepare_product();
    pnn_pool_options options = {sizeof options, .threads = 2};
    pnn_pool *pool;
    check(pnn_pool_create(&options, &pool, message_room()));
    pnn_queue *queue = make_queue(1, NULL);
    compare(given, network, "alone", NULL, NULL);
    compare(given, network, "pool", pool, NULL);
    compare(given, network, "queue", NULL, queue);
    pnn_queue_release(queue);
    pnn_pool_release(pool);
    pnn_network_release(network);
}
