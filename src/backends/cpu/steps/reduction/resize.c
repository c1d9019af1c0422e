#include <string.h>

#include "backends/cpu/cpu.h"

typedef struct resize_step {
    void (*kernel)(const pnn_resizing *row);
    size_t input_height;
    size_t input_row_bytes;
    size_t height;
    const pnn_resize_tap *rows;
    pnn_resizing row;
} resize_step;

static void copy_nearest(const pnn_resizing *row) {
    size_t bytes = row->channels * pnn_type_size(row->type);
    for (size_t x = 0; x < row->width; x++)
        memcpy((char *)row->output + x * bytes,
               (const char *)row->lower + (size_t)row->columns[x].lower * bytes, bytes);
}

static pnn_status execute(const pnn_task *task, pnn_error *error) {
    (void)error;
    const resize_step *step = task->config;
    pnn_resizing row = step->row;
    size_t output_row_bytes = row.width * row.channels * pnn_type_size(row.type);
    for (size_t i = task->begin; i < task->end; i++) {
        const char *image = (const char *)task->slots[0] +
                            i / step->height * step->input_height * step->input_row_bytes;
        pnn_resize_tap tap = step->rows[i % step->height];
        row.lower = image + (size_t)tap.lower * step->input_row_bytes;
        row.upper = image + (size_t)tap.upper * step->input_row_bytes;
        row.y_weight = tap.weight;
        row.output = (char *)task->slots[1] + i * output_row_bytes;
        step->kernel(&row);
    }
    return PNN_OK;
}

static pnn_status plan(const pnn_cpu_planner *cpu, const pnn_cpu_group *group, pnn_error *error) {
    const pnn_node *node = group->node;
    const int64_t *input = pnn_input(node, 0)->shape.dims;
    const pnn_tensor_info *output = pnn_output(node);
    int64_t height = output->shape.dims[1];
    int64_t width = output->shape.dims[2];
    void *memory;
    PNN_TRY(pnn_planner_allocate(cpu->planner, (size_t)(height + width) * sizeof(pnn_resize_tap),
                                 &memory, error));
    pnn_resize_tap *taps = memory;
    for (int64_t y = 0; y < height; y++) taps[y] = pnn_resize_tap_at(node, 1, y);
    for (int64_t x = 0; x < width; x++) taps[height + x] = pnn_resize_tap_at(node, 2, x);

    resize_step step = {
        .kernel = node->op == &pnn_op_resize_nearest ? copy_nearest : cpu->kernels->resize,
        .input_height = (size_t)input[1],
        .input_row_bytes = (size_t)(input[2] * input[3]) * pnn_type_size(output->type),
        .height = (size_t)height,
        .rows = taps,
        .row = {.columns = taps + height,
                .width = (size_t)width,
                .channels = (size_t)input[3],
                .type = output->type},
    };
    return pnn_cpu_add_step(cpu, node, 1,
                            (pnn_step_spec){.config = &step,
                                            .config_bytes = sizeof step,
                                            .units = (size_t)(input[0] * height),
                                            .cost_ns = pnn_node_work(node) / 4,
                                            .execute = execute},
                            error);
}

static bool handles(const pnn_node *node) {
    return (node->op == &pnn_op_resize_bilinear || node->op == &pnn_op_resize_nearest) &&
           pnn_output(node)->type != PNN_INT16;
}

const pnn_cpu_op pnn_cpu_resize = {.handles = handles, .plan = plan};
