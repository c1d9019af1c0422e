#include "runtime/devices.h"

#include <string.h>

#include "backends/backends.h"

/* The environment's own come first, so that one can stand in for a built-in backend. */
static const pnn_backend *backend_at(const pnn_environment *environment, size_t index) {
    static const pnn_backend *const built_in[] = {&pnn_cpu_backend, &pnn_reference_backend};
    if (index < environment->backend_count) return &environment->backends[index];
    index -= environment->backend_count;
    return index < PNN_COUNT(built_in) ? built_in[index] : NULL;
}

static bool equals(const char *text, const char *part, size_t length) {
    return strncmp(text, part, length) == 0 && text[length] == '\0';
}

static pnn_status find_backend(const pnn_environment *environment, const char *name, size_t length,
                               const pnn_backend **backend, pnn_error *error) {
    for (size_t i = 0; (*backend = backend_at(environment, i)) != NULL; i++)
        if (equals((*backend)->name, name, length)) return PNN_OK;
    pnn_error_set(error, "there is no backend '%.*s'; the choices are", (int)length, name);
    for (size_t i = 0; backend_at(environment, i); i++)
        pnn_error_append(error, "%s %s", i ? "," : "", backend_at(environment, i)->name);
    return PNN_INVALID_ARGUMENT;
}

static pnn_status open_device(pnn_environment *environment, const char *key, size_t length,
                              const pnn_device **found, pnn_error *error) {
    for (*found = environment->devices; *found; *found = (*found)->next)
        if (equals((*found)->key, key, length)) return PNN_OK;

    size_t name_length = strcspn(key, ":,");
    const pnn_backend *backend;
    PNN_TRY(find_backend(environment, key, name_length, &backend, error));
    size_t bytes = sizeof(pnn_device) + length + 1;
    pnn_device *device = pnn_allocate_zeroed(environment, bytes);
    if (!device) return pnn_out_of_memory(error);
    memcpy(device->key, key, length);
    const char *argument = device->key + name_length + (name_length < length);
    pnn_status status = PNN_OK;
    if (backend->open)
        status = backend->open(argument, &environment->allocator, &device->handle, error);
    else if (*argument)
        status = pnn_fail(error, PNN_INVALID_ARGUMENT, "it takes no argument");
    if (status != PNN_OK) {
        pnn_error_prefix(error, "backend '%s': ", device->key);
        pnn_free(environment, device, bytes);
        return status;
    }
    device->bytes = bytes;
    device->backend = *backend;
    device->info = (pnn_backend_info){backend->name,
                                      backend->describe ? backend->describe(device->handle) : ""};
    device->next = environment->devices;
    *found = environment->devices = device;
    return PNN_OK;
}

pnn_status pnn_open_devices(pnn_environment *environment, const char *names, pnn_device_list *list,
                            pnn_error *error) {
    pnn_status status = PNN_OK;
    list->count = 0;
    pthread_mutex_lock(&environment->devices_lock);
    for (const char *key = names; key && status == PNN_OK;) {
        key += strspn(key, " ");
        size_t length = strcspn(key, ",");
        status = list->count == PNN_MAX_DEVICES
                     ? pnn_fail(error, PNN_LIMIT_EXCEEDED, "a network has at most %d backends",
                                PNN_MAX_DEVICES)
                     : open_device(environment, key, length, &list->devices[list->count++], error);
        key = key[length] ? key + length + 1 : NULL;
    }
    pthread_mutex_unlock(&environment->devices_lock);
    return status;
}
