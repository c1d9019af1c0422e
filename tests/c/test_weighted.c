/* What the weighted operators define beyond the forms that TFLite files have. */
#include "support/support.h"

#define FLOATS(...) ARRAY(float, __VA_ARGS__)

static void check_result(graph *g, const void *given, pnn_shape shape, const void *answer) {
    check_graph(&(check){.subject = g,
                         .backends = "cpu,reference",
                         .given = given,
                         .shape = shape,
                         .answer = answer});
}

TEST(uint8_times_int8_gives_the_int32_sum) {
    graph *g = new_graph(0);
    tensor x = input(g, PLAIN(PNN_UINT8), SHAPE(1, 4));
    tensor w = constant(g, PLAIN(PNN_INT8), SHAPE(1, 4), ARRAY(int8_t, 127, 127, 127, 127));
    output(g, node(g, INT32, OPERANDS(x, w), "fully_connected"));
    check_result(g, ARRAY(uint8_t, 255, 255, 255, 255), SHAPE(1, 1), ARRAY(int32_t, 129540));
}

TEST(transposed_convolution_without_a_shape_is_cropped_by_its_pads) {
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SHAPE(1, 1, 3, 1));
    tensor w = constant(g, FLOAT32, SHAPE(1, 1, 2, 1), FLOATS(1, 10));
    output(g, node(g, FLOAT32, OPERANDS(x, w),
                   "transposed_convolution strides=1,2 dilations=1,3 pads=0,1,0,2"));
    check_result(g, FLOATS(1, 2, 3), SHAPE(1, 1, 5, 1), FLOATS(0, 2, 10, 3, 20));
}

TEST(transposed_convolution_has_groups) {
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SHAPE(1, 1, 1, 2));
    tensor w = constant(g, FLOAT32, SHAPE(2, 1, 2, 1), FLOATS(1, 2, 3, 4));
    output(g, node(g, FLOAT32, OPERANDS(x, w), "transposed_convolution groups=2"));
    check_result(g, FLOATS(1, 10), SHAPE(1, 1, 2, 2), FLOATS(1, 30, 2, 40));
}

TEST(volume_is_padded_on_each_side_as_stated) {
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SHAPE(1, 1, 1, 1, 1));
    tensor w = constant(g, FLOAT32, SHAPE(1, 1, 1, 1, 1), FLOATS(2));
    output(g, node(g, FLOAT32, OPERANDS(x, w), "convolution_3d pads=1,0,0,0,0,1"));
    check_result(g, FLOATS(3), SHAPE(1, 2, 1, 2, 1), FLOATS(0, 0, 6, 0));
}

TEST(float_input_meets_integer_weights_unrounded) {
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SHAPE(1, 2));
    tensor w = constant(g, UINT8(0.5F, 100), SHAPE(1, 2), ARRAY(uint8_t, 100, 108));
    output(g, node(g, FLOAT32, OPERANDS(x, w), "fully_connected"));
    check_result(g, FLOATS(1000, 0.25F), SHAPE(1, 1), FLOATS(1));
}

TEST(each_block_of_weights_has_its_scale) {
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SHAPE(1, 4));
    tensor w = constant(g, PLAIN(PNN_INT8), SHAPE(2, 4), ARRAY(int8_t, 1, 1, 1, 1, 1, 0, 0, -1));
    tensor scales = constant(g, FLOAT32, SHAPE(2, 2), FLOATS(1, 10, 100, 1000));
    output(g, node(g, FLOAT32, OPERANDS(x, w, {0}, scales), "fully_connected"));
    check_result(g, FLOATS(1, 2, 3, 4), SHAPE(1, 2), FLOATS(73, -3900));
}

TEST(matrix_product_has_a_bias_and_a_clamp) {
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SHAPE(2, 2));
    tensor bias = constant(g, FLOAT32, SHAPE(2), FLOATS(-12, 100));
    output(g, node(g, FLOAT32, OPERANDS(x, x, bias), "matrix_multiply transpose_left=1 minimum=0"));
    check_result(g, FLOATS(1, 2, 3, 4), SHAPE(2, 2), FLOATS(0, 114, 2, 120));
}

/* A layout with padded rows must not add the padding to an image's range. */
TEST(dynamic_range_image_is_the_same_in_any_layout) {
    for (uint64_t seed = 0; seed < 4; seed++) {
        graph *g = new_graph(seed);
        tensor x = input(g, FLOAT32, SHAPE(2, 4, 5, 3));
        tensor w = random_constant(g, INT8(0.01F, 0), SHAPE(5, 3, 2, 3));
        output(g, node(g, FLOAT32, OPERANDS(x, w), "convolution padding=same input_quantization=%d",
                       (int)(1 + seed % 2)));
        CHECK_KERNELS(g, .backends = "cpu,reference", .random_layouts = true);
    }
}
