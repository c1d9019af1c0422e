/* A plug-in that lacks the required functions. */
#include <pinnace/backend.h>

const pnn_backend pnn_plugin = {
    .size = sizeof(pnn_backend), .version = PNN_BACKEND_VERSION, .name = "incomplete"};
