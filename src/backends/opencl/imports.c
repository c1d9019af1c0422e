#include "imports.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/dma-buf.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static cl_mem_flags access_of(const pnn_buffer_info *buffer) {
    return buffer->read_only ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE;
}

/* A dma-buf is imported from its beginning. */
static block import_dma_buf(const opencl_device *device, const pnn_buffer_info *buffer) {
    const import_paths *paths = &device->imports;
    block made = {.start = buffer->offset, .descriptor = buffer->descriptor};
    size_t bytes = buffer->offset + buffer->length;
    if (paths->arm_dma_buf) {
        const cl_import_properties_arm properties[] = {CL_IMPORT_TYPE_ARM,
                                                       CL_IMPORT_TYPE_DMA_BUF_ARM, 0};
        made.kind = BLOCK_ARM_DMA_BUF;
        made.buffer = paths->arm_dma_buf(device->context, access_of(buffer), properties,
                                         &made.descriptor, bytes, NULL);
    }
    if (made.buffer || !paths->external_dma_buf) return made;
    /* The driver becomes the owner of this descriptor, if it succeeds. */
    int given = fcntl(buffer->descriptor, F_DUPFD_CLOEXEC, 0);
    if (given < 0) return made;
    const cl_mem_properties properties[] = {CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR,
                                            (cl_mem_properties)given, 0};
    made.kind = BLOCK_EXTERNAL_DMA_BUF;
    made.buffer =
        paths->external_dma_buf(device->context, properties, access_of(buffer), bytes, NULL, NULL);
    if (!made.buffer) close(given);
    return made;
}

/* Mali's drivers copy what CL_MEM_USE_HOST_PTR gives them, and have their own call instead. */
static block import_host(const opencl_device *device, const pnn_buffer_info *buffer) {
    const import_paths *paths = &device->imports;
    if (!paths->host_alignment || (uintptr_t)buffer->data % paths->host_alignment ||
        buffer->length % paths->host_granule)
        return (block){0};
    if (paths->arm_host)
        return (block){paths->arm_host(device->context, access_of(buffer), NULL, buffer->data,
                                       buffer->length, NULL),
                       .kind = BLOCK_ARM_HOST};
    return (block){clCreateBuffer(device->context, access_of(buffer) | CL_MEM_USE_HOST_PTR,
                                  buffer->length, buffer->data, NULL),
                   .kind = BLOCK_HOST_POINTER};
}

void *import_buffer(void *opened, const pnn_buffer_info *buffer) {
    const opencl_device *device = opened;
    void *memory;
    if (allocate_host(device, sizeof(block), &memory, NULL) != PNN_OK) return NULL;
    block *made = memory;
    /* A GPU cannot pin a dma-buf's mapping, but a processor simply uses it. */
    *made = (buffer->is_dma_buf && !device->is_processor ? import_dma_buf : import_host)(device,
                                                                                         buffer);
    if (!made->buffer) {
        release_host(device, made, sizeof *made);
        return NULL;
    }
    made->read_only = buffer->read_only;
    made->data = buffer->data;
    pthread_mutex_init(&made->in_use, NULL);
    return made;
}

/* Mapping and unmapping is how OpenCL is told that the processor reads or has written a range. The
 * other kinds are kept in step around their kernels. */
pnn_status sync_import(void *opened, void *memory, size_t offset, size_t bytes, bool to_device,
                       pnn_error *error) {
    block *imported = memory;
    cl_command_queue queue = ((stream *)opened)->queue;
    if (bytes == 0 || imported->kind != BLOCK_HOST_POINTER) return PNN_OK;
    cl_int result;
    pthread_mutex_lock(&imported->in_use);
    void *mapped = clEnqueueMapBuffer(queue, imported->buffer, CL_FALSE,
                                      to_device ? CL_MAP_WRITE_INVALIDATE_REGION : CL_MAP_READ,
                                      offset, bytes, 0, NULL, NULL, &result);
    if (!result) result = clEnqueueUnmapMemObject(queue, imported->buffer, mapped, 0, NULL, NULL);
    cl_int finished = clFinish(queue);
    pthread_mutex_unlock(&imported->in_use);
    return check_driver(result ? result : finished, "sync a buffer", error);
}

static pnn_status sync_dma_buf(const block *memory, uint64_t edge, pnn_error *error) {
    if (memory->kind != BLOCK_ARM_DMA_BUF && memory->kind != BLOCK_EXTERNAL_DMA_BUF) return PNN_OK;
    struct dma_buf_sync sync = {edge | (memory->read_only ? DMA_BUF_SYNC_READ : DMA_BUF_SYNC_RW)};
    char text[128];
    while (ioctl(memory->descriptor, DMA_BUF_IOCTL_SYNC, &sync) != 0)
        if (errno != EINTR && errno != EAGAIN)
            return pnn_fail(error, PNN_SYSTEM_ERROR, "cannot sync a dma-buf: %s",
                            strerror_r(errno, text, sizeof text));
    return PNN_OK;
}

static cl_int pass_external(const stream *on, const block *memory,
                            clEnqueueAcquireExternalMemObjectsKHR_fn enqueue) {
    if (memory->kind != BLOCK_EXTERNAL_DMA_BUF) return CL_SUCCESS;
    return enqueue(on->queue, 1, &memory->buffer, 0, NULL, NULL);
}

static pnn_status work_on_device(const stream *on, block *const *imports, size_t count,
                                 cl_int (*work)(void *argument), void *argument, pnn_error *error) {
    const import_paths *paths = &on->device->imports;
    size_t acquired = 0;
    cl_int result = CL_SUCCESS;
    while (acquired < count && !(result = pass_external(on, imports[acquired], paths->acquire)))
        acquired++;
    const char *action = result ? "acquire a dma-buf" : "run the kernels";
    if (!result) result = work(argument);
    while (acquired) {
        cl_int released = pass_external(on, imports[--acquired], paths->release);
        if (!result) result = released;
    }
    cl_int finished = clFinish(on->queue);
    return check_driver(result ? result : finished, action, error);
}

/* A device may use a dma-buf only once the processor's access to it has ended. */
pnn_status with_imports(const stream *on, block *const *imports, size_t count,
                        cl_int (*work)(void *argument), void *argument, pnn_error *error) {
    for (size_t i = 0; i < count; i++) pthread_mutex_lock(&imports[i]->in_use);
    size_t ended = 0;
    pnn_status status = PNN_OK;
    while (ended < count && !(status = sync_dma_buf(imports[ended], DMA_BUF_SYNC_END, error)))
        ended++;
    if (!status) status = work_on_device(on, imports, count, work, argument, error);
    while (ended) {
        pnn_status started =
            sync_dma_buf(imports[--ended], DMA_BUF_SYNC_START, status ? NULL : error);
        if (!status) status = started;
    }
    for (size_t i = 0; i < count; i++) pthread_mutex_unlock(&imports[i]->in_use);
    return status;
}
