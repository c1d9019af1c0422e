/* The plain recurrent layer. */
#ifndef PNN_OPS_RECURRENT_RNN_H
#define PNN_OPS_RECURRENT_RNN_H

#include "ops/recurrent/recurrent.h"

enum {
    PNN_RNN_INPUT,
    PNN_RNN_STATE,
    PNN_RNN_AUXILIARY_INPUT,
    PNN_RNN_WEIGHTS,
    PNN_RNN_RECURRENT_WEIGHTS,
    PNN_RNN_AUXILIARY_WEIGHTS,
    PNN_RNN_BIAS,
    PNN_RNN_LENGTHS,
    PNN_RNN_OPERANDS
};

/* Checks the shapes of the inputs from PNN_RNN_WEIGHTS on, whatever the others' are. */
PNN_CHECKED pnn_status pnn_rnn_check_weights(const pnn_node *node, pnn_error *error);

#endif
