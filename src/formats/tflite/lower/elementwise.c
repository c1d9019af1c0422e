/* Operators on the elements at one position. */
#include <math.h>

#include "formats/tflite/lower.h"

static void emit_clamp(const pnn_tflite_node *node, float minimum, float maximum) {
    PNN_TFLITE_EMIT(node, {.name = "minimum", .real = minimum},
                    {.name = "maximum", .real = maximum});
}

static void relu(const pnn_tflite_node *node) { emit_clamp(node, 0, INFINITY); }
static void relu6(const pnn_tflite_node *node) { emit_clamp(node, 0, 6); }
static void relu_n1_to_1(const pnn_tflite_node *node) { emit_clamp(node, -1, 1); }
static void relu_0_to_1(const pnn_tflite_node *node) { emit_clamp(node, 0, 1); }

/* The options of ADD, SUB, MUL and DIV begin alike. */
static void arithmetic(const pnn_tflite_node *node) {
    enum { ACTIVATION = 0 };
    pnn_tflite_emit_clamped(node, NULL, 0, ACTIVATION);
}

enum { OPTIONS_ADD = 11, OPTIONS_MUL = 21, OPTIONS_SUB = 28, OPTIONS_DIV = 29 };

const pnn_tflite_operator pnn_tflite_elementwise[] = {
    {"ADD", "add", OPTIONS_ADD, arithmetic, "float32 int8 uint8"},
    {"SUB", "subtract", OPTIONS_SUB, arithmetic, "float32 int8 uint8"},
    {"MUL", "multiply", OPTIONS_MUL, arithmetic, "float32 int8 uint8"},
    {"DIV", "divide", OPTIONS_DIV, arithmetic, "float32"},
    {"MAXIMUM", "maximum", OPTIONS_NONE, NULL, "float32 int8 uint8"},
    {"MINIMUM", "minimum", OPTIONS_NONE, NULL, "float32 int8 uint8"},
    {"PRELU", "prelu", OPTIONS_NONE, NULL, "float32 int8 uint8"},
    {"RELU", "clamp", OPTIONS_NONE, relu, "float32 int8 uint8"},
    {"RELU6", "clamp", OPTIONS_NONE, relu6, "float32 int8 uint8"},
    {"RELU_N1_TO_1", "clamp", OPTIONS_NONE, relu_n1_to_1, "float32 int8 uint8"},
    {"RELU_0_TO_1", "clamp", OPTIONS_NONE, relu_0_to_1, "float32 int8 uint8"},
    {"LOGISTIC", "logistic", OPTIONS_NONE, NULL, "float32 int8 uint8"},
    {"TANH", "tanh", OPTIONS_NONE, NULL, "float32 int8 uint8"},
    {"HARD_SWISH", "hard_swish", OPTIONS_NONE, NULL, "float32 int8 uint8"},
    {"QUANTIZE", "quantize", OPTIONS_NONE, NULL, "float32 int8 uint8"},
    {"DEQUANTIZE", "dequantize", OPTIONS_NONE, NULL, "float16 int8 uint8"},
    {0},
};
