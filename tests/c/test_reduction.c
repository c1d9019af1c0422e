/* Reductions over axes, and normalisations of rows. */
#include <math.h>

#include "support/support.h"

static const pnn_type types[] = {PNN_FLOAT32, PNN_INT8, PNN_UINT8, PNN_INT16};

static encoding any_encoding(graph *g, pnn_type type) {
    if (type != PNN_INT16) return random_encoding(g, type);
    return (encoding){type, random_real(&g->random, 1e-4F, 3e-4F), 0};
}

static void check_reductions(pnn_type type, pnn_shape shape, int64_t count, const int32_t *list) {
    static uint64_t seed;
    graph *g = new_graph(seed++);
    tensor x = input(g, any_encoding(g, type), shape);
    operands both = OPERANDS(x, constant(g, INT32, SHAPE(count), list));
    encoding finer = any_encoding(g, type), coarser = any_encoding(g, type);
    finer.scale /= 3;
    coarser.scale *= 9;
    output(g, node(g, finer, both, "mean keep_dims=1"));
    output(g, node(g, coarser, both, "reduce_sum"));
    output(g, node(g, x.encoding, both, "reduce_max"));
    output(g, node(g, x.encoding, both, "reduce_min"));
    /* A sum's rounding errors grow with its terms. */
    CHECK_KERNELS(g, .floor = sqrtf((float)pnn_shape_elements(&shape)) / 10 + 1);
}

TEST(reductions_match) {
    const struct {
        pnn_shape shape;
        int64_t axis_count;
        int32_t axes[4];
    } cases[] = {
        {SHAPE(1), 1, {0}},
        {SHAPE(3, 5), 0, {0}},
        {SHAPE(1, 7, 7, 40), 2, {1, 2}},
        {SHAPE(3, 5, 4, 19), 2, {2, 1}},
        {SHAPE(2, 1, 1, 3), 2, {1, 2}},
        {SHAPE(2, 3, 37), 1, {-1}},
        {SHAPE(70, 3), 1, {1}},
        {SHAPE(9, 33), 1, {0}},
        {SHAPE(2, 6, 5, 7), 2, {1, -3}},
        {SHAPE(2, 3, 4, 5), 4, {0, 1, 2, 3}},
        {SHAPE(3, 2, 5, 11), 2, {0, 2}},
        {SHAPE(2, 3, 2, 3, 2, 9), 3, {1, 3, 5}},
        {SHAPE(1, 40, 41, 3), 2, {1, 2}},
        {SHAPE(2, 3, 3, 131), 2, {1, 2}},
        {SHAPE(3, 0, 5), 1, {1}},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        for (size_t t = 0; t < COUNT(types); t++)
            check_reductions(types[t], cases[i].shape, cases[i].axis_count, cases[i].axes);
}

TEST(reductions_that_a_pool_divides_match) {
    check_reductions(PNN_FLOAT32, SHAPE(700, 450), 1, ARRAY(int32_t, 1));
    check_reductions(PNN_INT8, SHAPE(150, 2053), 1, ARRAY(int32_t, 0));
}

TEST(int16_mean_whose_sum_passes_32_bits_is_right) {
    static int16_t given[70000];
    for (size_t i = 0; i < COUNT(given); i++) given[i] = 32000;
    graph *g = new_graph(0);
    tensor x = input(g, (encoding){PNN_INT16, 1, 0}, SHAPE(COUNT(given)));
    output(g, node(g, x.encoding, OPERANDS(x, INDEXES(g, 0)), "mean keep_dims=1"));
    CHECK_ANSWER(g, given, SHAPE(1), ARRAY(int16_t, 32000));
}

TEST(places_of_extremes_match) {
    const struct {
        pnn_shape shape;
        int32_t axis;
    } cases[] = {{SHAPE(1), 0},        {SHAPE(70, 3), 1},   {SHAPE(3, 16), -1},
                 {SHAPE(2, 1001), 1},  {SHAPE(5, 1, 4), 1}, {SHAPE(1, 300, 17), 1},
                 {SHAPE(2, 9, 70), 1}, {SHAPE(9, 3), 0},    {SHAPE(2, 77, 1), 1}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        for (size_t t = 0; t < COUNT(types); t++) {
            graph *g = new_graph(i);
            tensor x = input(g, any_encoding(g, types[t]), cases[i].shape);
            operands both = OPERANDS(x, INDEXES(g, cases[i].axis));
            output(g, node(g, INT32, both, "arg_max"));
            output(g, node(g, PLAIN(PNN_INT64), both, "arg_min keep_dims=1"));
            CHECK_KERNELS(g, .extreme = INFINITY);
        }
    }
}

TEST(extremes_pass_over_nan_and_take_the_first_of_equals) {
    static const float given[] = {NAN, -0.0F, -3, NAN, 0, -3, -1, -1, -1, 0, NAN};
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SHAPE(COUNT(given)));
    output(g, node(g, INT32, OPERANDS(x, INDEXES(g, 0)), "arg_max keep_dims=1"));
    CHECK_ANSWER(g, given, SHAPE(1), ARRAY(int32_t, 1));
    g = new_graph(0);
    x = input(g, FLOAT32, SHAPE(COUNT(given)));
    output(g, node(g, FLOAT32, OPERANDS(x, INDEXES(g, 0)), "reduce_min keep_dims=1"));
    CHECK_ANSWER(g, given, SHAPE(1), ARRAY(float, -3));
}

/* No TFLite file reaches these types. */
TEST(uint64_and_float64_keep_their_range) {
    static const uint64_t integers[] = {UINT64_MAX - 7, 2};
    static const struct {
        const char *text;
        uint64_t answer;
    } cases[] = {{"reduce_max", UINT64_MAX - 7}, {"reduce_min", 2}, {"mean", UINT64_MAX / 2 - 2}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        graph *g = new_graph(0);
        tensor x = input(g, PLAIN(PNN_UINT64), SHAPE(2));
        output(g, node(g, x.encoding, OPERANDS(x, INDEXES(g, 0)), "%s", cases[i].text));
        check_graph(&(check){.subject = g,
                             .backends = "cpu,reference",
                             .given = integers,
                             .answer = &cases[i].answer});
    }
    graph *g = new_graph(0);
    tensor x = input(g, PLAIN(PNN_FLOAT64), SHAPE(2));
    output(g, node(g, x.encoding, OPERANDS(x, INDEXES(g, 0)), "reduce_sum"));
    check_graph(&(check){.subject = g,
                         .backends = "cpu,reference",
                         .given = ARRAY(double, 0x1p500, 0x1p460),
                         .answer = ARRAY(double, 0x1p500 + 0x1p460)});
}

static const pnn_shape rows[] = {{1, {1}},       {2, {5, 1}},    {2, {7, 2}},
                                 {3, {4, 5, 3}}, {2, {3, 8}},    {2, {2, 17}},
                                 {2, {1, 1001}}, {2, {900, 21}}, {1, {40001}}};

TEST(softmax_to_int16_matches) {
    for (size_t i = 0; i < COUNT(rows); i++) {
        graph *g = new_graph(i);
        tensor bytes = input(g, random_encoding(g, i % 2 ? PNN_INT8 : PNN_UINT8), rows[i]);
        tensor words = input(g, any_encoding(g, PNN_INT16), rows[i]);
        encoding fraction = {PNN_INT16, 0x1p-15F, 0};
        output(g, node(g, (encoding){PNN_INT16, 0x1p-16F, INT16_MIN}, OPERANDS(bytes), "softmax"));
        output(g, node(g, fraction, OPERANDS(words), "softmax"));
        output(g, node(g, fraction, OPERANDS(words), "softmax beta=%s", i % 2 ? "1e6" : "0"));
        CHECK_KERNELS(g);
    }
}

TEST(log_softmax_and_l2_normalize_match) {
    for (size_t i = 0; i < COUNT(rows); i++) {
        for (size_t t = 0; t < COUNT(kernel_types); t++) {
            graph *g = new_graph(i);
            tensor x = input(g, random_encoding(g, kernel_types[t]), rows[i]);
            const encoding logarithms[] = {FLOAT32, INT8(0x1p-4F, 127), UINT8(0x1p-4F, 255)};
            const encoding fractions[] = {FLOAT32, INT8(0x1p-7F, 0), UINT8(0x1p-7F, 128)};
            output(g, node(g, logarithms[t], OPERANDS(x), "log_softmax"));
            output(g, node(g, fractions[t], OPERANDS(x), "l2_normalize"));
            CHECK_KERNELS(g, .magnitude = 8, .extreme = 1e10F);
        }
    }
}
