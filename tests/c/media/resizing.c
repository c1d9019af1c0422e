/* Every format, matrix, range and fit, against plain arithmetic. */
#include <math.h>

#include "frames.h"

static bool is_inside(pnn_box box, int x, int y) {
    return (float)x >= box.left && (float)x < box.right && (float)y >= box.top &&
           (float)y < box.bottom;
}

/* Returns the largest error. */
static double convert_and_compare(const pnn_frame *frame, const pnn_box *region, int width,
                                  int height, pnn_converter_options options, edge guard) {
    bool is_planar = options.layout == PNN_CHANNELS_FIRST;
    pnn_shape shape = is_planar ? SHAPE(1, 3, height, width) : SHAPE(1, height, width, 3);
    pnn_converter *converter = new_converter(frame, PNN_UINT8, shape, options);
    array written = new_array(PNN_UINT8, shape, guard);
    pnn_placement placed;
    ASSERT_OK(pnn_convert(converter, frame, region, written.data, written.length, &placed, why()));
    double worst = 0;
    for (int pixel = 0; pixel < width * height; pixel++) {
        int x = pixel % width, y = pixel / width;
        double rgb[3] = {options.padding, options.padding, options.padding};
        if (is_inside(placed.in_input, x, y)) expected_color(frame, &placed, x, y, rgb);
        for (int channel = 0; channel < 3; channel++) {
            int index = is_planar ? channel * width * height + pixel : 3 * pixel + channel;
            worst = fmax(worst, fabs(((uint8_t *)written.data)[index] -
                                     rgb[options.blue_first ? 2 - channel : channel]));
        }
    }
    release_array(&written);
    pnn_converter_release(converter);
    return worst;
}

static pnn_box random_region(generator *random, const pnn_frame *frame) {
    float width = (float)frame->width, height = (float)frame->height;
    return (pnn_box){random_real(random, 0, 0.45F) * width, random_real(random, 0, 0.45F) * height,
                     random_real(random, 0.5F, 1) * width, random_real(random, 0.5F, 1) * height};
}

/* Resizing rounds twice, with weights in 256ths. A matrix then doubles the error of chroma. */
TEST(any_frame_gives_the_mean_of_what_each_pixel_covers) {
    for (uint64_t seed = 0; seed < 600; seed++) {
        generator random = {seed};
        int most = one_in(&random, 4) ? 5 : 90;
        pnn_frame form = FRAME((pnn_pixel_format)(1 + seed % 6), 0, 0);
        form.width = random_between(&random, 1, most);
        form.height = random_between(&random, 1, most);
        form.matrix = (pnn_color_matrix)random_between(&random, 0, 2);
        form.range = (pnn_color_range)random_between(&random, 0, 2);
        edge guard = one_in(&random, 2) ? GUARD_END : GUARD_START;
        picture source = new_picture(form, (size_t)random_between(&random, 0, 9), guard, &random);
        pnn_converter_options options = {.fit = (pnn_fit)random_between(&random, 0, 3)};
        options.layout = (pnn_layout)random_between(&random, 1, 2);
        options.blue_first = one_in(&random, 2);
        options.padding = (uint8_t)random_between(&random, 0, 255);
        pnn_box region = random_region(&random, &form);
        int width = random_between(&random, 1, 70), height = random_between(&random, 1, 70);
        double worst = convert_and_compare(&source.frame, one_in(&random, 3) ? &region : NULL,
                                           width, height, options, guard);
        if (worst > (form.format <= PNN_PIXELS_YUYV ? 7 : 2.5))
            FAIL("seed %d is %g levels out", (int)seed, worst);
        release_picture(&source);
    }
}

TEST(colors_are_within_three_levels_of_each_standard) {
    for (int each = 0; each < 6; each++) {
        pnn_frame form = FRAME(PNN_PIXELS_I420, 2, 2);
        form.matrix = (pnn_color_matrix)(each / 2);
        form.range = (pnn_color_range)(1 + each % 2);
        generator random = {1};
        for (int trial = 0; trial < 200; trial++) {
            picture source = new_picture(form, 0, GUARD_END, &random);
            double worst = convert_and_compare(&source.frame, NULL, 2, 2,
                                               (pnn_converter_options){0}, GUARD_END);
            if (worst > 3) FAIL("matrix %d, range %d: %g out", form.matrix, form.range, worst);
            release_picture(&source);
        }
    }
}

TEST(frame_of_the_input_s_size_is_not_blurred) {
    picture source = new_picture(FRAME(PNN_PIXELS_BGR, 45, 37), 5, GUARD_END, &(generator){2});
    assert_true(convert_and_compare(&source.frame, NULL, 45, 37, (pnn_converter_options){0},
                                    GUARD_END) == 0);
    release_picture(&source);
}

static pnn_placement place(int width, int height, pnn_fit fit) {
    picture source =
        new_picture(FRAME(PNN_PIXELS_GREY, width, height), 0, GUARD_END, &(generator){3});
    pnn_converter *converter = new_converter(&source.frame, PNN_UINT8, SHAPE(1, 10, 10, 1),
                                             (pnn_converter_options){.fit = fit});
    uint8_t written[100];
    pnn_placement placed;
    ASSERT_OK(pnn_convert(converter, &source.frame, NULL, written, sizeof written, &placed, why()));
    pnn_converter_release(converter);
    release_picture(&source);
    return placed;
}

#define ASSERT_BOX(box, ...) assert_box(box, (pnn_box){__VA_ARGS__})
static void assert_box(pnn_box box, pnn_box wanted) {
    if (box.left != wanted.left || box.top != wanted.top || box.right != wanted.right ||
        box.bottom != wanted.bottom)
        FAIL("the box is (%g, %g) to (%g, %g)", box.left, box.top, box.right, box.bottom);
}

TEST(each_fit_says_where_the_picture_went) {
    ASSERT_BOX(place(100, 40, PNN_FIT_STRETCH).in_frame, 0, 0, 100, 40);
    ASSERT_BOX(place(100, 40, PNN_FIT_STRETCH).in_input, 0, 0, 10, 10);
    ASSERT_BOX(place(100, 40, PNN_FIT_CROP).in_frame, 30, 0, 70, 40);
    ASSERT_BOX(place(40, 100, PNN_FIT_CROP).in_frame, 0, 30, 40, 70);
    ASSERT_BOX(place(100, 40, PNN_FIT_LETTERBOX).in_input, 0, 3, 10, 7);
    ASSERT_BOX(place(40, 100, PNN_FIT_LETTERBOX).in_input, 3, 0, 7, 10);
    ASSERT_BOX(place(100, 40, PNN_FIT_LETTERBOX_CORNER).in_input, 0, 0, 10, 4);
    ASSERT_BOX(place(1000, 1, PNN_FIT_LETTERBOX).in_input, 0, 4, 10, 5);
}

TEST(box_maps_back_to_the_frame_without_the_bars) {
    pnn_placement boxed = place(100, 40, PNN_FIT_LETTERBOX), cropped = place(100, 40, PNN_FIT_CROP);
    ASSERT_BOX(pnn_box_in_frame(&boxed, (pnn_box){2.5F, 4, 5, 6}), 25, 10, 50, 30);
    ASSERT_BOX(pnn_box_in_frame(&boxed, (pnn_box){-1, 0, 11, 10}), 0, 0, 100, 40);
    ASSERT_BOX(pnn_box_in_frame(&cropped, (pnn_box){0, 2.5F, 5, 10}), 30, 10, 50, 40);
}
