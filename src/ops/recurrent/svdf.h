/* A convolution over time whose kernel is factored into filters over features and over time. Its
 * state is the recent results of each filter over features, oldest first. */
#ifndef PNN_OPS_RECURRENT_SVDF_H
#define PNN_OPS_RECURRENT_SVDF_H

#include "ops/recurrent/recurrent.h"

enum {
    PNN_SVDF_INPUT,
    PNN_SVDF_STATE,
    PNN_SVDF_WEIGHTS,
    PNN_SVDF_TIME_WEIGHTS,
    PNN_SVDF_BIAS,
    PNN_SVDF_OPERANDS
};

/* Checks the shapes of the inputs from PNN_SVDF_WEIGHTS on, whatever the others' are. */
PNN_CHECKED pnn_status pnn_svdf_check_weights(const pnn_node *node, pnn_error *error);

/* Of a node whose weights have passed that. Each output adds `rank` consecutive filters. */
typedef struct pnn_svdf_form {
    size_t features;
    size_t filters;
    size_t memory;
    size_t rank;
    size_t width;
} pnn_svdf_form;

pnn_svdf_form pnn_svdf_form_of(const pnn_node *node);

/* What scales one element of a quantised node's product with either of its weights. */
pnn_multiplier pnn_svdf_multiplier(const pnn_node *node, size_t weights, size_t index);

#endif
