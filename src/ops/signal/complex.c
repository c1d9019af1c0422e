/* Reals from complex numbers, each of which is its real part and then its imaginary one. */
#include "ops/rules.h"

static const char *check(const pnn_node *node) {
    if (pnn_input(node, 0)->type == PNN_COMPLEX64 && pnn_output(node)->type == PNN_FLOAT32)
        return NULL;
    return "it takes complex64, and gives float32";
}

static pnn_status copy_part(const pnn_call *call, size_t part) {
    const float *input = call->inputs[0];
    float *output = call->outputs[0];
    for (size_t i = call->begin; i < call->end; i++) output[i] = input[2 * i + part];
    return PNN_OK;
}

static pnn_status real_part(const pnn_call *call) { return copy_part(call, 0); }
static pnn_status imaginary_part(const pnn_call *call) { return copy_part(call, 1); }

static pnn_status complex_abs(const pnn_call *call) {
    const float *input = call->inputs[0];
    float *output = call->outputs[0];
    for (size_t i = call->begin; i < call->end; i++)
        output[i] = hypotf(input[2 * i], input[2 * i + 1]);
    return PNN_OK;
}

#define COMPLEX_OP(function)                                                                       \
    const pnn_op pnn_op_##function = {.name = #function,                                           \
                                      .required_inputs = 1,                                        \
                                      .flags = PNN_OP_ELEMENTWISE,                                 \
                                      .infer = pnn_infer_same_shape,                               \
                                      .check = check,                                              \
                                      .reference = (function)}

COMPLEX_OP(real_part);
COMPLEX_OP(imaginary_part);
COMPLEX_OP(complex_abs);
