#include "blocks.h"

#include <string.h>

#include "imports.h"

static pnn_status allocate(void *opened, size_t bytes, void **memory, pnn_error *error) {
    const opencl_device *device = opened;
    TRY(allocate_host(device, sizeof(block), memory, error));
    cl_int result;
    *(block *)*memory = (block){
        clCreateBuffer(device->context, CL_MEM_READ_WRITE, bytes ? bytes : 1, NULL, &result),
        .in_use = PTHREAD_MUTEX_INITIALIZER};
    if (result != CL_SUCCESS) {
        release_host(device, *memory, sizeof(block));
        *memory = NULL;
    }
    return check_driver(result, "allocate memory", error);
}

static void release(void *device, void *memory) {
    block *self = memory;
    clReleaseMemObject(self->buffer);
    pthread_mutex_destroy(&self->in_use);
    release_host(device, self, sizeof *self);
}

static pnn_status upload(void *opened, void *memory, size_t offset, const void *from, size_t bytes,
                         pnn_error *error) {
    cl_command_queue queue = ((stream *)opened)->queue;
    if (bytes == 0) return PNN_OK;
    /* A blocking write may return as soon as it has taken a copy, and other queues read weights. */
    cl_int result = clEnqueueWriteBuffer(queue, ((block *)memory)->buffer, CL_FALSE, offset, bytes,
                                         from, 0, NULL, NULL);
    return check_driver(result ? result : clFinish(queue), "upload a tensor", error);
}

static pnn_status download(void *opened, void *memory, size_t offset, void *to, size_t bytes,
                           pnn_error *error) {
    const block *from = memory;
    if (bytes == 0) return PNN_OK;
    if (from->kind == BLOCK_OWN)
        return check_driver(clEnqueueReadBuffer(((stream *)opened)->queue, from->buffer, CL_TRUE,
                                                offset, bytes, to, 0, NULL, NULL),
                            "download a tensor", error);
    /* For a dump. Arm's imports cannot be read by OpenCL, nor external ones unless acquired. */
    TRY(sync_import(opened, memory, offset, bytes, false, error));
    memcpy(to, from->data + offset, bytes);
    return PNN_OK;
}

static pnn_status open_stream(void *opened_device, void **opened, pnn_error *error) {
    opencl_device *device = opened_device;
    TRY(allocate_host(device, sizeof(stream), opened, error));
    cl_int result;
    *(stream *)*opened = (stream){device, clCreateCommandQueue(device->context, device->id,
                                                               CL_QUEUE_PROFILING_ENABLE, &result)};
    if (result != CL_SUCCESS) {
        release_host(device, *opened, sizeof(stream));
        *opened = NULL;
    }
    return check_driver(result, "create a command queue", error);
}

static void close_stream(void *opened) {
    stream *self = opened;
    clReleaseCommandQueue(self->queue);
    release_host(self->device, self, sizeof *self);
}

const pnn_memory_space memory_space = {
    .size = sizeof(pnn_memory_space),
    .allocate = allocate,
    .release = release,
    .upload = upload,
    .download = download,
    .import = import_buffer,
    .unimport = release,
    .sync = sync_import,
    .open_stream = open_stream,
    .close_stream = close_stream,
};
