/* Operators on images: convolutions, pools and resizes. */
#include "formats/tflite/lower.h"

/* The options of every operator with a window begin with these fields. */
enum { PADDING = 0, STRIDE_WIDTH = 1, STRIDE_HEIGHT = 2 };

/* Adds a node with a window, whose other attributes are `first` and, if it has a name, `second`. */
static void emit_window(const pnn_tflite_node *node, pnn_attribute first, pnn_attribute second,
                        size_t activation_field) {
    uint8_t padding = pnn_flat_uint8(node->options, PADDING);
    if (padding != PADDING_SAME && padding != PADDING_VALID) {
        pnn_tflite_refuse(node, "padding %d is not implemented", padding);
        return;
    }
    int64_t strides[] = {pnn_flat_int32(node->options, STRIDE_HEIGHT, 0),
                         pnn_flat_int32(node->options, STRIDE_WIDTH, 0)};
    pnn_attribute attributes[] = {
        {.name = "padding",
         .integer = padding == PADDING_SAME ? PNN_PADDING_SAME : PNN_PADDING_EXPLICIT},
        {.name = "strides", .integers = strides, .count = 2},
        first,
        second,
    };
    pnn_tflite_emit_clamped(node, attributes, second.name ? 4 : 3, activation_field);
}

static void emit_convolution(const pnn_tflite_node *node, size_t activation_field,
                             size_t dilation_height_field, size_t dilation_width_field) {
    int64_t dilations[] = {pnn_flat_int32(node->options, dilation_height_field, 1),
                           pnn_flat_int32(node->options, dilation_width_field, 1)};
    emit_window(node, (pnn_attribute){.name = "dilations", .integers = dilations, .count = 2},
                (pnn_attribute){.name = "rounding", .integer = PNN_ROUND_TWICE}, activation_field);
}

void pnn_tflite_conv_2d(const pnn_tflite_node *node) {
    enum { ACTIVATION = 3, DILATION_WIDTH = 4, DILATION_HEIGHT = 5 };
    emit_convolution(node, ACTIVATION, DILATION_HEIGHT, DILATION_WIDTH);
}

/* The options also hold a depth multiplier, which converters have got wrong. The shapes imply it.
 */
void pnn_tflite_depthwise_conv_2d(const pnn_tflite_node *node) {
    enum { ACTIVATION = 4, DILATION_WIDTH = 5, DILATION_HEIGHT = 6 };
    emit_convolution(node, ACTIVATION, DILATION_HEIGHT, DILATION_WIDTH);
}

void pnn_tflite_pool_2d(const pnn_tflite_node *node) {
    enum { WINDOW_WIDTH = 3, WINDOW_HEIGHT = 4, ACTIVATION = 5 };
    int64_t window[] = {pnn_flat_int32(node->options, WINDOW_HEIGHT, 0),
                        pnn_flat_int32(node->options, WINDOW_WIDTH, 0)};
    emit_window(node, (pnn_attribute){.name = "window", .integers = window, .count = 2},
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

void pnn_tflite_resize_bilinear(const pnn_tflite_node *node) {
    enum { ALIGN_CORNERS = 2, HALF_PIXEL = 3 };
    emit_resize(node, ALIGN_CORNERS, HALF_PIXEL);
}

void pnn_tflite_resize_nearest(const pnn_tflite_node *node) {
    enum { ALIGN_CORNERS = 0, HALF_PIXEL = 1 };
    emit_resize(node, ALIGN_CORNERS, HALF_PIXEL);
}
