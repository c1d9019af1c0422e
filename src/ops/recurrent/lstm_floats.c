/* The LSTM on float32 data, with float32 or int8 weights. */
#include "ops/recurrent/lstm.h"

typedef struct layer {
    const pnn_call *call;
    pnn_lstm_form form;
    pnn_activation activation;
    pnn_bounds cell_bounds;
    pnn_bounds projection_bounds;
    int16_t *centred;
    /* Of the current sequence. */
    float *state;
    float *cell;
} layer;

pnn_bounds pnn_lstm_bounds(const pnn_node *node, const char *name) {
    float clip = pnn_node_real(node, name);
    return clip > 0 ? (pnn_bounds){-clip, clip} : (pnn_bounds){-INFINITY, INFINITY};
}

static void add_input(const layer *lstm, size_t input, size_t weights, size_t row, float *sums) {
    const pnn_call *call = lstm->call;
    if (!call->node->inputs[input]) return;
    const float *rows = call->inputs[input];
    pnn_add_real_product(call, weights, rows + row * pnn_extent(call->node, weights, 1),
                         lstm->centred, sums);
}

static void add_diagonal(const layer *lstm, size_t weights, const float *values, float *sums) {
    const pnn_call *call = lstm->call;
    if (!call->inputs[weights]) return;
    for (size_t i = 0; i < lstm->form.cells; i++)
        sums[i] += pnn_real_weight(pnn_input(call->node, weights), call->inputs[weights], i, i) *
                   values[i];
}

static void normalize(const float *gains, const float *biases, float *sums, size_t count) {
    float total = 0;
    for (size_t i = 0; i < count; i++) total += sums[i];
    float mean = total / (float)count;
    float squares = 0;
    for (size_t i = 0; i < count; i++) squares += (sums[i] - mean) * (sums[i] - mean);
    float factor = 1 / sqrtf(squares / (float)count + PNN_LSTM_EPSILON);
    for (size_t i = 0; i < count; i++)
        sums[i] = (sums[i] - mean) * factor * gains[i] + (biases ? biases[i] : 0);
}

static float *compute_gate(const layer *lstm, size_t gate, size_t row) {
    const pnn_call *call = lstm->call;
    size_t cells = lstm->form.cells;
    float *sums = (float *)call->scratch + gate * cells;
    const float *biases = call->inputs[PNN_LSTM_BIASES + gate];
    for (size_t i = 0; i < cells; i++)
        sums[i] = biases && !lstm->form.is_normalized ? biases[i] : 0;
    add_input(lstm, PNN_LSTM_INPUT, PNN_LSTM_WEIGHTS + gate, row, sums);
    add_input(lstm, PNN_LSTM_AUXILIARY_INPUT, PNN_LSTM_AUXILIARY_WEIGHTS + gate, row, sums);
    size_t recurrent = PNN_LSTM_RECURRENT_WEIGHTS + gate;
    if (lstm->form.is_diagonal)
        add_diagonal(lstm, recurrent, lstm->state, sums);
    else
        pnn_add_real_product(call, recurrent, lstm->state, lstm->centred, sums);
    add_diagonal(lstm, PNN_LSTM_PEEPHOLES + gate, lstm->cell, sums);
    if (lstm->form.is_normalized)
        normalize(call->inputs[PNN_LSTM_GAINS + gate], biases, sums, cells);
    pnn_activation logistic = {.kind = PNN_ACTIVATION_LOGISTIC};
    for (size_t i = 0; i < cells; i++)
        sums[i] = pnn_activate(gate == PNN_CANDIDATE_GATE ? lstm->activation : logistic, sums[i]);
    return sums;
}

static void project(const layer *lstm, const float *hidden) {
    const float *biases = lstm->call->inputs[PNN_LSTM_PROJECTION_BIAS];
    float *state = lstm->state;
    for (size_t i = 0; i < lstm->form.width; i++) state[i] = biases ? biases[i] : 0;
    pnn_add_real_product(lstm->call, PNN_LSTM_PROJECTION, hidden, lstm->centred, state);
    for (size_t i = 0; i < lstm->form.width; i++)
        state[i] = pnn_bound(state[i], lstm->projection_bounds);
}

static void advance(const layer *lstm, size_t row) {
    const pnn_lstm_form *form = &lstm->form;
    const float *input =
        form->first_gate == PNN_INPUT_GATE ? compute_gate(lstm, PNN_INPUT_GATE, row) : NULL;
    const float *forget = compute_gate(lstm, PNN_FORGET_GATE, row);
    const float *candidate = compute_gate(lstm, PNN_CANDIDATE_GATE, row);
    float *cell = lstm->cell;
    for (size_t i = 0; i < form->cells; i++)
        cell[i] = pnn_bound(forget[i] * cell[i] + (input ? input[i] : 1 - forget[i]) * candidate[i],
                            lstm->cell_bounds);
    float *hidden = compute_gate(lstm, PNN_OUTPUT_GATE, row);
    for (size_t i = 0; i < form->cells; i++) hidden[i] *= pnn_activate(lstm->activation, cell[i]);
    size_t bytes = form->width * sizeof(float);
    if (form->is_projected)
        project(lstm, hidden);
    else
        memcpy(lstm->state, hidden, bytes);
    memcpy((char *)lstm->call->outputs[0] + row * bytes, lstm->state, bytes);
}

void pnn_lstm_floats(const pnn_call *call) {
    const pnn_node *node = call->node;
    layer lstm = {
        .call = call,
        .form = pnn_lstm_form_of(node),
        .activation = pnn_node_activation(node),
        .cell_bounds = pnn_lstm_bounds(node, "cell_clip"),
        .projection_bounds = pnn_lstm_bounds(node, "projection_clip"),
    };
    lstm.centred = (int16_t *)((float *)call->scratch + PNN_GATES * lstm.form.cells);
    pnn_sequences sequences = pnn_node_sequences(node);
    for (size_t sequence = call->begin; sequence < call->end; sequence++) {
        lstm.state = pnn_begin_state(call, PNN_LSTM_STATE, sequence, lstm.form.width);
        lstm.cell = pnn_begin_state(call, PNN_LSTM_CELL, sequence, lstm.form.cells);
        for (size_t step = 0; step < sequences.steps; step++)
            if (!pnn_skip_padding(call, PNN_LSTM_LENGTHS, &sequences, sequence, step))
                advance(&lstm, pnn_sequence_row(&sequences, sequence, step));
    }
}
