#include "backends/cpu/cpu.h"

enum { UNIT_ELEMENTS = 256 };

typedef struct complex_abs_step {
    const pnn_kernels *kernels;
    size_t elements;
} complex_abs_step;

static pnn_status execute(const pnn_task *task, pnn_error *error) {
    (void)error;
    const complex_abs_step *step = task->config;
    size_t begin = task->begin * UNIT_ELEMENTS;
    size_t end = pnn_min(task->end * UNIT_ELEMENTS, step->elements);
    step->kernels->complex_abs((const float *)task->slots[0] + 2 * begin,
                               (float *)task->slots[1] + begin, end - begin);
    return PNN_OK;
}

static pnn_status plan(const pnn_cpu_planner *cpu, const pnn_cpu_group *group, pnn_error *error) {
    complex_abs_step step = {cpu->kernels, pnn_tensor_elements(pnn_node_output(group->node, 0))};
    return pnn_cpu_add_step(cpu, group->node, 1,
                            (pnn_step_spec){.config = &step,
                                            .config_bytes = sizeof step,
                                            .units = pnn_divide_up(step.elements, UNIT_ELEMENTS),
                                            .cost_ns = step.elements / 2,
                                            .execute = execute},
                            error);
}

static bool handles(const pnn_node *node) { return node->op == &pnn_op_complex_abs; }

const pnn_cpu_op pnn_cpu_complex_abs = {.handles = handles, .plan = plan};
