/* A plug-in for a later version of the interface, whose table need have nothing else in common. */
#include <pinnace/backend.h>

const pnn_backend pnn_plugin = {.size = sizeof(pnn_backend), .version = PNN_BACKEND_VERSION + 41};
