/* Concatenation and split. A unit of work is one position on the outer axes, where the whole holds
 * one run of bytes from each part. */
#include <string.h>

#include "backends/cpu/cpu.h"

typedef struct parts_step {
    bool joins;
    size_t count;
    const size_t *run_bytes;
    size_t whole_bytes;
} parts_step;

static pnn_status execute(const pnn_task *task, pnn_error *error) {
    (void)error;
    const parts_step *step = task->config;
    void *const *parts = task->slots + !step->joins;
    char *whole =
        (char *)task->slots[step->joins ? step->count : 0] + task->begin * step->whole_bytes;
    for (size_t run = task->begin; run < task->end; run++)
        for (size_t i = 0; i < step->count; i++) {
            size_t bytes = step->run_bytes[i];
            if (bytes == 0) continue;
            char *part = (char *)parts[i] + run * bytes;
            memcpy(step->joins ? whole : part, step->joins ? part : whole, bytes);
            whole += bytes;
        }
    return PNN_OK;
}

static pnn_status plan(const pnn_cpu_planner *cpu, const pnn_cpu_group *group, pnn_error *error) {
    const pnn_node *node = group->node;
    bool joins = node->op == &pnn_op_concatenate;
    size_t count = joins ? pnn_node_input_count(node) : pnn_node_output_count(node);
    size_t runs = (size_t)pnn_shape_product(&pnn_output(node)->shape, 0, pnn_node_axis(node));
    void *memory;
    PNN_TRY(pnn_planner_allocate(cpu->planner, count * sizeof(size_t), &memory, error));
    size_t *run_bytes = memory;
    parts_step step = {joins, count, run_bytes, 0};
    for (size_t i = 0; i < count; i++) {
        run_bytes[i] =
            pnn_tensor_bytes(joins ? pnn_node_input(node, i) : pnn_node_output(node, i)) / runs;
        step.whole_bytes += run_bytes[i];
    }
    return pnn_cpu_add_step(cpu, node, pnn_node_input_count(node),
                            (pnn_step_spec){.config = &step,
                                            .config_bytes = sizeof step,
                                            .units = runs,
                                            .cost_ns = runs * (4 * count + step.whole_bytes / 32),
                                            .execute = execute},
                            error);
}

static bool handles(const pnn_node *node) {
    return node->op == &pnn_op_concatenate || node->op == &pnn_op_split;
}

const pnn_cpu_op pnn_cpu_concatenate = {.handles = handles, .plan = plan};
