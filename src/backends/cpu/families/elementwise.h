/* The steps and kernels for src/ops/elementwise/. */
#ifndef PNN_CPU_FAMILIES_ELEMENTWISE_H
#define PNN_CPU_FAMILIES_ELEMENTWISE_H

#include "backends/cpu/families/common.h"
#include "ops/elementwise/binary.h"

typedef enum pnn_binary_kind {
    PNN_ADD,
    PNN_SUBTRACT,
    PNN_MULTIPLY,
    PNN_DIVIDE,
    PNN_MAXIMUM,
    PNN_MINIMUM,
    PNN_PRELU
} pnn_binary_kind;

/* Rows of an elementwise operator. The output is dense. */
typedef struct pnn_binary {
    pnn_binary_kind kind;
    const void *inputs[2];
    size_t row_strides[2];
    bool repeats[2]; /* One element serves the whole row. */
    void *output;
    size_t rows;
    size_t length;
    pnn_bounds bounds;
    pnn_byte_input byte_inputs[2];
    pnn_binary_scaling multipliers; /* A product uses only the output's. */
    pnn_byte_output byte_output;
} pnn_binary;

typedef enum pnn_unary_kind {
    PNN_CLAMP,
    PNN_LOGISTIC,
    PNN_TANH,
    PNN_HARD_SWISH,
    PNN_QUANTIZE,   /* Float32 to bytes. */
    PNN_DEQUANTIZE, /* Bytes to float32. */
    PNN_LOOK_UP,    /* Bytes to bytes. */
    PNN_ADD_BYTE    /* A table that adds its first entry, modulo 256. */
} pnn_unary_kind;

typedef struct pnn_unary {
    pnn_unary_kind kind;
    pnn_bounds bounds;
    float scale;
    pnn_byte_input byte_input;
    pnn_byte_output byte_output;
    const uint8_t *table;
} pnn_unary;

/* clang-format off */
#define PNN_ELEMENTWISE_KERNELS(X)                                                                 \
    X(binary_floats, (const pnn_binary *binary))                                                   \
    X(binary_bytes, (const pnn_binary *binary))                                                    \
    X(unary, (const pnn_unary *unary, const void *input, void *output, size_t count))

#define PNN_ELEMENTWISE_STEPS(X) X(binary) X(unary)
/* clang-format on */

#endif
