/* What the builder makes, and what it and the verifier refuse. */
#include <math.h>
#include <string.h>

#include "support/support.h"

static pnn_status try_graph(graph *g) {
    pnn_model *model;
    pnn_status status = try_finish(g, &model, why());
    if (status != PNN_OK) assert_null(model);
    pnn_model_release(model);
    return status;
}

/* One node on float inputs of these shapes, and perhaps a last operand of indexes. */
typedef struct bad_node {
    const char *text;
    pnn_shape shapes[3];
    const char *message;
    int64_t index_count;
    int32_t indexes[2];
} bad_node;

static void check_refusals(const bad_node *cases, size_t count) {
    for (const bad_node *bad = cases; bad < cases + count; bad++) {
        graph *g = new_graph(0);
        tensor inputs[4];
        size_t given = 0;
        for (; given < COUNT(bad->shapes) && bad->shapes[given].rank; given++) {
            inputs[given] = input(g, FLOAT32, bad->shapes[given]);
        }
        if (bad->index_count)
            inputs[given++] = constant(g, INT32, SHAPE(bad->index_count), bad->indexes);
        output(g, node(g, FLOAT32, (operands){inputs, given}, "%s", bad->text));
        pnn_status status = try_graph(g);
        if (status == PNN_OK) FAIL("case %td (%s) was accepted", bad - cases, bad->text);
        ASSERT_FAILS(status, PNN_BAD_MODEL, "node 0", bad->message);
    }
}

TEST(wrong_operator_attribute_or_operand_count_is_named) {
    const pnn_shape image = SHAPE(1, 4, 4, 3);
    const bad_node cases[] = {
        {"levitate", {image}, .message = "no operator 'levitate'"},
        {"tanh axis=1", {image}, .message = "no attribute 'axis'"},
        {"softmax beta=1 beta=2", {image}, .message = "'beta' is given twice"},
        {"clamp minimum=nan", {image}, .message = "'minimum' is not a number"},
        {"max_pool window=2", {image}, .message = "'window' needs 2 integers"},
        {"max_pool window=2,2 strides=1,0", {image}, .message = "'strides' is 0"},
        {"max_pool window=2,2 pads=0,-1,0,0", {image}, .message = "'pads' is -1"},
        {"max_pool window=2,2 padding=7", {image}, .message = "'padding' is 7"},
        {"add", {image}, .message = "input 1 is missing"},
        {"tanh", {image, image}, .message = "2 inputs"},
    };
    check_refusals(cases, COUNT(cases));
}

TEST(shapes_that_do_not_fit_the_operator_are_named) {
    const pnn_shape image = SHAPE(1, 4, 4, 3);
    const bad_node cases[] = {
        {"add", {SHAPE(2, 3), SHAPE(4)}, .message = "[2, 3]"},
        {"convolution", {SHAPE(4, 4, 3), SHAPE(8, 1, 1, 3)}, .message = "rank"},
        {"convolution", {image, SHAPE(8, 1, 1, 2)}, .message = "filter [8, 1, 1, 2]"},
        {"convolution", {image, SHAPE(8, 1, 1, 3), SHAPE(7)}, .message = "bias"},
        {"depthwise_convolution", {image, SHAPE(1, 1, 1, 4)}, .message = "filter [1, 1, 1, 4]"},
        {"fully_connected", {SHAPE(2, 5), SHAPE(3, 4)}, .message = "[2, 5]"},
        {"concatenate axis=2", {SHAPE(2, 3)}, .message = "axis 2"},
        {"concatenate axis=0", {SHAPE(2, 3), SHAPE(2, 4)}, .message = "[2, 4]"},
        {"mean", {image}, "axis 4", 1, {4}},
        {"reshape", {image}, "[1, 4, 4, 3]", 2, {5, -1}},
        {"reshape", {image}, "cannot be reshaped", 2, {-1, -1}},
        {"resize_nearest", {image}, "cannot resize", 2, {-3, 2}},
        {"resize_bilinear", {image}, "a height and a width", 1, {2}},
        {"pad", {image}, "amounts", 2, {1, 1}},
        {"max_pool window=2,2 pads=2,0,0,0", {image}, .message = "window with no input"},
        {"convolution", {image, SHAPE(8, 0, 1, 3)}, .message = "no taps"},
    };
    check_refusals(cases, COUNT(cases));
}

static pnn_status try_input(encoding form, pnn_shape shape) {
    graph *g = new_graph(0);
    output(g, input(g, form, shape));
    return try_graph(g);
}

static pnn_status try_constant(pnn_tensor_info info, size_t length) {
    static const char zeros[32];
    graph *g = new_graph(0);
    info.size = sizeof info;
    info.name = "weights";
    pnn_builder_output(g->builder, pnn_builder_constant(g->builder, &info, zeros, length), NULL);
    return try_graph(g);
}

TEST(bad_tensor_is_refused) {
    /* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): that is the fault. */
    ASSERT_FAILS(try_input(PLAIN(99), SCALAR), PNN_BAD_MODEL, "99 is not a type");
    ASSERT_FAILS(try_input(FLOAT32, (pnn_shape){.rank = 11}), PNN_LIMIT_EXCEEDED, "rank 11", "10");
    ASSERT_FAILS(try_input(FLOAT32, SHAPE(2, -2)), PNN_BAD_MODEL, "negative");
    ASSERT_FAILS(try_input(FLOAT32, SHAPE(INT32_MAX, INT32_MAX, INT32_MAX)), PNN_LIMIT_EXCEEDED,
                 "too large");
    ASSERT_FAILS(try_input(INT8(-1, 0), SCALAR), PNN_BAD_MODEL, "scale -1");
    ASSERT_FAILS(try_input(INT8(INFINITY, 0), SCALAR), PNN_BAD_MODEL, "scale inf");
    ASSERT_FAILS(try_input(INT8(1, 128), SCALAR), PNN_BAD_MODEL, "zero point 128", "int8");

    pnn_tensor_info info = {.type = PNN_INT8, .shape = SHAPE(2, 3)};
    ASSERT_OK(try_constant(info, 6));
    ASSERT_FAILS(try_constant(info, 5), PNN_BAD_MODEL, "'weights'", "needs 6 bytes", "has 5");
    ASSERT_FAILS(try_constant(info, 7), PNN_BAD_MODEL, "'weights'", "needs 6 bytes", "has 7");
    info.quantization = (pnn_quantization){2, 1, ARRAY(float, 1, 1), ARRAY(int32_t, 0, 0)};
    ASSERT_FAILS(try_constant(info, 6), PNN_BAD_MODEL, "2 scales", "axis 1");
    info = (pnn_tensor_info){.type = PNN_INT8, .shape = SHAPE(PNN_OPEN)};
    ASSERT_FAILS(try_constant(info, 1), PNN_BAD_MODEL, "open shape");
}

TEST(every_tensor_is_defined_once_before_it_is_read) {
    graph *g = new_graph(0);
    tensor x = result(g, FLOAT32);
    add_node(g, OPERANDS(x), OPERANDS(x), "tanh");
    ASSERT_FAILS(try_graph(g), PNN_BAD_MODEL, "node 0", "before it is computed");

    g = new_graph(0);
    x = input(g, FLOAT32, SCALAR);
    add_node(g, OPERANDS(x), OPERANDS(node(g, FLOAT32, OPERANDS(x), "tanh")), "logistic");
    ASSERT_FAILS(try_graph(g), PNN_BAD_MODEL, "node 1", "logistic", "already defined");

    g = new_graph(0);
    output(g, result(g, FLOAT32));
    ASSERT_FAILS(try_graph(g), PNN_BAD_MODEL, "nothing computes output 0");

    g = new_graph(0);
    node(g, FLOAT32, OPERANDS((tensor){.id = 99}), "tanh");
    ASSERT_FAILS(try_graph(g), PNN_BAD_MODEL, "no tensor 99");

    g = new_graph(0);
    output(g, (tensor){.id = 99});
    ASSERT_FAILS(try_graph(g), PNN_BAD_MODEL, "output 0", "no tensor 99");

    ASSERT_FAILS(try_graph(new_graph(0)), PNN_BAD_MODEL, "no outputs");
}

TEST(wrong_number_of_outputs_is_refused) {
    static const char *const cases[][2] = {{"tanh", "2 outputs"}, {"split axis=0", "split into 2"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        graph *g = new_graph(0);
        tensor x = input(g, FLOAT32, SHAPE(3)), first = result(g, FLOAT32);
        add_node(g, OPERANDS(first, result(g, FLOAT32)), OPERANDS(x), cases[i][0]);
        ASSERT_FAILS(try_graph(g), PNN_BAD_MODEL, "node 0", cases[i][1]);
    }
}

TEST(result_past_a_limit_is_refused) {
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SHAPE(1, 1, 1, 9));
    node(g, FLOAT32, OPERANDS(x, INDEXES(g, INT32_MAX, INT32_MAX)), "resize_nearest");
    ASSERT_FAILS(try_graph(g), PNN_LIMIT_EXCEEDED, "node 0", "too large");

    g = new_graph(0);
    x = input(g, FLOAT32, SCALAR);
    node(g, FLOAT32, OPERANDS(x, INDEXES(g, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1)), "reshape");
    ASSERT_FAILS(try_graph(g), PNN_LIMIT_EXCEEDED, "node 0", "rank 11");
}

TEST(builder_reports_its_first_failure_and_finishes_once) {
    graph *g = new_graph(0);
    tensor x = node(g, FLOAT32, OPERANDS(input(g, FLOAT32, SCALAR)), "first_mistake");
    output(g, node(g, FLOAT32, OPERANDS(x), "second_mistake"));
    ASSERT_FAILS(try_graph(g), PNN_BAD_MODEL, "first_mistake");

    g = new_graph(0);
    pnn_builder_entry(g->builder, "twin");
    output(g, input(g, FLOAT32, SCALAR));
    pnn_builder_entry(g->builder, "twin");
    output(g, input(g, FLOAT32, SCALAR));
    ASSERT_FAILS(try_graph(g), PNN_BAD_MODEL, "'twin'");

    g = new_graph(0);
    output(g, input(g, FLOAT32, SCALAR));
    pnn_model *model;
    ASSERT_OK(pnn_builder_finish(g->builder, &model, why()));
    ASSERT_FAILS(try_graph(g), PNN_INVALID_ARGUMENT, "already finished");
    pnn_model_release(model);
}

TEST(model_describes_its_own_copy_of_what_was_built) {
    graph *g = new_graph(0);
    char name[] = "pixels", origin[] = "POOL";
    float scale = 0.5F;
    int64_t window[] = {2, 3};
    pnn_tensor_info info = {
        sizeof info, name, PNN_UINT8, SHAPE(PNN_OPEN, 4, 4, 3), {1, 0, &scale, ARRAY(int32_t, 7)},
        NULL,        NULL};
    pnn_tensor_id x = pnn_builder_input(g->builder, &info);
    pnn_tensor_id y = result(g, UINT8(0.5F, 7)).id;
    pnn_attribute attribute = {.name = "window", .integers = window, .count = 2};
    pnn_node_spec spec = {sizeof spec, "max_pool", &x, 1, &y, 1, &attribute, 1, origin, 41};
    pnn_builder_node(g->builder, &spec);
    pnn_builder_output(g->builder, y, "pooled");
    pnn_builder_output(g->builder, y, "pooled");
    pnn_builder_output(g->builder, x, NULL);
    name[0] = origin[0] = '!';
    scale = 9;
    window[0] = 1;

    pnn_model *model = finish(g);
    const pnn_entry_info *entry = pnn_model_entry(model, 0);
    assert_null(pnn_model_entry(model, 1));
    assert_string_equal(entry->name, "main");
    assert_string_equal(entry->inputs[0]->name, "pixels");
    ASSERT_FLOATS(entry->inputs[0]->quantization.scales, 0.5F);
    ASSERT_SHAPE(*entry->inputs[0]->default_shape, 1, 4, 4, 3);
    ASSERT_SHAPE(entry->outputs[0]->shape, PNN_OPEN, 3, 2, 3);
    assert_string_equal(entry->outputs[0]->name, "pooled");
    assert_string_equal(entry->outputs[1]->name, "output_1");
    assert_string_equal(entry->outputs[2]->name, "pixels");
    assert_string_equal(entry->nodes[0]->origin, "POOL");
    assert_int_equal(entry->nodes[0]->origin_index, 41);
    assert_null(entry->nodes[0]->backend);
    pnn_model_release(model);
}

TEST(one_error_lists_every_unsupported_node) {
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SHAPE(4)), wide = input(g, PLAIN(PNN_INT64), SHAPE(4));
    tensor bytes = input(g, INT8(0.5F, 0), SHAPE(1, 4));
    output(g, node(g, FLOAT32, OPERANDS(x), "unsupported reason=too_clever"));
    output(g, node(g, FLOAT32, OPERANDS(x), "tanh"));
    output(g, node(g, wide.encoding, OPERANDS(wide), "logistic"));
    output(g, node(g, bytes.encoding, OPERANDS(bytes), "softmax"));
    pnn_error *error = why();
    ASSERT_FAILS(try_prepare_graph(g, NULL, error), PNN_UNSUPPORTED, "node 0", "too_clever",
                 "node 2", "logistic", "int64", "node 3", "softmax", "1/256");
    assert_null(strstr(error->text, "tanh"));
}
