/* A real backend would call its driver in each of these. Here the device's memory is the heap. */
#include <stdatomic.h>
#include <string.h>

#include "example.h"

/* Devices can seldom map memory at just any address. */
enum { IMPORT_ALIGNMENT = 64 };

pnn_status example_allocate(const example_device *device, size_t bytes, void **memory,
                            pnn_error *error) {
    const pnn_allocator *allocator = device->allocator;
    *memory = allocator->allocate(allocator->user, bytes, PNN_ALIGNMENT);
    if (!*memory) return pnn_fail(error, PNN_OUT_OF_MEMORY, "out of memory for %zu bytes", bytes);
    memset(*memory, 0, bytes);
    return PNN_OK;
}

void example_release(const example_device *device, void *memory, size_t bytes) {
    device->allocator->release(device->allocator->user, memory, bytes);
}

static pnn_status new_handle(void *device, void *bytes, size_t length, void **memory,
                             pnn_error *error) {
    pnn_status status = example_allocate(device, sizeof(example_memory), memory, error);
    example_memory *handle = *memory;
    if (handle) *handle = (example_memory){bytes, length};
    return status;
}

static void release_handle(void *device, void *memory) {
    example_release(device, memory, sizeof(example_memory));
}

static pnn_status allocate(void *device, size_t length, void **memory, pnn_error *error) {
    void *bytes;
    pnn_status status = example_allocate(device, length, &bytes, error);
    if (status != PNN_OK) return status;
    status = new_handle(device, bytes, length, memory, error);
    if (status != PNN_OK) example_release(device, bytes, length);
    return status;
}

static void release(void *device, void *memory) {
    const example_memory *handle = memory;
    example_release(device, handle->bytes, handle->length);
    release_handle(device, memory);
}

static pnn_status upload(void *device, void *memory, size_t offset, const void *from, size_t bytes,
                         pnn_error *error) {
    (void)device, (void)error;
    memcpy(((example_memory *)memory)->bytes + offset, from, bytes);
    return PNN_OK;
}

static pnn_status download(void *device, void *memory, size_t offset, void *to, size_t bytes,
                           pnn_error *error) {
    (void)device, (void)error;
    memcpy(to, ((example_memory *)memory)->bytes + offset, bytes);
    return PNN_OK;
}

/* Declining is no failure: the runtime then uploads and downloads, and counts the copies. A driver
 * would take `descriptor` and `offset` if the buffer `is_dma_buf`. */
static void *import(void *device, const pnn_buffer_info *buffer) {
    if ((uintptr_t)buffer->data % IMPORT_ALIGNMENT != 0) return NULL;
    void *memory;
    return new_handle(device, buffer->data, buffer->length, &memory, NULL) == PNN_OK ? memory
                                                                                     : NULL;
}

/* Where a driver would clean the range from the processor's caches, or invalidate it there. The
 * simulated device shares those caches, so ordering the accesses is enough. */
static pnn_status sync_range(void *device, void *memory, size_t offset, size_t bytes,
                             bool to_device, pnn_error *error) {
    (void)device, (void)memory, (void)offset, (void)bytes, (void)error;
    atomic_signal_fence(to_device ? memory_order_release : memory_order_acquire);
    return PNN_OK;
}

const pnn_memory_space example_memory_space = {
    .size = sizeof(pnn_memory_space),
    .allocate = allocate,
    .release = release,
    .upload = upload,
    .download = download,
    .import = import,
    .unimport = release_handle,
    .sync = sync_range,
};
