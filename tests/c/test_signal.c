/* The cpu steps of `fourier` and `complex_abs`. */
#include <float.h>
#include <math.h>

#include "support/support.h"

#define COMPLEX64 PLAIN(PNN_COMPLEX64)

static tensor transform(graph *g, tensor x, int32_t length, const char *attributes) {
    return node(g, COMPLEX64, OPERANDS(x, INDEXES(g, length)), "fourier %s", attributes);
}

/* As floats, so that they are compared with a tolerance. */
static void output_parts(graph *g, tensor x) {
    output(g, node(g, FLOAT32, OPERANDS(x), "real_part"));
    output(g, node(g, FLOAT32, OPERANDS(x), "imaginary_part"));
}

TEST(fourier_matches_at_every_short_length) {
    for (int32_t length = 1; length <= 50; length++) {
        graph *g = new_graph((uint64_t)length);
        pnn_shape shape = SHAPE(1 + length % 9, random_between(&g->random, 1, length + 2));
        tensor spectrum = transform(g, input(g, FLOAT32, shape), length, "one_sided=1");
        output_parts(g, spectrum);
        output_parts(g, transform(g, spectrum, length, "inverse=1"));
        CHECK_KERNELS(g, .backends = "cpu,reference");
    }
}

TEST(fourier_matches_along_any_axis) {
    const struct {
        pnn_shape shape;
        int32_t length;
        const char *attributes;
    } cases[] = {
        {SHAPE(2, 512), 512, "one_sided=1"},
        {SHAPE(2, 399), 400, "one_sided=1 inverse=1"},
        {SHAPE(101), 101, ""},
        {SHAPE(2, 6, 3), 8, "axis=1 one_sided=1"},
        {SHAPE(12, 5), 10, "axis=0"},
        {SHAPE(700, 16), 16, "one_sided=1"},
        {SHAPE(3, 1, 700), 1, "axis=1"},
        {SHAPE(3, 0), 4, "one_sided=1"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        graph *g = new_graph(i);
        tensor x = input(g, FLOAT32, cases[i].shape);
        tensor spectrum = transform(g, x, cases[i].length, cases[i].attributes);
        output_parts(g, transform(g, spectrum, cases[i].length, cases[i].attributes));
        CHECK_KERNELS(g, .backends = "cpu,reference", .floor = (float)cases[i].length);
    }
}

TEST(inverse_fourier_undoes_the_forward_one) {
    const float given[] = {3, -1, 4, 1, -5, 9};
    graph *g = new_graph(0);
    tensor spectrum = transform(g, input(g, FLOAT32, SHAPE(6)), 6, "");
    output(g, node(g, FLOAT32, OPERANDS(transform(g, spectrum, 6, "inverse=1")), "real_part"));
    CHECK_KERNELS(g, .backends = "cpu,reference", .given = given, .shape = SHAPE(6),
                  .answer = given);
}

/* The input is any bits, so it has every exponent, and NaN. */
TEST(complex_abs_matches) {
    const int64_t lengths[] = {1, 3, 8, 17, 257, 70001};
    for (size_t i = 0; i < COUNT(lengths); i++) {
        graph *g = new_graph(i);
        output(g,
               node(g, FLOAT32, OPERANDS(input(g, COMPLEX64, SHAPE(lengths[i]))), "complex_abs"));
        CHECK_KERNELS(g, .floor = 1e-30F);
    }
}

TEST(complex_abs_neither_overflows_nor_vanishes) {
    const float given[][2] = {{3e30F, -4e30F}, {-3e-30F, 4e-30F}, {0, -0.0F},
                              {-FLT_MAX, 1},   {NAN, -INFINITY},  {1, NAN}};
    graph *g = new_graph(0);
    output(g, node(g, FLOAT32, OPERANDS(input(g, COMPLEX64, SHAPE(6))), "complex_abs"));
    CHECK_KERNELS(g, .floor = FLT_MIN, .given = given, .shape = SHAPE(6),
                  .answer = ARRAY(float, 5e30F, 5e-30F, 0, FLT_MAX, INFINITY, NAN));
}
