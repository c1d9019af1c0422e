#include "stream.h"

#include <gst/allocators/gstfdmemory.h>

#include <pinnace/backend.h>

#define TRY(call)                                                                                  \
    do {                                                                                           \
        pnn_status tried = (call);                                                                 \
        if (tried != PNN_OK) return tried;                                                         \
    } while (0)

static pnn_status parse_channels(const char *property, const char *text, float values[3],
                                 size_t *count, pnn_error *error) {
    for (const char *at = text; at;) {
        char *end = NULL;
        double value = g_ascii_strtod(at, &end);
        if (end == at || (*end && *end != ',') || *count == 3)
            return pnn_fail(error, PNN_INVALID_ARGUMENT,
                            "%s takes one number, or three with commas between, not \"%s\"",
                            property, text);
        values[(*count)++] = (float)value;
        at = *end ? end + 1 : NULL;
    }
    return PNN_OK;
}

static pnn_status read_labels(stream *self, const char *path, pnn_error *error) {
    g_autofree char *text = NULL;
    g_autoptr(GError) problem = NULL;
    gsize length = 0;
    if (!g_file_get_contents(path, &text, &length, &problem))
        return pnn_fail(error, PNN_SYSTEM_ERROR, "%s", problem->message);
    char message[256];
    pnn_status status =
        pnn_labels_create(text, length, &self->labels, &(pnn_error){message, sizeof message, 0});
    return status ? pnn_fail(error, status, "%s: %s", path, message) : PNN_OK;
}

static pnn_status hold_outputs(stream *self, pnn_error *error) {
    for (size_t i = 0; i < self->model->entry->output_count; i++) {
        pnn_binding output = {.size = sizeof output, .index = i, .held = true};
        TRY(pnn_request_bind_outputs(self->request, &output, 1, error));
    }
    return PNN_OK;
}

pnn_status stream_start(stream *self, const settings *chosen, pnn_error *error) {
    if (!chosen->model)
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "the property model is not set");
    self->model = shared_model_acquire(chosen->model, chosen->backends, error);
    if (!self->model) return PNN_BAD_MODEL;
    self->detects = pnn_find_detector(self->model->entry, &self->detector);
    if (chosen->labels) TRY(read_labels(self, chosen->labels, error));
    pnn_converter_options *conversion = &self->conversion;
    *conversion = (pnn_converter_options){.size = sizeof *conversion,
                                          .fit = (pnn_fit)chosen->fit,
                                          .blue_first = chosen->blue_first,
                                          .padding = (uint8_t)chosen->padding,
                                          .mean = self->mean,
                                          .deviation = self->deviation,
                                          .metadata = &self->model->input};
    TRY(parse_channels("mean", chosen->mean, self->mean, &conversion->mean_count, error));
    TRY(parse_channels("std", chosen->deviation, self->deviation, &conversion->deviation_count,
                       error));
    pnn_pool_options pool = {.size = sizeof pool, .threads = chosen->threads};
    if (chosen->threads != 1) TRY(pnn_pool_create(&pool, &self->pool, error));
    pnn_context_options context = {.size = sizeof context, .pool = self->pool};
    TRY(pnn_context_create(self->model->network, &context, &self->context, error));
    TRY(pnn_request_create(self->model->network, NULL, &self->request, error));
    return hold_outputs(self, error);
}

static void forget_format(stream *self) {
    g_clear_pointer(&self->converter, pnn_converter_release);
    g_clear_pointer(&self->input, g_free);
}

void stream_stop(stream *self) {
    forget_format(self);
    pnn_request_release(self->request);
    pnn_context_release(self->context);
    pnn_pool_release(self->pool);
    pnn_labels_release(self->labels);
    shared_model_release(self->model);
    *self = (stream){0};
}

static pnn_pixel_format pixel_format_of(GstVideoFormat format) {
    switch (format) {
    case GST_VIDEO_FORMAT_NV12: return PNN_PIXELS_NV12;
    case GST_VIDEO_FORMAT_I420: return PNN_PIXELS_I420;
    case GST_VIDEO_FORMAT_YUY2: return PNN_PIXELS_YUYV;
    case GST_VIDEO_FORMAT_RGB: return PNN_PIXELS_RGB;
    case GST_VIDEO_FORMAT_BGR: return PNN_PIXELS_BGR;
    default: return PNN_PIXELS_GREY;
    }
}

/* The older matrices are each within a level or two of one of these. */
static pnn_color_matrix matrix_of(GstVideoColorMatrix matrix) {
    switch (matrix) {
    case GST_VIDEO_COLOR_MATRIX_BT709:
    case GST_VIDEO_COLOR_MATRIX_SMPTE240M: return PNN_MATRIX_BT709;
    case GST_VIDEO_COLOR_MATRIX_BT2020: return PNN_MATRIX_BT2020;
    default: return PNN_MATRIX_BT601;
    }
}

static pnn_color_range range_of(GstVideoColorRange range) {
    switch (range) {
    case GST_VIDEO_COLOR_RANGE_0_255: return PNN_RANGE_FULL;
    case GST_VIDEO_COLOR_RANGE_16_235: return PNN_RANGE_LIMITED;
    default: return PNN_RANGE_DEFAULT;
    }
}

pnn_status stream_set_format(stream *self, const GstVideoInfo *video, pnn_error *error) {
    forget_format(self);
    self->video = *video;
    self->frame = (pnn_frame){.size = sizeof self->frame,
                              .format = pixel_format_of(GST_VIDEO_INFO_FORMAT(video)),
                              .width = video->width,
                              .height = video->height,
                              .matrix = matrix_of(video->colorimetry.matrix),
                              .range = range_of(video->colorimetry.range)};
    TRY(pnn_converter_create(&self->frame, self->model->entry->inputs[0], &self->conversion,
                             &self->converter, error));
    const pnn_converter_info *info = pnn_converter_describe(self->converter);
    pnn_box whole = {0, 0, (float)video->width, (float)video->height};
    self->placement = (pnn_placement){whole, whole, video->width, video->height};
    if (info->is_identity && self->frame.range != PNN_RANGE_LIMITED) return PNN_OK;
    self->input = g_try_malloc(info->length);
    return self->input ? PNN_OK : pnn_fail(error, PNN_OUT_OF_MEMORY, "out of memory");
}

static pnn_status run_on(stream *self, pnn_binding input, const char *route, pnn_error *error) {
    input.size = sizeof input;
    input.shape = &pnn_converter_describe(self->converter)->shape;
    self->route = route;
    TRY(pnn_request_bind_inputs(self->request, &input, 1, error));
    return pnn_run(self->context, self->request, NULL, error);
}

static size_t plane_length(const stream *self, size_t stride) {
    const pnn_converter_info *info = pnn_converter_describe(self->converter);
    return (size_t)(info->height - 1) * stride + info->length / (size_t)info->height;
}

/* A pool's memories come round again, so each is imported once, for every element. */
static pnn_buffer *import(GstMemory *memory) {
    static GMutex lock;
    GQuark key = g_quark_from_static_string("pinnace-buffer");
    GstMemory *whole = memory->parent ? memory->parent : memory;
    g_mutex_lock(&lock);
    pnn_buffer *buffer = gst_mini_object_get_qdata(GST_MINI_OBJECT_CAST(whole), key);
    pnn_buffer_options options = {.size = sizeof options, .read_only = true};
    if (!buffer && pnn_buffer_import_descriptor(gst_fd_memory_get_fd(whole), 0, whole->maxsize,
                                                &options, &buffer, NULL) == PNN_OK)
        gst_mini_object_set_qdata(GST_MINI_OBJECT_CAST(whole), key, buffer,
                                  (GDestroyNotify)pnn_buffer_release);
    g_mutex_unlock(&lock);
    return buffer;
}

/* Whether the frame's one plane lies whole in a descriptor, which a backend may then import. */
static bool find_descriptor(const stream *self, GstBuffer *buffer, pnn_binding *input) {
    const GstVideoMeta *meta = gst_buffer_get_video_meta(buffer);
    input->row_stride = (size_t)(meta ? meta->stride : self->video.stride)[0];
    input->length = plane_length(self, input->row_stride);
    guint index, count;
    gsize skip;
    if (!gst_buffer_find_memory(buffer, (meta ? meta->offset : self->video.offset)[0],
                                input->length, &index, &count, &skip))
        return false;
    GstMemory *memory = gst_buffer_peek_memory(buffer, index);
    input->offset = memory->offset + skip;
    input->buffer = count == 1 && gst_is_fd_memory(memory) ? import(memory) : NULL;
    return input->buffer != NULL;
}

static pnn_status run_mapped(stream *self, const GstVideoFrame *mapped, pnn_error *error) {
    pnn_frame frame = self->frame;
    for (guint plane = 0; plane < GST_VIDEO_FRAME_N_PLANES(mapped); plane++) {
        frame.planes[plane] = GST_VIDEO_FRAME_PLANE_DATA(mapped, plane);
        frame.strides[plane] = (size_t)GST_VIDEO_FRAME_PLANE_STRIDE(mapped, plane);
    }
    if (!self->input)
        return run_on(self,
                      (pnn_binding){.const_data = frame.planes[0],
                                    .length = plane_length(self, frame.strides[0]),
                                    .row_stride = frame.strides[0]},
                      "memory", error);
    size_t length = pnn_converter_describe(self->converter)->length;
    TRY(pnn_convert(self->converter, &frame, NULL, self->input, length, &self->placement, error));
    return run_on(self, (pnn_binding){.data = self->input, .length = length}, "converted", error);
}

pnn_status stream_run(stream *self, GstBuffer *buffer, pnn_error *error) {
    pnn_binding input = {0};
    if (!self->input && find_descriptor(self, buffer, &input))
        return run_on(self, input, "descriptor", error);
    GstVideoFrame mapped;
    if (!gst_video_frame_map(&mapped, &self->video, buffer, GST_MAP_READ))
        return pnn_fail(error, PNN_INVALID_ARGUMENT,
                        "a buffer cannot be mapped, or is too small for a frame");
    pnn_status status = run_mapped(self, &mapped, error);
    gst_video_frame_unmap(&mapped);
    return status;
}
