/* The cache of packed weights. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/bindings.h"
#include "support/support.h"
#include "support/system.h"

static path folder;

/* Models of different seeds have the same names and sizes, and differ only in their weights. */
static pnn_model *classifier(pnn_type type, uint64_t seed) {
    graph *g = new_graph(seed);
    add_classifier(g, type, PNN_OPEN);
    return finish(g);
}

static void assert_same_results(pnn_network *network, const pnn_model *model,
                                const char *backends) {
    pnn_network *cold = prepare(model, backends);
    assert_int_equal(pnn_network_cache(cold)->result, PNN_CACHE_UNUSED);
    assert_null(pnn_network_cache(cold)->path);
    session s = start(network, NULL), oracle = start(cold, NULL);
    arrays inputs = new_inputs(&s, &(generator){1}, &(input_recipe){.open = SHAPE(1)});
    arrays outputs = run_on(&s, &inputs), right = run_on(&oracle, &inputs);
    assert_true(same_bits(&outputs, &right));
    stop(&s), stop(&oracle);
    release_arrays(&inputs), release_arrays(&outputs), release_arrays(&right);
    pnn_network_release(cold);
}

#define CACHED(...)                                                                                \
    (&(pnn_network_options){                                                                       \
        .size = sizeof(pnn_network_options), .cache_folder = folder.text, __VA_ARGS__})
#define TOKEN(text) .cache_token = (text), .cache_token_length = sizeof(text) - 1

static pnn_network *prepare_as(const pnn_model *model, const pnn_network_options *options,
                               pnn_cache_result result) {
    pnn_network *network;
    ASSERT_OK(pnn_network_prepare(model, options, &network, why()));
    assert_int_equal(pnn_network_cache(network)->result, result);
    return network;
}

/* Returns the file's path. */
static path expect(const pnn_model *model, const pnn_network_options *options,
                   pnn_cache_result result) {
    pnn_network *network = prepare_as(model, options, result);
    const pnn_cache_report *report = pnn_network_cache(network);
    assert_int_equal(report->saved, result != PNN_CACHE_HIT);
    assert_same_results(network, model, options->backends);
    path file = {""};
    append(file.text, sizeof file.text, "%s", report->path);
    pnn_network_release(network);
    return file;
}

static void tear_down(pnn_model *model) {
    pnn_model_release(model);
    remove_scratch_folder(&folder);
}

TEST(descriptor_holds_the_last_network_and_may_be_emptied_under_it) {
    int file = new_memfd(0);
    pnn_model *model = classifier(PNN_FLOAT32, 1), *other = classifier(PNN_FLOAT32, 2);
    pnn_network_options options = {.size = sizeof options, .cache_descriptor = &file};
    pnn_network_release(prepare_as(other, &options, PNN_CACHE_ABSENT));
    pnn_network_release(prepare_as(model, &options, PNN_CACHE_INVALID));
    pnn_network *network = prepare_as(model, &options, PNN_CACHE_HIT);
    assert_null(pnn_network_cache(network)->path);
    assert_int_equal(ftruncate(file, 0), 0);
    assert_same_results(network, model, NULL);
    pnn_network_release(network);

    close(file);
    network = prepare_as(model, &options, PNN_CACHE_INVALID);
    assert_false(pnn_network_cache(network)->saved);
    pnn_network_release(network);
    pnn_model_release(model), pnn_model_release(other);
}

TEST(hit_gives_the_cold_results_on_every_type_and_instruction_set) {
    for (size_t t = 0; t < COUNT(kernel_types); t++) {
        folder = scratch_folder();
        pnn_model *model = classifier(kernel_types[t], 1), *twin = classifier(kernel_types[t], 1);
        expect(model, CACHED(.backends = "reference"), PNN_CACHE_ABSENT);
        for (const char *const *name = cpu_backends(); *name; name++) {
            expect(model, CACHED(.backends = *name), PNN_CACHE_ABSENT);
        }
        for (const char *const *name = cpu_backends(); *name; name++) {
            expect(twin, CACHED(.backends = *name, .priority = PNN_PRIORITY_LOW), PNN_CACHE_HIT);
        }
        expect(twin, CACHED(.backends = "reference"), PNN_CACHE_HIT);
        pnn_model_release(twin);
        tear_down(model);
    }
}

TEST(instruction_set_from_the_environment_is_part_of_the_key) {
    if (!cpu_backends()[1]) skip();
    folder = scratch_folder();
    pnn_model *models[2];
    for (int i = 0; i < 2; i++) {
        graph *g = new_graph_in(NULL, 1);
        add_classifier(g, PNN_INT8, 1);
        models[i] = finish(g);
        setenv("PINNACE_ISA", cpu_backends()[i] + strlen("cpu:"), true);
        expect(models[i], CACHED(), PNN_CACHE_ABSENT);
    }
    unsetenv("PINNACE_ISA");
    pnn_model_release(models[0]);
    tear_down(models[1]);
}

TEST(hit_maps_the_weights_and_outlasts_the_file_and_the_model) {
    folder = scratch_folder();
    enum { SIDE = 512 };
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SHAPE(1, SIDE));
    output(g, layer(g, x, SHAPE(SIDE, SIDE), ORDINARY, "fully_connected"));
    pnn_model *model = finish(g);
    path file = expect(model, CACHED(), PNN_CACHE_ABSENT);
    assert_string_equal(file.text, path_in(&folder, list_folder(&folder)).text);
    assert_string_equal(strrchr(file.text, '.'), ".pnncache");

    size_t before = shared_ledger.live_bytes, descriptors = count_descriptors();
    pnn_network *network = prepare_as(model, CACHED(), PNN_CACHE_HIT);
    assert_true(pnn_network_weight_bytes(network) >= sizeof(float) * SIDE * SIDE);
    assert_true(shared_ledger.live_bytes - before < pnn_network_weight_bytes(network) / 10);
    assert_int_equal(count_descriptors(), descriptors);
    assert_int_equal(unlink(file.text), 0);
    expect(model, CACHED(), PNN_CACHE_ABSENT);
    assert_same_results(network, model, NULL);
    pnn_network_release(network);
    tear_down(model);
}

static pnn_model *small_model(float weight, const char *text) {
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SHAPE(1, 3, 3, 2));
    tensor filter = constant(g, FLOAT32, SHAPE(1, 1, 1, 2), ARRAY(float, 1, weight));
    output(g, node(g, FLOAT32, OPERANDS(x, filter), "%s", text));
    return finish(g);
}

TEST(model_of_the_same_name_and_size_misses_if_one_weight_or_attribute_differs) {
    folder = scratch_folder();
    pnn_model *models[] = {small_model(2, "convolution"), small_model(3, "convolution"),
                           small_model(2, "convolution minimum=0"),
                           small_model(2, "convolution strides=2,1"),
                           small_model(2, "depthwise_convolution")};
    for (size_t i = 0; i < COUNT(models); i++) expect(models[i], CACHED(), PNN_CACHE_ABSENT);
    for (size_t i = 0; i < COUNT(models); i++) expect(models[i], CACHED(), PNN_CACHE_HIT);
    expect(models[0], CACHED(.backends = "reference,cpu"), PNN_CACHE_ABSENT);
    for (size_t i = 1; i < COUNT(models); i++) pnn_model_release(models[i]);
    tear_down(models[0]);
}

TEST(token_stands_for_the_weights_but_not_for_the_graph_or_the_options) {
    folder = scratch_folder();
    pnn_model *model = small_model(2, "convolution"), *retrained = small_model(3, "convolution");
    pnn_model *reshaped = classifier(PNN_FLOAT32, 1);
    expect(model, CACHED(TOKEN("one")), PNN_CACHE_ABSENT);
    expect(model, CACHED(TOKEN("one")), PNN_CACHE_HIT);
    expect(model, CACHED(TOKEN("one\0more")), PNN_CACHE_ABSENT);
    expect(model, CACHED(TOKEN("../one")), PNN_CACHE_ABSENT);
    expect(model, CACHED(), PNN_CACHE_ABSENT);
    expect(model, CACHED(TOKEN("one"), .backends = "cpu"), PNN_CACHE_ABSENT);
    expect(reshaped, CACHED(TOKEN("one")), PNN_CACHE_ABSENT);
    pnn_network_release(prepare_as(retrained, CACHED(TOKEN("one")), PNN_CACHE_HIT));
    expect(retrained, CACHED(TOKEN("two")), PNN_CACHE_ABSENT);
    pnn_model_release(retrained), pnn_model_release(reshaped);
    tear_down(model);
}

static void expect_rebuilt(const pnn_model *model, const path *file, const void *data,
                           size_t length) {
    save_bytes(file->text, data, length);
    expect(model, CACHED(), PNN_CACHE_INVALID);
    pnn_network_release(prepare_as(model, CACHED(), PNN_CACHE_HIT));
}

TEST(damaged_cut_or_foreign_file_is_a_miss_and_is_rebuilt) {
    folder = scratch_folder();
    pnn_model *model = small_model(2, "convolution"), *other = small_model(3, "convolution");
    path file = expect(model, CACHED(), PNN_CACHE_ABSENT);
    path foreign = expect(other, CACHED(), PNN_CACHE_ABSENT);
    size_t length;
    char *bytes = load_bytes(file.text, &length);
    for (size_t at = 0; at < length; at += at < 128 ? 3 : length / 16) {
        bytes[at] ^= 0x40;
        expect_rebuilt(model, &file, bytes, length);
        bytes[at] ^= 0x40;
    }
    const size_t lengths[] = {0, 1, 40, length / 2, length - 1, length + 1};
    for (size_t i = 0; i < COUNT(lengths); i++) expect_rebuilt(model, &file, bytes, lengths[i]);
    free(bytes);

    bytes = load_bytes(foreign.text, &length);
    expect_rebuilt(model, &file, bytes, length);
    free(bytes);
    pnn_model_release(other);
    tear_down(model);
}

static void assert_unsaved(const pnn_model *model, const path *place) {
    pnn_network_options options = {.size = sizeof options, .cache_folder = place->text};
    pnn_network *network;
    ASSERT_OK(pnn_network_prepare(model, &options, &network, why()));
    assert_in_range(pnn_network_cache(network)->result, PNN_CACHE_ABSENT, PNN_CACHE_INVALID);
    assert_false(pnn_network_cache(network)->saved);
    assert_same_results(network, model, NULL);
    pnn_network_release(network);
}

/* Permissions would not stop root, so things of the wrong kind stand in the way. */
TEST(folder_is_made_and_one_that_cannot_be_written_is_no_failure) {
    path root = scratch_folder();
    folder = path_in(&root, "deep/er");
    pnn_model *model = small_model(2, "convolution");
    path file = expect(model, CACHED(), PNN_CACHE_ABSENT), under_file = path_in(&file, "cache");
    assert_unsaved(model, &file);
    assert_unsaved(model, &under_file);

    assert_int_equal(unlink(file.text), 0);
    assert_int_equal(mkdir(file.text, 0700), 0);
    assert_unsaved(model, &folder);
    assert_string_equal(file.text, path_in(&folder, list_folder(&folder)).text);
    folder = root;
    tear_down(model);
}

static void *prepare_on_thread(void *model) {
    pnn_network *network;
    return pnn_network_prepare(model, CACHED(), &network, NULL) == PNN_OK ? network : NULL;
}

TEST(writers_that_race_leave_one_whole_file) {
    pnn_model *model = classifier(PNN_FLOAT32, 1);
    for (int round = 0; round < 3; round++) {
        folder = scratch_folder();
        pthread_t threads[3];
        void *networks[COUNT(threads)];
        for (size_t i = 0; i < COUNT(threads); i++) {
            assert_int_equal(pthread_create(&threads[i], NULL, prepare_on_thread, model), 0);
        }
        for (size_t i = 0; i < COUNT(threads); i++) pthread_join(threads[i], &networks[i]);
        for (size_t i = 0; i < COUNT(threads); i++) {
            /* One that finds another writing leaves the saving to it. */
            assert_in_range(pnn_network_cache(networks[i])->result, PNN_CACHE_HIT,
                            PNN_CACHE_ABSENT);
            assert_same_results(networks[i], model, NULL);
            pnn_network_release(networks[i]);
        }
        path file = expect(model, CACHED(), PNN_CACHE_HIT);
        assert_string_equal(file.text, path_in(&folder, list_folder(&folder)).text);
        remove_scratch_folder(&folder);
    }
    pnn_model_release(model);
}

TEST(requests_are_checked_after_a_hit_as_on_a_cold_start) {
    folder = scratch_folder();
    pnn_model *model = small_model(2, "convolution");
    expect(model, CACHED(), PNN_CACHE_ABSENT);
    pnn_network *network = prepare_as(model, CACHED(), PNN_CACHE_HIT);
    session s = start(network, NULL);
    float x[18] = {0}, y[8];
    ASSERT_FAILS(TRY_INPUT(&s, .data = x, .length = 68), PNN_INVALID_ARGUMENT, "input_0", "72");
    ASSERT_FAILS(TRY_INPUT(&s, .data = x, .length = 72, .type = PNN_INT32), PNN_INVALID_ARGUMENT,
                 "int32");
    BIND_INPUT(&s, 0, x);
    ASSERT_FAILS(TRY_RUN(&s), PNN_INVALID_ARGUMENT, "output_0", "missing");
    BIND_OUTPUT(&s, 0, y);
    ASSERT_FAILS(TRY_RUN(&s), PNN_OUTPUT_TOO_SMALL, "output_0", "36");
    BIND_OUTPUT(&s, 0, x);
    ASSERT_FAILS(TRY_RUN(&s), PNN_INVALID_ARGUMENT, "overlap");
    stop(&s);
    pnn_network_release(network);
    tear_down(model);
}

TEST(backends_packing_is_cached_under_its_version_and_not_at_all_without_one) {
    folder = scratch_folder();
    const uint32_t versions[] = {0, 1, 1, 2};
    const pnn_cache_result results[] = {PNN_CACHE_UNUSED, PNN_CACHE_ABSENT, PNN_CACHE_HIT,
                                        PNN_CACHE_ABSENT};
    for (size_t i = 0; i < COUNT(versions); i++) {
        probe_reset();
        pnn_backend table = probe_backend;
        table.packing_version = versions[i];
        pnn_environment_options options = {.size = sizeof options,
                                           .backends = (const pnn_backend *[]){&table},
                                           .backend_count = 1};
        pnn_environment *environment;
        ASSERT_OK(pnn_environment_create(&options, &environment, why()));
        graph *g = new_graph_in(environment, 0);
        tensor x = input(g, FLOAT32, SHAPE(9));
        output(g, node(g, FLOAT32, OPERANDS(x, x), "multiply maximum=0.25"));
        pnn_model *model = finish(g);
        pnn_network *network = prepare_as(model, CACHED(.backends = "probe"), results[i]);
        assert_int_equal(probe.packed, results[i] != PNN_CACHE_HIT);
        assert_same_results(network, model, "reference");
        pnn_network_release(network);
        pnn_model_release(model);
        pnn_environment_release(environment);
    }
    remove_scratch_folder(&folder);
}
