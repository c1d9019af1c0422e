/* The built-in backends. */
#ifndef PNN_BACKENDS_BACKENDS_H
#define PNN_BACKENDS_BACKENDS_H

#include <pinnace/backend.h>

extern const pnn_backend pnn_cpu_backend;
extern const pnn_backend pnn_reference_backend;

#endif
