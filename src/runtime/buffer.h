#ifndef PNN_RUNTIME_BUFFER_H
#define PNN_RUNTIME_BUFFER_H

#include <sys/types.h>

#include "base/environment.h"

/* A buffer as one device has it. */
typedef struct pnn_import {
    struct pnn_import *next;
    const pnn_device *device;
    pnn_environment *environment; /* The device's, which keeps it open. */
    void *memory;                 /* NULL if the device declined. */
    size_t serial;                /* Tells it from an earlier import that had the same `memory`. */
} pnn_import;

struct pnn_buffer {
    pnn_references references;
    pnn_environment *environment;
    pnn_buffer_info info;
    void (*released)(void *user);
    void *user;
    /* For a descriptor. */
    void *mapping;
    size_t mapping_bytes;
    dev_t file_system;
    ino_t file;
    bool is_on_disk;
    size_t page_bytes;

    pthread_mutex_t imports_lock; /* For adding one. */
    pnn_import *_Atomic imports;
    atomic_bool is_working_memory; /* For a call that is under way. */
};

/* Offers the buffer to a device of `environment`, unless that has been done. */
PNN_CHECKED pnn_status pnn_buffer_import(pnn_buffer *buffer, pnn_environment *environment,
                                         const pnn_device *device, pnn_error *error);

/* The device's import, or NULL if it has none. `buffer` may be NULL. It takes no lock. */
const pnn_import *pnn_buffer_find_import(const pnn_buffer *buffer, const pnn_device *device);

static inline bool pnn_same_file(const pnn_buffer *a, const pnn_buffer *b) {
    return a->mapping && b->mapping && a->file_system == b->file_system && a->file == b->file;
}

/* Whether two ranges share memory through descriptors of the same file. */
bool pnn_buffers_overlap(const pnn_buffer *a, size_t a_offset, size_t a_bytes, const pnn_buffer *b,
                         size_t b_offset, size_t b_bytes);

#endif
