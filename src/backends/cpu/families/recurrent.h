/* The steps and kernels for src/ops/recurrent/. */
#ifndef PNN_CPU_FAMILIES_RECURRENT_H
#define PNN_CPU_FAMILIES_RECURRENT_H

#include "backends/cpu/families/common.h"
#include "ops/recurrent/lstm.h"
#include "ops/recurrent/svdf.h"

#define PNN_RECURRENT_PANEL_VECTORS 4

/* Weights that add to a row of 32-bit sums, one for each column. They are packed in panels of
 * PNN_RECURRENT_PANEL_VECTORS vectors of columns. A float32 panel has a weight a column for each
 * input, and an int8 panel two for each two inputs. */
typedef struct pnn_recurrent_matrix {
    enum pnn_recurrent_kind {
        PNN_RECURRENT_FLOAT,
        /* Adds product * (row's scale * column's scale) to float32 sums. */
        PNN_RECURRENT_DYNAMIC,
        /* Adds the rescaled product + bias to int32 sums, which saturate as int16. */
        PNN_RECURRENT_INTEGER
    } kind;
    size_t depth;   /* Even for int8 weights, so the last input may be junk. */
    size_t columns; /* Whole panels. */
    const void *weights;
    const float *scales;
    const int32_t *biases;
    const int32_t *mantissas;
    const int32_t *exponents;
} pnn_recurrent_matrix;

/* sums = start + matrix * input. The two may be the same. */
typedef struct pnn_recurrent_row {
    const void *input; /* Float32, or centred int16 for int8 weights. */
    float scale;
    const void *start;
    void *sums;
} pnn_recurrent_row;

/* What follows an LSTM's products. The sums of its gates lie `stride` apart, from the first gate,
 * and so do the arrays here, each of which may be NULL. All are padded to `stride` with zeros. */
typedef struct pnn_lstm_gates {
    pnn_lstm_form form;
    size_t stride; /* Whole vectors. */
    const float *diagonals;
    const void *peepholes; /* These three are float32 or int32. */
    const void *gains;
    const void *biases; /* To add after normalising. */
    pnn_activation activation;
    pnn_bounds cell_bounds;
    pnn_lstm_scaling scaling;
} pnn_lstm_gates;

/* clang-format off */
#define PNN_RECURRENT_KERNELS(X)                                                                   \
    X(recurrent_multiply, (const pnn_recurrent_matrix *matrix, const pnn_recurrent_row *rows,      \
                           size_t count))                                                          \
    X(recurrent_activate, (pnn_activation activation, const float *input, float *output,           \
                           size_t count))                                                          \
    /* Each spoils the sums, updates the padded cell, and writes one hidden value a cell. */       \
    X(lstm_floats, (const pnn_lstm_gates *gates, float *sums, const float *state, float *cell,     \
                    float *hidden))                                                                \
    X(lstm_integers, (const pnn_lstm_gates *gates, int32_t *sums, int32_t *cell, int8_t *hidden))  \
    /* Adds the product of each pair of rows of `length` elements to one of `count` sums. */       \
    X(row_products_floats, (const float *a, const float *b, size_t length, float *sums,            \
                            size_t count))                                                         \
    X(row_products_words, (const int16_t *a, const int16_t *b, size_t length, uint32_t *sums,      \
                           size_t count))

#define PNN_RECURRENT_STEPS(X) X(lstm) X(rnn) X(svdf)
/* clang-format on */

#endif
