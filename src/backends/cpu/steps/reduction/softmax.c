#include "ops/reduction/softmax.h"
#include "backends/cpu/cpu.h"

typedef struct softmax_step {
    const pnn_kernels *kernels;
    pnn_softmax softmax;
} softmax_step;

static pnn_status pack(const pnn_kernels *kernels, const pnn_node *node, pnn_packer *packer,
                       pnn_error *error) {
    (void)kernels;
    if (pnn_is_float_node(node)) return PNN_OK;
    void *exponentials;
    PNN_TRY(pnn_packer_allocate(packer, 256 * sizeof(int32_t), &exponentials, error));
    pnn_softmax_exponentials(node, exponentials);
    return PNN_OK;
}

static pnn_status execute(const pnn_task *task, pnn_error *error) {
    (void)error;
    const softmax_step *step = task->config;
    const pnn_softmax *softmax = &step->softmax;
    for (size_t row = task->begin; row < task->end; row++) {
        size_t first = row * softmax->length;
        if (softmax->exponentials)
            step->kernels->softmax_bytes(softmax, (const uint8_t *)task->slots[0] + first,
                                         (uint8_t *)task->slots[1] + first);
        else
            step->kernels->softmax_floats(softmax, (const float *)task->slots[0] + first,
                                          (float *)task->slots[1] + first);
    }
    return PNN_OK;
}

static pnn_status plan(const pnn_cpu_planner *cpu, const pnn_cpu_group *group, pnn_error *error) {
    const pnn_node *node = group->node;
    const pnn_shape *shape = &pnn_output(node)->shape;
    softmax_step step = {cpu->kernels,
                         {.length = (size_t)shape->dims[shape->rank - 1],
                          .beta = pnn_node_real(node, "beta"),
                          .exponentials = pnn_node_packed(node),
                          .byte_input = pnn_byte_input_of(pnn_input(node, 0))}};
    if (!pnn_is_float_node(node)) step.softmax.byte_output = pnn_byte_output_of(node);
    return pnn_cpu_add_step(
        cpu, node, 1,
        (pnn_step_spec){.in_place_inputs = 1,
                        .config = &step,
                        .config_bytes = sizeof step,
                        .units = (size_t)pnn_shape_product(shape, 0, shape->rank - 1),
                        .cost_ns = pnn_node_work(node),
                        .execute = execute},
        error);
}

static bool handles(const pnn_node *node) {
    return node->op == &pnn_op_softmax && pnn_output(node)->type != PNN_INT16;
}

const pnn_cpu_op pnn_cpu_softmax = {.handles = handles, .pack = pack, .plan = plan};
