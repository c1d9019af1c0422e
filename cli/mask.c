#include "mask.h"

#include <math.h>
#include <stdlib.h>

#include "names.h"

enum { MOST_CLASSES = 65536 };

static bool holds_indexes(const mask *self) {
    const pnn_tensor_info *info = self->output->info;
    return self->channels == 1 && !type_is_float(info->type) && !info->quantization.count;
}

static bool fits_labels(const mask *self) {
    return pnn_labels_match(self->labels, self->class_count) != PNN_LABELS_DIFFER;
}

static bool read_layout(mask *self, bool is_planar) {
    const pnn_shape *shape = &self->output->shape;
    if (shape->rank < 3 || shape->rank > 4 || shape->dims[0] != 1) return false;
    const int64_t *sides = &shape->dims[shape->rank == 4 && is_planar ? 2 : 1];
    self->is_planar = is_planar;
    self->height = (int)sides[0];
    self->width = (int)sides[1];
    self->channels = shape->rank == 3 ? 1 : (size_t)shape->dims[is_planar ? 1 : 3];
    self->class_count = self->channels == 1 ? 2 : self->channels;
    if (holds_indexes(self)) {
        self->class_count = self->labels ? pnn_labels_count(self->labels) : MOST_CLASSES;
    }
    /* A float [1,N,K] is more often a table of boxes than a mask. */
    bool is_table = shape->rank == 3 && !holds_indexes(self) &&
                    (self->width > 4L * self->height || self->height > 4L * self->width);
    return self->width > 1 && self->height > 1 && self->channels && !is_table;
}

static double score_of(const mask *self, size_t pixel, size_t class_index) {
    if (holds_indexes(self)) return self->classes[pixel] == class_index;
    if (self->channels == 1) return class_index ? tensor_real(self->output, pixel) : 0.5;
    size_t area = (size_t)self->width * (size_t)self->height;
    return tensor_real(self->output, self->is_planar ? class_index * area + pixel
                                                     : pixel * self->channels + class_index);
}

static size_t choose_class(const mask *self, size_t pixel) {
    if (holds_indexes(self)) {
        return (size_t)fmin(fmax(tensor_stored(self->output, pixel), 0), MOST_CLASSES - 1);
    }
    size_t best = 0;
    for (size_t index = 1; index < self->class_count; index++) {
        if (score_of(self, pixel, index) > score_of(self, pixel, best)) best = index;
    }
    return best;
}

/* Without labels to go by, the channels are the shorter of the two ends. */
static bool find_layout(mask *self, bool needs_labels) {
    const int64_t *dims = self->output->shape.dims;
    bool seems_planar = self->output->shape.rank == 4 && dims[1] < dims[3];
    return (read_layout(self, seems_planar) && fits_labels(self)) ||
           (read_layout(self, !seems_planar) && fits_labels(self)) ||
           (read_layout(self, seems_planar) && !needs_labels);
}

bool mask_find(const session *work, const tensor *outputs, bool needs_labels, mask *found) {
    for (size_t index = 0; index < work->entry->output_count; index++) {
        *found = (mask){.output = &outputs[index], .labels = names_of(work, index)};
        if (!find_layout(found, needs_labels)) continue;
        size_t area = (size_t)found->width * (size_t)found->height;
        found->classes = new_array(area, sizeof *found->classes);
        for (size_t at = 0; at < area; at++) found->classes[at] = choose_class(found, at);
        return true;
    }
    return false;
}

void mask_free(mask *self) { free(self->classes); }

/* From a coordinate in the frame to the two nearest of the mask's pixels, and the second's weight.
 */
static double locate(double share, float start, float end, int input_size, int size,
                     size_t nearest[2]) {
    double at = fmin(fmax((start + share * (end - start)) * size / input_size - 0.5, 0), size - 1);
    nearest[0] = (size_t)at;
    nearest[1] = (size_t)ceil(at);
    return at - floor(at);
}

size_t mask_class_at(const mask *self, const pnn_placement *placement, float x, float y) {
    pnn_box from = placement->in_frame, to = placement->in_input;
    if (x < from.left || x > from.right || y < from.top || y > from.bottom) return 0;
    size_t columns[2], rows[2], pixels[4];
    double across = locate((x - from.left) / (from.right - from.left), to.left, to.right,
                           placement->input_width, self->width, columns);
    double down = locate((y - from.top) / (from.bottom - from.top), to.top, to.bottom,
                         placement->input_height, self->height, rows);
    bool agree = true;
    for (int corner = 0; corner < 4; corner++) {
        pixels[corner] = rows[corner / 2] * (size_t)self->width + columns[corner % 2];
        agree &= self->classes[pixels[corner]] == self->classes[pixels[0]];
    }
    size_t best = self->classes[pixels[0]];
    double best_score = -INFINITY;
    for (int candidate = 0; !agree && candidate < 4; candidate++) {
        size_t class_index = self->classes[pixels[candidate]];
        double score = 0;
        for (int corner = 0; corner < 4; corner++) {
            score += (corner % 2 ? across : 1 - across) * (corner / 2 ? down : 1 - down) *
                     score_of(self, pixels[corner], class_index);
        }
        if (score > best_score) best = class_index;
        best_score = fmax(score, best_score);
    }
    return best;
}

void mask_report(const mask *self, const pnn_placement *placement, cJSON *report) {
    size_t classes = holds_indexes(self) ? MOST_CLASSES : self->class_count;
    double *counts = new_array(classes, sizeof *counts), total = 0;
    pnn_box seen = placement->in_input;
    for (int y = 0; y < self->height; y++) {
        double down = (y + 0.5) * placement->input_height / self->height;
        for (int x = 0; down >= seen.top && down <= seen.bottom && x < self->width; x++) {
            double across = (x + 0.5) * placement->input_width / self->width;
            if (across < seen.left || across > seen.right) continue;
            counts[self->classes[(size_t)y * (size_t)self->width + (size_t)x]]++;
            total++;
        }
    }
    pnn_finding *order = new_array(classes, sizeof *order);
    pnn_top_classes(&(pnn_tensor_info){.type = PNN_FLOAT64}, &(pnn_shape){1, {(int64_t)classes}},
                    counts, 0, order, classes);
    cJSON *regions = cJSON_AddArrayToObject(report, "regions");
    for (size_t place = 0; place < classes && order[place].score > 0; place++) {
        cJSON *item = names_append(regions, self->labels, self->class_count, order[place].index);
        cJSON_AddNumberToObject(item, "share", order[place].score / total);
    }
    free(order);
    free(counts);
}
