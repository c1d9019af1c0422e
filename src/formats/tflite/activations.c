/* Activations that are fused into other operators. */
#include <math.h>
#include <string.h>

#include "formats/tflite/lower.h"

enum { MOST_ATTRIBUTES = 8 };

typedef struct activation {
    const char *name; /* The operator that applies it alone. */
    size_t attribute_count;
    pnn_attribute attributes[2];
} activation;

#define CLAMP(low, high)                                                                           \
    {                                                                                              \
        "clamp", 2, {                                                                              \
            {.name = "minimum", .real = (low)}, { .name = "maximum", .real = (high) }              \
        }                                                                                          \
    }

static const activation activations[] = {
    [ACTIVATION_RELU] = CLAMP(0, INFINITY),
    [ACTIVATION_RELU_N1_TO_1] = CLAMP(-1, 1),
    [ACTIVATION_RELU6] = CLAMP(0, 6),
    [ACTIVATION_TANH] = {.name = "tanh"},
};

static void emit_activation(const pnn_tflite_node *node, const activation *function) {
    pnn_tflite_emit(node, function->attributes, function->attribute_count);
}

static bool is_clamp(uint8_t code) {
    return code == ACTIVATION_RELU || code == ACTIVATION_RELU_N1_TO_1 || code == ACTIVATION_RELU6;
}

void pnn_tflite_emit_activated(const pnn_tflite_node *node, const pnn_attribute *attributes,
                               size_t count, size_t activation_field) {
    uint8_t code = pnn_flat_uint8(node->options, activation_field);
    /* The verifier refuses any other number of outputs. */
    if (code == ACTIVATION_NONE || node->outputs.count != 1) {
        pnn_tflite_emit(node, attributes, count);
        return;
    }
    if (code >= PNN_COUNT(activations)) {
        pnn_tflite_refuse(node, "fused activation %d is not implemented", code);
        return;
    }
    /* The value in between takes the output's scale, which suits it only for a clamp. */
    int32_t output = pnn_flat_int32_at(node->outputs, 0);
    if (!is_clamp(code) && pnn_tflite_use(node->graph, output).info.type != PNN_FLOAT32) {
        pnn_tflite_refuse(node, "a fused %s needs float32", activations[code].name);
        return;
    }
    pnn_tensor_id between = pnn_tflite_add_like(node->graph, output);
    pnn_tflite_node first = *node;
    first.spec.outputs = &between;
    pnn_tflite_emit(&first, attributes, count);

    pnn_tflite_node second = *node;
    second.spec.name = activations[code].name;
    second.spec.inputs = &between;
    second.spec.input_count = 1;
    emit_activation(&second, &activations[code]);
}

void pnn_tflite_emit_clamped(const pnn_tflite_node *node, const pnn_attribute *attributes,
                             size_t count, size_t activation_field) {
    uint8_t code = pnn_flat_uint8(node->options, activation_field);
    if (!is_clamp(code) || count + 2 > MOST_ATTRIBUTES) {
        pnn_tflite_emit_activated(node, attributes, count, activation_field);
        return;
    }
    pnn_attribute all[MOST_ATTRIBUTES];
    for (size_t i = 0; i < count; i++) all[i] = attributes[i];
    memcpy(all + count, activations[code].attributes, sizeof activations[code].attributes);
    pnn_tflite_emit(node, all, count + 2);
}
