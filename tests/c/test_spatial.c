/* Pools and resizes. */
#include "support/support.h"

TEST(pools_match) {
    const struct {
        pnn_shape image;
        const char *attributes;
    } cases[] = {
        {SHAPE(1, 1, 1, 1), "window=1,1"},
        {SHAPE(1, 8, 10, 16), "window=2,2 strides=2,2"},
        {SHAPE(2, 7, 9, 3), "window=2,2 strides=2,2 padding=same"},
        {SHAPE(1, 9, 8, 19), "window=3,3 strides=2,2 padding=same minimum=0"},
        {SHAPE(1, 6, 7, 33), "window=3,3 padding=same minimum=-0.25 maximum=0.5"},
        {SHAPE(1, 5, 6, 7), "window=3,2 strides=1,2 pads=2,1,1,0"},
        {SHAPE(1, 2, 3, 9), "window=5,7 padding=same"},
        {SHAPE(1, 11, 12, 1), "window=1,2 strides=4,5"},
        {SHAPE(1, 7, 7, 70), "window=7,7"},
        {SHAPE(3, 25, 5, 15), "window=25,5 strides=25,5"},
        {SHAPE(1, 33, 33, 17), "window=33,33"}, /* The sum passes 16 bits. */
        {SHAPE(2, 41, 43, 44), "window=3,3 strides=2,2 padding=same"},
        {SHAPE(1, 7, 7, 4099), "window=7,7"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        for (size_t t = 0; t < COUNT(kernel_types); t++) {
            graph *g = new_graph(i);
            tensor x = input(g, random_encoding(g, kernel_types[t]), cases[i].image);
            output(g, node(g, x.encoding, OPERANDS(x), "average_pool %s", cases[i].attributes));
            output(g, node(g, x.encoding, OPERANDS(x), "max_pool %s", cases[i].attributes));
            CHECK_KERNELS(g);
        }
    }
}

TEST(int16_pools_match) {
    const struct {
        pnn_shape image;
        const char *attributes;
    } cases[] = {
        {SHAPE(2, 7, 9, 3), "window=2,2 strides=2,2 padding=same"},
        {SHAPE(1, 6, 7, 19), "window=3,3 padding=same minimum=-0.25 maximum=0.5"},
        {SHAPE(2, 25, 5, 64), "window=25,5 minimum=0"},
        {SHAPE(1, 255, 258, 1), "window=255,257"}, /* The largest sums that fit in 32 bits. */
        {SHAPE(1, 257, 257, 1), "window=257,257"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        graph *g = new_graph(i);
        tensor x = input(g, (encoding){PNN_INT16, 1e-4F, 0}, cases[i].image);
        output(g, node(g, x.encoding, OPERANDS(x), "average_pool %s", cases[i].attributes));
        output(g, node(g, x.encoding, OPERANDS(x), "max_pool %s", cases[i].attributes));
        CHECK_KERNELS(g);
    }
}

TEST(pools_with_one_window_match_in_any_layout) {
    const struct {
        pnn_shape image;
        const char *attributes;
    } cases[] = {
        {SHAPE(2, 5, 6, 17), "window=5,6 maximum=0.1"},
        {SHAPE(3, 5, 6, 3), "window=4,4 strides=4,4"},
        {SHAPE(3, 5, 1, 1), "window=5,1"},
        {SHAPE(3, 2, 2, 1), "window=1,1 strides=2,2"},
        {SHAPE(2, 4, 9, 1), "window=4,8 strides=9,9 pads=1,2,0,0"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        for (size_t t = 0; t < COUNT(kernel_types); t++) {
            graph *g = new_graph(i);
            tensor x = input(g, random_encoding(g, kernel_types[t]), cases[i].image);
            output(g, node(g, x.encoding, OPERANDS(x), "average_pool %s", cases[i].attributes));
            output(g, node(g, x.encoding, OPERANDS(x), "max_pool %s", cases[i].attributes));
            CHECK_KERNELS(g, .random_layouts = true);
        }
    }
}

TEST(resizes_match) {
    static const char *const coordinates[] = {"asymmetric", "align_corners", "half_pixel"};
    const struct {
        pnn_shape image;
        int32_t size[2];
    } cases[] = {
        {SHAPE(1, 1, 1, 1), {1, 1}},    {SHAPE(1, 1, 1, 17), {5, 4}},
        {SHAPE(1, 6, 5, 9), {1, 1}},    {SHAPE(1, 4, 5, 8), {4, 5}},
        {SHAPE(2, 3, 4, 16), {6, 8}},   {SHAPE(1, 5, 7, 3), {13, 9}},
        {SHAPE(1, 12, 17, 1), {5, 40}}, {SHAPE(2, 11, 9, 35), {4, 7}},
        {SHAPE(1, 9, 9, 21), {65, 67}},
    };
    for (size_t i = 0; i < COUNT(cases) * COUNT(coordinates); i++) {
        const char *mapping = coordinates[i % COUNT(coordinates)];
        for (size_t t = 0; t < COUNT(kernel_types); t++) {
            graph *g = new_graph(i);
            size_t row = i / COUNT(coordinates);
            tensor x = input(g, random_encoding(g, kernel_types[t]), cases[row].image);
            operands both = OPERANDS(x, constant(g, INT32, SHAPE(2), cases[row].size));
            output(g, node(g, x.encoding, both, "resize_bilinear coordinates=%s", mapping));
            output(g, node(g, x.encoding, both, "resize_nearest coordinates=%s", mapping));
            CHECK_KERNELS(g);
        }
    }
}
