/* A report of outputs, as text. */
#include <stdio.h>
#include <stdlib.h>

#include "names.h"
#include "outputs.h"

static void print_shift(const cJSON *object) {
    double shift = json_number(object, "label_shift");
    if (shift > 0) say_field("", "the labels have one row more, so their first is left out");
    if (shift < 0) say_field("", "the labels have one row fewer, so class 0 is the background");
}

static void print_class(const char *field, double score, const cJSON *item, const char *rest) {
    const char *label = json_text(item, "label");
    double index = json_number(item, "index");
    if (label) {
        say_field(field, "%9.4f  %s (class %.0f)%s", score, label, index, rest);
    } else {
        say_field(field, "%9.4f  class %.0f%s", score, index, rest);
    }
}

static void print_classes(const cJSON *output) {
    print_shift(output);
    const cJSON *top = json_item(output, "top");
    bool has_rows = json_number(cJSON_GetArrayItem(top, cJSON_GetArraySize(top) - 1), "row") > 0;
    double row = -1;
    for (cJSON *item = json_first(output, "top"); item; item = item->next) {
        if (has_rows && json_number(item, "row") != row) say_field("", "row %.0f", ++row);
        print_class("", json_number(item, "score"), item, "");
    }
}

static short_text place_text(const cJSON *box) {
    short_text result;
    snprintf(result.text, sizeof result.text, " from (%g, %g) to (%g, %g)",
             json_number(box, "left"), json_number(box, "top"), json_number(box, "right"),
             json_number(box, "bottom"));
    return result;
}

static const char no_boxes[] = "no box reaches --threshold";

void outputs_print(const cJSON *report) {
    for (cJSON *output = json_first(report, "outputs"); output; output = output->next) {
        say_field("output", "%s: %s%s, minimum %.4g, mean %.4g, maximum %.4g",
                  json_text(output, "name"), json_text(output, "type"),
                  json_shape_text(output).text, json_number(output, "minimum"),
                  json_number(output, "mean"), json_number(output, "maximum"));
        double not_finite = json_number(output, "not_finite");
        if (not_finite > 0) say_field("", "not counting %.0f that are NaN or infinite", not_finite);
        if (json_item(output, "file")) say_field("", "written to %s", json_text(output, "file"));
        print_classes(output);
    }
    const cJSON *boxes = json_first(report, "boxes"), *regions = json_first(report, "regions");
    if (json_item(report, "boxes") && !boxes) say_field("boxes", "%s", no_boxes);
    for (const cJSON *item = boxes; item; item = item->next) {
        print_class(item == boxes ? "boxes" : "", json_number(item, "score"), item,
                    place_text(item).text);
    }
    print_shift(report);
    for (const cJSON *item = regions; item; item = item->next) {
        print_class(item == regions ? "area" : "", json_number(item, "share"), item, "");
    }
    if (json_item(report, "drawing")) {
        say_field("drawing", "written to %s", json_text(report, "drawing"));
    }
}

static void add_classes(FILE *line, const cJSON *first, const char *key) {
    for (const cJSON *item = first; item; item = item->next) {
        char *name = names_text(item);
        fprintf(line, "%s%.4f %s%s", ftell(line) ? "; " : "", json_number(item, key), name,
                json_item(item, "left") ? place_text(item).text : "");
        free(name);
    }
}

char *outputs_gist(const cJSON *report) {
    char *text = NULL;
    size_t length = 0;
    FILE *line = must(open_memstream(&text, &length));
    const cJSON *outputs = json_first(report, "outputs");
    for (const cJSON *output = outputs; output; output = output->next) {
        add_classes(line, json_first(output, "top"), "score");
    }
    add_classes(line, json_first(report, "boxes"), "score");
    add_classes(line, json_first(report, "regions"), "share");
    if (json_item(report, "boxes") && !ftell(line)) fputs(no_boxes, line);
    for (const cJSON *output = ftell(line) ? NULL : outputs; output; output = output->next) {
        fprintf(line, "%s%s: mean %.4g", ftell(line) ? "; " : "", json_text(output, "name"),
                json_number(output, "mean"));
    }
    fclose(line);
    return must(text);
}
