/* What a converter makes of an input's type and shape, and what it refuses. */
#include <math.h>
#include <string.h>

#include <pinnace/results.h>

#include "frames.h"

static const uint8_t orange[] = {255, 102, 0};

static pnn_frame one_pixel(void) {
    pnn_frame frame = FRAME(PNN_PIXELS_RGB, 1, 1);
    frame.planes[0] = orange;
    return frame;
}

static pnn_status try_create(pnn_frame frame, pnn_tensor_info input, pnn_converter_options options,
                             pnn_converter **converter) {
    input.size = sizeof input, input.name = "image", options.size = sizeof options;
    return pnn_converter_create(&frame, &input, &options, converter, why());
}

static void expect_elements(encoding form, pnn_converter_options options, const double wanted[3]) {
    pnn_tensor_info input = {.type = form.type,
                             .shape = SHAPE(1, 1, 1, 3),
                             .quantization = {form.scale != 0, 0, &form.scale, &form.zero_point}};
    pnn_frame frame = one_pixel();
    pnn_converter *converter;
    ASSERT_OK(try_create(frame, input, options, &converter));
    array written = new_array(form.type, input.shape, GUARD_END);
    ASSERT_OK(pnn_convert(converter, &frame, NULL, written.data, written.length, NULL, why()));
    for (size_t i = 0; i < 3; i++) {
        double value = pnn_element_read(form.type, written.data, i);
        if (!(fabs(value - wanted[i]) < 1e-3))
            FAIL("%s channel %zu is %g, not %g", pnn_type_name(form.type), i, value, wanted[i]);
    }
    release_array(&written);
    pnn_converter_release(converter);
}

TEST(each_type_has_its_usual_range) {
    pnn_converter_options none = {0};
    expect_elements(UINT8(0.5F, 3), none, ARRAY(double, 255, 102, 0));
    expect_elements(INT8(0.5F, 3), none, ARRAY(double, 127, -26, -128));
    expect_elements(INT32, none, ARRAY(double, 255, 102, 0));
    expect_elements((encoding){PNN_INT16, 0.001F, 0}, none, ARRAY(double, 1000, 400, 0));
    expect_elements(FLOAT32, none, ARRAY(double, 1, 0.4, 0));
    expect_elements(PLAIN(PNN_FLOAT16), none, ARRAY(double, 1, 0.4, 0));
    expect_elements(PLAIN(PNN_FLOAT64), none, ARRAY(double, 1, 0.4, 0));
}

TEST(mean_and_deviation_are_in_the_model_s_order_and_then_quantised) {
    pnn_converter_options options = {.blue_first = true,
                                     .mean = ARRAY(float, 10, 2, 55),
                                     .mean_count = 3,
                                     .deviation = ARRAY(float, 2),
                                     .deviation_count = 1};
    expect_elements(FLOAT32, options, ARRAY(double, -5, 50, 100));
    expect_elements(INT8(0.5F, 3), options, ARRAY(double, -7, 103, 127));
}

TEST(metadata_supplies_what_is_not_given) {
    const float *half = ARRAY(float, 127.5F);
    pnn_port_metadata port = {
        .mean = half, .mean_count = 1, .deviation = half, .deviation_count = 1};
    pnn_converter_options options = {.metadata = &port};
    expect_elements(FLOAT32, options, ARRAY(double, 1, -0.2, -1));
    expect_elements(UINT8(1 / 128.0F, 128), options, ARRAY(double, 255, 102, 0));
    expect_elements(UINT8(1 / 50.0F, 100), options, ARRAY(double, 150, 90, 50));
    options.deviation = ARRAY(float, 1), options.deviation_count = 1;
    expect_elements(FLOAT32, options, ARRAY(double, 127.5, -25.5, -127.5));
}

TEST(grey_input_takes_the_luma) {
    pnn_frame frame = one_pixel();
    for (int is_yuv = 0; is_yuv < 2; is_yuv++) {
        pnn_converter *converter =
            new_converter(&frame, PNN_UINT8, SHAPE(1, 1, 1, 1), (pnn_converter_options){0});
        uint8_t grey;
        ASSERT_OK(pnn_convert(converter, &frame, NULL, &grey, 1, NULL, why()));
        assert_int_equal(grey, 136);
        pnn_converter_release(converter);
        frame.format = PNN_PIXELS_NV12;
        static const uint8_t planes[] = {133, 50, 200};
        frame.planes[0] = planes;
    }
}

static pnn_converter_info describe(pnn_pixel_format format, pnn_type type, pnn_shape shape) {
    pnn_converter *converter =
        new_converter(&FRAME(format, 8, 6), type, shape, (pnn_converter_options){0});
    pnn_converter_info info = *pnn_converter_describe(converter);
    pnn_converter_release(converter);
    return info;
}

TEST(shape_decides_the_layout_and_open_sides_are_the_frame_s) {
    assert_int_equal(describe(PNN_PIXELS_RGB, PNN_UINT8, SHAPE(1, 3, 5, 5)).layout,
                     PNN_CHANNELS_FIRST);
    assert_int_equal(describe(PNN_PIXELS_RGB, PNN_UINT8, SHAPE(1, 3, 3, 3)).layout,
                     PNN_CHANNELS_LAST);
    pnn_converter_info info =
        describe(PNN_PIXELS_NV12, PNN_FLOAT32, SHAPE(PNN_OPEN, 3, PNN_OPEN, PNN_OPEN));
    ASSERT_SHAPE(info.shape, 1, 3, 6, 8);
    assert_int_equal(info.length, 4 * 3 * 6 * 8);
}

TEST(only_a_frame_that_is_the_input_is_an_identity) {
    assert_true(describe(PNN_PIXELS_RGB, PNN_UINT8, SHAPE(1, 6, 8, 3)).is_identity);
    assert_true(describe(PNN_PIXELS_GREY, PNN_UINT8, SHAPE(1, 6, 8, 1)).is_identity);
    assert_false(describe(PNN_PIXELS_BGR, PNN_UINT8, SHAPE(1, 6, 8, 3)).is_identity);
    assert_false(describe(PNN_PIXELS_RGB, PNN_INT8, SHAPE(1, 6, 8, 3)).is_identity);
    assert_false(describe(PNN_PIXELS_RGB, PNN_UINT8, SHAPE(1, 8, 6, 3)).is_identity);
    assert_false(describe(PNN_PIXELS_RGB, PNN_UINT8, SHAPE(1, 3, 6, 8)).is_identity);
}

TEST(planes_and_strides_that_are_left_out_follow_the_first) {
    uint8_t bytes[16 * 6 * 3 / 2], given[6 * 10 * 3], implied[sizeof given];
    fill_random(&(generator){4}, PNN_UINT8, bytes, sizeof bytes, 0);
    for (int planes = 2; planes <= 3; planes++) {
        pnn_frame frame = FRAME(planes == 2 ? PNN_PIXELS_NV12 : PNN_PIXELS_I420, 10, 6);
        frame.planes[0] = bytes, frame.strides[0] = 16;
        pnn_converter *converter =
            new_converter(&frame, PNN_UINT8, SHAPE(1, 6, 10, 3), (pnn_converter_options){0});
        ASSERT_OK(pnn_convert(converter, &frame, NULL, implied, sizeof implied, NULL, why()));
        frame.planes[1] = bytes + 96, frame.planes[2] = bytes + 120;
        frame.strides[1] = frame.strides[2] = planes == 2 ? 16 : 8;
        ASSERT_OK(pnn_convert(converter, &frame, NULL, given, sizeof given, NULL, why()));
        assert_memory_equal(given, implied, sizeof given);
        pnn_converter_release(converter);
    }
}

TEST(input_or_option_that_cannot_serve_is_explained) {
    pnn_converter *converter;
    pnn_tensor_info input = {.type = PNN_FLOAT32, .shape = SHAPE(1, 4, 4, 3)};
    pnn_converter_options none = {0}, zero = {.deviation = ARRAY(float, 0), .deviation_count = 1},
                          two = {.mean = ARRAY(float, 1, 2), .mean_count = 2},
                          endless = {.mean = ARRAY(float, NAN), .mean_count = 1};
    pnn_frame frame = one_pixel();
    ASSERT_FAILS(try_create(frame, input, zero, &converter), PNN_INVALID_ARGUMENT, "above zero");
    ASSERT_FAILS(try_create(frame, input, two, &converter), PNN_INVALID_ARGUMENT, "2 values");
    ASSERT_FAILS(try_create(frame, input, endless, &converter), PNN_INVALID_ARGUMENT, "not finite");
    ASSERT_FAILS(try_create(FRAME(PNN_PIXELS_RGB, 0, 9), input, none, &converter),
                 PNN_INVALID_ARGUMENT, "0x9");
    ASSERT_FAILS(try_create((pnn_frame){.size = sizeof frame}, input, none, &converter),
                 PNN_INVALID_ARGUMENT, "pixel format");
    input.shape = SHAPE(2, 4, 4, 3);
    ASSERT_FAILS(try_create(frame, input, none, &converter), PNN_INVALID_ARGUMENT,
                 "\"image\" is [2,4,4,3]");
    input.shape = SHAPE(1, 4, 40000, 3);
    ASSERT_FAILS(try_create(frame, input, none, &converter), PNN_INVALID_ARGUMENT, "40000x4");
    assert_null(converter);
}

TEST(wrong_frame_is_explained_and_writes_nothing) {
    pnn_frame frame = one_pixel(), other = frame, narrow = frame, absent = frame;
    other.format = PNN_PIXELS_BGR, narrow.strides[0] = 2, absent.planes[0] = NULL;
    pnn_converter *converter =
        new_converter(&frame, PNN_UINT8, SHAPE(1, 1, 1, 3), (pnn_converter_options){0});
    char written[] = "old";
    ASSERT_FAILS(pnn_convert(converter, &other, NULL, written, 3, NULL, why()),
                 PNN_INVALID_ARGUMENT, "1x1 BGR", "1x1 RGB");
    ASSERT_FAILS(pnn_convert(converter, &narrow, NULL, written, 3, NULL, why()),
                 PNN_INVALID_ARGUMENT, "stride of 2");
    ASSERT_FAILS(pnn_convert(converter, &absent, NULL, written, 3, NULL, why()),
                 PNN_INVALID_ARGUMENT, "plane is NULL");
    ASSERT_FAILS(pnn_convert(converter, &frame, NULL, written, 2, NULL, why()),
                 PNN_INVALID_ARGUMENT, "needs 3");
    const pnn_box regions[] = {{0, 0, 2, 1}, {-1, 0, 1, 1}, {0, 1, 1, 1}, {NAN, 0, 1, 1}};
    for (size_t i = 0; i < COUNT(regions); i++)
        ASSERT_FAILS(pnn_convert(converter, &frame, &regions[i], written, 3, NULL, why()),
                     PNN_INVALID_ARGUMENT, "region");
    assert_string_equal(written, "old");
    pnn_converter_release(converter);
}
