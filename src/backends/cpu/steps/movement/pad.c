/* A unit of work is an output line: the last padded axis, and all those inside it. */
#include <string.h>

#include "backends/cpu/cpu.h"
#include "ops/movement/pad.h"

typedef struct pad_step {
    pnn_shape lines; /* The output's axes outside a line. */
    int64_t input_dims[PNN_MAX_RANK];
    int64_t before[PNN_MAX_RANK];
    size_t leading_bytes;
    size_t input_bytes;
    size_t line_bytes;
    uint8_t filler;
} pad_step;

static pnn_status execute(const pnn_task *task, pnn_error *error) {
    (void)error;
    const pad_step *step = task->config;
    int rank = (int)pnn_clamp(step->lines.rank, 0, PNN_MAX_RANK);
    int64_t at[PNN_MAX_RANK];
    pnn_unravel(&step->lines, task->begin, at);
    for (size_t line = task->begin; line < task->end; line++) {
        size_t source = 0;
        bool inside = step->input_bytes > 0;
        for (int axis = 0; axis < rank; axis++) {
            int64_t position = at[axis] - step->before[axis];
            inside = inside && position >= 0 && position < step->input_dims[axis];
            source = source * (size_t)step->input_dims[axis] + (size_t)position;
        }
        char *output = (char *)task->slots[1] + line * step->line_bytes;
        size_t done = 0;
        if (inside) {
            memset(output, step->filler, step->leading_bytes);
            memcpy(output + step->leading_bytes,
                   (const char *)task->slots[0] + source * step->input_bytes, step->input_bytes);
            done = step->leading_bytes + step->input_bytes;
        }
        memset(output + done, step->filler, step->line_bytes - done);
        for (int axis = rank - 1; axis >= 0 && ++at[axis] == step->lines.dims[axis]; axis--)
            at[axis] = 0;
    }
    return PNN_OK;
}

static pnn_status plan(const pnn_cpu_planner *cpu, const pnn_cpu_group *group, pnn_error *error) {
    const pnn_node *node = group->node;
    const pnn_shape *input = &pnn_input(node, 0)->shape;
    const pnn_shape *output = &pnn_output(node)->shape;
    pad_step step = {.lines = *output, .filler = pnn_pad_byte(node)};
    int last = 0;
    for (int axis = 0; axis < input->rank; axis++) {
        step.input_dims[axis] = input->dims[axis];
        step.before[axis] = pnn_pad_before(node, axis);
        if (input->dims[axis] != output->dims[axis]) last = axis;
    }
    size_t size = pnn_type_size(pnn_output(node)->type);
    step.lines.rank = last;
    step.leading_bytes =
        (size_t)(step.before[last] * pnn_shape_product(output, last + 1, output->rank)) * size;
    step.input_bytes = (size_t)pnn_shape_product(input, last, input->rank) * size;
    step.line_bytes = (size_t)pnn_shape_product(output, last, output->rank) * size;
    size_t lines = (size_t)pnn_shape_elements(&step.lines);
    return pnn_cpu_add_step(cpu, node, 1,
                            (pnn_step_spec){.config = &step,
                                            .config_bytes = sizeof step,
                                            .units = lines,
                                            .cost_ns = lines * (10 + step.line_bytes / 32),
                                            .execute = execute},
                            error);
}

static bool handles(const pnn_node *node) { return node->op == &pnn_op_pad; }

const pnn_cpu_op pnn_cpu_pad = {.handles = handles, .plan = plan};
