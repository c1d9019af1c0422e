/* Operators on the elements at one position. */
#include <math.h>

#include "formats/tflite/lower.h"
#include "ops/elementwise/sigmoid.h"

static void emit_clamp(const pnn_tflite_node *node, float minimum, float maximum) {
    PNN_TFLITE_EMIT(node, {.name = "minimum", .real = minimum},
                    {.name = "maximum", .real = maximum});
}

static void relu(const pnn_tflite_node *node) { emit_clamp(node, 0, INFINITY); }
static void relu6(const pnn_tflite_node *node) { emit_clamp(node, 0, 6); }
static void relu_n1_to_1(const pnn_tflite_node *node) { emit_clamp(node, -1, 1); }
static void relu_0_to_1(const pnn_tflite_node *node) { emit_clamp(node, 0, 1); }

static void leaky_relu(const pnn_tflite_node *node) {
    enum { ALPHA = 0 };
    PNN_TFLITE_EMIT(node, {.name = "alpha", .real = pnn_flat_float(node->options, ALPHA)});
}

static void emit_as(const pnn_tflite_node *node, const char *name) {
    pnn_tflite_node renamed = *node;
    renamed.spec.name = name;
    pnn_tflite_emit(&renamed, NULL, 0);
}

static void gelu(const pnn_tflite_node *node) {
    enum { APPROXIMATE = 0 };
    emit_as(node, pnn_flat_uint8(node->options, APPROXIMATE) ? "gelu_tanh" : "gelu");
}

static void cast(const pnn_tflite_node *node) {
    bool is_same = pnn_tflite_input(node, 0).info.type == pnn_tflite_output(node, 0).info.type;
    emit_as(node, is_same ? "identity" : "cast");
}

/* The options of ADD, SUB, MUL and DIV begin alike. */
enum { ARITHMETIC_ACTIVATION = 0, SUM_POWER_OF_TWO = 1 };

static void product(const pnn_tflite_node *node) {
    pnn_tflite_emit_clamped(node, NULL, 0, ARITHMETIC_ACTIVATION);
}

static bool read_exponent(pnn_tensor_info info, int *exponent) {
    if (info.type != PNN_INT16 || info.quantization.count != 1) return false;
    float scale = info.quantization.scales[0];
    if (!isnormal(scale) || scale < 0) return false;
    *exponent = (int)lroundf(log2f(scale));
    return pnn_is_near_power_of_two(scale, *exponent);
}

/* Unless its options forbid it, an int16 sum shifts one term to the scale of the other and the
 * output, where all three are powers of two. */
static bool shifts_terms(const pnn_tflite_node *node) {
    bool allowed = pnn_flat_has(node->options, SUM_POWER_OF_TWO)
                       ? pnn_flat_uint8(node->options, SUM_POWER_OF_TWO)
                       : node->options.position != 0;
    int first, second, output;
    return allowed && read_exponent(pnn_tflite_input(node, 0).info, &first) &&
           read_exponent(pnn_tflite_input(node, 1).info, &second) &&
           read_exponent(pnn_tflite_output(node, 0).info, &output) &&
           output == (first > second ? first : second);
}

static void sum(const pnn_tflite_node *node) {
    pnn_attribute shift = {.name = "shift_terms", .integer = shifts_terms(node)};
    pnn_tflite_emit_clamped(node, &shift, 1, ARITHMETIC_ACTIVATION);
}

static void add_n(const pnn_tflite_node *node) {
    const pnn_node_spec *spec = &node->spec;
    if (spec->input_count < 2) {
        emit_as(node, "identity");
        return;
    }
    pnn_tensor_info like = pnn_tflite_output(node, 0).info;
    pnn_tensor_id total = spec->inputs[0];
    for (size_t i = 1; i < spec->input_count; i++) {
        pnn_tensor_id terms[] = {total, spec->inputs[i]};
        pnn_tflite_node add =
            pnn_tflite_rewire(node, "add", terms, 2, spec->outputs, spec->output_count);
        if (i + 1 < spec->input_count) {
            total = pnn_tflite_temporary(node, &like);
            add = pnn_tflite_rewire(node, "add", terms, 2, &total, 1);
        }
        pnn_tflite_emit(&add, NULL, 0);
    }
}

/* The verifier refuses any other number of inputs. */
static void swap_inputs(const pnn_tflite_node *node) {
    pnn_tflite_node swapped = *node;
    pnn_tensor_id inputs[2];
    if (node->spec.input_count == 2) {
        inputs[0] = node->spec.inputs[1];
        inputs[1] = node->spec.inputs[0];
        swapped.spec.inputs = inputs;
    }
    pnn_tflite_emit(&swapped, NULL, 0);
}

static void select_rows(const pnn_tflite_node *node) {
    PNN_TFLITE_EMIT(node, {.name = "leading", .integer = 1});
}

/* The range moves so that zero is one of its steps. */
static void fake_quant(const pnn_tflite_node *node) {
    enum { MINIMUM, MAXIMUM, BITS, NARROW_RANGE };
    float minimum = pnn_flat_float(node->options, MINIMUM);
    int32_t bits = pnn_flat_int32(node->options, BITS, 0);
    if (bits < 2 || bits > 16) {
        pnn_tflite_refuse(node, "its num_bits is %d, outside 2 to 16", bits);
        return;
    }
    float steps = (float)((1 << bits) - 1 - (pnn_flat_uint8(node->options, NARROW_RANGE) != 0));
    float scale = (pnn_flat_float(node->options, MAXIMUM) - minimum) / steps;
    if (!isnormal(scale) || scale < 0) {
        pnn_tflite_refuse(node, "its min is not a finite number below its max");
        return;
    }
    float zero = fminf(fmaxf(roundf(-minimum / scale), 0), steps);
    PNN_TFLITE_EMIT(node, {.name = "lowest", .real = -zero * scale},
                    {.name = "highest", .real = (steps - zero) * scale},
                    {.name = "scale", .real = scale});
}

enum {
    OPTIONS_ADD = 11,
    OPTIONS_MUL = 21,
    OPTIONS_SUB = 28,
    OPTIONS_DIV = 29,
    OPTIONS_FAKE_QUANT = 58,
    OPTIONS_LEAKY_RELU = 75,
    OPTIONS_GELU = 116,
};

#define QUANTIZED " int8 uint8 int16"
#define NUMBERS "float32 float16" QUANTIZED " int32 int64"
#define BITS "int8 uint8 int16 uint16 int32 uint32"
#define ANY_TYPE NUMBERS " float64 uint16 uint32 uint64 bool complex64"

const pnn_tflite_operator pnn_tflite_elementwise[] = {
    {"ADD", "add", OPTIONS_ADD, sum, NUMBERS},
    {"SUB", "subtract", OPTIONS_SUB, sum, "float32" QUANTIZED " int32 int64"},
    {"MUL", "multiply", OPTIONS_MUL, product, NUMBERS " uint32 complex64"},
    {"DIV", "divide", OPTIONS_DIV, product, "float32" QUANTIZED " int32"},
    {"ADD_N", "add", OPTIONS_NONE, add_n, "float32 int32"},
    {"FLOOR_DIV", "floor_divide", OPTIONS_NONE, NULL, "float32 int8 int16 int32"},
    {"FLOOR_MOD", "floor_modulo", OPTIONS_NONE, NULL, "float32 int8 int16 int32 int64"},
    {"POW", "power", OPTIONS_NONE, NULL, "float32 int32"},
    {"ATAN2", "atan2", OPTIONS_NONE, NULL, "float32 float16 float64"},
    {"MAXIMUM", "maximum", OPTIONS_NONE, NULL, NUMBERS},
    {"MINIMUM", "minimum", OPTIONS_NONE, NULL, NUMBERS},
    {"SQUARED_DIFFERENCE", "squared_difference", OPTIONS_NONE, NULL, "float32 int8 int32"},
    {"PRELU", "prelu", OPTIONS_NONE, NULL, "float32" QUANTIZED},
    {"BITWISE_XOR", "bitwise_xor", OPTIONS_NONE, NULL, BITS},
    {"RIGHT_SHIFT", "shift_right", OPTIONS_NONE, NULL, BITS},

    {"EQUAL", "equal", OPTIONS_NONE, NULL, NUMBERS " bool"},
    {"NOT_EQUAL", "not_equal", OPTIONS_NONE, NULL, NUMBERS " bool"},
    {"LESS", "less", OPTIONS_NONE, NULL, NUMBERS},
    {"LESS_EQUAL", "less_equal", OPTIONS_NONE, NULL, NUMBERS},
    {"GREATER", "less", OPTIONS_NONE, swap_inputs, NUMBERS},
    {"GREATER_EQUAL", "less_equal", OPTIONS_NONE, swap_inputs, NUMBERS},
    {"LOGICAL_AND", "logical_and", OPTIONS_NONE, NULL, "bool"},
    {"LOGICAL_OR", "logical_or", OPTIONS_NONE, NULL, "bool"},
    {"LOGICAL_NOT", "logical_not", OPTIONS_NONE, NULL, "bool"},
    {"SELECT", "select", OPTIONS_NONE, select_rows, ANY_TYPE},
    {"SELECT_V2", "select", OPTIONS_NONE, NULL, ANY_TYPE},

    {"ABS", "abs", OPTIONS_NONE, NULL, "float32 int8 int16 int32"},
    {"NEG", "negate", OPTIONS_NONE, NULL, "float32 float16 int8 int16 int32 int64"},
    {"SIGN", "sign", OPTIONS_NONE, NULL, "float32 float64 int32"},
    {"FLOOR", "floor", OPTIONS_NONE, NULL, "float32 float16"},
    {"CEIL", "ceil", OPTIONS_NONE, NULL, "float32"},
    {"ROUND", "round", OPTIONS_NONE, NULL, "float32 float16"},
    {"SQUARE", "square", OPTIONS_NONE, NULL, "float32"},
    {"SQRT", "sqrt", OPTIONS_NONE, NULL, "float32 int8 int16"},
    {"RSQRT", "rsqrt", OPTIONS_NONE, NULL, "float32 int8 int16"},
    {"EXP", "exp", OPTIONS_NONE, NULL, "float32 int8 int16"},
    {"LOG", "log", OPTIONS_NONE, NULL, "float32 int8 int16"},
    {"SIN", "sin", OPTIONS_NONE, NULL, "float32 float16"},
    {"COS", "cos", OPTIONS_NONE, NULL, "float32 float16"},

    {"RELU", "clamp", OPTIONS_NONE, relu, "float32" QUANTIZED},
    {"RELU6", "clamp", OPTIONS_NONE, relu6, "float32" QUANTIZED},
    {"RELU_N1_TO_1", "clamp", OPTIONS_NONE, relu_n1_to_1, "float32 int8 uint8"},
    {"RELU_0_TO_1", "clamp", OPTIONS_NONE, relu_0_to_1, "float32 int8 uint8"},
    {"LEAKY_RELU", "leaky_relu", OPTIONS_LEAKY_RELU, leaky_relu, "float32" QUANTIZED},
    {"ELU", "elu", OPTIONS_NONE, NULL, "float32 int8"},
    {"GELU", "gelu", OPTIONS_GELU, gelu, "float32 float16" QUANTIZED},
    {"LOGISTIC", "logistic", OPTIONS_NONE, NULL, "float32 float16" QUANTIZED},
    {"TANH", "tanh", OPTIONS_NONE, NULL, "float32 float16" QUANTIZED},
    {"HARD_SWISH", "hard_swish", OPTIONS_NONE, NULL, "float32 int8 uint8"},

    {"CAST", "cast", OPTIONS_NONE, cast, ANY_TYPE},
    {"QUANTIZE", "quantize", OPTIONS_NONE, NULL, "float32 float16" QUANTIZED " int32"},
    {"DEQUANTIZE", "dequantize", OPTIONS_NONE, NULL, "float16" QUANTIZED},
    {"FAKE_QUANT", "fake_quantize", OPTIONS_FAKE_QUANT, fake_quant, "float32"},
    {0},
};
