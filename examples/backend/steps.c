/* One step for each node. */
#include <string.h>

#include "example.h"

static float add(float left, float right) { return left + right; }
static float multiply(float left, float right) { return left * right; }

static float keep(float left, float right) {
    (void)right;
    return left;
}

/* Every result is clamped, so `clamp` has nothing else to do. The others are commutative, which
 * lets a constant always stand on the right. */
static const example_operator operators[] = {{"add", add}, {"multiply", multiply}, {"clamp", keep}};

const example_operator *example_find_operator(const pnn_node *node) {
    for (size_t i = 0; i < sizeof operators / sizeof *operators; i++) {
        if (strcmp(pnn_node_describe(node)->name, operators[i].name) == 0) return &operators[i];
    }
    return NULL;
}

/* What all contexts share. It says nothing of where the operands are. */
typedef struct step_config {
    float (*compute)(float left, float right);
    float constant; /* The right operand, when that slot is empty. */
    float minimum, maximum;
} step_config;

enum { LEFT, RIGHT, RESULT, SLOT_COUNT };

/* One context's execution data: on a real device, a kernel's arguments or a command buffer. */
typedef struct step_data {
    const example_device *device;
    float *operands[SLOT_COUNT];
} step_data;

static pnn_status create(void *device, const void *config, void **data, pnn_error *error) {
    (void)config;
    pnn_status status = example_allocate(device, sizeof(step_data), data, error);
    if (status == PNN_OK) ((step_data *)*data)->device = device;
    return status;
}

/* Called before the first run, and afterwards only for an operand that has moved. */
static void update(void *data, size_t slot, void *memory, size_t offset) {
    const example_memory *handle = memory;
    ((step_data *)data)->operands[slot] = handle ? (void *)(handle->bytes + offset) : NULL;
}

static void destroy(void *data) {
    example_release(((step_data *)data)->device, data, sizeof(step_data));
}

/* The task's slots are sums of handles and offsets, which mean nothing to this device. */
static pnn_status execute(const pnn_task *task, pnn_error *error) {
    (void)error;
    const step_config *config = task->config;
    float *const *operands = ((const step_data *)task->data)->operands;
    for (size_t i = task->begin; i < task->end; i++) {
        float right = operands[RIGHT] ? operands[RIGHT][i] : config->constant;
        float value = config->compute(operands[LEFT][i], right);
        /* Not fminf and fmaxf, because NaN must pass through. */
        if (value < config->minimum) value = config->minimum;
        operands[RESULT][i] = value > config->maximum ? config->maximum : value;
    }
    return PNN_OK;
}

static pnn_status plan_node(const pnn_node *node, pnn_planner *planner, pnn_error *error) {
    const example_operator *kind = example_find_operator(node);
    const example_weights *weights = pnn_node_packed(node);
    step_config config = {.compute = kind->compute,
                          .constant = weights ? weights->constant : 0,
                          .minimum = pnn_node_attribute(node, "minimum")->real,
                          .maximum = pnn_node_attribute(node, "maximum")->real};
    const pnn_tensor *operands[SLOT_COUNT] = {
        [LEFT] = pnn_node_input(node, weights ? weights->other_input : 0),
        [RIGHT] = weights ? NULL : pnn_node_input(node, 1),
        [RESULT] = pnn_node_output(node, 0),
    };
    size_t elements = (size_t)pnn_shape_elements(&pnn_tensor_describe(operands[RESULT])->shape);
    pnn_step_spec spec = {
        .size = sizeof spec,
        .name = kind->name,
        .nodes = &node,
        .node_count = 1,
        .operands = operands,
        .input_count = 2,
        .output_count = 1,
        /* Each element is read before its result is written. */
        .in_place_inputs = 1U << LEFT | (operands[RIGHT] ? 1U << RIGHT : 0),
        .config = &config,
        .config_bytes = sizeof config,
        /* Units let a pool share the step, and let a deadline stop it part of the way through. */
        .units = elements,
        .cost_ns = 2 * elements,
        .real_time = true,
        .execute = execute,
        .create = create,
        .update = update,
        .destroy = destroy,
    };
    return pnn_planner_add_step(planner, &spec, error);
}

pnn_status example_plan(void *device, const pnn_node *const *nodes, size_t count,
                        pnn_planner *planner, pnn_error *error) {
    (void)device;
    pnn_status status = PNN_OK;
    for (size_t i = 0; i < count && status == PNN_OK; i++) {
        status = plan_node(nodes[i], planner, error);
    }
    return status;
}
