#include "probe.h"

#include <stdlib.h>
#include <string.h>

enum { SCRATCH_BYTES = 100 };

probe_state probe;

void probe_reset(void) { memset(&probe, 0, sizeof probe); }

static pnn_status open_device(const char *argument, const pnn_allocator *allocator, void **device,
                              pnn_error *error) {
    (void)allocator;
    if (!strcmp(argument, "broken")) return pnn_fail(error, PNN_BACKEND_FAILED, "no such device");
    probe.opened++;
    *device = strdup(argument);
    return *device ? PNN_OK : PNN_OUT_OF_MEMORY;
}

static void close_device(void *device) {
    probe.closed++;
    free(device);
}

static const char *describe(void *device) { return device; }

static const char *claim(void *device, const pnn_node *node) {
    (void)device;
    if (strcmp(pnn_node_describe(node)->name, "multiply") != 0) return PROBE_REFUSAL;
    const pnn_tensor_info *left = pnn_tensor_describe(pnn_node_input(node, 0));
    const pnn_tensor_info *right = pnn_tensor_describe(pnn_node_input(node, 1));
    bool same = left->shape.rank == right->shape.rank;
    for (int i = 0; same && i < left->shape.rank; i++) {
        same = left->shape.dims[i] == right->shape.dims[i];
    }
    return same && left->type == PNN_FLOAT32 ? NULL : "the probe needs floats of one shape";
}

/* The packed weights are the node's clamp. */
static pnn_status pack(void *device, const pnn_node *node, pnn_packer *packer, pnn_error *error) {
    (void)device;
    float limits[] = {pnn_node_attribute(node, "minimum")->real,
                      pnn_node_attribute(node, "maximum")->real};
    void *packed;
    pnn_status status = pnn_packer_allocate(packer, sizeof limits, &packed, error);
    if (status != PNN_OK) return status;
    memcpy(packed, limits, sizeof limits);
    probe.packed++;
    return PNN_OK;
}

static pnn_status create(void *device, const void *config, void **data, pnn_error *error) {
    (void)device, (void)config;
    if (probe.fail_create) return pnn_fail(error, PNN_BACKEND_FAILED, "the probe was told to fail");
    *data = calloc(1, sizeof(probe_step));
    if (!*data) return PNN_OUT_OF_MEMORY;
    size_t number = probe.created++;
    if (number < PROBE_STEPS) probe.steps[number] = *data;
    return PNN_OK;
}

static void update(void *data, size_t slot, void *memory, size_t offset) {
    probe_step *step = data;
    step->slots[slot] = (char *)memory + offset;
    step->updates[slot]++;
}

static void destroy(void *data) {
    probe.destroyed++;
    free(data);
}

static pnn_status execute(const pnn_task *task, pnn_error *error) {
    const probe_step *step = task->data;
    if (memcmp(step->slots, task->slots, sizeof step->slots) != 0) {
        return pnn_fail(error, PNN_BACKEND_FAILED, "the probe was not told of a moved operand");
    }
    pnn_status status = probe.on_task ? probe.on_task(task, error) : PNN_OK;
    if (status != PNN_OK) return status;

    memset(task->scratch, 0xff, SCRATCH_BYTES);
    const float *limits = *(const float *const *)task->config;
    const float *left = step->slots[0], *right = step->slots[1];
    float *product = step->slots[2];
    for (size_t i = task->begin; i < task->end; i++) {
        float value = left[i] * right[i];
        product[i] = value < limits[0] ? limits[0] : value > limits[1] ? limits[1] : value;
    }
    return PNN_OK;
}

static pnn_status plan(void *device, const pnn_node *const *nodes, size_t count,
                       pnn_planner *planner, pnn_error *error) {
    (void)device;
    for (size_t i = 0; i < count; i++) {
        const pnn_tensor *operands[] = {pnn_node_input(nodes[i], 0), pnn_node_input(nodes[i], 1),
                                        pnn_node_output(nodes[i], 0)};
        const void *limits = pnn_node_packed(nodes[i]);
        size_t elements = (size_t)pnn_shape_elements(&pnn_tensor_describe(operands[2])->shape);
        pnn_step_spec spec = {.size = sizeof spec,
                              .name = "probe",
                              .nodes = &nodes[i],
                              .node_count = 1,
                              .operands = operands,
                              .input_count = 2,
                              .output_count = 1,
                              .in_place_inputs = 3,
                              .config = &limits,
                              .config_bytes = sizeof limits,
                              .scratch_bytes = SCRATCH_BYTES,
                              .units = elements,
                              .cost_ns = elements * 100, /* So that small steps are divided. */
                              .real_time = !probe.not_real_time,
                              .execute = execute,
                              .create = create,
                              .update = update,
                              .destroy = destroy};
        pnn_status status = pnn_planner_add_step(planner, &spec, error);
        if (status != PNN_OK) return status;
        probe.planned++;
    }
    return PNN_OK;
}

const pnn_backend probe_backend = {.size = sizeof probe_backend,
                                   .version = PNN_BACKEND_VERSION,
                                   .name = "probe",
                                   .open = open_device,
                                   .close = close_device,
                                   .describe = describe,
                                   .claim = claim,
                                   .pack = pack,
                                   .plan = plan};
