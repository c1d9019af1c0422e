/* Elements and classes. The command's tests cover label files and boxes. */
#include <math.h>
#include <string.h>

#include <pinnace/results.h>

#include "../support/support.h"

TEST(every_half_float_survives_reading_and_writing) {
    for (int type = 0; type < 2; type++) {
        for (uint32_t bits = 0; bits <= UINT16_MAX; bits++) {
            pnn_type half = type ? PNN_BFLOAT16 : PNN_FLOAT16;
            uint16_t stored = (uint16_t)bits, again;
            double value = pnn_element_read(half, &stored, 0);
            pnn_element_write(half, &again, 0, value);
            if (isnan(value) ? !isnan(pnn_element_read(half, &again, 0)) : again != stored)
                FAIL("%s %#x came back as %#x", pnn_type_name(half), stored, again);
        }
    }
    assert_true(pnn_element_read(PNN_FLOAT16, ARRAY(uint16_t, 0, 0xc100), 1) == -2.5);
    assert_true(pnn_element_read(PNN_BFLOAT16, ARRAY(uint16_t, 0, 0xc020), 1) == -2.5);
}

static double stored_as(pnn_type type, double value) {
    uint64_t room[2];
    pnn_element_write(type, room, 1, value);
    return pnn_element_read(type, room, 1);
}

TEST(writing_takes_the_nearest_value_that_the_type_has) {
    assert_true(stored_as(PNN_INT8, -1.6) == -2);
    assert_true(stored_as(PNN_INT8, 300) == 127);
    assert_true(stored_as(PNN_UINT16, -5) == 0);
    assert_true(stored_as(PNN_UINT32, INFINITY) == UINT32_MAX);
    assert_true(stored_as(PNN_INT64, -1e30) == -0x1p63);
    assert_true(stored_as(PNN_FLOAT16, 1e6) == INFINITY);
    assert_true(stored_as(PNN_COMPLEX64, -3) == 3);
    assert_true(stored_as(PNN_INT32, NAN) == 0);
}

TEST(element_is_dequantised_along_its_axis) {
    pnn_tensor_info info = {.type = PNN_INT8,
                            .quantization = {2, 1, ARRAY(float, 1, 10), ARRAY(int32_t, 0, 1)}};
    const int8_t *values = ARRAY(int8_t, 1, 2, 3, 4, 5, 6, 7, 8);
    for (size_t i = 0; i < 8; i++)
        assert_true(pnn_element_real(&info, &SHAPE(2, 2, 2), values, i) ==
                    ARRAY(double, 1, 2, 20, 30, 5, 6, 60, 70)[i]);
}

TEST(top_classes_are_sorted_with_ties_in_order_and_nan_last) {
    const float scores[] = {9, 9, 9, 9, 9, 9, NAN, 2, 5, -INFINITY, 2, 7};
    const size_t order[] = {5, 2, 1, 4, 3, 0};
    pnn_tensor_info info = {.type = PNN_FLOAT32};
    for (size_t capacity = 0; capacity <= 8; capacity++) {
        pnn_finding found[8];
        size_t count = pnn_top_classes(&info, &SHAPE(2, 6), scores, 1, found, capacity);
        assert_int_equal(count, capacity < 6 ? capacity : 6);
        for (size_t i = 0; i < count && i < COUNT(order); i++)
            assert_int_equal(found[i].index, order[i]);
        assert_int_equal(pnn_top_classes(&info, &SHAPE(2, 6), scores, 2, found, capacity), 0);
    }
    assert_int_equal(pnn_class_count(&SHAPE(1, 7, 1, 1)), 7);
    assert_int_equal(pnn_class_count(&SHAPE(1, 7, 4)), 0);
}

TEST(labels_allow_for_a_background_row) {
    pnn_labels *labels;
    ASSERT_OK(pnn_labels_create("a\r\nb\r\nc and more", 7, &labels, why()));
    assert_int_equal(pnn_labels_count(labels), 3);
    assert_string_equal(pnn_labels_name(labels, 3, 2), "c");
    assert_string_equal(pnn_labels_name(labels, 2, 0), "b");
    assert_string_equal(pnn_labels_name(labels, 4, 0), "background");
    assert_null(pnn_labels_name(labels, 3, 3));
    assert_int_equal(pnn_labels_match(labels, 5), PNN_LABELS_DIFFER);
    pnn_labels_release(labels);
    assert_null(pnn_labels_name(NULL, 3, 0));
    ASSERT_FAILS(pnn_labels_create(NULL, 0, &labels, why()), PNN_INVALID_ARGUMENT, "no labels");
}
