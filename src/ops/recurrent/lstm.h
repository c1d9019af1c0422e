/* Long short-term memory. */
#ifndef PNN_OPS_RECURRENT_LSTM_H
#define PNN_OPS_RECURRENT_LSTM_H

#include "ops/recurrent/recurrent.h"

enum { PNN_INPUT_GATE, PNN_FORGET_GATE, PNN_CANDIDATE_GATE, PNN_OUTPUT_GATE, PNN_GATES };

/* Positions among the inputs. The plural ones begin an operand for each gate. */
enum {
    PNN_LSTM_INPUT,
    PNN_LSTM_STATE,
    PNN_LSTM_CELL,
    PNN_LSTM_AUXILIARY_INPUT,
    PNN_LSTM_WEIGHTS,
    PNN_LSTM_RECURRENT_WEIGHTS = PNN_LSTM_WEIGHTS + PNN_GATES,
    PNN_LSTM_BIASES = PNN_LSTM_RECURRENT_WEIGHTS + PNN_GATES,
    PNN_LSTM_PEEPHOLES = PNN_LSTM_BIASES + PNN_GATES,
    PNN_LSTM_GAINS = PNN_LSTM_PEEPHOLES + PNN_GATES,
    PNN_LSTM_AUXILIARY_WEIGHTS = PNN_LSTM_GAINS + PNN_GATES,
    PNN_LSTM_PROJECTION = PNN_LSTM_AUXILIARY_WEIGHTS + PNN_GATES,
    PNN_LSTM_PROJECTION_BIAS,
    PNN_LSTM_LENGTHS,
    PNN_LSTM_OPERANDS
};

/* The attributes that give the scale of each gate's sum before it is normalised. */
#define PNN_LSTM_GATE_SCALES                                                                       \
    {"input_gate_scale", "forget_gate_scale", "candidate_gate_scale", "output_gate_scale"}

/* Added to the variance of a float32 gate that is normalised. */
#define PNN_LSTM_EPSILON 1e-8F

/* Checks the shapes of the inputs from PNN_LSTM_WEIGHTS on, whatever the others' are. */
PNN_CHECKED pnn_status pnn_lstm_check_weights(const pnn_node *node, pnn_error *error);

/* Of a node whose weights have passed that. */
typedef struct pnn_lstm_form {
    size_t cells;
    size_t width;      /* Of the output and the state. */
    size_t first_gate; /* The forget gate, if the input gate is one minus that. */
    bool is_diagonal;
    bool is_normalized;
    bool is_projected;
} pnn_lstm_form;

pnn_lstm_form pnn_lstm_form_of(const pnn_node *node);

/* The attribute "cell_clip" or "projection_clip" of a float32 node. */
pnn_bounds pnn_lstm_bounds(const pnn_node *node, const char *name);

/* What scales a quantised node's intermediate values. */
typedef struct pnn_lstm_scaling {
    int cell_bits;          /* Between the cell's sign and its binary point. */
    pnn_range cell_range;   /* Of stored values. */
    pnn_range output_range; /* Likewise. */
    pnn_multiplier hidden;  /* From the Q30 product of the output gate and tanh(cell). */
    int32_t hidden_zero_point;
    pnn_multiplier peepholes[PNN_GATES];
    pnn_multiplier gains[PNN_GATES];
    int32_t least_variances[PNN_GATES];
} pnn_lstm_scaling;

pnn_lstm_scaling pnn_lstm_scaling_of(const pnn_node *node);

/* What scales one element of a product with the matrix `weights`, the projection included. */
pnn_multiplier pnn_lstm_multiplier(const pnn_node *node, size_t weights, size_t index);

/* Layer normalisation of one gate's 16-bit sums. The mean and the normalised values have 10 more
 * bits than the sums. */
typedef struct pnn_lstm_moments {
    int32_t mean;
    pnn_multiplier inverse_deviation;
    pnn_multiplier gain;
} pnn_lstm_moments;

pnn_lstm_moments pnn_lstm_moments_of(const pnn_lstm_scaling *scaling, size_t gate,
                                     const int32_t *sums, size_t count);

static inline int32_t pnn_lstm_normalize(pnn_lstm_moments moments, int32_t sum, int32_t gain,
                                         int32_t bias) {
    int64_t normal = pnn_rescale(sum * 1024 - moments.mean, moments.inverse_deviation);
    int64_t value = normal * gain + bias;
    int32_t rounded = pnn_saturate((value + (value > 0 ? 512 : -512)) / 1024);
    return pnn_saturate_16(pnn_rescale(rounded, moments.gain));
}

/* The parts of `check` and of the reference kernel for each type. Each kernel's scratch is a 32-bit
 * value for each cell of each gate, then 16 bits for each element of the longest row. */
const char *pnn_lstm_check_integers(const pnn_node *node);
void pnn_lstm_integers(const pnn_call *call);
void pnn_lstm_floats(const pnn_call *call);

#endif
