#include "frame.h"

#include "support.h"

static const pnn_pixel_layout layouts[] = {
    [PNN_PIXELS_NV12] = {"NV12", true, 2, 1, 3, {{0, 0, 1, 0}, {1, 0, 2, 1}, {1, 1, 2, 1}}},
    [PNN_PIXELS_I420] = {"I420", true, 3, 1, 3, {{0, 0, 1, 0}, {1, 0, 1, 1}, {2, 0, 1, 1}}},
    [PNN_PIXELS_YUYV] = {"YUYV", true, 1, 0, 3, {{0, 0, 2, 0}, {0, 1, 4, 1}, {0, 3, 4, 1}}},
    [PNN_PIXELS_RGB] = {"RGB", false, 1, 0, 3, {{0, 0, 3, 0}, {0, 1, 3, 0}, {0, 2, 3, 0}}},
    [PNN_PIXELS_BGR] = {"BGR", false, 1, 0, 3, {{0, 2, 3, 0}, {0, 1, 3, 0}, {0, 0, 3, 0}}},
    [PNN_PIXELS_GREY] = {"grey", false, 1, 0, 1, {{0, 0, 1, 0}}},
};

const pnn_pixel_layout *pnn_pixel_layout_of(pnn_pixel_format format) { return &layouts[format]; }

pnn_status pnn_frame_read(const pnn_frame *given, pnn_frame *frame, pnn_error *error) {
    if (!given) return REFUSE(error, "`frame` is NULL");
    TRY(pnn_read_sized(frame, sizeof *frame, given, "pnn_frame", error));
    if (frame->format < PNN_PIXELS_NV12 || frame->format > PNN_PIXELS_GREY)
        return REFUSE(error, "%d is not a pixel format", (int)frame->format);
    if (frame->width < 1 || frame->width > PNN_MAX_FRAME_SIDE || frame->height < 1 ||
        frame->height > PNN_MAX_FRAME_SIDE)
        return REFUSE(error, "the frame is %dx%d, but a side must be from 1 to %d", frame->width,
                      frame->height, PNN_MAX_FRAME_SIDE);
    if ((unsigned)frame->matrix > PNN_MATRIX_BT2020)
        return REFUSE(error, "%d is not a colour matrix", (int)frame->matrix);
    if ((unsigned)frame->range > PNN_RANGE_FULL)
        return REFUSE(error, "%d is not a colour range", (int)frame->range);
    if (!frame->range)
        frame->range = layouts[frame->format].is_yuv ? PNN_RANGE_LIMITED : PNN_RANGE_FULL;
    return PNN_OK;
}

size_t pnn_frame_row_bytes(const pnn_frame *frame, int plane) {
    const pnn_pixel_layout *layout = &layouts[frame->format];
    int last = layout->component_count - 1;
    while (layout->components[last].plane != plane) last--;
    const pnn_component *component = &layout->components[last];
    return (size_t)pnn_halved(frame->width, component->halves_width) * (size_t)component->step;
}

static size_t default_stride(const pnn_frame *frame, int plane) {
    size_t row_bytes = pnn_frame_row_bytes(frame, plane);
    size_t implied = frame->format == PNN_PIXELS_I420 ? frame->strides[0] / 2 : frame->strides[0];
    return plane && implied > row_bytes ? implied : row_bytes;
}

pnn_status pnn_frame_find_planes(pnn_frame *frame, pnn_error *error) {
    const pnn_pixel_layout *layout = &layouts[frame->format];
    if (!frame->planes[0]) return REFUSE(error, "the frame's first plane is NULL");
    const uint8_t *end = NULL;
    for (int plane = 0; plane < layout->plane_count; plane++) {
        size_t *stride = &frame->strides[plane], row_bytes = pnn_frame_row_bytes(frame, plane);
        if (!*stride) *stride = default_stride(frame, plane);
        if (*stride < row_bytes || *stride > INT32_MAX)
            return REFUSE(error,
                          "plane %d of the %s frame has a stride of %zu, for rows of %zu bytes",
                          plane, layout->name, *stride, row_bytes);
        if (!frame->planes[plane]) frame->planes[plane] = end;
        int rows = pnn_halved(frame->height, plane ? layout->halves_height : 0);
        end = (const uint8_t *)frame->planes[plane] + (size_t)rows * *stride;
    }
    return PNN_OK;
}
