/* Listing every device that can be opened by name. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/devices.h"
#include "runtime/plugins.h"

typedef struct survey {
    pnn_environment *environment;
    void (*found)(void *user, const char *backend, const pnn_backend_info *info,
                  const char *failure);
    void *user;
} survey;

/* Reports a failure, and then returns NULL. */
static const pnn_device *try_device(const survey *self, const char *key) {
    char text[512];
    pnn_device_list list = {0};
    if (pnn_open_devices(self->environment, key, &list, &(pnn_error){text, sizeof text, 0}) ==
        PNN_OK)
        return list.devices[0];
    self->found(self->user, key, NULL, text);
    return NULL;
}

static void survey_backend(const survey *self, const char *name) {
    const pnn_device *first = try_device(self, name);
    if (first) self->found(self->user, name, &first->info, NULL);
    for (size_t i = 0; first && first->backend.list; i++) {
        const char *argument = first->backend.list(first->handle, i);
        if (!argument) break;
        char key[2 * NAME_MAX];
        (void)snprintf(key, sizeof key, "%s:%s", name, argument);
        const pnn_device *device = try_device(self, key);
        if (device) self->found(self->user, key, &device->info, NULL);
    }
}

pnn_status pnn_environment_survey(pnn_environment *environment,
                                  void (*found)(void *user, const char *backend,
                                                const pnn_backend_info *info, const char *failure),
                                  void *user, pnn_error *error) {
    if (!environment || !found)
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "`environment` or `found` is NULL");
    survey self = {environment, found, user};
    for (size_t i = 0; pnn_backend_at(environment, i); i++)
        survey_backend(&self, pnn_backend_at(environment, i)->name);
    struct dirent **files;
    int count = pnn_list_plugins(&files);
    for (int i = 0; i < count; i++) {
        *strrchr(files[i]->d_name, '.') = '\0';
        survey_backend(&self, files[i]->d_name);
        free(files[i]);
    }
    if (count >= 0) free(files);
    return PNN_OK;
}
