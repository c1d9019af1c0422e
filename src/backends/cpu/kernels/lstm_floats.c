#include "backends/cpu/kernels/recurrent.h"

void KERNEL(recurrent_activate)(pnn_activation activation, const float *input, float *output,
                                size_t count) {
    pnn_unary unary = {.kind = PNN_CLAMP, .bounds = activation.bounds};
    if (activation.kind == PNN_ACTIVATION_TANH) unary.kind = PNN_TANH;
    if (activation.kind == PNN_ACTIVATION_LOGISTIC) unary.kind = PNN_LOGISTIC;
    KERNEL(unary_floats)(&unary, input, output, count);
}

static void add_diagonal(const float *weights, const float *values, float *sums, size_t count) {
    for (size_t i = 0; i < count; i += VECTOR)
        store_floats(sums + i,
                     multiply_add(load_floats(weights + i),
                                  load_floats_up_to(values + i, count - i), load_floats(sums + i)));
}

static void normalize(const float *gains, const float *biases, float *sums, size_t count) {
    vfloat total = splat_float(0);
    for (size_t i = 0; i < count; i += VECTOR) total += load_floats_up_to(sums + i, count - i);
    float mean = add_float_lanes(total) / (float)count;
    for (size_t i = 0; i < count; i += VECTOR) store_floats(sums + i, load_floats(sums + i) - mean);
    vfloat squares = splat_float(0);
    for (size_t i = 0; i < count; i += VECTOR) {
        vfloat x = load_floats_up_to(sums + i, count - i);
        squares = multiply_add(x, x, squares);
    }
    float factor = 1 / sqrtf(add_float_lanes(squares) / (float)count + PNN_LSTM_EPSILON);
    for (size_t i = 0; i < count; i += VECTOR)
        store_floats(sums + i, multiply_add(load_floats(sums + i) * factor, load_floats(gains + i),
                                            load_floats(biases + i)));
}

/* `at` is where the gate begins. */
PNN_INLINE void complete_sums(const pnn_lstm_gates *gates, size_t at, const float *state,
                              const float *cell, float *sums) {
    size_t cells = gates->form.cells;
    if (gates->diagonals) add_diagonal(gates->diagonals + at, state, sums + at, cells);
    if (gates->peepholes)
        add_diagonal((const float *)gates->peepholes + at, cell, sums + at, cells);
    if (gates->gains)
        normalize((const float *)gates->gains + at, (const float *)gates->biases + at, sums + at,
                  cells);
}

void KERNEL(lstm_floats)(const pnn_lstm_gates *gates, float *sums, const float *state, float *cell,
                         float *hidden) {
    const pnn_activation logistic = {.kind = PNN_ACTIVATION_LOGISTIC};
    size_t stride = gates->stride;
    size_t forget = (PNN_FORGET_GATE - gates->form.first_gate) * stride;
    size_t candidate = forget + stride;
    size_t output = candidate + stride;
    for (size_t at = 0; at < output; at += stride) complete_sums(gates, at, state, cell, sums);
    KERNEL(recurrent_activate)(logistic, sums, sums, candidate);
    KERNEL(recurrent_activate)(gates->activation, sums + candidate, sums + candidate, stride);
    for (size_t i = 0; i < stride; i += VECTOR) {
        vfloat kept = load_floats(sums + forget + i);
        vfloat added =
            (forget ? load_floats(sums + i) : 1 - kept) * load_floats(sums + candidate + i);
        store_floats(cell + i, bound_floats(multiply_add(kept, load_floats(cell + i), added),
                                            gates->cell_bounds));
    }
    complete_sums(gates, output, state, cell, sums);
    KERNEL(recurrent_activate)(logistic, sums + output, sums + output, stride);
    KERNEL(recurrent_activate)(gates->activation, cell, sums, stride);
    for (size_t i = 0; i < stride; i += VECTOR)
        store_floats_up_to(hidden + i, load_floats(sums + output + i) * load_floats(sums + i),
                           gates->form.cells - i);
}
