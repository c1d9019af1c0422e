/* The environment: where every object gets its memory, and where opened backends are kept. */
#ifndef PNN_BASE_ENVIRONMENT_H
#define PNN_BASE_ENVIRONMENT_H

#include <pthread.h>

#include "base/error.h"
#include "base/references.h"

/* A backend, opened with one argument. It lives as long as its environment. */
typedef struct pnn_device {
    struct pnn_device *next;
    size_t bytes;
    void *library; /* A plug-in's. */
    pnn_backend backend;
    pnn_memory_space memory; /* What `backend.memory` points to, if anything. */
    void *handle;
    pnn_backend_info info;
    char key[]; /* As it was written in a list of backends. */
} pnn_device;

struct pnn_environment {
    pnn_references references;
    pnn_allocator allocator;
    size_t memory_limit;
    void (*log)(void *user, pnn_log_level level, const char *message);
    void *log_user;
    atomic_size_t imports;        /* Made by its devices so far. */
    pthread_mutex_t devices_lock; /* For adding one. */
    pnn_device *_Atomic devices;
    pnn_custom_operator *operators; /* They follow the backends. */
    size_t operator_count;
    size_t backend_count;
    pnn_backend backends[];
};

/* Retains `given`, or makes a default environment if that is NULL. */
PNN_CHECKED pnn_status pnn_environment_acquire(pnn_environment *given,
                                               pnn_environment **environment, pnn_error *error);

/* Checks a caller's or a plug-in's table, and copies it. */
PNN_CHECKED pnn_status pnn_read_backend(pnn_backend *ours, const pnn_backend *theirs,
                                        pnn_error *error);

/* NULL if there is none of that name. */
const pnn_custom_operator *pnn_find_custom(const pnn_environment *environment, const char *name);

/* Closes and frees a device that is in no list. */
void pnn_device_destroy(const pnn_environment *environment, pnn_device *device, bool is_open);

PNN_PRINTF(3)
void pnn_log(const pnn_environment *environment, pnn_log_level level, const char *format, ...);

/* Aligned to PNN_ALIGNMENT, and not zeroed. NULL on failure or past the limit. */
void *pnn_allocate(const pnn_environment *environment, size_t bytes);
void *pnn_allocate_zeroed(const pnn_environment *environment, size_t bytes);

/* `memory` may be NULL. */
void pnn_free(const pnn_environment *environment, void *memory, size_t bytes);

/* Fails, naming the limit, if `what` needs more than it. */
PNN_CHECKED pnn_status pnn_check_memory_limit(const pnn_environment *environment, size_t bytes,
                                              const char *what, pnn_error *error);

#endif
