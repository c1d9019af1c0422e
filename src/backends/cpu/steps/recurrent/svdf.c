#include "backends/cpu/steps/recurrent/layer.h"

enum { OUTPUT_SLOT = PNN_SVDF_WEIGHTS, NEW_STATE_SLOT };

typedef struct svdf_step {
    pnn_cpu_layer layer;
    pnn_svdf_form form;
    size_t state_size; /* Of an element: float32 or int16, like the time weights. */
    const void *time_weights;
    const void *biases;
    pnn_activation activation;
    pnn_multiplier multiplier;
    int32_t zero_point; /* Of the output. */
} svdf_step;

static const char *claim(const pnn_node *node) {
    return pnn_cpu_check_layer(node, PNN_SVDF_WEIGHTS, pnn_svdf_check_weights);
}

static const void *pack_time_weights(pnn_cpu_layout *layout, const svdf_step *step) {
    size_t count = step->form.filters * step->form.memory;
    void *packed = pnn_cpu_take(layout, count * step->state_size);
    if (!packed || !layout->packer) return packed;
    const pnn_tensor *weights = layout->node->inputs[PNN_SVDF_TIME_WEIGHTS];
    const void *data = pnn_tensor_constant(weights);
    pnn_packer_absorb(layout->packer, PNN_SVDF_TIME_WEIGHTS);
    if (weights->info.type != PNN_INT8) return memcpy(packed, data, count * step->state_size);
    for (size_t i = 0; i < count; i++)
        ((float *)packed)[i] = pnn_real_weight(&weights->info, data, i, i / step->form.memory);
    return packed;
}

static void lay_out(pnn_cpu_layout *layout, void *result) {
    const pnn_node *node = layout->node;
    svdf_step *step = result;
    *step = (svdf_step){.form = pnn_svdf_form_of(node),
                        .state_size = pnn_type_size(pnn_input(node, PNN_SVDF_STATE)->type)};
    pnn_cpu_parts weights = {PNN_SVDF_WEIGHTS, 1, step->form.filters};
    step->layer.start = pnn_cpu_pack_zeros(layout, weights);
    step->layer.input = pnn_cpu_pack_matrix(
        layout, weights,
        (pnn_cpu_integer_rule){pnn_svdf_multiplier, pnn_zero_point(pnn_input(node, 0), 0),
                               step->layer.start});
    step->time_weights = pack_time_weights(layout, step);
    step->biases =
        pnn_cpu_pack_vectors(layout, (pnn_cpu_parts){PNN_SVDF_BIAS, 1, step->form.width});
}

static pnn_status pack(const pnn_kernels *kernels, const pnn_node *node, pnn_packer *packer,
                       pnn_error *error) {
    return pnn_cpu_pack_layer(lay_out, &(svdf_step){0}, kernels, node, packer, error);
}

/* Each puts the sums in the shifted state, and then uses their room for the output's. */

static void filter_floats(const svdf_step *step, float *sums, float *state, float *output) {
    const pnn_kernels *kernels = step->layer.kernels;
    pnn_svdf_form form = step->form;
    for (size_t i = 0; i < form.filters; i++) state[(i + 1) * form.memory - 1] = sums[i];
    memcpy(sums, step->biases, form.width * sizeof *sums);
    kernels->row_products_floats(state, step->time_weights, form.rank * form.memory, sums,
                                 form.width);
    kernels->recurrent_activate(step->activation, sums, output, form.width);
}

static void filter_integers(const svdf_step *step, uint32_t *sums, int16_t *state, int8_t *output) {
    pnn_svdf_form form = step->form;
    for (size_t i = 0; i < form.filters; i++) state[(i + 1) * form.memory - 1] = (int16_t)sums[i];
    memcpy(sums, step->biases, form.width * sizeof *sums);
    step->layer.kernels->row_products_words(state, step->time_weights, form.rank * form.memory,
                                            sums, form.width);
    for (size_t i = 0; i < form.width; i++)
        output[i] = pnn_saturate_8((int64_t)pnn_rescale((int32_t)sums[i], step->multiplier) +
                                   step->zero_point);
}

static pnn_status execute(const pnn_task *task, pnn_error *error) {
    (void)error;
    const svdf_step *step = task->config;
    size_t size = step->state_size;
    size_t bytes = step->form.filters * step->form.memory * size;
    for (pnn_cpu_team team = {0}; pnn_cpu_next_team(task, &team);) {
        const char *before = (const char *)task->slots[PNN_SVDF_STATE] + team.first * bytes;
        char *states = (char *)task->slots[NEW_STATE_SLOT] + team.first * bytes;
        if (step->layer.sequences.steps == 0) memcpy(states, before, team.count * bytes);
        for (size_t time = 0; time < step->layer.sequences.steps; time++, before = states) {
            pnn_recurrent_row rows[PNN_MOST_TEAM];
            pnn_cpu_input_sums(&team, time, rows);
            memmove(states, before + size, team.count * bytes - size);
            for (size_t i = 0; i < team.count; i++) {
                void *state = states + i * bytes;
                void *output = pnn_cpu_output_row(&team, i, time);
                if (size == sizeof(float))
                    filter_floats(step, rows[i].sums, state, output);
                else
                    filter_integers(step, rows[i].sums, state, output);
            }
        }
    }
    return PNN_OK;
}

static pnn_status plan(const pnn_cpu_planner *cpu, const pnn_cpu_group *group, pnn_error *error) {
    const pnn_node *node = group->node;
    svdf_step step;
    lay_out(&(pnn_cpu_layout){cpu->kernels, node, .block = (char *)pnn_node_packed(node)}, &step);
    step.activation = pnn_node_activation(node);
    if (!pnn_is_float_node(node))
        step.multiplier = pnn_svdf_multiplier(node, PNN_SVDF_TIME_WEIGHTS, 0);
    step.zero_point = pnn_zero_point(pnn_output(node), 0);
    step.layer.output_slot = OUTPUT_SLOT;
    step.layer.row_bytes = step.form.width * pnn_type_size(pnn_output(node)->type);
    return pnn_cpu_plan_layer(
        cpu, node, &step.layer, 0,
        (pnn_step_spec){.config = &step, .config_bytes = sizeof step, .execute = execute}, error);
}

static bool handles(const pnn_node *node) { return node->op == &pnn_op_svdf; }

const pnn_cpu_op pnn_cpu_svdf = {.handles = handles, .claim = claim, .pack = pack, .plan = plan};
