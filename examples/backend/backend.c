#include <string.h>

#include "example.h"

static pnn_status open_device(const char *argument, const pnn_allocator *allocator, void **device,
                              pnn_error *error) {
    if (*argument) return pnn_fail(error, PNN_INVALID_ARGUMENT, "it takes no argument");
    example_device opened = {allocator};
    pnn_status status = example_allocate(&opened, sizeof opened, device, error);
    if (status == PNN_OK) memcpy(*device, &opened, sizeof opened);
    return status;
}

static void close_device(void *device) { example_release(device, device, sizeof(example_device)); }

static const char *describe(void *device) {
    (void)device;
    return "a simulated accelerator";
}

static const pnn_shape *input_shape(const pnn_node *node, size_t index) {
    return &pnn_tensor_describe(pnn_node_input(node, index))->shape;
}

/* Whether the node has two operands, of which input `index` is a constant of one element. */
static bool find_single_constant(const pnn_node *node, size_t *index) {
    if (pnn_node_input_count(node) != 2) return false;
    for (*index = 0; *index < 2; ++*index) {
        bool is_constant = pnn_tensor_constant(pnn_node_input(node, *index)) != NULL;
        if (is_constant && pnn_shape_elements(input_shape(node, *index)) == 1) return true;
    }
    return false;
}

/* A claim must hold at every shape that the inputs can take, since `plan` cannot hand a node back.
 */
static const char *claim(void *device, const pnn_node *node) {
    (void)device;
    if (!example_find_operator(node)) return "it only adds, multiplies and clamps";
    if (pnn_tensor_describe(pnn_node_output(node, 0))->type != PNN_FLOAT32) {
        return "it only computes in float32";
    }
    size_t constant;
    if (pnn_node_input_count(node) == 1 || find_single_constant(node, &constant) ||
        pnn_node_input(node, 0) == pnn_node_input(node, 1)) {
        return NULL;
    }
    const pnn_shape *left = input_shape(node, 0), *right = input_shape(node, 1);
    if (pnn_shape_elements(left) < 0 || pnn_shape_elements(right) < 0) {
        return "it only broadcasts a single constant, and open shapes may turn out to differ";
    }
    bool same = left->rank == right->rank &&
                memcmp(left->dims, right->dims, (size_t)left->rank * sizeof *left->dims) == 0;
    return same ? NULL : "it only broadcasts a single constant";
}

/* A network that comes from the cache skips this, so its only effect must be the block. */
static pnn_status pack(void *device, const pnn_node *node, pnn_packer *packer, pnn_error *error) {
    (void)device;
    size_t index;
    if (!find_single_constant(node, &index)) return PNN_OK;
    void *block;
    pnn_status status = pnn_packer_allocate(packer, sizeof(example_weights), &block, error);
    if (status != PNN_OK) return status;
    example_weights *weights = block;
    memcpy(&weights->constant, pnn_tensor_constant(pnn_node_input(node, index)), sizeof(float));
    weights->other_input = index == 0;
    pnn_packer_absorb(packer, index);
    return PNN_OK;
}

const pnn_backend pnn_plugin = {
    .size = sizeof(pnn_backend),
    .version = PNN_BACKEND_VERSION,
    .name = "example",
    .open = open_device,
    .close = close_device,
    .describe = describe,
    .claim = claim,
    .pack = pack,
    .plan = example_plan,
    .memory = &example_memory_space,
    .packing_version = 1,
};
