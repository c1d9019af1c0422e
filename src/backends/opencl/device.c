/* Finding a device, and learning what suits it. */
#include "device.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "programs.h"

enum { MOST_PLATFORMS = 16, WIDEST_TEAM = 64, PAGE_BYTES = 4096, LINE_BYTES = 64 };

/* Some drivers fail if two threads are the first to ask for their devices. */
static pthread_mutex_t listing_lock = PTHREAD_MUTEX_INITIALIZER;

pnn_status allocate_host(const opencl_device *device, size_t bytes, void **memory,
                         pnn_error *error) {
    *memory = device->allocator->allocate(device->allocator->user, bytes, PNN_ALIGNMENT);
    if (!*memory) return pnn_fail(error, PNN_OUT_OF_MEMORY, "out of memory for %zu bytes", bytes);
    memset(*memory, 0, bytes);
    return PNN_OK;
}

void release_host(const opencl_device *device, void *memory, size_t bytes) {
    if (memory) device->allocator->release(device->allocator->user, memory, bytes);
}

pnn_status check_driver(cl_int result, const char *action, pnn_error *error) {
    static const struct {
        cl_int result;
        pnn_status status;
        const char *cause;
    } causes[] = {
        {CL_DEVICE_NOT_AVAILABLE, PNN_BACKEND_FAILED, "the device is not available"},
        {CL_COMPILER_NOT_AVAILABLE, PNN_BACKEND_FAILED, "the driver has no compiler"},
        {CL_OUT_OF_RESOURCES, PNN_BACKEND_FAILED, "the device failed, or is out of resources"},
        {CL_OUT_OF_HOST_MEMORY, PNN_OUT_OF_MEMORY, "the driver is out of memory"},
        {CL_MEM_OBJECT_ALLOCATION_FAILURE, PNN_OUT_OF_MEMORY, "the device is out of memory"},
        {CL_INVALID_BUFFER_SIZE, PNN_LIMIT_EXCEEDED, "that is more than the device has in a block"},
    };
    if (result == CL_SUCCESS) return PNN_OK;
    for (size_t i = 0; i < COUNT(causes); i++)
        if (causes[i].result == result)
            return pnn_fail(error, causes[i].status, "cannot %s: %s (OpenCL error %d)", action,
                            causes[i].cause, result);
    return pnn_fail(error, PNN_BACKEND_FAILED, "cannot %s: OpenCL error %d", action, result);
}

/* A question that the device does not answer leaves the variable as it was. */
#define ASK(id, question, variable)                                                                \
    (void)clGetDeviceInfo(id, question, sizeof(variable), (void *)&(variable), NULL)

static bool is_gpu(cl_device_id id) {
    cl_device_type type = 0;
    ASK(id, CL_DEVICE_TYPE, type);
    return type & CL_DEVICE_TYPE_GPU;
}

/* GPUs come first. A driver that fails to list its devices has none. */
static size_t list_devices(cl_device_id ids[MOST_DEVICES]) {
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_device_id found[MOST_DEVICES];
    cl_uint platform_count = 0;
    size_t count = 0;
    pthread_mutex_lock(&listing_lock);
    if (clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count)) platform_count = 0;
    for (size_t i = 0; i < platform_count && i < MOST_PLATFORMS && count < MOST_DEVICES; i++) {
        cl_uint room = (cl_uint)(MOST_DEVICES - count), more;
        if (!clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, room, found + count, &more))
            count += more < room ? more : room;
    }
    pthread_mutex_unlock(&listing_lock);
    size_t listed = 0;
    for (int wants_gpus = 1; wants_gpus >= 0; wants_gpus--)
        for (size_t i = 0; i < count; i++)
            if (is_gpu(found[i]) == wants_gpus) ids[listed++] = found[i];
    return listed;
}

/* As in "", "1", "float16" or "1+float16". */
static pnn_status read_argument(const char *argument, size_t *index, bool *narrows,
                                pnn_error *error) {
    size_t digits = strspn(argument, "0123456789");
    *index = digits ? strtoul(argument, NULL, 10) : 0;
    *narrows = strcmp(argument + digits, digits ? "+float16" : "float16") == 0;
    if (*narrows || !argument[digits]) return PNN_OK;
    return pnn_fail(error, PNN_INVALID_ARGUMENT,
                    "its argument is a device's number, float16, or both as in 1+float16; not '%s'",
                    argument);
}

static bool has_word(const char *words, const char *word) {
    size_t length = strlen(word);
    for (const char *at = words; (at = strstr(at, word)); at += length)
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || !at[length])) return true;
    return false;
}

static import_paths find_import_paths(const opencl_device *device, const char *extensions) {
    import_paths paths = {0};
    cl_platform_id platform[1] = {NULL};
    ASK(device->id, CL_DEVICE_PLATFORM, platform);
    void *arm = clGetExtensionFunctionAddressForPlatform(*platform, "clImportMemoryARM");
    if (has_word(extensions, "cl_arm_import_memory_host")) paths.arm_host = arm;
    if (has_word(extensions, "cl_arm_import_memory_dma_buf")) paths.arm_dma_buf = arm;
    if (has_word(extensions, "cl_khr_external_memory_dma_buf")) {
        paths.acquire = clGetExtensionFunctionAddressForPlatform(
            *platform, "clEnqueueAcquireExternalMemObjectsKHR");
        paths.release = clGetExtensionFunctionAddressForPlatform(
            *platform, "clEnqueueReleaseExternalMemObjectsKHR");
        if (paths.acquire && paths.release)
            paths.external_dma_buf = dlsym(RTLD_DEFAULT, "clCreateBufferWithProperties");
    }
    /* A GPU's driver copies, without saying so, what does not start a page and fill cache lines. */
    cl_uint alignment_bits = 0;
    ASK(device->id, CL_DEVICE_MEM_BASE_ADDR_ALIGN, alignment_bits);
    if (paths.arm_host) {
        /* Arm's must start a cache line, unless the hardware is coherent, which it does not tell.
         */
        paths.host_alignment = LINE_BYTES;
        paths.host_granule = 1;
    } else if (device->shares_memory) {
        paths.host_alignment = device->is_processor ? alignment_bits / 8 : PAGE_BYTES;
        paths.host_granule = device->is_processor ? 1 : LINE_BYTES;
    }
    return paths;
}

static pnn_status read_extensions(opencl_device *device, pnn_error *error) {
    size_t bytes = 0;
    void *extensions;
    (void)clGetDeviceInfo(device->id, CL_DEVICE_EXTENSIONS, 0, NULL, &bytes);
    TRY(allocate_host(device, bytes + 1, &extensions, error));
    (void)clGetDeviceInfo(device->id, CL_DEVICE_EXTENSIONS, bytes, extensions, NULL);
    device->half_products = device->narrows && has_word(extensions, "cl_khr_fp16");
    device->imports = find_import_paths(device, extensions);
    release_host(device, extensions, bytes + 1);
    return PNN_OK;
}

/* A processor's work-item is a whole core with wide vectors. A GPU's has few registers, and many
 * neighbours to share a row with. */
static pnn_status study(opencl_device *device, pnn_error *error) {
    cl_bool is_unified = CL_FALSE;
    cl_uint width = 0;
    size_t largest_group = 1;
    ASK(device->id, CL_DEVICE_HOST_UNIFIED_MEMORY, is_unified);
    ASK(device->id, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, width);
    ASK(device->id, CL_DEVICE_MAX_WORK_GROUP_SIZE, largest_group);
    device->is_processor = !is_gpu(device->id);
    device->shares_memory = is_unified;
    device->lanes = device->is_processor && width >= 8 ? 8 : 4;
    device->team = device->is_processor ? 1 : WIDEST_TEAM;
    while (device->team > 1 && (size_t)device->team > largest_group) device->team /= 2;
    TRY(read_extensions(device, error));

    char name[200] = "", driver[200] = "";
    ASK(device->id, CL_DEVICE_NAME, name);
    ASK(device->id, CL_DRIVER_VERSION, driver);
    snprintf(device->description, sizeof device->description, "%s (%s, driver %s%s)", name,
             device->is_processor ? "processor" : "GPU", driver,
             device->half_products ? ", float16"
             : device->narrows     ? ", float16 storage"
                                   : "");
    return PNN_OK;
}

pnn_status open_device(const char *argument, const pnn_allocator *allocator, void **opened,
                       pnn_error *error) {
    opencl_device draft = {.allocator = allocator, .lock = PTHREAD_MUTEX_INITIALIZER};
    size_t index;
    TRY(read_argument(argument, &index, &draft.narrows, error));
    cl_device_id ids[MOST_DEVICES];
    draft.device_count = list_devices(ids);
    if (draft.device_count == 0)
        return pnn_fail(error, PNN_BACKEND_FAILED,
                        "there is no OpenCL device; is its driver installed?");
    if (index >= draft.device_count)
        return pnn_fail(error, PNN_INVALID_ARGUMENT,
                        "there is no OpenCL device %zu; the last is %zu", index,
                        draft.device_count - 1);
    for (int i = 0; i < MOST_DEVICES; i++)
        snprintf(draft.numbers[i], sizeof *draft.numbers, "%d", i);
    draft.id = ids[index];
    TRY(study(&draft, error));

    cl_int result;
    draft.context = clCreateContext(NULL, 1, &draft.id, NULL, NULL, &result);
    TRY(check_driver(result, "open the device", error));
    pnn_status status = allocate_host(&draft, sizeof draft, opened, error);
    if (status == PNN_OK)
        memcpy(*opened, &draft, sizeof draft);
    else
        clReleaseContext(draft.context);
    return status;
}

void close_device(void *opened) {
    opencl_device *device = opened;
    release_programs(device);
    clReleaseContext(device->context);
    pthread_mutex_destroy(&device->lock);
    release_host(device, device, sizeof *device);
}
