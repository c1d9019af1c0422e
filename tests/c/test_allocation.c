/* Running out of memory and other resources, at every point where the library can. */
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "faults/shortage.h"
#include "support/island.h"
#include "support/jobs.h"
#include "support/support.h"

/* Reaches folding, fusion, packing, views, a copy, and three backends. */
static pnn_status build(pnn_environment *environment, pnn_model **model, pnn_error *error) {
    pnn_builder *builder;
    *model = NULL;
    pnn_status status = pnn_builder_create(environment, &builder, error);
    if (status != PNN_OK) return status;
    graph *g = wrap_builder(builder, 1);
    tensor image = input(g, FLOAT32, SHAPE(PNN_OPEN, 4, 4, 3));
    tensor x = node(g, FLOAT32, OPERANDS(image, AMOUNTS(g, 0, 0, 1, 1, 1, 1, 0, 0)), "pad");
    x = layer(g, x, SHAPE(100, 3, 3, 3), ORDINARY, "convolution");
    x = node(g, FLOAT32, OPERANDS(x), "clamp minimum=0");
    tensor shape = node(g, INT32, OPERANDS(x), "shape");
    x = node(g, FLOAT32, OPERANDS(x, x), "multiply");
    tensor offsets = random_constant(g, INT8(0.1F, 0), SHAPE(4, 4, 100));
    x = node(g, FLOAT32, OPERANDS(x, node(g, FLOAT32, OPERANDS(offsets), "dequantize")), "add");
    x = node(g, INT8(0.05F, 0), OPERANDS(x), "quantize");
    x = layer(g, x, SHAPE(1, 3, 3, 100), ORDINARY, "depthwise_convolution padding=same");
    x = node(g, x.encoding, OPERANDS(x, shape), "reshape");
    output(g, node(g, x.encoding, OPERANDS(x, INDEXES(g, 1, 3)), "mean"));
    output(g, image);
    return try_finish(g, model, error);
}

static arrays inputs[2], right[2];

static void use_everything(pnn_environment *environment, void *unused) {
    (void)unused;
    pnn_model *model;
    pnn_pool *pool;
    session s;
    pnn_network_options network_options = {.size = sizeof network_options,
                                           .backends = "probe,cpu,reference"};
    pnn_pool_options pool_options = {
        .size = sizeof pool_options, .environment = environment, .threads = 2};
    ASSERT_RECOVERS(build(environment, &model, why()), model);
    ASSERT_RECOVERS(pnn_network_prepare(model, &network_options, &s.network, why()), s.network);
    ASSERT_RECOVERS(pnn_pool_create(&pool_options, &pool, why()), pool);
    pnn_context_options context_options = {
        .size = sizeof context_options, .pool = pool, .lock_memory = true};
    ASSERT_RECOVERS(pnn_context_create(s.network, &context_options, &s.context, why()), s.context);
    ASSERT_RECOVERS(pnn_request_create(s.network, NULL, &s.request, why()), s.request);
    s.entry = pnn_network_entry(s.network, 0);
    ASSERT_RECOVERS(pnn_context_allocate(s.context, s.request, why()), NULL);

    for (int i = 0; i < 3; i++) {
        arrays outputs = right[i % 2];
        for (size_t j = 0; j < outputs.count; j++) {
            outputs.items[j] = new_array(outputs.items[j].type, outputs.items[j].shape, GUARD_END);
        }
        ASSERT_RECOVERS(try_run_on(&s, &inputs[i % 2], &outputs), NULL);
        assert_true(same_bits(&outputs, &right[i % 2]));
        release_arrays(&outputs);
    }
    stop(&s);
    pnn_pool_release(pool);
    pnn_network_release(s.network);
    pnn_model_release(model);
    assert_int_equal(probe.destroyed, probe.created);
}

TEST(refusing_each_resource_in_turn_leaks_nothing_and_leaves_objects_usable) {
    pnn_model *model;
    ASSERT_OK(build(shared_environment(), &model, why()));
    pnn_network *network = prepare(model, "probe,cpu,reference");
    session s = start(network, NULL);
    for (int i = 0; i < 2; i++) {
        inputs[i] = new_inputs(&s, &(generator){1}, &(input_recipe){.open = SHAPE(2 + i)});
        right[i] = run_on(&s, &inputs[i]);
    }
    stop(&s);
    pnn_network_release(network);
    pnn_model_release(model);

    assert_true(refuse_each_request(use_everything, NULL) > 10);
    assert_int_equal(probe.closed, probe.opened - 1); /* That of the shared environment. */
    for (int i = 0; i < 2; i++) {
        release_arrays(&inputs[i]);
        release_arrays(&right[i]);
    }
}

/* The run waits for a descriptor, and for a fence that waits for it too. What the run itself is
 * refused fails its fence. */
static pnn_status submit_and_wait(pnn_queue *queue, job *j, int gate) {
    pnn_fence *earlier;
    pnn_submit_options waiting = {sizeof waiting, WHEN_READABLE(gate)};
    pnn_status status = pnn_queue_submit(queue, NULL, NULL, &waiting, &earlier, why());
    if (status != PNN_OK) {
        assert_null(earlier);
        return status;
    }
    int endings = j->endings;
    status = TRY_SUBMIT(queue, j, .fences = &earlier, .fence_count = 1, WHEN_READABLE(gate));
    assert_int_equal(eventfd_write(gate, 1), 0);
    assert_int_equal(pnn_fence_wait(earlier, 0, NULL), PNN_OK);
    pnn_fence_release(earlier);
    endings += status == PNN_OK;
    if (status == PNN_OK) status = outcome(j);
    assert_int_equal(j->endings, endings);
    assert_int_equal(eventfd_read(gate, &(eventfd_t){0}), 0);
    return status;
}

static pnn_model *build_for_island(pnn_environment *environment) {
    graph *g = new_graph_in(environment, 0);
    tensor x = input(g, FLOAT32, SHAPE(1, 2));
    tensor weights = constant(g, FLOAT32, SHAPE(2, 2), ARRAY(float, 0, 1, 1, 0));
    x = node(g, FLOAT32, OPERANDS(x, weights), "fully_connected");
    output(g, node(g, FLOAT32, OPERANDS(x, x), "multiply"));
    return finish(g);
}

/* Misses and then hits, in a descriptor and in a folder. No trouble with either is a failure. */
static pnn_network *prepare_with_caches(const pnn_model *model, const path *folder) {
    int file = new_memfd(0);
    pnn_network *network = NULL;
    for (int i = 0; i < 4; i++) {
        pnn_network_options cached = {sizeof cached, "island,cpu", .cache_folder = folder->text,
                                      .cache_descriptor = i < 2 ? &file : NULL};
        pnn_network_release(network);
        ASSERT_COPES(pnn_network_prepare(model, &cached, &network, why()), network);
        if (!was_refused(""))
            assert_int_equal(pnn_network_cache(network)->result,
                             i % 2 ? PNN_CACHE_HIT : PNN_CACHE_ABSENT);
    }
    /* A draft is its maker's to remove only once it is locked. */
    if (!was_refused("flock")) assert_null(strstr(list_folder(folder), "draft"));
    close(file);
    return network;
}

static void use_execution_model(pnn_environment *environment, void *unused) {
    (void)unused;
    island_reset();
    path folder = scratch_folder(), trace = path_in(&folder, "trace.json");
    int file = new_memfd(4096), ready = eventfd(0, EFD_CLOEXEC), ended;
    pnn_model *model = build_for_island(environment);
    job j = {.x = {2, 3}, .s.network = prepare_with_caches(model, &folder)};
    pnn_buffer *in, *out;
    pnn_queue *queue;
    pnn_buffer_options importing = {.size = sizeof importing, .environment = environment};
    pnn_queue_options queueing = {
        .size = sizeof queueing, .environment = environment, .threads = 2};
    pnn_context_options dumping = {
        .size = sizeof dumping, .dump_folder = folder.text, .dump_tensors = true, .profile = true};
    ASSERT_RECOVERS(pnn_buffer_import_memory(j.x, sizeof j.x, &importing, &in, why()), in);
    ASSERT_RECOVERS(pnn_buffer_import_descriptor(file, 64, 0, &importing, &out, why()), out);
    ASSERT_RECOVERS(pnn_queue_create(&queueing, &queue, why()), queue);
    ASSERT_RECOVERS(pnn_context_create(j.s.network, &dumping, &j.s.context, why()), j.s.context);
    ASSERT_RECOVERS(pnn_request_create(j.s.network, NULL, &j.s.request, why()), j.s.request);
    ASSERT_OK(TRY_INPUT(&j.s, .buffer = in));
    ASSERT_OK(TRY_OUTPUT(&j.s, .buffer = out));
    for (int i = 1; i < 3; i++) {
        j.x[0] = (float)i;
        ASSERT_RECOVERS(submit_and_wait(queue, &j, ready), NULL);
        ASSERT_FLOATS(buffer_at(out, 0), 9, (float)(i * i));
        ASSERT_RECOVERS(pnn_context_warm_up(j.s.context, j.s.request, why()), NULL);
    }
    ASSERT_RECOVERS(pnn_context_write_trace(j.s.context, trace.text, why()), NULL);
    ASSERT_RECOVERS(pnn_fence_descriptor(j.fence, &ended, why()), NULL);
    assert_true(is_readable(ended));

    pnn_fence_release(j.fence);
    pnn_queue_release(queue);
    pnn_buffer_release(in), pnn_buffer_release(out);
    stop(&j.s);
    pnn_network_release(j.s.network);
    pnn_model_release(model);
    close(file), close(ready);
    remove_scratch_folder(&folder);
    assert_true(island.releases == island.allocations && island.unimports == island.imports);
}

TEST(refusing_each_resource_of_caching_importing_and_submitting_does_no_harm) {
    assert_true(refuse_each_request(use_execution_model, NULL) > 10);
}

static void *refuse(void *user, size_t bytes, size_t alignment) {
    (void)user, (void)bytes, (void)alignment;
    return NULL;
}

static void never_release(void *user, void *memory, size_t bytes) {
    (void)user;
    FAIL("released %zu bytes at %p", bytes, memory);
}

TEST(environment_reports_its_own_failed_allocation) {
    pnn_allocator allocator = {NULL, refuse, never_release};
    pnn_environment_options options = {.size = sizeof options, .allocator = &allocator};
    pnn_environment *environment = shared_environment();
    ASSERT_FAILS(pnn_environment_create(&options, &environment, why()), PNN_OUT_OF_MEMORY,
                 "memory");
    assert_null(environment);
}

TEST(working_memory_past_the_limit_is_refused_and_smaller_shapes_still_run) {
    ledger accounts = {0};
    pnn_environment *environment = ledger_environment(&accounts, 1000000);
    graph *g = new_graph_in(environment, 0);
    tensor x = input(g, FLOAT32, SHAPE(PNN_OPEN, 1, 1, 1));
    x = node(g, FLOAT32, OPERANDS(x, INDEXES(g, 128, 128)), "resize_nearest");
    output(g, node(g, FLOAT32, OPERANDS(x), "max_pool window=128,128"));
    session s = start_graph(g, "reference");

    float in[100] = {7}, out[100];
    bind_input(&s, 0, in, sizeof in, &SHAPE(100, 1, 1, 1));
    BIND_OUTPUT(&s, 0, out);
    ASSERT_FAILS(pnn_run(s.context, s.request, NULL, why()), PNN_LIMIT_EXCEEDED, "limit",
                 "1000000");
    bind_input(&s, 0, in, sizeof in, &SHAPE(2, 1, 1, 1));
    run(&s);
    ASSERT_FLOATS(out, 7, 0);
    stop(&s);
    pnn_environment_release(environment);
    assert_null(accounts.blocks);
}

TEST(constant_that_would_fold_past_the_limit_is_refused) {
    graph *g = new_graph(0);
    tensor x = random_constant(g, FLOAT32, SHAPE(1, 1, 1, 1));
    output(g, node(g, FLOAT32, OPERANDS(x, INDEXES(g, 16000000, 16000000)), "resize_nearest"));
    ASSERT_FAILS(try_prepare_graph(g, NULL, why()), PNN_LIMIT_EXCEEDED, "limit");
}
