/* Reads classes and boxes from a model's outputs. */
#include <math.h>

#include <pinnace/results.h>

#include "support.h"

size_t pnn_class_count(const pnn_shape *shape) {
    if (shape->rank < 1 || pnn_shape_elements(shape) <= 0) return 0;
    if (shape->rank == 4 && shape->dims[2] == 1 && shape->dims[3] == 1)
        return (size_t)shape->dims[1];
    for (int32_t axis = 1; axis < shape->rank - 1; axis++)
        if (shape->dims[axis] != 1) return 0;
    return (size_t)shape->dims[shape->rank - 1];
}

static bool is_better(const pnn_finding *one, const pnn_finding *other) {
    if (one->score > other->score) return true;
    if (one->score < other->score) return false;
    return !isnan(one->score) == !isnan(other->score) ? one->index < other->index
                                                      : isnan(other->score);
}

/* The heap has its worst finding first. This puts `finding` in the place of the one at `at`. */
static void sift(pnn_finding *heap, size_t count, size_t at, pnn_finding finding) {
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        if (child + 1 < count && is_better(&heap[child], &heap[child + 1])) child++;
        if (is_better(&heap[child], &finding)) break;
        heap[at] = heap[child];
    }
    heap[at] = finding;
}

size_t pnn_top_classes(const pnn_tensor_info *info, const pnn_shape *shape, const void *scores,
                       size_t row, pnn_finding *findings, size_t capacity) {
    size_t classes = pnn_class_count(shape), count = capacity < classes ? capacity : classes;
    if (count == 0 || row >= (size_t)pnn_shape_elements(shape) / classes) return 0;
    for (size_t i = 0; i < classes; i++) {
        pnn_finding finding = {.index = i,
                               .score = pnn_element_real(info, shape, scores, row * classes + i)};
        if (i < count)
            sift(findings, count, count - 1 - i, finding);
        else if (is_better(&finding, findings))
            sift(findings, count, 0, finding);
    }
    for (size_t left = count - 1; left > 0; left--) {
        pnn_finding worst = findings[0];
        sift(findings, left, 0, findings[left]);
        findings[left] = worst;
    }
    return count;
}

static bool find_output(const pnn_entry_info *entry, const pnn_tensor *tensor, size_t *index) {
    for (*index = 0; *index < entry->output_count; ++*index)
        if (pnn_entry_output(entry, *index) == tensor) return true;
    return false;
}

bool pnn_find_detector(const pnn_entry_info *entry, pnn_detector *detector) {
    for (size_t i = 0; i < entry->output_count; i++) {
        const pnn_node *node = pnn_tensor_writer(pnn_entry_output(entry, i));
        if (!node || strcmp(pnn_node_describe(node)->name, "detect_boxes") != 0) continue;
        pnn_detector found = {
            .class_count = (size_t)pnn_node_attribute(node, "classes")->integer,
            .most_boxes = (size_t)(pnn_node_attribute(node, "detections")->integer *
                                   pnn_node_attribute(node, "classes_per_detection")->integer)};
        if (find_output(entry, pnn_node_output(node, 0), &found.boxes) &&
            find_output(entry, pnn_node_output(node, 1), &found.classes) &&
            find_output(entry, pnn_node_output(node, 2), &found.scores) &&
            find_output(entry, pnn_node_output(node, 3), &found.count)) {
            *detector = found;
            return true;
        }
    }
    return false;
}

/* The count is of boxes, each of which may fill several slots. Unused slots are all zeros. */
size_t pnn_read_boxes(const pnn_detector *detector, const void *const *outputs,
                      const pnn_placement *placement, double threshold, pnn_finding *findings,
                      size_t capacity) {
    float width = (float)placement->input_width, height = (float)placement->input_height;
    size_t count = 0;
    for (size_t slot = 0; slot < detector->most_boxes && count < capacity; slot++) {
        const float *edges = (const float *)outputs[detector->boxes] + 4 * slot;
        float score = ((const float *)outputs[detector->scores])[slot];
        float index = ((const float *)outputs[detector->classes])[slot];
        pnn_box box = pnn_box_in_frame(placement, (pnn_box){edges[1] * width, edges[0] * height,
                                                            edges[3] * width, edges[2] * height});
        if (score >= threshold && box.left < box.right && box.top < box.bottom)
            findings[count++] = (pnn_finding){(size_t)index, score, box};
    }
    return count;
}
