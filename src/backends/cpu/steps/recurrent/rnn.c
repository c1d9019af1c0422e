#include "ops/recurrent/rnn.h"

#include "backends/cpu/steps/recurrent/layer.h"

typedef struct rnn_step {
    pnn_cpu_layer layer;
    pnn_cpu_matrix recurrent;
    pnn_activation activation;
} rnn_step;

static const char *claim(const pnn_node *node) {
    return pnn_cpu_check_layer(node, PNN_RNN_WEIGHTS, pnn_rnn_check_weights);
}

static pnn_cpu_matrix pack_matrix(pnn_cpu_layout *layout, size_t weights, size_t width) {
    return pnn_cpu_pack_matrix(layout, (pnn_cpu_parts){weights, 1, width},
                               (pnn_cpu_integer_rule){0});
}

static void lay_out(pnn_cpu_layout *layout, void *result) {
    size_t width = pnn_extent(layout->node, PNN_RNN_WEIGHTS, 0);
    rnn_step *step = result;
    *step = (rnn_step){.layer = {.auxiliary_slot = PNN_RNN_AUXILIARY_INPUT,
                                 .output_slot = PNN_RNN_WEIGHTS,
                                 .row_bytes = width * sizeof(float)},
                       .activation = pnn_node_activation(layout->node)};
    step->layer.start = pnn_cpu_pack_vectors(layout, (pnn_cpu_parts){PNN_RNN_BIAS, 1, width});
    step->layer.input = pack_matrix(layout, PNN_RNN_WEIGHTS, width);
    step->layer.auxiliary = pack_matrix(layout, PNN_RNN_AUXILIARY_WEIGHTS, width);
    step->recurrent = pack_matrix(layout, PNN_RNN_RECURRENT_WEIGHTS, width);
}

static pnn_status pack(const pnn_kernels *kernels, const pnn_node *node, pnn_packer *packer,
                       pnn_error *error) {
    return pnn_cpu_pack_layer(lay_out, &(rnn_step){0}, kernels, node, packer, error);
}

static void advance(const rnn_step *step, const pnn_cpu_team *team, size_t time) {
    size_t count = team->count;
    pnn_recurrent_row rows[PNN_MOST_TEAM];
    pnn_cpu_input_sums(team, time, rows);
    for (size_t i = 0; i < count; i++) rows[i].input = pnn_cpu_state_row(team, i, time);
    pnn_cpu_multiply(team, &step->recurrent, rows, count);
    for (size_t i = 0; i < count; i++)
        step->layer.kernels->recurrent_activate(step->activation, rows[i].sums,
                                                pnn_cpu_output_row(team, i, time),
                                                step->recurrent.features);
}

static pnn_status execute(const pnn_task *task, pnn_error *error) {
    (void)error;
    const rnn_step *step = task->config;
    for (pnn_cpu_team team = {0}; pnn_cpu_next_team(task, &team);) {
        for (size_t time = 0; time < step->layer.sequences.steps; time++)
            advance(step, &team, time);
        pnn_cpu_store_states(&team);
    }
    return PNN_OK;
}

static pnn_status plan(const pnn_cpu_planner *cpu, const pnn_cpu_group *group, pnn_error *error) {
    const pnn_node *node = group->node;
    rnn_step step;
    lay_out(&(pnn_cpu_layout){cpu->kernels, node, .block = (char *)pnn_node_packed(node)}, &step);
    return pnn_cpu_plan_layer(
        cpu, node, &step.layer, step.recurrent.features,
        (pnn_step_spec){.config = &step, .config_bytes = sizeof step, .execute = execute}, error);
}

static bool handles(const pnn_node *node) {
    return node->op == &pnn_op_rnn && !node->inputs[PNN_RNN_LENGTHS];
}

const pnn_cpu_op pnn_cpu_rnn = {.handles = handles, .claim = claim, .pack = pack, .plan = plan};
