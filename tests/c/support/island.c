#include "island.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SLOTS = 3, JUNK = 0x7e };

typedef struct handle {
    const void *device;
    char *bytes;
    size_t length;
    char *imported; /* The buffer's own memory, or NULL. */
    bool read_only;
} handle;

typedef struct step_config {
    bool adds;
    float minimum, maximum;
} step_config;

typedef struct step_data {
    const void *device;
    const handle *memories[SLOTS];
    size_t offsets[SLOTS];
} step_data;

island_state island;

void island_reset(void) { memset(&island, 0, sizeof island); }

static pnn_status refuse(const char *what, pnn_error *error) {
    return pnn_fail(error, PNN_BACKEND_FAILED, "the island cannot %s", what);
}

static handle *new_handle(const void *device, size_t length) {
    handle *memory = malloc(sizeof *memory);
    char *bytes = malloc(length ? length : 1);
    if (!memory || !bytes) abort();
    *memory = (handle){.device = device, .bytes = memset(bytes, JUNK, length), .length = length};
    return memory;
}

static void free_handle(const void *device, handle *memory, bool is_import) {
    if (memory->device != device || is_import != (memory->imported != NULL)) abort();
    free(memory->bytes);
    free(memory);
}

/* NULL unless the range is in this device's memory. */
static char *reach(const void *device, const handle *memory, size_t offset, size_t bytes) {
    bool valid = memory && memory->device == device && offset + bytes <= memory->length;
    return valid ? memory->bytes + offset : NULL;
}

static pnn_status allocate(void *device, size_t bytes, void **memory, pnn_error *error) {
    if (island.fail_allocate) return refuse("allocate", error);
    *memory = new_handle(device, bytes);
    island.allocations++;
    return PNN_OK;
}

static void release(void *device, void *memory) {
    free_handle(device, memory, false);
    island.releases++;
}

static pnn_status upload(void *device, void *memory, size_t offset, const void *from, size_t bytes,
                         pnn_error *error) {
    char *to = reach(device, memory, offset, bytes);
    if (!to || island.fail_upload) return refuse("upload", error);
    memcpy(to, from, bytes);
    island.uploaded += bytes;
    return PNN_OK;
}

static pnn_status download(void *device, void *memory, size_t offset, void *to, size_t bytes,
                           pnn_error *error) {
    const char *from = reach(device, memory, offset, bytes);
    if (!from || island.fail_download) return refuse("download", error);
    memcpy(to, from, bytes);
    island.downloaded += bytes;
    return PNN_OK;
}

static void *import(void *device, const pnn_buffer_info *buffer) {
    island.offers++;
    if (island.refuse_imports) return NULL;
    handle *memory = new_handle(device, buffer->length);
    memory->imported = buffer->data;
    memory->read_only = buffer->read_only;
    island.imports++;
    return memory;
}

static void unimport(void *device, void *memory) {
    free_handle(device, memory, true);
    island.unimports++;
}

static pnn_status sync_range(void *device, void *memory, size_t offset, size_t bytes,
                             bool to_device, pnn_error *error) {
    const handle *shadow = memory;
    char *ours = reach(device, shadow, offset, bytes);
    if (!ours || !shadow->imported || island.fail_sync) return refuse("sync", error);
    char *theirs = shadow->imported + offset;
    memcpy(to_device ? ours : theirs, to_device ? theirs : ours, bytes);
    *(to_device ? &island.synced_to : &island.synced_from) += bytes;
    return PNN_OK;
}

static pnn_status open_device(const char *argument, const pnn_allocator *allocator, void **device,
                              pnn_error *error) {
    (void)allocator;
    *device = strdup(argument);
    return *device ? PNN_OK : refuse("open", error);
}

static const char *claim(void *device, const pnn_node *node) {
    const char *name = pnn_node_describe(node)->name, *only = device;
    bool known = !strcmp(name, "add") || !strcmp(name, "multiply");
    if (!known || (*only && strcmp(name, only) != 0)) return "the island lacks this operator";
    const pnn_tensor_info *left = pnn_tensor_describe(pnn_node_input(node, 0));
    const pnn_tensor_info *right = pnn_tensor_describe(pnn_node_input(node, 1));
    bool same = left->type == PNN_FLOAT32 && left->shape.rank == right->shape.rank;
    for (int i = 0; same && i < left->shape.rank; i++) {
        same = left->shape.dims[i] == right->shape.dims[i];
    }
    return same ? NULL : "the island needs floats of one shape";
}

static pnn_status create(void *device, const void *config, void **data, pnn_error *error) {
    (void)config;
    step_data *step = calloc(1, sizeof *step);
    if (!step) return refuse("create", error);
    step->device = device;
    *data = step;
    return PNN_OK;
}

static void update(void *data, size_t slot, void *memory, size_t offset) {
    step_data *step = data;
    step->memories[slot] = memory;
    step->offsets[slot] = offset;
}

static pnn_status execute(const pnn_task *task, pnn_error *error) {
    const step_config *config = task->config;
    const step_data *step = task->data;
    float *slots[SLOTS];
    for (size_t i = 0; i < SLOTS; i++) {
        slots[i] = (void *)reach(step->device, step->memories[i], step->offsets[i],
                                 task->end * sizeof(float));
        if (!slots[i]) return refuse("reach an operand", error);
    }
    if (step->memories[2]->read_only) return refuse("write to a read-only buffer", error);
    for (size_t i = task->begin; i < task->end; i++) {
        float value = config->adds ? slots[0][i] + slots[1][i] : slots[0][i] * slots[1][i];
        slots[2][i] = fminf(fmaxf(value, config->minimum), config->maximum);
    }
    return PNN_OK;
}

static pnn_status plan(void *device, const pnn_node *const *nodes, size_t count,
                       pnn_planner *planner, pnn_error *error) {
    (void)device;
    pnn_status status = PNN_OK;
    for (size_t i = 0; status == PNN_OK && i < count; i++) {
        const pnn_tensor *operands[] = {pnn_node_input(nodes[i], 0), pnn_node_input(nodes[i], 1),
                                        pnn_node_output(nodes[i], 0)};
        step_config config = {!strcmp(pnn_node_describe(nodes[i])->name, "add"),
                              pnn_node_attribute(nodes[i], "minimum")->real,
                              pnn_node_attribute(nodes[i], "maximum")->real};
        pnn_step_spec spec = {
            .size = sizeof spec,
            .name = "island",
            .nodes = &nodes[i],
            .node_count = 1,
            .operands = operands,
            .input_count = 2,
            .output_count = 1,
            .in_place_inputs = 3,
            .config = &config,
            .config_bytes = sizeof config,
            .units = (size_t)pnn_shape_elements(&pnn_tensor_describe(operands[2])->shape),
            .execute = execute,
            .create = create,
            .update = update,
            .destroy = free};
        status = pnn_planner_add_step(planner, &spec, error);
    }
    return status;
}

static const pnn_memory_space space = {.size = sizeof space,
                                       .allocate = allocate,
                                       .release = release,
                                       .upload = upload,
                                       .download = download,
                                       .import = import,
                                       .unimport = unimport,
                                       .sync = sync_range};

const pnn_backend island_backend = {.size = sizeof island_backend,
                                    .version = PNN_BACKEND_VERSION,
                                    .name = "island",
                                    .open = open_device,
                                    .close = free,
                                    .claim = claim,
                                    .plan = plan,
                                    .memory = &space};
