/* Nearly all of a detector's post-processing is finding each anchor's best score. */
#include "backends/cpu/cpu.h"
#include "ops/search/detection.h"

typedef struct detection_step {
    const pnn_kernels *kernels;
    const pnn_node *node;
} detection_step;

static pnn_status execute(const pnn_task *task, pnn_error *error) {
    const detection_step *step = task->config;
    const pnn_node *node = step->node;
    const pnn_tensor_info *info = pnn_input(node, PNN_DETECTION_SCORES);
    const char *scores = task->slots[PNN_DETECTION_SCORES];
    bool is_float = info->type == PNN_FLOAT32;
    pnn_call call = {.node = node,
                     .inputs = task->slots,
                     .outputs = task->slots + node->input_count,
                     .scratch = task->scratch,
                     .error = error};
    for (size_t image = task->begin; image < task->end; image++) {
        pnn_score_rows rows = pnn_detection_rows(node, image);
        if (rows.anchors)
            (is_float ? step->kernels->row_peaks_floats : step->kernels->row_peaks_bytes)(
                &(pnn_row_peaks){.input = scores + rows.first * pnn_type_size(info->type),
                                 .rows = rows.anchors,
                                 .length = rows.classes,
                                 .stride = rows.stride,
                                 .byte_input = pnn_byte_input_of(info),
                                 .scale = is_float ? 1 : pnn_scale(info, 0),
                                 .peaks = task->scratch});
        pnn_detection_choose(&call, image);
    }
    return PNN_OK;
}

static pnn_status plan(const pnn_cpu_planner *cpu, const pnn_cpu_group *group, pnn_error *error) {
    const pnn_node *node = group->node;
    return pnn_cpu_add_step(cpu, node, node->input_count,
                            (pnn_step_spec){.config = &(detection_step){cpu->kernels, node},
                                            .config_bytes = sizeof(detection_step),
                                            .scratch_bytes = pnn_node_scratch(node),
                                            .units = pnn_node_units(node),
                                            .cost_ns = pnn_node_work(node) / 8,
                                            .execute = execute},
                            error);
}

static bool handles(const pnn_node *node) { return node->op == &pnn_op_detect_boxes; }

const pnn_cpu_op pnn_cpu_detect_boxes = {.handles = handles, .plan = plan};
