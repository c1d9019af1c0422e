/* Cases whose answers are worked out by hand, so that they check the reference kernels too. Most
 * are mistakes that some runtime has shipped. */
#include <string.h>

#include "support/support.h"

enum { MOST_ELEMENTS = 4096 };

static const float *ones(void) {
    static float values[MOST_ELEMENTS];
    for (size_t i = 0; i < COUNT(values); i++) values[i] = 1;
    return values;
}

static graph *unary(encoding in, pnn_shape shape, encoding out, const char *text) {
    graph *g = new_graph(0);
    output(g, node(g, out, OPERANDS(input(g, in, shape)), "%s", text));
    return g;
}

TEST(same_padding_is_never_negative) {
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SHAPE(1, 17, 18, 7));
    tensor filter = constant(g, FLOAT32, SHAPE(16, 3, 3, 7), ones());
    output(g, node(g, FLOAT32, OPERANDS(x, filter), "convolution strides=10,10 padding=same"));
    float answer[2 * 2 * 16];
    for (size_t i = 0; i < COUNT(answer); i++) answer[i] = 63;
    CHECK_ANSWER(g, ones(), SHAPE(1, 2, 2, 16), answer);
}

TEST(each_axis_of_a_depthwise_kernel_is_padded_on_its_own) {
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SHAPE(1, 8, 8, 2));
    tensor filter = constant(g, FLOAT32, SHAPE(1, 3, 1, 2), ones());
    output(g,
           node(g, FLOAT32, OPERANDS(x, filter), "depthwise_convolution strides=2,2 padding=same"));
    float answer[4 * 4 * 2];
    for (size_t i = 0; i < COUNT(answer); i++) answer[i] = i / 8 < 3 ? 3 : 2;
    CHECK_ANSWER(g, ones(), SHAPE(1, 4, 4, 2), answer);
}

/* Four products of 255 and 127 make 129,540. The bias leaves the last 7 of that. */
TEST(sum_of_the_largest_products_does_not_saturate) {
    graph *g = new_graph(0);
    tensor x = input(g, UINT8(1, 0), SHAPE(1, 4));
    tensor weights = constant(g, UINT8(1, 128), SHAPE(1, 4), ARRAY(uint8_t, 255, 255, 255, 255));
    output(g, node(g, UINT8(1, 0), OPERANDS(x, weights, INDEXES(g, -129533)), "fully_connected"));
    CHECK_ANSWER(g, ARRAY(uint8_t, 255, 255, 255, 255), SHAPE(1, 1), ARRAY(uint8_t, 7));

    g = new_graph(0);
    x = input(g, INT8(1, -128), SHAPE(1, 1, 1, 4));
    weights = constant(g, INT8(1, 0), SHAPE(1, 1, 1, 4), ARRAY(int8_t, 127, 127, 127, 127));
    output(g, node(g, INT8(1, 0), OPERANDS(x, weights, INDEXES(g, -129533)), "convolution"));
    CHECK_ANSWER(g, ARRAY(int8_t, 127, 127, 127, 127), SHAPE(1, 1, 1, 1), ARRAY(int8_t, 7));
}

TEST(border_is_padded_with_the_zero_point) {
    int8_t given[5 * 6 * 2], answer[5 * 6 * 2];
    memset(given, -128, sizeof given);
    for (size_t i = 0; i < COUNT(answer); i++) answer[i] = i % 2 ? -9 : 42;
    for (int depthwise = 0; depthwise < 2; depthwise++) {
        graph *g = new_graph(0);
        tensor x = input(g, INT8(1, -128), SHAPE(1, 5, 6, 2));
        tensor filter = random_constant(g, INT8(1, 0), SHAPE(depthwise ? 1 : 2, 3, 3, 2));
        output(g, node(g, INT8(1, 0), OPERANDS(x, filter, INDEXES(g, 42, -9)),
                       "%sconvolution padding=same", depthwise ? "depthwise_" : ""));
        CHECK_ANSWER(g, given, SHAPE(1, 5, 6, 2), answer);
    }
}

TEST(each_row_of_fully_connected_weights_has_its_own_scale) {
    graph *g = new_graph(0);
    tensor x = input(g, INT8(1, 0), SHAPE(1, 2));
    pnn_quantization rows = {2, 0, ARRAY(float, 0.01F, 0.1F), ARRAY(int32_t, 0, 0)};
    tensor weights =
        quantized_constant(g, PNN_INT8, SHAPE(2, 2), rows, ARRAY(int8_t, 10, 20, 10, 20));
    output(g, node(g, INT8(1, 0), OPERANDS(x, weights), "fully_connected"));
    CHECK_ANSWER(g, ARRAY(int8_t, 30, 40), SHAPE(1, 2), ARRAY(int8_t, 11, 110));
}

/* At a quarter, rounding twice takes 5 to 2.5, 3, 1.5 and 2, where rounding once gives 1. */
TEST(roundings_differ_as_defined) {
    static const int8_t given[] = {1, 2, 5, 6, -1, -2, -3, -6};
    static const char *const roundings[] = {"twice", "once"};
    static const int8_t answers[][8] = {{1, 1, 2, 2, 0, -1, -1, -2}, {0, 1, 1, 2, 0, -1, -1, -2}};
    for (size_t i = 0; i < COUNT(roundings); i++) {
        graph *g = new_graph(0);
        tensor x = input(g, INT8(1, 0), SHAPE(8, 1));
        tensor one = constant(g, INT8(1, 0), SHAPE(1, 1), ARRAY(int8_t, 1));
        output(g,
               node(g, INT8(4, 0), OPERANDS(x, one), "fully_connected rounding=%s", roundings[i]));
        CHECK_ANSWER(g, given, SHAPE(8, 1), answers[i]);
    }
}

TEST(average_of_a_large_window_does_not_overflow) {
    uint8_t given[17 * 17];
    memset(given, 255, sizeof given);
    graph *g = unary(UINT8(1, 0), SHAPE(1, 17, 17, 1), UINT8(1, 0), "average_pool window=17,17");
    CHECK_ANSWER(g, given, SHAPE(1, 1, 1, 1), ARRAY(uint8_t, 255));
}

TEST(pools_leave_the_padding_out) {
    static const float given[] = {-2, -4, -9};
    graph *g = unary(FLOAT32, SHAPE(1, 1, 3, 1), FLOAT32, "average_pool window=3,3 padding=same");
    CHECK_ANSWER(g, given, SHAPE(1, 1, 3, 1), ARRAY(float, -3, -5, -6.5F));
    g = unary(FLOAT32, SHAPE(1, 1, 3, 1), FLOAT32, "max_pool window=3,3 padding=same");
    CHECK_ANSWER(g, given, SHAPE(1, 1, 3, 1), ARRAY(float, -2, -2, -4));
}

TEST(mean_beyond_the_outputs_range_saturates) {
    int8_t given[128];
    memset(given, 2, sizeof given);
    graph *g = new_graph(0);
    tensor x = input(g, INT8(1, 0), SHAPE(1, 128));
    output(g, node(g, INT8(1.0F / 128, 0), OPERANDS(x, INDEXES(g, 1)), "mean"));
    CHECK_ANSWER(g, given, SHAPE(1), ARRAY(int8_t, 127));
}

TEST(broadcast_keeps_the_order_of_the_operands) {
    static const struct {
        const char *name;
        bool broadcast_first;
        float answer[4];
    } cases[] = {{"subtract", false, {-7, -14, -4, -8}},
                 {"subtract", true, {7, 14, 4, 8}},
                 {"divide", false, {0.125F, 0.125F, 0.5F, 0.5F}},
                 {"divide", true, {8, 8, 2, 2}}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        graph *g = new_graph(0);
        tensor x = input(g, FLOAT32, SHAPE(2, 2));
        tensor row = constant(g, FLOAT32, SHAPE(2), ARRAY(float, 8, 16));
        operands both = cases[i].broadcast_first ? OPERANDS(row, x) : OPERANDS(x, row);
        output(g, node(g, FLOAT32, both, "%s", cases[i].name));
        CHECK_ANSWER(g, ARRAY(float, 1, 2, 4, 8), SHAPE(2, 2), cases[i].answer);
    }
}

TEST(resizes_place_their_pixels_as_defined) {
    static const struct {
        const char *text;
        float answer[2];
    } cases[] = {{"resize_nearest coordinates=half_pixel", {10, 30}},
                 {"resize_nearest coordinates=asymmetric", {10, 20}},
                 {"resize_nearest coordinates=align_corners", {10, 30}},
                 {"resize_bilinear coordinates=half_pixel", {12.5F, 27.5F}},
                 {"resize_bilinear coordinates=asymmetric", {10, 25}},
                 {"resize_bilinear coordinates=align_corners", {10, 30}}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        graph *g = new_graph(0);
        tensor x = input(g, FLOAT32, SHAPE(1, 1, 3, 1));
        output(g, node(g, FLOAT32, OPERANDS(x, INDEXES(g, 1, 2)), "%s", cases[i].text));
        CHECK_ANSWER(g, ARRAY(float, 10, 20, 30), SHAPE(1, 1, 2, 1), cases[i].answer);
    }
}

TEST(softmax_of_large_values_does_not_overflow) {
    graph *g = unary(FLOAT32, SHAPE(1, 3), FLOAT32, "softmax");
    CHECK_ANSWER(g, ARRAY(float, 1000, -1000, 1000), SHAPE(1, 3), ARRAY(float, 0.5F, 0, 0.5F));
}

TEST(quantize_rounds_halves_away_from_zero_and_saturates) {
    graph *g = unary(FLOAT32, SHAPE(6), INT8(0.5F, 10), "quantize");
    CHECK_ANSWER(g, ARRAY(float, 0.25F, -0.25F, 1.25F, 0.24999999F, 1e20F, -1e20F), SHAPE(6),
                 ARRAY(int8_t, 11, 9, 13, 10, 127, -128));
}

TEST(pad_fills_with_real_zero) {
    graph *g = new_graph(0);
    tensor x = input(g, UINT8(1, 77), SHAPE(2));
    output(g, node(g, x.encoding, OPERANDS(x, AMOUNTS(g, 1, 2)), "pad"));
    CHECK_ANSWER(g, ARRAY(uint8_t, 1, 2), SHAPE(5), ARRAY(uint8_t, 77, 1, 2, 77, 77));
}
