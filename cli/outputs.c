#include "outputs.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "draw.h"
#include "names.h"

/* A shifted match is a guess, so it counts only when no output matches exactly. */
static pnn_label_match match_output(const session *work, const tensor *outputs, size_t index) {
    pnn_label_match match =
        pnn_labels_match(names_of(work, index), pnn_class_count(&outputs[index].shape));
    bool is_guess = match != PNN_LABELS_MATCH && work->options->labels;
    for (size_t other = 0; match && is_guess && other < work->entry->output_count; other++) {
        if (pnn_labels_match(names_of(work, other), pnn_class_count(&outputs[other].shape)) ==
            PNN_LABELS_MATCH) {
            return PNN_LABELS_DIFFER;
        }
    }
    return match;
}

static void add_shift(cJSON *object, pnn_label_match match) {
    int shift = (match == PNN_LABELS_ONE_MORE) - (match == PNN_LABELS_ONE_FEWER);
    if (match) cJSON_AddNumberToObject(object, "label_shift", shift);
}

/* The minimum, maximum and mean are those of the finite values. */
static void summarize(const tensor *output, cJSON *description) {
    double minimum = NAN, maximum = NAN, sum = 0;
    size_t finite = 0;
    for (size_t index = 0; index < output->count; index++) {
        double value = tensor_real(output, index);
        if (!isfinite(value)) continue;
        minimum = fmin(minimum, value);
        maximum = fmax(maximum, value);
        sum += value;
        finite++;
    }
    cJSON_AddNumberToObject(description, "minimum", minimum);
    cJSON_AddNumberToObject(description, "maximum", maximum);
    cJSON_AddNumberToObject(description, "mean", finite ? sum / (double)finite : NAN);
    json_add_count(description, "not_finite", output->count - finite);
}

static void rank_classes(const tensor *output, const pnn_labels *labels, size_t top,
                         cJSON *description) {
    size_t classes = pnn_class_count(&output->shape);
    pnn_finding *best = new_array(top < classes ? top : classes, sizeof *best);
    cJSON *list = cJSON_AddArrayToObject(description, "top");
    for (size_t row = 0; row * classes < output->count; row++) {
        size_t count = pnn_top_classes(output->info, &output->shape, output->data, row, best, top);
        for (size_t place = 0; place < count; place++) {
            cJSON *item = names_append(list, labels, classes, best[place].index);
            json_add_count(item, "row", row);
            cJSON_AddNumberToObject(item, "score", best[place].score);
        }
    }
    free(best);
}

/* Returns whether any labels fit. */
static bool report_classes(const session *work, const tensor *outputs, size_t top,
                           cJSON *descriptions) {
    bool any_match = false;
    cJSON *description = descriptions->child;
    for (size_t index = 0; description; index++, description = description->next) {
        const tensor *output = &outputs[index];
        pnn_label_match match = match_output(work, outputs, index);
        bool is_lone_row = work->entry->output_count == 1 && output->count > 1 &&
                           pnn_class_count(&output->shape) == output->count;
        if (match || is_lone_row) {
            rank_classes(output, match ? names_of(work, index) : NULL, top, description);
        }
        add_shift(description, match);
        any_match |= match != PNN_LABELS_DIFFER;
    }
    return any_match;
}

/* Without a picture, coordinates run from 0 to 1. */
static const pnn_placement *placement_of(const session *work) {
    static const pnn_placement unit = {{0, 0, 1, 1}, {0, 0, 1, 1}, 1, 1};
    return work->shown.input ? &work->shown.placement : &unit;
}

static bool report_boxes(const session *work, const pnn_detector *detector, cJSON *report) {
    const pnn_labels *labels = names_of(work, detector->classes);
    pnn_label_match match = pnn_labels_match(labels, detector->class_count);
    if (!match && work->options->labels) {
        return fail("%s has %zu labels, but the model detects %zu classes", work->options->labels,
                    pnn_labels_count(labels), detector->class_count);
    }
    add_shift(report, match);
    pnn_finding *found = new_array(detector->most_boxes, sizeof *found);
    size_t count =
        pnn_read_boxes(detector, pnn_request_report(work->request)->outputs, placement_of(work),
                       work->options->threshold, found, detector->most_boxes);
    double steps = work->shown.input ? 1 : 10000;
    cJSON *boxes = cJSON_AddArrayToObject(report, "boxes");
    for (const pnn_finding *each = found; each < found + count; each++) {
        cJSON *item = names_append(boxes, labels, detector->class_count, each->index);
        cJSON_AddNumberToObject(item, "score", each->score);
        cJSON_AddNumberToObject(item, "left", round(each->box.left * steps) / steps);
        cJSON_AddNumberToObject(item, "top", round(each->box.top * steps) / steps);
        cJSON_AddNumberToObject(item, "right", round(each->box.right * steps) / steps);
        cJSON_AddNumberToObject(item, "bottom", round(each->box.bottom * steps) / steps);
    }
    free(found);
    return true;
}

bool outputs_report(const session *work, const tensor *outputs, size_t top, const char *drawing,
                    cJSON *report) {
    cJSON *descriptions = cJSON_AddArrayToObject(report, "outputs");
    for (size_t index = 0; index < work->entry->output_count; index++) {
        cJSON *description = json_append_tensor(descriptions, work->entry->outputs[index]);
        json_set_shape(description, &outputs[index].shape);
        summarize(&outputs[index], description);
    }
    pnn_detector detector;
    if (pnn_find_detector(work->entry, &detector)) {
        return report_boxes(work, &detector, report) &&
               (!drawing || draw_findings(work, NULL, drawing, report));
    }
    bool has_classes = report_classes(work, outputs, top, descriptions);
    bool needs_match = work->options->labels && !has_classes && work->entry->output_count;
    mask regions;
    bool has_mask = mask_find(work, outputs, needs_match || !drawing, &regions);
    if (needs_match && !has_mask) {
        return fail("%s has %zu labels, but no output is a row of that many scores (\"%s\" is %s)",
                    work->options->labels, pnn_labels_count(names_of(work, 0)),
                    outputs[0].info->name, shape_text(&outputs[0].shape).text);
    }
    if (has_mask) mask_report(&regions, placement_of(work), report);
    bool done = !drawing || draw_findings(work, has_mask ? &regions : NULL, drawing, report);
    if (has_mask) mask_free(&regions);
    return done;
}
