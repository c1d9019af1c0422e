/* Operators that only move elements. */
#include "support/support.h"

static const pnn_type types[] = {PNN_FLOAT32, PNN_INT8, PNN_UINT8, PNN_INT16, PNN_INT64};

TEST(pad_matches) {
    const struct {
        pnn_shape shape;
        int32_t amounts[2 * PNN_MAX_RANK];
    } cases[] = {
        {SHAPE(1), {2, 3}},
        {SHAPE(3, 5), {0}},
        {SHAPE(2, 0), {0, 1, 1, 2}},
        {SHAPE(1, 6, 7, 3), {0, 0, 1, 2, 0, 1, 0, 0}},
        {SHAPE(1, 4, 5, 24), {0, 0, 0, 0, 0, 0, 0, 4}},
        {SHAPE(2, 3, 4, 5), {1, 2, 0, 0, 3, 0, 7, 9}},
        {SHAPE(2, 1, 2, 1, 2, 1, 2, 3), {1, 0, 0, 1, 0, 0, 1, 1, 0, 0, 0, 1, 1, 0, 0, 0}},
        {SHAPE(1, 60, 61, 23), {0, 0, 1, 1, 2, 0, 0, 5}},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        for (size_t t = 0; t < COUNT(types); t++) {
            graph *g = new_graph(i);
            tensor x = input(g, random_encoding(g, types[t]), cases[i].shape);
            tensor amounts = constant(g, INT32, SHAPE(cases[i].shape.rank, 2), cases[i].amounts);
            output(g, node(g, x.encoding, OPERANDS(x, amounts), "pad"));
            CHECK_KERNELS(g, .floor = 1e-30F);
        }
    }
}

TEST(concatenate_matches) {
    const struct {
        int axis;
        size_t count;
        pnn_shape parts[3];
    } cases[] = {
        {0, 1, {SHAPE(5)}},
        {0, 2, {SHAPE(1, 7), SHAPE(3, 7)}},
        {1, 2, {SHAPE(1, 12, 16), SHAPE(1, 5, 16)}},
        {-1, 3, {SHAPE(2, 3, 4, 1), SHAPE(2, 3, 4, 17), SHAPE(2, 3, 4, 3)}},
        {1, 3, {SHAPE(3, 2, 5), SHAPE(3, 0, 5), SHAPE(3, 1, 5)}},
        {3, 2, {SHAPE(1, 50, 51, 33), SHAPE(1, 50, 51, 20)}},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        for (size_t t = 0; t < COUNT(types); t++) {
            graph *g = new_graph(i);
            encoding form = random_encoding(g, types[t]);
            tensor parts[3];
            for (size_t p = 0; p < cases[i].count; p++)
                parts[p] = input(g, form, cases[i].parts[p]);
            operands all = {parts, cases[i].count};
            output(g, node(g, form, all, "concatenate axis=%d", cases[i].axis));
            CHECK_KERNELS(g, .floor = 1e-30F);
        }
    }
}

TEST(concatenate_takes_computed_constant_and_repeated_parts) {
    for (int axis = 0; axis < 2; axis++) {
        graph *g = new_graph(1);
        tensor x = input(g, FLOAT32, SHAPE(3, 5));
        tensor y = node(g, FLOAT32, OPERANDS(x), "tanh");
        tensor fixed = random_constant(g, FLOAT32, SHAPE(3, 5));
        output(g, node(g, FLOAT32, OPERANDS(y, fixed, x, y), "concatenate axis=%d", axis));
        CHECK_KERNELS(g);
    }
}
