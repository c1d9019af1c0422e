#include "backends/cpu/steps/recurrent/layer.h"

static size_t sums_bytes(const pnn_cpu_layer *layer) {
    return layer->input.packed.columns * sizeof(float);
}

pnn_status pnn_cpu_plan_layer(const pnn_cpu_planner *cpu, const pnn_node *node,
                              pnn_cpu_layer *layer, size_t longest_row, pnn_step_spec spec,
                              pnn_error *error) {
    layer->kernels = cpu->kernels;
    layer->sequences = pnn_node_sequences(node);
    layer->team = pnn_max(pnn_min(layer->sequences.count, PNN_MOST_TEAM), 1);
    layer->span = pnn_max(pnn_min(layer->sequences.steps, PNN_MOST_ROWS_AHEAD / layer->team), 1);
    size_t rows = layer->team * layer->span;
    size_t centred =
        pnn_max(rows * pnn_max(layer->input.packed.depth, layer->auxiliary.packed.depth),
                layer->team * pnn_round_up(longest_row, 2));
    if (layer->input.packed.kind == PNN_RECURRENT_FLOAT) centred = 0;
    layer->centred_offset = rows * sums_bytes(layer);
    layer->own_offset =
        layer->centred_offset + pnn_round_up(centred * sizeof(int16_t), PNN_ALIGNMENT);
    spec.scratch_bytes = layer->own_offset + layer->team * spec.scratch_bytes;
    spec.units = layer->sequences.count;
    spec.cost_ns = pnn_node_multiply_adds(node) / 20;
    return pnn_cpu_add_step(cpu, node, layer->output_slot, spec, error);
}

bool pnn_cpu_next_team(const pnn_task *task, pnn_cpu_team *team) {
    const pnn_cpu_layer *layer = task->config;
    size_t first = team->task ? team->first + team->count : task->begin;
    *team = (pnn_cpu_team){layer, task, first, pnn_min(task->end - first, layer->team)};
    return team->count > 0;
}

static float centre_floats(const pnn_kernels *kernels, const pnn_cpu_matrix *matrix,
                           const float *row, int16_t *centred) {
    pnn_bounds range = {0, 0};
    kernels->widen_range(row, matrix->features, &range);
    pnn_row_encoding encoding = pnn_row_encoding_of(range, matrix->quantization);
    kernels->centre_floats(row, centred, matrix->features, encoding);
    return encoding.scale;
}

void pnn_cpu_multiply(const pnn_cpu_team *team, const pnn_cpu_matrix *matrix,
                      pnn_recurrent_row *rows, size_t count) {
    const pnn_kernels *kernels = team->layer->kernels;
    int16_t *centred = (int16_t *)((char *)team->task->scratch + team->layer->centred_offset);
    for (size_t r = 0; matrix->packed.kind != PNN_RECURRENT_FLOAT && r < count; r++) {
        if (matrix->packed.kind == PNN_RECURRENT_DYNAMIC)
            rows[r].scale = centre_floats(kernels, matrix, rows[r].input, centred);
        else
            kernels->centre_bytes(rows[r].input, centred, matrix->features, matrix->reading);
        rows[r].input = centred;
        centred += matrix->packed.depth;
    }
    kernels->recurrent_multiply(&matrix->packed, rows, count);
}

static void *sums_of(const pnn_cpu_team *team, size_t row) {
    return (char *)team->task->scratch + row * sums_bytes(team->layer);
}

/* Adds one input's products for the span that begins at `step`. Only the first has a `start`. */
static void multiply_ahead(const pnn_cpu_team *team, const pnn_cpu_matrix *matrix, size_t slot,
                           const void *start, size_t step) {
    const pnn_sequences *sequences = &team->layer->sequences;
    size_t row_bytes =
        matrix->features * (matrix->packed.kind == PNN_RECURRENT_INTEGER ? 1 : sizeof(float));
    size_t end = pnn_min(step + team->layer->span, sequences->steps);
    pnn_recurrent_row rows[PNN_MOST_ROWS_AHEAD];
    size_t count = 0;
    for (; step < end; step++)
        for (size_t member = 0; member < team->count; member++, count++) {
            size_t row = pnn_sequence_row(sequences, team->first + member, step);
            void *sums = sums_of(team, count);
            rows[count] = (pnn_recurrent_row){.input = (const char *)team->task->slots[slot] +
                                                       row * row_bytes,
                                              .start = start ? start : sums,
                                              .sums = sums};
        }
    pnn_cpu_multiply(team, matrix, rows, count);
}

void pnn_cpu_input_sums(const pnn_cpu_team *team, size_t step, pnn_recurrent_row *rows) {
    const pnn_cpu_layer *layer = team->layer;
    size_t ahead = step % layer->span;
    if (ahead == 0) {
        multiply_ahead(team, &layer->input, 0, layer->start, step);
        if (layer->auxiliary.features)
            multiply_ahead(team, &layer->auxiliary, layer->auxiliary_slot, NULL, step);
    }
    for (size_t member = 0; member < team->count; member++)
        rows[member].start = rows[member].sums = sums_of(team, ahead * team->count + member);
}

void *pnn_cpu_output_row(const pnn_cpu_team *team, size_t member, size_t step) {
    const pnn_cpu_layer *layer = team->layer;
    return (char *)team->task->slots[layer->output_slot] +
           pnn_sequence_row(&layer->sequences, team->first + member, step) * layer->row_bytes;
}

const void *pnn_cpu_state_row(const pnn_cpu_team *team, size_t member, size_t step) {
    if (step > 0) return pnn_cpu_output_row(team, member, step - 1);
    return (const char *)team->task->slots[1] + (team->first + member) * team->layer->row_bytes;
}

void pnn_cpu_store_states(const pnn_cpu_team *team) {
    const pnn_cpu_layer *layer = team->layer;
    char *states = team->task->slots[layer->output_slot + 1];
    for (size_t member = 0; member < team->count; member++)
        memcpy(states + (team->first + member) * layer->row_bytes,
               pnn_cpu_state_row(team, member, layer->sequences.steps), layer->row_bytes);
}
