#include "driver.h"

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

driver_double driver = {.is_gpu = true, .extensions = "cl_arm_import_memory_host"};

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static bool fails_now(void) { return ++driver.calls == driver.failing_call; }

static void *failure(cl_int *result) {
    if (result) *result = CL_OUT_OF_RESOURCES;
    return NULL;
}

static cl_int answer(const void *value, size_t bytes, size_t room, void *to, size_t *written) {
    if (written) *written = bytes;
    if (to && room < bytes) return CL_INVALID_VALUE;
    if (to) memcpy(to, value, bytes);
    return CL_SUCCESS;
}

/* ---- The device ---- */

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
    return driver.is_absent ? CL_PLATFORM_NOT_FOUND_KHR
                            : REAL(clGetPlatformIDs)(room, platforms, count);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info question, size_t room, void *to,
                       size_t *written) {
    if (question == CL_DEVICE_TYPE && driver.is_gpu)
        return answer(&(cl_device_type){CL_DEVICE_TYPE_GPU}, sizeof(cl_device_type), room, to,
                      written);
    if (question == CL_DEVICE_HOST_UNIFIED_MEMORY && driver.is_discrete)
        return answer(&(cl_bool){CL_FALSE}, sizeof(cl_bool), room, to, written);
    if (question == CL_DEVICE_EXTENSIONS && driver.extensions)
        return answer(driver.extensions, strlen(driver.extensions) + 1, room, to, written);
    return REAL(clGetDeviceInfo)(device, question, room, to, written);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *result) {
    driver.queues++;
    return fails_now() ? failure(result)
                       : REAL(clCreateCommandQueue)(context, device, properties, result);
}

/* ---- Programs ---- */

/* PoCL's compiler can compute in float16, but its library has no conversions for it. */
static const char float16_support[] =
    "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
    "typedef half half4 __attribute__((ext_vector_type(4)));\n"
    "#define convert_half4(x) __builtin_convertvector(x, half4)\n"
    "#undef convert_float4\n"
    "#define convert_float4(x) __builtin_convertvector(x, float4)\n";

static bool lends_float16(void) {
    return driver.extensions && strstr(driver.extensions, "cl_khr_fp16");
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *result) {
    const char *all[16] = {lends_float16()         ? float16_support
                           : driver.rejects_source ? "#error no such device\n"
                                                   : "\n"};
    if (lengths || count >= 16 || fails_now()) return failure(result);
    memcpy((void *)(all + 1), (const void *)strings, count * sizeof *strings);
    driver.compilations++;
    return REAL(clCreateProgramWithSource)(context, count + 1, all, NULL, result);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *lengths, const unsigned char **binaries,
                                     cl_int *statuses, cl_int *result) {
    if (driver.rejects_binaries) return failure(result);
    return REAL(clCreateProgramWithBinary)(context, count, devices, lengths, binaries, statuses,
                                           result);
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *result) {
    driver.kernels++;
    return fails_now() ? failure(result) : REAL(clCreateKernel)(program, name, result);
}

/* ---- Work ---- */

static atomic_int busy_threads;
static _Thread_local bool is_busy;

static void set_busy(bool now) {
    if (now && !is_busy) driver.overlaps += busy_threads++ > 0;
    if (!now && is_busy) busy_threads--;
    is_busy = now;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t bytes, const void *value) {
    driver.arguments_set++;
    return fails_now() ? CL_OUT_OF_RESOURCES : REAL(clSetKernelArg)(kernel, index, bytes, value);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offsets, const size_t *sizes, const size_t *group_sizes,
                              cl_uint wait_count, const cl_event *waits, cl_event *event) {
    if (fails_now()) return CL_OUT_OF_RESOURCES;
    set_busy(true);
    if (driver.on_launch) driver.on_launch();
    driver.launches++;
    driver.unacquired_launches += driver.acquired == 0;
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offsets, sizes, group_sizes,
                                        wait_count, waits, event);
}

cl_int clFinish(cl_command_queue queue) {
    driver.waits++;
    cl_int result = REAL(clFinish)(queue);
    set_busy(false);
    return fails_now() ? CL_OUT_OF_RESOURCES : result;
}

/* ---- Memory ---- */

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void *host,
                      cl_int *result) {
    return fails_now() ? failure(result)
                       : REAL(clCreateBuffer)(context, flags, bytes, host, result);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                            size_t bytes, const void *from, cl_uint wait_count,
                            const cl_event *waits, cl_event *event) {
    if (fails_now()) return CL_OUT_OF_RESOURCES;
    driver.bytes_written += bytes;
    return REAL(clEnqueueWriteBuffer)(queue, buffer, blocks, offset, bytes, from, wait_count, waits,
                                      event);
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags,
                         size_t offset, size_t bytes, cl_uint wait_count, const cl_event *waits,
                         cl_event *event, cl_int *result) {
    set_busy(true);
    return REAL(clEnqueueMapBuffer)(queue, buffer, blocks, flags, offset, bytes, wait_count, waits,
                                    event, result);
}

static cl_mem use_pages(cl_context context, cl_mem_flags flags, void *pages, size_t bytes,
                        cl_int *result) {
    if (pages == MAP_FAILED) return failure(result);
    driver.imports++;
    return REAL(clCreateBuffer)(context, flags | CL_MEM_USE_HOST_PTR, bytes, pages, result);
}

/* The mapping is never undone. */
static void *map(int descriptor, size_t bytes) {
    return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
}

static cl_mem import_as_arm(cl_context context, cl_mem_flags flags,
                            const cl_import_properties_arm *properties, void *memory, size_t bytes,
                            cl_int *result) {
    bool is_dma_buf = properties && properties[0] == CL_IMPORT_TYPE_ARM &&
                      properties[1] == CL_IMPORT_TYPE_DMA_BUF_ARM && properties[2] == 0;
    return use_pages(context, flags, is_dma_buf ? map(*(int *)memory, bytes) : memory, bytes,
                     result);
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties,
                                    cl_mem_flags flags, size_t bytes, void *host, cl_int *result) {
    if (host || properties[0] != CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR || properties[2] ||
        fails_now())
        return failure(result);
    void *pages = map((int)properties[1], bytes);
    close((int)properties[1]);
    return use_pages(context, flags, pages, bytes, result);
}

static cl_int acquire(cl_command_queue queue, cl_uint count, const cl_mem *buffers,
                      cl_uint wait_count, const cl_event *waits, cl_event *event) {
    (void)queue, (void)buffers, (void)wait_count, (void)waits, (void)event;
    driver.acquired += (int)count;
    return CL_SUCCESS;
}

static cl_int release(cl_command_queue queue, cl_uint count, const cl_mem *buffers,
                      cl_uint wait_count, const cl_event *waits, cl_event *event) {
    return acquire(queue, 0 - count, buffers, wait_count, waits, event);
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name) {
    if (strcmp(name, "clImportMemoryARM") == 0) return import_as_arm;
    if (strcmp(name, "clEnqueueAcquireExternalMemObjectsKHR") == 0) return acquire;
    if (strcmp(name, "clEnqueueReleaseExternalMemObjectsKHR") == 0) return release;
    return REAL(clGetExtensionFunctionAddressForPlatform)(platform, name);
}
