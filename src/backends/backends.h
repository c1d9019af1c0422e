/* The built-in backends. */
#ifndef PNN_BACKENDS_BACKENDS_H
#define PNN_BACKENDS_BACKENDS_H

#include <pinnace/backend.h>

extern const pnn_backend pnn_cpu_backend;
extern const pnn_backend pnn_reference_backend;

/* A build may leave out either, but not both. */
#ifdef PNN_WITHOUT_CPU
#define PNN_BUILT_IN_BACKENDS &pnn_reference_backend
#define PNN_DEFAULT_BACKENDS "reference"
#else
#define PNN_BUILT_IN_BACKENDS &pnn_cpu_backend, &pnn_reference_backend
#define PNN_DEFAULT_BACKENDS "cpu,reference"
#endif

#endif
