/* Binary and unary operators, conversions and softmax. */
#include <math.h>
#include <string.h>

#include "support/support.h"

static const int lengths[] = {1, 3, 7, 8, 15, 17, 32, 63, 1031};

/* Long enough for a pool to divide. */
enum { LONG = 150001 };

static void check_binary(const char *text, pnn_type type, pnn_shape left_shape,
                         pnn_shape right_shape, bool constant_right) {
    static uint64_t seed;
    graph *g = new_graph(seed++);
    bool one_encoding = !strcmp(text, "maximum") || !strcmp(text, "minimum");
    tensor left = input(g, random_encoding(g, type), left_shape);
    encoding form = one_encoding ? left.encoding : random_encoding(g, type);
    tensor right = (constant_right ? random_constant : input)(g, form, right_shape);
    if (!one_encoding) form = random_encoding(g, type);
    output(g, node(g, form, OPERANDS(left, right), "%s", text));
    output(g, node(g, form, OPERANDS(right, left), "%s", text));
    CHECK_KERNELS(g, .extreme = 1e30F, .floor = 1e-30F);
}

static void check_binaries(pnn_shape left, pnn_shape right, bool constant_right) {
    static const char *const texts[] = {"add", "subtract minimum=-0.5 maximum=0.75", "multiply",
                                        "maximum", "minimum"};
    for (size_t i = 0; i < COUNT(texts); i++) {
        for (size_t t = 0; t < COUNT(kernel_types); t++) {
            check_binary(texts[i], kernel_types[t], left, right, constant_right);
        }
    }
    check_binary("divide", PNN_FLOAT32, left, right, constant_right);
    check_binary("prelu", PNN_FLOAT32, left, right, constant_right);
}

TEST(binary_operators_match_at_awkward_lengths) {
    for (size_t i = 0; i < COUNT(lengths); i++) {
        check_binaries(SHAPE(lengths[i]), SHAPE(lengths[i]), false);
    }
}

TEST(binary_operators_match_with_a_broadcast_on_either_side) {
    const pnn_shape pairs[][2] = {
        {SCALAR, SCALAR},
        {SHAPE(5, 37), SCALAR},
        {SHAPE(2, 3, 5, 19), SHAPE(19)},
        {SHAPE(1, 6, 7, 3), SHAPE(1, 1, 3)},
        {SHAPE(2, 4, 3, 16), SHAPE(2, 1, 1, 16)},
        {SHAPE(3, 5, 21), SHAPE(3, 5, 1)},
        {SHAPE(9, 1), SHAPE(1, 11)},
        {SHAPE(17), SHAPE(1, 1, 1)},
        {SHAPE(2, 1, 3, 1, 2, 1, 3, 1), SHAPE(1, 2, 1, 3, 1, 2, 1, 5)},
    };
    for (size_t i = 0; i < COUNT(pairs); i++) {
        check_binaries(pairs[i][0], pairs[i][1], false);
        check_binaries(pairs[i][0], pairs[i][1], true);
    }
}

TEST(binary_operators_long_enough_to_divide_match) {
    for (size_t t = 0; t < COUNT(kernel_types); t++) {
        check_binary("add minimum=0", kernel_types[t], SHAPE(LONG), SHAPE(LONG), false);
        check_binary("multiply maximum=1", kernel_types[t], SHAPE(3, 997, 43), SHAPE(3, 1, 43),
                     false);
    }
}

TEST(quantized_arithmetic_matches_when_scales_are_far_apart) {
    static const float scales[] = {0x1p-4F, 0x1p-3F, 0.0007F, 1.3F};
    for (size_t i = 0; i < 2 * COUNT(scales) * COUNT(scales); i++) {
        graph *g = new_graph(i);
        encoding forms[3];
        for (size_t j = 0; j < COUNT(forms); j++) {
            forms[j] = random_encoding(g, i % 2 ? PNN_INT8 : PNN_UINT8);
        }
        forms[0].scale = scales[0];
        forms[1].scale = scales[i / 2 % COUNT(scales)];
        forms[2].scale = scales[i / 2 / COUNT(scales)];
        tensor left = input(g, forms[0], SHAPE(2003)), right = input(g, forms[1], SHAPE(2003));
        output(g, node(g, forms[2], OPERANDS(left, right), "add"));
        output(g, node(g, forms[2], OPERANDS(left, right), "subtract"));
        output(g, node(g, forms[2], OPERANDS(left, right), "multiply"));
        CHECK_KERNELS(g);
    }
}

static void check_unary(int length, pnn_type type) {
    graph *g = new_graph((uint64_t)length);
    tensor x = input(g, random_encoding(g, type), SHAPE(length));
    encoding symmetric =
        type == PNN_FLOAT32 ? FLOAT32 : (encoding){type, 1.0F / 128, type == PNN_INT8 ? 0 : 128};
    output(g, node(g, random_encoding(g, type), OPERANDS(x), "clamp minimum=0"));
    output(g, node(g, x.encoding, OPERANDS(x), "clamp minimum=-1 maximum=6"));
    output(g, node(g, softmax_encoding(type), OPERANDS(x), "logistic"));
    output(g, node(g, symmetric, OPERANDS(x), "tanh"));
    output(g, node(g, random_encoding(g, type), OPERANDS(x), "hard_swish"));
    CHECK_KERNELS(g, .magnitude = 12, .extreme = 1e30F, .floor = 0.05F);
}

TEST(unary_operators_match) {
    for (size_t t = 0; t < COUNT(kernel_types); t++) {
        for (size_t i = 0; i < COUNT(lengths); i++) check_unary(lengths[i], kernel_types[t]);
        check_unary(LONG / 2, kernel_types[t]);
    }
}

TEST(chain_of_8_bit_unary_operators_matches) {
    for (size_t t = 1; t < COUNT(kernel_types); t++) {
        graph *g = new_graph(t);
        pnn_type type = kernel_types[t];
        tensor x = input(g, random_encoding(g, type), SHAPE(3001));
        tensor shift = random_constant(g, random_encoding(g, type), SCALAR);
        x = node(g, random_encoding(g, type), OPERANDS(x), "hard_swish");
        output(g, x);
        x = node(g, random_encoding(g, type), OPERANDS(shift, x), "subtract");
        x = node(g, softmax_encoding(type), OPERANDS(x), "logistic");
        output(g, node(g, INT8(0.005F, -100), OPERANDS(x), "quantize"));
        CHECK_KERNELS(g);
    }
}

static void check_conversions(int length, pnn_type type) {
    graph *g = new_graph((uint64_t)length);
    tensor x = input(g, random_encoding(g, type), SHAPE(length));
    output(g, node(g, random_encoding(g, PNN_INT8), OPERANDS(x), "quantize"));
    output(g, node(g, random_encoding(g, PNN_UINT8), OPERANDS(x), "quantize"));
    /* Puts the extreme value -1 on a half. */
    output(g, node(g, INT8(2, 3), OPERANDS(x), "quantize"));
    if (type != PNN_FLOAT32) output(g, node(g, FLOAT32, OPERANDS(x), "dequantize"));
    CHECK_KERNELS(g, .magnitude = 8, .extreme = INFINITY, .floor = 1e-30F);
}

TEST(quantize_and_dequantize_match) {
    for (size_t t = 0; t < COUNT(kernel_types); t++) {
        for (size_t i = 0; i < COUNT(lengths); i++) check_conversions(lengths[i], kernel_types[t]);
        check_conversions(LONG, kernel_types[t]);
    }
}

TEST(softmax_matches) {
    const pnn_shape shapes[] = {SHAPE(1),    SHAPE(5, 1),  SHAPE(7, 2),    SHAPE(1, 4, 5, 3),
                                SHAPE(3, 8), SHAPE(2, 17), SHAPE(1, 1001), SHAPE(1500, 21)};
    for (size_t i = 0; i < COUNT(shapes); i++) {
        for (size_t t = 0; t < COUNT(kernel_types); t++) {
            graph *g = new_graph(i);
            tensor x = input(g, random_encoding(g, kernel_types[t]), shapes[i]);
            encoding form = softmax_encoding(kernel_types[t]);
            output(g, node(g, form, OPERANDS(x), "softmax"));
            output(g, node(g, form, OPERANDS(x), "softmax beta=%s", i % 2 ? "0.3" : "4"));
            CHECK_KERNELS(g, .magnitude = 8, .extreme = 1e30F, .floor = 1e-3F);
        }
    }
}

/* Between two pools, both operands and the result lie in the arena, where they may share memory. */
TEST(kernels_that_work_in_place_match) {
    static const char *const texts[] = {"hard_swish", "clamp minimum=0", "softmax", "subtract",
                                        "multiply"};
    enum { FIRST_BINARY = 3 };
    const pnn_shape shapes[] = {SHAPE(1, 1, 1, 3), SHAPE(1, 3, 5, 19), SHAPE(1, 41, 43, 37)};
    for (size_t i = 0; i < COUNT(texts) * COUNT(shapes); i++) {
        for (size_t t = 0; t < 2; t++) {
            graph *g = new_graph(i);
            size_t kind = i % COUNT(texts);
            encoding form = softmax_encoding(kernel_types[t]);
            tensor x = input(g, form, shapes[i / COUNT(texts)]), both[2];
            for (size_t j = 0; j < 2; j++)
                both[j] = node(g, form, OPERANDS(x), "max_pool window=%zu,1 padding=same", j + 1);
            x = node(g, form, (operands){both, kind < FIRST_BINARY ? 1 : 2}, "%s", texts[kind]);
            output(g, node(g, form, OPERANDS(x), "max_pool window=1,1"));
            /* Keeps the left operand alive, so that the right one is overwritten. */
            if (kind == FIRST_BINARY) output(g, both[0]);
            CHECK_KERNELS(g);
        }
    }
}
