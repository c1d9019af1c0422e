/* A backend for float32 `clamp` that makes the one mistake that its argument names, to show that
 * the conformance checks can fail. With OWN_MEMORY it has a memory space, whose handles are
 * addresses. */
#include <stdlib.h>
#include <string.h>

#include <pinnace/backend.h>

typedef struct addresses {
    float *slots[2];
} addresses;

typedef struct faulty_device {
    char fault[32];
    addresses shared;
    float packed_maximum;
} faulty_device;

typedef struct weights {
    float minimum, maximum;
    int64_t elements;
} weights;

typedef struct step_config {
    faulty_device *device;
    weights packed;
} step_config;

typedef struct step_data {
    faulty_device *device;
    addresses own;
} step_data;

static bool has(const void *device, const char *fault) {
    return strcmp(((const faulty_device *)device)->fault, fault) == 0;
}

static pnn_status open_device(const char *argument, const pnn_allocator *allocator, void **device,
                              pnn_error *error) {
    faulty_device *self = *device = calloc(1, sizeof *self);
    if (!self) return pnn_fail(error, PNN_OUT_OF_MEMORY, "out of memory");
    strncpy(self->fault, argument, sizeof self->fault - 1);
    if (has(self, "leaks")) allocator->allocate(allocator->user, 100, PNN_ALIGNMENT);
    return PNN_OK;
}

static const char *claim(void *device, const pnn_node *node) {
    bool fits = strcmp(pnn_node_describe(node)->name, "clamp") == 0 &&
                pnn_tensor_describe(pnn_node_output(node, 0))->type == PNN_FLOAT32;
    return fits && !has(device, "claims_nothing") ? NULL : "it only clamps float32";
}

static int64_t count_elements(const pnn_node *node) {
    return pnn_shape_elements(&pnn_tensor_describe(pnn_node_output(node, 0))->shape);
}

static pnn_status pack(void *device, const pnn_node *node, pnn_packer *packer, pnn_error *error) {
    weights packed = {pnn_node_attribute(node, "minimum")->real,
                      pnn_node_attribute(node, "maximum")->real, llabs(count_elements(node))};
    if (has(device, "packs_into_device"))
        ((faulty_device *)device)->packed_maximum = packed.maximum;
    void *block;
    pnn_status status = pnn_packer_allocate(packer, sizeof packed, &block, error);
    if (status == PNN_OK) memcpy(block, &packed, sizeof packed);
    return status;
}

static pnn_status create(void *device, const void *config, void **data, pnn_error *error) {
    (void)config;
    step_data *self = *data = calloc(1, sizeof *self);
    if (!self) return pnn_fail(error, PNN_OUT_OF_MEMORY, "out of memory");
    self->device = device;
    return PNN_OK;
}

static float **slots_of(step_data *data) {
    return (has(data->device, "shares_data") ? &data->device->shared : &data->own)->slots;
}

static void update(void *data, size_t slot, void *memory, size_t offset) {
    float **slots = slots_of(data);
    if (slots[slot] && has(((step_data *)data)->device, "keeps_addresses")) return;
    slots[slot] = memory ? (void *)((char *)memory + offset) : NULL;
}

static pnn_status execute(const pnn_task *task, pnn_error *error) {
    (void)error;
    const step_config *config = task->config;
    const float *input = slots_of(task->data)[0];
    float *output = slots_of(task->data)[1];
    size_t begin = task->begin, end = task->end;
    if (has(config->device, "drops_tail")) end -= (end - begin) % 4;
    if (has(config->device, "ignores_begin")) input -= begin;
    if (has(config->device, "clears_output")) memset(output + begin, 0, (end - begin) * 4);
    for (size_t i = begin; i < end; i++) {
        float value = input[i] < config->packed.minimum ? config->packed.minimum : input[i];
        output[i] = value > config->packed.maximum ? config->packed.maximum : value;
    }
    return PNN_OK;
}

static pnn_status plan(void *device, const pnn_node *const *nodes, size_t count,
                       pnn_planner *planner, pnn_error *error) {
    pnn_status status = PNN_OK;
    for (size_t i = 0; i < count && status == PNN_OK; i++) {
        const pnn_node *packed_node = nodes[has(device, "mixes_nodes") ? 0 : i];
        step_config config = {device, *(const weights *)pnn_node_packed(packed_node)};
        if (has(device, "packs_into_device")) config.packed.maximum = config.device->packed_maximum;
        int64_t units =
            has(device, "packs_size") ? config.packed.elements : count_elements(nodes[i]);
        const pnn_tensor *operands[] = {pnn_node_input(nodes[i], 0), pnn_node_output(nodes[i], 0)};
        pnn_step_spec spec = {.size = sizeof spec,
                              .name = "clamp",
                              .nodes = &nodes[i],
                              .node_count = 1,
                              .operands = operands,
                              .input_count = 1,
                              .output_count = 1,
                              .in_place_inputs = 1,
                              .strided_inputs = has(device, "ignores_strides"),
                              .config = &config,
                              .config_bytes = sizeof config,
                              .units = (size_t)units,
                              .cost_ns = 4 * (uint64_t)units,
                              .execute = execute,
                              .create = create,
                              .update = update,
                              .destroy = free};
        status = pnn_planner_add_step(planner, &spec, error);
    }
    return status;
}

static pnn_status allocate(void *device, size_t bytes, void **memory, pnn_error *error) {
    (void)device;
    *memory = malloc(bytes);
    return *memory ? PNN_OK : pnn_fail(error, PNN_OUT_OF_MEMORY, "out of memory");
}

static void release(void *device, void *memory) {
    (void)device;
    free(memory);
}

static pnn_status upload(void *device, void *memory, size_t offset, const void *from, size_t bytes,
                         pnn_error *error) {
    (void)device, (void)error;
    memcpy((char *)memory + offset, from, bytes);
    return PNN_OK;
}

static pnn_status download(void *device, void *memory, size_t offset, void *to, size_t bytes,
                           pnn_error *error) {
    (void)device, (void)error;
    memcpy(to, (char *)memory + offset, bytes);
    return PNN_OK;
}

static void *import(void *device, const pnn_buffer_info *buffer) {
    if (!has(device, "never_syncs")) return buffer->data;
    void *copy = malloc(buffer->length);
    return copy ? memcpy(copy, buffer->data, buffer->length) : NULL;
}

static void unimport(void *device, void *memory) {
    if (has(device, "never_syncs")) free(memory);
}

static const pnn_memory_space memory_space = {.size = sizeof memory_space,
                                              .allocate = allocate,
                                              .release = release,
                                              .upload = upload,
                                              .download = download,
                                              .import = import,
                                              .unimport = unimport};

const pnn_backend pnn_plugin = {.size = sizeof(pnn_backend),
                                .version = PNN_BACKEND_VERSION,
                                .name = "faulty",
                                .open = open_device,
                                .close = free,
                                .claim = claim,
                                .pack = pack,
                                .plan = plan,
                                .memory = OWN_MEMORY ? &memory_space : NULL,
                                .packing_version = 1};
