#include "frames.h"

#include <math.h>

static bool is_yuv(const pnn_frame *frame) { return frame->format <= PNN_PIXELS_YUYV; }

static bool is_limited(const pnn_frame *frame) {
    return frame->range ? frame->range == PNN_RANGE_LIMITED : is_yuv(frame);
}

uint8_t *sample_at(const pnn_frame *frame, int component, int x, int y) {
    int plane = 0, offset = x;
    if (frame->format == PNN_PIXELS_RGB) offset = 3 * x + component;
    if (frame->format == PNN_PIXELS_BGR) offset = 3 * x + 2 - component;
    if (frame->format == PNN_PIXELS_YUYV)
        offset = component ? x / 2 * 4 + 2 * component - 1 : 2 * x;
    if (frame->format == PNN_PIXELS_NV12 && component)
        plane = 1, offset = x / 2 * 2 + component - 1;
    if (frame->format == PNN_PIXELS_I420 && component) plane = component, offset = x / 2;
    size_t row = (size_t)(plane ? y / 2 : y);
    return (uint8_t *)frame->planes[plane] + row * frame->strides[plane] + offset;
}

picture new_picture(pnn_frame form, size_t padding, edge guard, generator *random) {
    int width = form.width, half = (width + 1) / 2;
    const int row_bytes[][3] = {
        [PNN_PIXELS_NV12] = {width, 2 * half}, [PNN_PIXELS_I420] = {width, half, half},
        [PNN_PIXELS_YUYV] = {4 * half},        [PNN_PIXELS_RGB] = {3 * width},
        [PNN_PIXELS_BGR] = {3 * width},        [PNN_PIXELS_GREY] = {width}};
    picture self = {.frame = form};
    for (int plane = 0; plane < 3 && row_bytes[form.format][plane]; plane++) {
        size_t stride = (size_t)row_bytes[form.format][plane] + padding;
        size_t rows = (size_t)(plane ? (form.height + 1) / 2 : form.height);
        array *bytes = &self.planes[plane];
        *bytes = new_array(PNN_UINT8, SHAPE((int64_t)(rows * stride - padding)), guard);
        for (size_t i = 0; i < bytes->length; i++)
            ((uint8_t *)bytes->data)[i] =
                (uint8_t)(is_limited(&form) ? random_between(random, 16, 235)
                                            : random_between(random, 0, 255));
        self.frame.planes[plane] = bytes->data;
        self.frame.strides[plane] = stride;
    }
    return self;
}

void release_picture(const picture *self) {
    for (int plane = 0; plane < 3 && self->planes[plane].data; plane++)
        release_array(&self->planes[plane]);
}

/* The samples that one result covers: at least one sample's worth, and none outside the frame. */
typedef struct window {
    double start, end;
} window;

static window window_of(double from, double to, double results, double result, int halving,
                        int pixels) {
    int samples = (pixels + halving - 1) / halving;
    double step = (to - from) / results / halving, width = fmax(step, 1);
    double start = from / halving + (result + 0.5) * step - width / 2;
    start = fmax(fmin(start, samples - width), 0);
    return (window){start, fmin(start + width, samples)};
}

static double overlap(window span, int sample) {
    return (fmin(span.end, sample + 1) - fmax(span.start, sample)) / (span.end - span.start);
}

static double mean_of(const pnn_frame *frame, const pnn_placement *placed, int component, int x,
                      int y) {
    pnn_box from = placed->in_frame, to = placed->in_input;
    int across = is_yuv(frame) && component ? 2 : 1;
    int down = frame->format == PNN_PIXELS_YUYV ? 1 : across;
    window columns = window_of(from.left, from.right, to.right - to.left, x - (double)to.left,
                               across, frame->width);
    window rows = window_of(from.top, from.bottom, to.bottom - to.top, y - (double)to.top, down,
                            frame->height);
    double sum = 0;
    for (int row = (int)rows.start; row < rows.end; row++)
        for (int column = (int)columns.start; column < columns.end; column++)
            sum += overlap(rows, row) * overlap(columns, column) *
                   *sample_at(frame, component, column * across, row * down);
    return sum;
}

void expected_color(const pnn_frame *frame, const pnn_placement *placed, int x, int y,
                    double rgb[3]) {
    for (int i = 0; i < 3; i++) {
        double mean = mean_of(frame, placed, i, x, y);
        if (is_yuv(frame) && i > 0)
            rgb[i] = (mean - 128) * (is_limited(frame) ? 255.0 / 224 : 1);
        else
            rgb[i] = is_limited(frame) ? (mean - 16) * 255 / 219 : mean;
    }
    if (!is_yuv(frame)) return;
    /* The shares of red and blue in luma, from ITU-R BT.601, BT.709 and BT.2020. */
    static const double shares[][2] = {{0.299, 0.114}, {0.2126, 0.0722}, {0.2627, 0.0593}};
    double of_red = shares[frame->matrix][0], of_blue = shares[frame->matrix][1], luma = rgb[0];
    double red = luma + 2 * (1 - of_red) * rgb[2], blue = luma + 2 * (1 - of_blue) * rgb[1];
    double green = (luma - of_red * red - of_blue * blue) / (1 - of_red - of_blue);
    for (int i = 0; i < 3; i++) rgb[i] = fmin(fmax(ARRAY(double, red, green, blue)[i], 0), 255);
}

pnn_converter *new_converter(const pnn_frame *frame, pnn_type type, pnn_shape shape,
                             pnn_converter_options options) {
    pnn_tensor_info input = {sizeof input, "image", type, .shape = shape};
    options.size = sizeof options;
    pnn_converter *converter;
    ASSERT_OK(pnn_converter_create(frame, &input, &options, &converter, why()));
    return converter;
}
