/* One OpenCL device, as an environment has opened it. All threads share it. */
#ifndef PNN_OPENCL_DEVICE_H
#define PNN_OPENCL_DEVICE_H

/* The headers describe the later extensions only for 3.0. Every function that is linked is 1.2's.
 */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <pinnace/backend.h>
#include <pthread.h>

#define TRY(call)                                                                                  \
    do {                                                                                           \
        pnn_status status_ = (call);                                                               \
        if (status_ != PNN_OK) return status_;                                                     \
    } while (0)

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { MOST_DEVICES = 64 };

/* The ways to use memory in place. Each is NULL or 0 if the device lacks it. */
typedef struct import_paths {
    size_t host_alignment; /* For memory that is not a dma-buf, as is the next. */
    size_t host_granule;
    __typeof__(clImportMemoryARM) *arm_host;
    __typeof__(clImportMemoryARM) *arm_dma_buf;
    __typeof__(clCreateBufferWithProperties) *external_dma_buf;
    clEnqueueAcquireExternalMemObjectsKHR_fn acquire;
    clEnqueueReleaseExternalMemObjectsKHR_fn release;
} import_paths;

typedef struct opencl_device {
    const pnn_allocator *allocator;
    cl_device_id id;
    cl_context context;
    char description[512];
    size_t device_count; /* On this machine. */
    char numbers[MOST_DEVICES][4];

    bool is_processor;
    bool shares_memory;
    int lanes;
    int team;
    bool narrows;       /* The caller allows float16. */
    bool half_products; /* And the device computes in it. */
    import_paths imports;

    pthread_mutex_t lock; /* For the list. */
    struct program *programs;
} opencl_device;

PNN_CHECKED pnn_status open_device(const char *argument, const pnn_allocator *allocator,
                                   void **opened, pnn_error *error);
void close_device(void *opened);

/* The memory is zeroed. */
PNN_CHECKED pnn_status allocate_host(const opencl_device *device, size_t bytes, void **memory,
                                     pnn_error *error);
void release_host(const opencl_device *device, void *memory, size_t bytes);

/* A status for a driver's result. `action` follows "cannot" in the message. */
PNN_CHECKED pnn_status check_driver(cl_int result, const char *action, pnn_error *error);

#endif
