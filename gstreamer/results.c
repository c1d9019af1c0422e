#include "results.h"

#include <math.h>

static void append_structure(GValue *array, GstStructure *structure) {
    GValue item = G_VALUE_INIT;
    g_value_init(&item, GST_TYPE_STRUCTURE);
    g_value_take_boxed(&item, structure);
    gst_value_array_append_and_take_value(array, &item);
}

typedef struct findings {
    GstBuffer *buffer;
    GValue list;
} findings;

static void add_finding(findings *self, const char *kind, const pnn_finding *finding,
                        const char *name) {
    g_autofree char *label =
        name ? g_utf8_make_valid(name, -1) : g_strdup_printf("class %zu", finding->index);
    guint x = (guint)lroundf(finding->box.left), y = (guint)lroundf(finding->box.top);
    guint width = (guint)lroundf(finding->box.right) - x;
    guint height = (guint)lroundf(finding->box.bottom) - y;
    GstStructure *about =
        gst_structure_new(kind, "label", G_TYPE_STRING, label, "index", G_TYPE_UINT,
                          (guint)finding->index, "score", G_TYPE_DOUBLE, finding->score, NULL);
    gst_video_region_of_interest_meta_add_param(
        gst_buffer_add_video_region_of_interest_meta(self->buffer, label, x, y, width, height),
        gst_structure_copy(about));
    gst_structure_set(about, "x", G_TYPE_UINT, x, "y", G_TYPE_UINT, y, "width", G_TYPE_UINT, width,
                      "height", G_TYPE_UINT, height, NULL);
    append_structure(&self->list, about);
}

/* These two return whether labels fit. */
static bool add_boxes(findings *self, const stream *source, double threshold) {
    const pnn_detector *detector = &source->detector;
    const pnn_labels *labels = stream_labels(source, detector->classes);
    g_autofree pnn_finding *boxes = g_new(pnn_finding, detector->most_boxes);
    size_t count = pnn_read_boxes(detector, pnn_request_report(source->request)->outputs,
                                  &source->placement, threshold, boxes, detector->most_boxes);
    for (size_t i = 0; i < count; i++)
        add_finding(self, "detection", &boxes[i],
                    pnn_labels_name(labels, detector->class_count, boxes[i].index));
    return pnn_labels_match(labels, detector->class_count) != PNN_LABELS_DIFFER;
}

static bool add_classes(findings *self, const stream *source, size_t output, size_t top) {
    const pnn_report *report = pnn_request_report(source->request);
    const pnn_shape *shape = &report->output_shapes[output];
    const pnn_labels *labels = stream_labels(source, output);
    size_t classes = pnn_class_count(shape);
    bool is_row = classes > 1 && (int64_t)classes == pnn_shape_elements(shape);
    bool fits = is_row && pnn_labels_match(labels, classes) != PNN_LABELS_DIFFER;
    if (!fits && !(is_row && source->model->entry->output_count == 1)) return false;
    g_autofree pnn_finding *best = g_new(pnn_finding, MIN(top, classes));
    size_t count = pnn_top_classes(source->model->entry->outputs[output], shape,
                                   report->outputs[output], 0, best, top);
    for (size_t i = 0; i < count; i++) {
        best[i].box = source->placement.in_frame;
        add_finding(self, "classification", &best[i],
                    pnn_labels_name(labels, classes, best[i].index));
    }
    return fits;
}

static GstStructure *describe_tensor(const stream *source, size_t output) {
    const pnn_report *report = pnn_request_report(source->request);
    const pnn_tensor_info *info = source->model->entry->outputs[output];
    g_autofree char *name = g_utf8_make_valid(info->name, -1);
    g_autoptr(GBytes) data = g_bytes_new(report->outputs[output], report->output_lengths[output]);
    GstStructure *tensor =
        gst_structure_new("tensor", "name", G_TYPE_STRING, name, "type", G_TYPE_STRING,
                          pnn_type_name(info->type), "data", G_TYPE_BYTES, data, NULL);
    GValue dims = G_VALUE_INIT, size = G_VALUE_INIT;
    g_value_init(&dims, GST_TYPE_ARRAY);
    g_value_init(&size, G_TYPE_INT);
    for (int32_t axis = 0; axis < report->output_shapes[output].rank; axis++) {
        g_value_set_int(&size, (int)report->output_shapes[output].dims[axis]);
        gst_value_array_append_value(&dims, &size);
    }
    gst_structure_take_value(tensor, "shape", &dims);
    if (info->quantization.count == 1)
        gst_structure_set(tensor, "scale", G_TYPE_DOUBLE, (double)info->quantization.scales[0],
                          "zero-point", G_TYPE_INT, info->quantization.zero_points[0], NULL);
    return tensor;
}

static void set_box(GstStructure *structure, const char *field, pnn_box box) {
    const float edges[] = {box.left, box.top, box.right, box.bottom};
    GValue list = G_VALUE_INIT, edge = G_VALUE_INIT;
    g_value_init(&list, GST_TYPE_ARRAY);
    g_value_init(&edge, G_TYPE_DOUBLE);
    for (size_t i = 0; i < G_N_ELEMENTS(edges); i++) {
        g_value_set_double(&edge, edges[i]);
        gst_value_array_append_value(&list, &edge);
    }
    gst_structure_take_value(structure, field, &list);
}

/* The meta and the message share each tensor's bytes. */
static void add_tensors(const stream *source, GstBuffer *buffer, GstStructure *message) {
    GValue tensors = G_VALUE_INIT;
    g_value_init(&tensors, GST_TYPE_ARRAY);
    for (size_t i = 0; i < source->model->entry->output_count; i++)
        append_structure(&tensors, describe_tensor(source, i));
    GstStructure *places[] = {
        gst_custom_meta_get_structure(gst_buffer_add_custom_meta(buffer, TENSOR_META)), message};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        gst_structure_set_value(places[i], "tensors", &tensors);
        set_box(places[i], "in-frame", source->placement.in_frame);
        set_box(places[i], "in-input", source->placement.in_input);
    }
    g_value_unset(&tensors);
}

GstStructure *results_attach(const stream *source, const settings *chosen, GstBuffer *buffer) {
    findings found = {.buffer = buffer};
    g_value_init(&found.list, GST_TYPE_ARRAY);
    bool labels_fit = source->detects && add_boxes(&found, source, chosen->threshold);
    for (size_t i = 0; !source->detects && i < source->model->entry->output_count; i++)
        labels_fit |= add_classes(&found, source, i, chosen->top);
    if (source->labels && !labels_fit) {
        g_value_unset(&found.list);
        return NULL;
    }
    GstStructure *message =
        gst_structure_new("pinnace", "timestamp", G_TYPE_UINT64, GST_BUFFER_PTS(buffer), "route",
                          G_TYPE_STRING, source->route, "bytes-copied", G_TYPE_UINT64,
                          (guint64)pnn_request_report(source->request)->bytes_copied, NULL);
    gst_structure_take_value(message, "results", &found.list);
    if (chosen->attaches_tensors || !(source->detects || labels_fit))
        add_tensors(source, buffer, message);
    return message;
}
