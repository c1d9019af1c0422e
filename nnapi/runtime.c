#include "runtime.h"

#include "result.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_THREADS = 1024, QUEUE_DEPTH = 4096 };

static nn_runtime shared;
static char failure[1024]; /* Empty if the runtime started. */

const char *nn_setting(const char *name) {
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

static void pass_on(void *user, pnn_log_level level, const char *message) {
    (void)user;
    nn_log(level == PNN_LOG_WARNING ? "warning" : "note", "%s", message);
}

static void name_device(ANeuralNetworksDevice *device) {
    const pnn_backend_info *info = device->info;
    int namesakes = 0;
    for (const ANeuralNetworksDevice *other = shared.devices; other != device; other++)
        namesakes += strcmp(other->info->name, info->name) == 0;
    (void)snprintf(device->name, sizeof device->name,
                   namesakes ? "pinnace-%.64s-%d" : "pinnace-%.64s", info->name, namesakes + 1);
    (void)snprintf(device->version, sizeof device->version, "%s%s%s", pnn_version(),
                   *info->device ? " " : "", info->device);
}

static bool open_devices(void) {
    const char *list = nn_setting("PINNACE_NNAPI_BACKENDS");
    (void)snprintf(shared.backends, sizeof shared.backends, "%s", list ? list : DEFAULT_BACKENDS);
    for (char *rest = shared.backends; rest; shared.device_count++) {
        if (shared.device_count == NN_MAX_DEVICES) {
            (void)snprintf(failure, sizeof failure,
                           "PINNACE_NNAPI_BACKENDS names more than %d backends", NN_MAX_DEVICES);
            return false;
        }
        ANeuralNetworksDevice *device = &shared.devices[shared.device_count];
        device->backend = strsep(&rest, ",");
        if (pnn_environment_open(shared.environment, device->backend, &device->info,
                                 &(pnn_error){failure, sizeof failure, 0}) != PNN_OK)
            return false;
        name_device(device);
    }
    return true;
}

static void read_threads(void) {
    const char *text = nn_setting("PINNACE_NNAPI_THREADS");
    if (!text) return;
    char *end;
    shared.threads = strtoul(text, &end, 10);
    if (*end || shared.threads > MAX_THREADS)
        (void)snprintf(failure, sizeof failure,
                       "PINNACE_NNAPI_THREADS is '%s', and must be a number from 0 to %d", text,
                       MAX_THREADS);
}

static void start(void) {
    pnn_environment_options options = {.size = sizeof options, .log = pass_on};
    pnn_error error = {failure, sizeof failure, 0};
    if (pnn_environment_create(&options, &shared.environment, &error) == PNN_OK && open_devices())
        read_threads();
}

int nn_get_runtime(const nn_runtime **runtime) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    *runtime = &shared;
    return *failure ? NN_FAIL(OP_FAILED, "%s", failure) : NN_OK;
}

static pthread_mutex_t threads_lock = PTHREAD_MUTEX_INITIALIZER;

pnn_status nn_get_pool(pnn_pool **pool, pnn_error *error) {
    static pnn_pool *made;
    pnn_pool_options options = {
        .size = sizeof options, .environment = shared.environment, .threads = shared.threads};
    pthread_mutex_lock(&threads_lock);
    pnn_status status = made ? PNN_OK : pnn_pool_create(&options, &made, error);
    *pool = made && pnn_pool_threads(made) > 1 ? made : NULL;
    pthread_mutex_unlock(&threads_lock);
    return status;
}

pnn_status nn_get_queue(pnn_queue **queue, pnn_error *error) {
    static pnn_queue *made;
    pnn_queue_options options = {
        .size = sizeof options, .environment = shared.environment, .depth = QUEUE_DEPTH};
    pthread_mutex_lock(&threads_lock);
    pnn_status status = made ? PNN_OK : pnn_queue_create(&options, &made, error);
    *queue = made;
    pthread_mutex_unlock(&threads_lock);
    return status;
}

int64_t ANeuralNetworks_getRuntimeFeatureLevel(void) { return NN_FEATURE_LEVEL; }
uint64_t ANeuralNetworks_getDefaultLoopTimeout(void) { return NN_DEFAULT_LOOP_TIMEOUT_NS; }
uint64_t ANeuralNetworks_getMaximumLoopTimeout(void) { return NN_MAX_LOOP_TIMEOUT_NS; }
