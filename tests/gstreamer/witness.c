/* Two elements for either side of pinnaceinfer. `todescriptor` moves each frame into a memfd with
 * padded rows, as a camera would give it, and `printmeta` prints what a frame carries. It uses the
 * standard error, because gst-launch prints each message in pieces, from another thread. */
#include <gst/allocators/gstfdmemory.h>
#include <gst/base/gstbasetransform.h>
#include <gst/video/video.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HEADER_BYTES = 100, PADDING_PIXELS = 24 };

static GstBuffer *new_descriptor_buffer(GstVideoInfo *video) {
    GstVideoAlignment alignment = {.padding_right = PADDING_PIXELS};
    gst_video_info_align(video, &alignment);
    int descriptor = memfd_create("frame", MFD_CLOEXEC);
    if (ftruncate(descriptor, (off_t)(HEADER_BYTES + video->size))) g_error("no memory");
    g_autoptr(GstAllocator) allocator = gst_fd_allocator_new();
    GstMemory *memory = gst_fd_allocator_alloc(allocator, descriptor, HEADER_BYTES + video->size,
                                               GST_FD_MEMORY_FLAG_NONE);
    gst_memory_resize(memory, HEADER_BYTES, video->size);
    GstBuffer *buffer = gst_buffer_new();
    gst_buffer_append_memory(buffer, memory);
    gst_buffer_add_video_meta_full(buffer, GST_VIDEO_FRAME_FLAG_NONE, video->finfo->format,
                                   (guint)video->width, (guint)video->height,
                                   video->finfo->n_planes, video->offset, video->stride);
    return buffer;
}

static GstFlowReturn move_frame(GstBaseTransform *element, GstBuffer *input, GstBuffer **output) {
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(element->sinkpad);
    GstVideoInfo video;
    if (!gst_video_info_from_caps(&video, caps)) return GST_FLOW_ERROR;
    GstVideoInfo padded = video;
    *output = new_descriptor_buffer(&padded);
    GstVideoFrame from, to;
    if (!gst_video_frame_map(&from, &video, input, GST_MAP_READ) ||
        !gst_video_frame_map(&to, &padded, *output, GST_MAP_WRITE) ||
        !gst_video_frame_copy(&to, &from))
        return GST_FLOW_ERROR;
    gst_video_frame_unmap(&from);
    gst_video_frame_unmap(&to);
    return GST_FLOW_OK;
}

static GstFlowReturn print_meta(GstBaseTransform *element, GstBuffer *buffer) {
    (void)element;
    GType type = GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE;
    GstMeta *meta;
    for (gpointer state = NULL; (meta = gst_buffer_iterate_meta_filtered(buffer, &state, type));) {
        const GstVideoRegionOfInterestMeta *region = (GstVideoRegionOfInterestMeta *)meta;
        g_printerr("region|%s|%s|%u %u %u %u\n", gst_structure_get_name(region->params->data),
                   g_quark_to_string(region->roi_type), region->x, region->y, region->w, region->h);
    }
    GstCustomMeta *raw = gst_buffer_get_custom_meta(buffer, "PinnaceTensorMeta");
    if (!raw) return GST_FLOW_OK;
    const GValue *tensors = gst_structure_get_value(gst_custom_meta_get_structure(raw), "tensors");
    for (guint i = 0; i < gst_value_array_get_size(tensors); i++) {
        const GstStructure *tensor = gst_value_get_structure(gst_value_array_get_value(tensors, i));
        gsize length;
        const guchar *data =
            g_bytes_get_data(g_value_get_boxed(gst_structure_get_value(tensor, "data")), &length);
        g_autofree char *text = g_base64_encode(data, length);
        g_autofree char *shape = gst_value_serialize(gst_structure_get_value(tensor, "shape"));
        g_printerr("tensor|%s|%s|%s\n", gst_structure_get_string(tensor, "type"), shape, text);
    }
    return GST_FLOW_OK;
}

static void set_up(GstElementClass *type) {
    gst_element_class_set_static_metadata(type, "Witness", "Filter", "For tests", "Pinnace");
    gst_element_class_add_pad_template(
        type, gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_CAPS_ANY));
    gst_element_class_add_pad_template(
        type, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_CAPS_ANY));
}

static void set_up_mover(gpointer type, gpointer data) {
    (void)data;
    set_up(type);
    ((GstBaseTransformClass *)type)->prepare_output_buffer = move_frame;
}

static void set_up_printer(gpointer type, gpointer data) {
    (void)data;
    set_up(type);
    ((GstBaseTransformClass *)type)->transform_ip = print_meta;
}

static gboolean add_element(GstPlugin *plugin, const char *name, GClassInitFunc set_up_class) {
    GTypeInfo about = {.class_size = sizeof(GstBaseTransformClass),
                       .class_init = set_up_class,
                       .instance_size = sizeof(GstBaseTransform)};
    GType type = g_type_register_static(GST_TYPE_BASE_TRANSFORM, name, &about, G_TYPE_FLAG_NONE);
    return gst_element_register(plugin, name, GST_RANK_NONE, type);
}

static gboolean register_plugin(GstPlugin *plugin) {
    return add_element(plugin, "todescriptor", set_up_mover) &&
           add_element(plugin, "printmeta", set_up_printer);
}

#define PACKAGE "pinnace"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, witness, "For tests", register_plugin, "1",
                  "MIT/X11", "Pinnace", "Unknown package origin")
