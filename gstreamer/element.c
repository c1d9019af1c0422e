/* The element pinnaceinfer, which passes frames through with a model's results attached. */
#include <gst/allocators/gstdmabuf.h>
#include <gst/base/gstbasetransform.h>

#include "results.h"

typedef struct PinnaceInfer {
    GstBaseTransform parent;
    settings settings; /* Under the object's lock. */
    stream stream;
} PinnaceInfer;

typedef struct PinnaceInferClass {
    GstBaseTransformClass parent;
} PinnaceInferClass;

GType pinnace_infer_get_type(void);
/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
G_DEFINE_TYPE(PinnaceInfer, pinnace_infer, GST_TYPE_BASE_TRANSFORM)

enum { MESSAGE_ROOM = 2048 };

/* ---- Properties. Each one's number is one more than its offset in `settings`. ---- */

static void *field_of(GObject *object, guint number) {
    return (char *)&((PinnaceInfer *)object)->settings + number - 1;
}

static void set_property(GObject *object, guint number, const GValue *value, GParamSpec *spec) {
    (void)spec;
    void *field = field_of(object, number);
    GST_OBJECT_LOCK(object);
    if (G_VALUE_HOLDS_STRING(value)) {
        g_free(*(char **)field);
        *(char **)field = g_value_dup_string(value);
    }
    if (G_VALUE_HOLDS_UINT(value)) *(unsigned *)field = g_value_get_uint(value);
    if (G_VALUE_HOLDS_ENUM(value)) *(int *)field = g_value_get_enum(value);
    if (G_VALUE_HOLDS_DOUBLE(value)) *(double *)field = g_value_get_double(value);
    if (G_VALUE_HOLDS_BOOLEAN(value)) *(gboolean *)field = g_value_get_boolean(value);
    GST_OBJECT_UNLOCK(object);
}

static void get_property(GObject *object, guint number, GValue *value, GParamSpec *spec) {
    (void)spec;
    const void *field = field_of(object, number);
    GST_OBJECT_LOCK(object);
    if (G_VALUE_HOLDS_STRING(value)) g_value_set_string(value, *(char *const *)field);
    if (G_VALUE_HOLDS_UINT(value)) g_value_set_uint(value, *(const unsigned *)field);
    if (G_VALUE_HOLDS_ENUM(value)) g_value_set_enum(value, *(const int *)field);
    if (G_VALUE_HOLDS_DOUBLE(value)) g_value_set_double(value, *(const double *)field);
    if (G_VALUE_HOLDS_BOOLEAN(value)) g_value_set_boolean(value, *(const gboolean *)field);
    GST_OBJECT_UNLOCK(object);
}

static GType fit_type(void) {
    static const GEnumValue fits[] = {
        {PNN_FIT_STRETCH, "Stretch the frame", "stretch"},
        {PNN_FIT_CROP, "Use the frame's middle", "crop"},
        {PNN_FIT_LETTERBOX, "Pad two opposite sides", "letterbox"},
        {PNN_FIT_LETTERBOX_CORNER, "Pad the right or the bottom", "letterbox-corner"},
        {0}};
    return g_enum_register_static("PinnaceFit", fits);
}

#define INSTALL(field, kind, name, ...)                                                            \
    g_object_class_install_property(type, offsetof(settings, field) + 1,                           \
                                    g_param_spec_##kind(name, name, __VA_ARGS__))

static void install_properties(GObjectClass *type) {
    /* NOLINTBEGIN(clang-analyzer-optin.core.EnumCastOutOfRange) */
    GParamFlags common = G_PARAM_READWRITE | G_PARAM_CONSTRUCT | G_PARAM_STATIC_STRINGS;
    GParamFlags early = common | GST_PARAM_MUTABLE_READY, live = common | GST_PARAM_MUTABLE_PLAYING;
    /* NOLINTEND(clang-analyzer-optin.core.EnumCastOutOfRange) */
    INSTALL(model, string, "model", "A TFLite or ONNX file", NULL, early);
    INSTALL(labels, string, "labels", "A label file (default: the model's own)", NULL, early);
    INSTALL(backends, string, "backends", "Backends to try, such as opencl,cpu", NULL, early);
    INSTALL(threads, uint, "threads", "Threads that share a run; 0 is automatic", 0, 1024, 1,
            early);
    INSTALL(mean, string, "mean", "M or M,M,M to subtract from pixels (default: the model's, or 0)",
            NULL, early);
    INSTALL(deviation, string, "std", "S or S,S,S to divide by (default: the model's, or 255)",
            NULL, early);
    INSTALL(fit, enum, "fit", "For a frame of other proportions", fit_type(), PNN_FIT_STRETCH,
            early);
    INSTALL(padding, uint, "padding", "The pixel that fills a letterbox's bars", 0, 255, 0, early);
    INSTALL(blue_first, boolean, "bgr", "The model takes blue first", FALSE, early);
    INSTALL(top, uint, "top", "Classes to give from a classifier", 1, G_MAXINT, 1, live);
    INSTALL(threshold, double, "threshold", "The least score of a box", 0, 1, 0.5, live);
    INSTALL(attaches_tensors, boolean, "tensors", "Give raw tensors beside labels or boxes too",
            FALSE, live);
    INSTALL(posts_messages, boolean, "post-messages", "Post each frame's results on the bus", TRUE,
            live);
}

/* With `function`, on each of the texts. */
static void each_text(settings *chosen, void (*function)(char **text)) {
    char **texts[] = {&chosen->model, &chosen->labels, &chosen->backends, &chosen->mean,
                      &chosen->deviation};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) function(texts[i]);
}

static void copy_text(char **text) { *text = g_strdup(*text); }
static void free_text(char **text) { g_clear_pointer(text, g_free); }

static void finalize(GObject *object) {
    each_text(&((PinnaceInfer *)object)->settings, free_text);
    G_OBJECT_CLASS(pinnace_infer_parent_class)->finalize(object);
}

/* ---- Streaming ---- */

/* Names from a model may be any bytes. Returns FALSE. */
static gboolean post_error(GstBaseTransform *element, GQuark domain, int code, const char *text) {
    gst_element_message_full(GST_ELEMENT_CAST(element), GST_MESSAGE_ERROR, domain, code,
                             g_utf8_make_valid(text, -1), NULL, "element.c", GST_FUNCTION,
                             __LINE__);
    return FALSE;
}

static gboolean start(GstBaseTransform *element) {
    PinnaceInfer *self = (PinnaceInfer *)element;
    GST_OBJECT_LOCK(self);
    settings chosen = self->settings;
    each_text(&chosen, copy_text);
    GST_OBJECT_UNLOCK(self);
    char text[MESSAGE_ROOM];
    pnn_status status = stream_start(&self->stream, &chosen, &(pnn_error){text, sizeof text, 0});
    each_text(&chosen, free_text);
    if (status == PNN_OK) return TRUE;
    stream_stop(&self->stream);
    return post_error(element, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS, text);
}

static gboolean stop(GstBaseTransform *element) {
    stream_stop(&((PinnaceInfer *)element)->stream);
    return TRUE;
}

static gboolean set_caps(GstBaseTransform *element, GstCaps *input, GstCaps *output) {
    (void)output;
    GstVideoInfo video;
    if (!gst_video_info_from_caps(&video, input)) return FALSE;
    char text[MESSAGE_ROOM];
    return stream_set_format(&((PinnaceInfer *)element)->stream, &video,
                             &(pnn_error){text, sizeof text, 0}) == PNN_OK ||
           post_error(element, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, text);
}

/* What is downstream chooses the memory, but a frame must be what its caps say. */
static gboolean propose_allocation(GstBaseTransform *element, GstQuery *decided, GstQuery *query) {
    GstBaseTransformClass *parent = pinnace_infer_parent_class;
    if (!parent->propose_allocation(element, decided, query)) return FALSE;
    for (guint i; gst_query_find_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, &i);)
        gst_query_remove_nth_allocation_meta(query, i);
    return TRUE;
}

static GstFlowReturn transform(GstBaseTransform *element, GstBuffer *buffer) {
    PinnaceInfer *self = (PinnaceInfer *)element;
    char text[MESSAGE_ROOM] = "the labels fit none of the model's outputs";
    GST_OBJECT_LOCK(self);
    settings chosen = self->settings;
    GST_OBJECT_UNLOCK(self);
    GstStructure *results =
        stream_run(&self->stream, buffer, &(pnn_error){text, sizeof text, 0}) == PNN_OK
            ? results_attach(&self->stream, &chosen, buffer)
            : NULL;
    if (!results) {
        post_error(element, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED, text);
        return GST_FLOW_ERROR;
    }
    if (chosen.posts_messages)
        gst_element_post_message(GST_ELEMENT_CAST(self),
                                 gst_message_new_element(GST_OBJECT_CAST(self), results));
    else
        gst_structure_free(results);
    return GST_FLOW_OK;
}

static void pinnace_infer_init(PinnaceInfer *self) { (void)self; }

static void pinnace_infer_class_init(PinnaceInferClass *type) {
    GObjectClass *object = (GObjectClass *)type;
    object->set_property = set_property;
    object->get_property = get_property;
    object->finalize = finalize;
    install_properties(object);

    GstElementClass *element = (GstElementClass *)type;
    gst_element_class_set_static_metadata(element, "Pinnace inference", "Filter/Analyzer/Video",
                                          "Runs a TFLite or ONNX model on each frame", "Pinnace");
    GstCaps *caps = gst_caps_from_string(
        GST_VIDEO_CAPS_MAKE(STREAM_FORMATS) ";" GST_VIDEO_CAPS_MAKE_WITH_FEATURES(
            GST_CAPS_FEATURE_MEMORY_DMABUF, STREAM_FORMATS));
    gst_element_class_add_pad_template(
        element, gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps));
    gst_element_class_add_pad_template(
        element, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps));
    gst_caps_unref(caps);

    type->parent.start = start;
    type->parent.stop = stop;
    type->parent.set_caps = set_caps;
    type->parent.propose_allocation = propose_allocation;
    type->parent.transform_ip = transform;
}

static gboolean register_plugin(GstPlugin *plugin) {
    static const char *no_tags[] = {NULL};
    return gst_meta_register_custom(TENSOR_META, no_tags, NULL, NULL, NULL) &&
           gst_element_register(plugin, "pinnaceinfer", GST_RANK_NONE, pinnace_infer_get_type());
}

#define PACKAGE "pinnace"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, pinnace, "Neural-network inference",
                  register_plugin, PNN_VERSION, "MIT/X11", "Pinnace", "Unknown package origin")
