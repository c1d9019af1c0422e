/* Opening backends by name. */
#ifndef PNN_RUNTIME_DEVICES_H
#define PNN_RUNTIME_DEVICES_H

#include "plan/plan.h"

typedef struct pnn_device_list {
    const pnn_device *devices[PNN_MAX_DEVICES];
    size_t count;
} pnn_device_list;

/* The backends that need no plug-in, or NULL past the last. The environment's own come first, so
 * that one can stand in for a built-in backend. */
const pnn_backend *pnn_backend_at(const pnn_environment *environment, size_t index);

/* `names` is as pnn_network_options has it. Devices that the environment has open are reused. */
PNN_CHECKED pnn_status pnn_open_devices(pnn_environment *environment, const char *names,
                                        pnn_device_list *list, pnn_error *error);

#endif
