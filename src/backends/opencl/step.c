#include "step.h"

#include <string.h>

#include "imports.h"

/* The kernel's arguments follow at the next run, which can report a failure. */
typedef struct binding {
    block *memory;
    size_t offset;
    bool has_moved;
    bool is_import;
} binding;

typedef struct bound_kernel {
    ready_kernel ready;
    binding operands[OPERANDS];
} bound_kernel;

typedef struct step_data {
    const opencl_device *device;
    const stream *stream;
    launch_list list;
    block **imports;    /* Room for every operand. */
    cl_event events[2]; /* The first kernel's, and the last's if that is another. */
    bound_kernel kernels[];
} step_data;

static size_t data_bytes(size_t count) {
    return sizeof(step_data) + count * (sizeof(bound_kernel) + OPERANDS * sizeof(block *));
}

static void destroy(void *data) {
    step_data *step = data;
    for (size_t i = 0; i < step->list.count && step->kernels[i].ready.kernel; i++)
        clReleaseKernel(step->kernels[i].ready.kernel);
    release_host(step->device, step, data_bytes(step->list.count));
}

static pnn_status make_kernel(opencl_device *device, const launch *planned, ready_kernel *ready,
                              pnn_error *error) {
    const program *found;
    TRY(find_program(device, &planned->recipe, &found, error));
    cl_int result;
    ready->kernel = clCreateKernel(found->compiled, planned->kernel, &result);
    return check_driver(result ? result : set_up_kernel(device, planned, ready), "create a kernel",
                        error);
}

static pnn_status create(void *opened, const void *config, void **data, pnn_error *error) {
    const stream *on = opened;
    const launch_list *list = config;
    void *memory;
    TRY(allocate_host(on->device, data_bytes(list->count), &memory, error));
    step_data *step = memory;
    *step = (step_data){on->device, on, *list, .imports = (void *)(step->kernels + list->count)};
    pnn_status status = PNN_OK;
    for (size_t i = 0; i < list->count && status == PNN_OK; i++)
        status = make_kernel(on->device, &list->launches[i], &step->kernels[i].ready, error);
    if (status == PNN_OK)
        *data = step;
    else
        destroy(step);
    return status;
}

static void update(void *data, size_t slot, void *memory, size_t offset) {
    step_data *step = data;
    size_t first_output = slot_of(&step->list, 0, OUTPUT);
    bound_kernel *bound = &step->kernels[slot < first_output ? slot / OUTPUT : slot - first_output];
    block *given = memory;
    bound->operands[slot < first_output ? slot % OUTPUT : OUTPUT] =
        (binding){given, offset, true, given && given->kind != BLOCK_OWN};
}

static void insert_once(block **sorted, size_t *count, block *memory) {
    size_t place = 0;
    while (place < *count && (uintptr_t)sorted[place] < (uintptr_t)memory) place++;
    if (place < *count && sorted[place] == memory) return;
    memmove(sorted + place + 1, sorted + place, ((*count)++ - place) * sizeof(block *));
    sorted[place] = memory;
}

/* Sets the arguments that have moved, and lists the imports. */
static cl_int bind_operands(step_data *step, size_t *import_count) {
    for (size_t i = 0; i < step->list.count * OPERANDS; i++) {
        bound_kernel *bound = &step->kernels[i / OPERANDS];
        binding *operand = &bound->operands[i % OPERANDS];
        if (operand->has_moved) {
            cl_int result =
                set_operand(bound->ready.kernel, i % OPERANDS, operand->memory, operand->offset);
            if (result) return result;
            operand->has_moved = false;
        }
        if (operand->is_import) insert_once(step->imports, import_count, operand->memory);
    }
    return CL_SUCCESS;
}

static cl_int enqueue_all(void *data) {
    step_data *step = data;
    cl_int result = CL_SUCCESS;
    for (size_t i = 0, last = step->list.count - 1; !result && i <= last; i++)
        result = enqueue_kernel(step->stream, &step->list.launches[i], &step->kernels[i].ready,
                                i == 0 || i == last ? &step->events[i != 0] : NULL);
    return result;
}

static uint64_t time_between(cl_event first, cl_event last) {
    cl_ulong start, end;
    if (clGetEventProfilingInfo(first, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL) ||
        clGetEventProfilingInfo(last, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL))
        return 0;
    return end > start ? end - start : 0;
}

static pnn_status execute(const pnn_task *task, pnn_error *error) {
    step_data *step = task->data;
    size_t import_count = 0;
    TRY(check_driver(bind_operands(step, &import_count), "bind an operand", error));
    cl_event *events = memset(step->events, 0, sizeof step->events);
    pnn_status status =
        with_imports(step->stream, step->imports, import_count, enqueue_all, step, error);
    cl_event last = events[1] ? events[1] : events[0];
    /* Only an event says that a kernel went wrong. */
    if (!status) status = check_driver(clWaitForEvents(1, &last), "run the kernels", error);
    if (!status && task->device_ns) *task->device_ns += time_between(events[0], last);
    for (size_t i = 0; i < COUNT(step->events) && events[i]; i++) clReleaseEvent(events[i]);
    return status;
}

void set_step_functions(pnn_step_spec *spec) {
    spec->execute = execute;
    spec->create = create;
    spec->update = update;
    spec->destroy = destroy;
}
