/* Reductions, normalisations, pools and resizes. */
#include "formats/tflite/lower.h"

static void reducer(const pnn_tflite_node *node) {
    enum { KEEP_DIMS = 0 };
    bool keep_dims = pnn_flat_uint8(node->options, KEEP_DIMS) != 0;
    pnn_tflite_emit(node, &(pnn_attribute){.name = "keep_dims", .integer = keep_dims}, 1);
}

static void softmax(const pnn_tflite_node *node) {
    enum { BETA = 0 };
    pnn_attribute beta = {.name = "beta", .real = pnn_flat_float(node->options, BETA)};
    pnn_tflite_emit(node, &beta, 1);
}

static void pool_2d(const pnn_tflite_node *node) {
    enum { WINDOW_WIDTH = 3, WINDOW_HEIGHT = 4, ACTIVATION = 5 };
    int64_t window[] = {pnn_flat_int32(node->options, WINDOW_HEIGHT, 0),
                        pnn_flat_int32(node->options, WINDOW_WIDTH, 0)};
    pnn_tflite_emit_window(node, (pnn_attribute){.name = "window", .integers = window, .count = 2},
                           (pnn_attribute){0}, ACTIVATION);
}

static void emit_resize(const pnn_tflite_node *node, size_t align_corners_field,
                        size_t half_pixel_field) {
    bool align_corners = pnn_flat_uint8(node->options, align_corners_field) != 0;
    bool half_pixel = pnn_flat_uint8(node->options, half_pixel_field) != 0;
    if (align_corners && half_pixel) {
        pnn_tflite_refuse(node, "it asks for both aligned corners and half-pixel centres");
        return;
    }
    pnn_attribute coordinates = {.name = "coordinates", .integer = PNN_COORDINATES_ASYMMETRIC};
    if (align_corners) coordinates.integer = PNN_COORDINATES_ALIGN_CORNERS;
    if (half_pixel) coordinates.integer = PNN_COORDINATES_HALF_PIXEL;
    pnn_tflite_emit(node, &coordinates, 1);
}

static void resize_bilinear(const pnn_tflite_node *node) {
    enum { ALIGN_CORNERS = 2, HALF_PIXEL = 3 };
    emit_resize(node, ALIGN_CORNERS, HALF_PIXEL);
}

static void resize_nearest(const pnn_tflite_node *node) {
    enum { ALIGN_CORNERS = 0, HALF_PIXEL = 1 };
    emit_resize(node, ALIGN_CORNERS, HALF_PIXEL);
}

enum {
    OPTIONS_POOL_2D = 5,
    OPTIONS_SOFTMAX = 9,
    OPTIONS_RESIZE_BILINEAR = 15,
    OPTIONS_REDUCER = 27,
    OPTIONS_RESIZE_NEAREST_NEIGHBOR = 74
};

const pnn_tflite_operator pnn_tflite_reduction[] = {
    {"AVERAGE_POOL_2D", "average_pool", OPTIONS_POOL_2D, pool_2d, "float32 int8 uint8"},
    {"MAX_POOL_2D", "max_pool", OPTIONS_POOL_2D, pool_2d, "float32 int8 uint8"},
    {"MEAN", "mean", OPTIONS_REDUCER, reducer, "float32 int8 uint8"},
    {"RESIZE_BILINEAR", "resize_bilinear", OPTIONS_RESIZE_BILINEAR, resize_bilinear,
     "float32 int8 uint8"},
    {"RESIZE_NEAREST_NEIGHBOR", "resize_nearest", OPTIONS_RESIZE_NEAREST_NEIGHBOR, resize_nearest,
     "float32 int8 uint8"},
    {"SOFTMAX", "softmax", OPTIONS_SOFTMAX, softmax, "float32 int8 uint8"},
    {0},
};
