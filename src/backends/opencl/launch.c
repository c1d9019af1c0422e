#include "launch.h"

/* After each operand's memory and offset. */
enum { WEIGHTS_PARAMETER = 2 * OPERANDS, COMMON_PARAMETER, OWN_PARAMETER };

enum { SMALLEST_GROUP = 16 };

static cl_int set_memory(cl_kernel kernel, cl_uint parameter, const block *memory) {
    cl_mem buffer = memory ? memory->buffer : NULL;
    return clSetKernelArg(kernel, parameter, sizeof(cl_mem), (const void *)&buffer);
}

cl_int set_operand(cl_kernel kernel, cl_uint operand, const block *memory, size_t offset) {
    cl_long start = memory ? (cl_long)(memory->start + offset) : 0;
    cl_int result = set_memory(kernel, 2 * operand, memory);
    return result ? result : clSetKernelArg(kernel, 2 * operand + 1, sizeof start, &start);
}

static size_t team_of(const opencl_device *device, const launch *planned) {
    return planned->recipe.source->has_teams ? (size_t)device->team : 1;
}

/* Twice the work-items that the device runs in step. It does not follow the launch's size, because
 * some drivers compile a kernel again for each size of group. */
static cl_int choose_group_size(const opencl_device *device, ready_kernel *ready) {
    size_t most = 1, multiple = 1;
    cl_int result = clGetKernelWorkGroupInfo(ready->kernel, device->id, CL_KERNEL_WORK_GROUP_SIZE,
                                             sizeof most, &most, NULL);
    if (!result)
        result = clGetKernelWorkGroupInfo(ready->kernel, device->id,
                                          CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
                                          sizeof multiple, &multiple, NULL);
    size_t wanted = 2 * multiple < SMALLEST_GROUP ? SMALLEST_GROUP : 2 * multiple;
    ready->group_size = wanted < most ? wanted : most;
    return result;
}

cl_int set_up_kernel(const opencl_device *device, const launch *planned, ready_kernel *ready) {
    cl_kernel kernel = ready->kernel;
    ready->group_size = team_of(device, planned);
    cl_int result = ready->group_size == 1 ? choose_group_size(device, ready) : CL_SUCCESS;
    for (cl_uint i = 0; !result && i < OPERANDS; i++) result = set_operand(kernel, i, NULL, 0);
    if (!result) result = set_memory(kernel, WEIGHTS_PARAMETER, planned->weights);
    if (!result)
        result = clSetKernelArg(kernel, COMMON_PARAMETER, sizeof planned->common, &planned->common);
    if (result) return result;
    return clSetKernelArg(kernel, OWN_PARAMETER, planned->recipe.source->argument_bytes,
                          &planned->own);
}

cl_int enqueue_kernel(const stream *on, const launch *planned, const ready_kernel *ready,
                      cl_event *event) {
    size_t items = (size_t)planned->common.jobs * team_of(on->device, planned);
    size_t groups = items ? (items - 1) / ready->group_size + 1 : 1;
    return clEnqueueNDRangeKernel(on->queue, ready->kernel, 1, NULL,
                                  &(size_t){groups * ready->group_size}, &ready->group_size, 0,
                                  NULL, event);
}
