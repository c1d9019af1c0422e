/* Loads the shared library as a host loads a plug-in, and unloads it. The copy that this program
 * links statically is not exported, so it plays no part. */
#include <dlfcn.h>
#include <string.h>

#include "support/bindings.h"
#include "support/system.h"

static void *library;

#define CALL(function, ...) ((__typeof__(&(function)))dlsym(library, #function))(__VA_ARGS__)
#define CALL_OK(...) ASSERT_OK(CALL(__VA_ARGS__, why()))

static bool is_loaded(const char *file) {
    void *handle = dlopen(file, RTLD_NOW | RTLD_NOLOAD);
    if (handle) dlclose(handle);
    return handle;
}

/* Reaches a plug-in, a pool and a queue, and releases them all. */
static void classify(char scores[64]) {
    static _Alignas(8) char pixels[16384] = {60, 61, 62, 63};
    pnn_model *model;
    pnn_pool *pool;
    pnn_queue *queue;
    pnn_fence *fence;
    session s;
    pnn_network_options placing = {.size = sizeof placing, .backends = "example,cpu,reference"};
    pnn_pool_options pooling = {.size = sizeof pooling, .threads = 2};
    CALL_OK(pnn_model_load, DEMO_MODEL, NULL, &model);
    CALL_OK(pnn_network_prepare, model, &placing, &s.network);
    assert_true(is_loaded(PLUGIN));
    CALL_OK(pnn_pool_create, &pooling, &pool);
    CALL_OK(pnn_queue_create, NULL, &queue);
    pnn_context_options pooled = {.size = sizeof pooled, .pool = pool};
    CALL_OK(pnn_context_create, s.network, &pooled, &s.context);
    CALL_OK(pnn_request_create, s.network, NULL, &s.request);
    const pnn_shape *shape = CALL(pnn_network_entry, s.network, 0)->inputs[0]->default_shape;
    pnn_binding in = BINDING(.data = pixels, .length = sizeof pixels, .shape = shape);
    pnn_binding out = BINDING(.data = scores, .length = 64);
    CALL_OK(pnn_request_bind_inputs, s.request, &in, 1);
    CALL_OK(pnn_request_bind_outputs, s.request, &out, 1);
    CALL_OK(pnn_queue_submit, queue, s.context, s.request, NULL, &fence);
    CALL(pnn_context_release, s.context);
    CALL(pnn_request_release, s.request);
    CALL(pnn_network_release, s.network);
    CALL(pnn_model_release, model);
    CALL(pnn_pool_release, pool);
    CALL_OK(pnn_fence_wait, fence, FAR_OFF);
    CALL(pnn_fence_release, fence);
    CALL(pnn_queue_release, queue);
}

TEST(library_and_its_plugin_unload_and_leave_no_thread_or_descriptor) {
    char first[64] = {0};
    size_t descriptors = count_descriptors(), threads = 0;
    for (int round = 0; round < 10; round++) {
        library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
        if (!library) FAIL("%s", dlerror());
        char scores[64] = {0};
        classify(scores);
        assert_int_equal(dlclose(library), 0);
        assert_false(is_loaded(LIBRARY) || is_loaded(PLUGIN));
        assert_int_equal(count_descriptors(), descriptors);
        /* A sanitizer starts a thread of its own along with the first. */
        if (round == 0) threads = count_threads();
        ASSERT_SOON(count_threads() <= threads);
        if (round == 0) memcpy(first, scores, sizeof first);
        assert_memory_equal(scores, first, sizeof first);
    }
    assert_memory_not_equal(first, (char[64]){0}, sizeof first);
}
