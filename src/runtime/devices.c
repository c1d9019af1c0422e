#include "runtime/devices.h"

#include <string.h>

#include "backends/backends.h"
#include "runtime/plugins.h"

const pnn_backend *pnn_backend_at(const pnn_environment *environment, size_t index) {
    static const pnn_backend *const built_in[] = {PNN_BUILT_IN_BACKENDS};
    if (index < environment->backend_count) return &environment->backends[index];
    index -= environment->backend_count;
    return index < PNN_COUNT(built_in) ? built_in[index] : NULL;
}

static bool equals(const char *text, const char *part, size_t length) {
    return strncmp(text, part, length) == 0 && text[length] == '\0';
}

static pnn_status find_backend(const pnn_environment *environment, pnn_device *device,
                               size_t name_length, pnn_error *error) {
    const pnn_backend *backend;
    for (size_t i = 0; (backend = pnn_backend_at(environment, i)) != NULL; i++)
        if (equals(backend->name, device->key, name_length))
            return pnn_read_backend(&device->backend, backend, error);
    char path[PATH_MAX];
    if (pnn_find_plugin(device->key, name_length, path)) {
        PNN_TRY(pnn_load_plugin(path, &device->library, &backend, error));
        return pnn_read_backend(&device->backend, backend, error);
    }
    pnn_error_set(error, "there is no backend of that name, and no plug-in %s; the choices are",
                  path);
    for (size_t i = 0; pnn_backend_at(environment, i); i++)
        pnn_error_append(error, "%s %s", i ? "," : "", pnn_backend_at(environment, i)->name);
    return PNN_INVALID_ARGUMENT;
}

static pnn_status read_memory_space(pnn_device *device, pnn_error *error) {
    pnn_memory_space *memory = &device->memory;
    if (!device->backend.memory) return PNN_OK;
    PNN_TRY(
        pnn_read_sized(memory, sizeof *memory, device->backend.memory, "pnn_memory_space", error));
    if (!memory->allocate || !memory->release || !memory->upload || !memory->download ||
        !memory->import != !memory->unimport || !memory->open_stream != !memory->close_stream)
        return pnn_fail(error, PNN_INVALID_ARGUMENT,
                        "its memory space lacks a function that is required");
    device->backend.memory = memory;
    return PNN_OK;
}

static pnn_status set_up(const pnn_environment *environment, pnn_device *device, pnn_error *error) {
    const char *end = strchrnul(device->key, ':');
    PNN_TRY(find_backend(environment, device, (size_t)(end - device->key), error));
    PNN_TRY(read_memory_space(device, error));
    const pnn_backend *backend = &device->backend;
    const char *argument = *end ? end + 1 : end;
    if (backend->open)
        PNN_TRY(backend->open(argument, &environment->allocator, &device->handle, error));
    else if (*argument)
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "it takes no argument");
    device->info = (pnn_backend_info){backend->name,
                                      backend->describe ? backend->describe(device->handle) : ""};
    return PNN_OK;
}

static const pnn_device *find_device(const pnn_environment *environment, const char *key,
                                     size_t length) {
    const pnn_device *device = environment->devices;
    while (device && !equals(device->key, key, length)) device = device->next;
    return device;
}

static pnn_status add_device(pnn_environment *environment, const char *key, size_t length,
                             const pnn_device **found, pnn_error *error) {
    size_t bytes = sizeof(pnn_device) + length + 1;
    pnn_device *device = pnn_allocate_zeroed(environment, bytes);
    if (!device) return pnn_out_of_memory(error);
    device->bytes = bytes;
    memcpy(device->key, key, length);
    pnn_status status = set_up(environment, device, error);
    if (status != PNN_OK) {
        pnn_error_prefix(error, "backend '%s': ", device->key);
        pnn_device_destroy(environment, device, false);
        return status;
    }
    device->next = environment->devices;
    environment->devices = device;
    *found = device;
    return PNN_OK;
}

/* One that is open is found without the lock, which a fork may have left taken. */
static pnn_status open_device(pnn_environment *environment, const char *key, size_t length,
                              const pnn_device **found, pnn_error *error) {
    *found = find_device(environment, key, length);
    if (*found) return PNN_OK;
    pthread_mutex_lock(&environment->devices_lock);
    *found = find_device(environment, key, length);
    pnn_status status = *found ? PNN_OK : add_device(environment, key, length, found, error);
    pthread_mutex_unlock(&environment->devices_lock);
    return status;
}

pnn_status pnn_open_devices(pnn_environment *environment, const char *names, pnn_device_list *list,
                            pnn_error *error) {
    list->count = 0;
    for (const char *key = names; key;) {
        key += strspn(key, " ");
        size_t length = strcspn(key, ",");
        if (list->count == PNN_MAX_DEVICES)
            return pnn_fail(error, PNN_LIMIT_EXCEEDED, "a network has at most %d backends",
                            PNN_MAX_DEVICES);
        PNN_TRY(open_device(environment, key, length, &list->devices[list->count++], error));
        key = key[length] ? key + length + 1 : NULL;
    }
    return PNN_OK;
}

pnn_status pnn_environment_open(pnn_environment *environment, const char *backend,
                                const pnn_backend_info **info, pnn_error *error) {
    if (info) *info = NULL;
    if (!environment || !backend || !info)
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "`environment`, `backend` or `info` is NULL");
    if (strchr(backend, ','))
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "'%s' names more than one backend", backend);
    pnn_device_list list;
    PNN_TRY(pnn_open_devices(environment, backend, &list, error));
    *info = &list.devices[0]->info;
    return PNN_OK;
}
