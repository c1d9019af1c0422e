#include "image.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void describe(cJSON *object, const picture *source, const pnn_converter_info *rule,
                     bool blue_first) {
    cJSON_AddNumberToObject(object, "width", source->width);
    cJSON_AddNumberToObject(object, "height", source->height);
    json_add_text(object, "channels", rule->channels == 1 ? "grey" : blue_first ? "BGR" : "RGB");
    cJSON_AddItemToObject(object, "mean", cJSON_CreateFloatArray(rule->mean, rule->channels));
    cJSON_AddItemToObject(object, "std", cJSON_CreateFloatArray(rule->deviation, rule->channels));
    json_add_text(object, "values", rule->is_real ? "real" : "stored");
}

static bool convert(session *work, const char *path, scene *view, cJSON *description) {
    const options *chosen = work->options;
    tensor *input = view->input;
    pnn_frame frame = {.size = sizeof frame,
                       .format = PNN_PIXELS_RGB,
                       .width = view->source.width,
                       .height = view->source.height,
                       .planes = {view->source.pixels}};
    pnn_converter_options wanted = {.size = sizeof wanted,
                                    .fit = (pnn_fit)chosen->fit,
                                    .layout = (pnn_layout)chosen->layout,
                                    .blue_first = chosen->blue_first,
                                    .padding = (uint8_t)chosen->padding,
                                    .mean = chosen->mean.values,
                                    .mean_count = chosen->mean.count,
                                    .deviation = chosen->deviation.values,
                                    .deviation_count = chosen->deviation.count,
                                    .metadata = session_input_metadata(work, input)};
    pnn_converter *converter = NULL;
    if (pnn_converter_create(&frame, input->info, &wanted, &converter, &work->error) != PNN_OK) {
        return fail("%s is a picture, but %s", path, work->error.text);
    }
    const pnn_converter_info *rule = pnn_converter_describe(converter);
    describe(cJSON_AddObjectToObject(description, "picture"), &view->source, rule,
             chosen->blue_first);
    bool done = tensor_allocate(input, &rule->shape) &&
                session_check(work, pnn_convert(converter, &frame, NULL, input->data, input->length,
                                                &view->placement, &work->error));
    pnn_converter_release(converter);
    return done;
}

bool image_read(session *work, const file_contents *file, tensor *input, cJSON *description) {
    scene view = {.input = input};
    if (!picture_decode(file, &view.source)) return false;
    bool done = convert(work, file->path, &view, description);
    if (done && !work->shown.input) {
        work->shown = view;
    } else {
        picture_free(&view.source);
    }
    return done;
}

static short_text range_text(const cJSON *description, int channel) {
    double mean = cJSON_GetArrayItem(json_item(description, "mean"), channel)->valuedouble;
    double deviation = cJSON_GetArrayItem(json_item(description, "std"), channel)->valuedouble;
    short_text result;
    snprintf(result.text, sizeof result.text, "%.4g to %.4g", (0 - mean) / deviation,
             (255 - mean) / deviation);
    return result;
}

void image_print(const cJSON *description) {
    bool grey = cJSON_GetArraySize(json_item(description, "mean")) == 1;
    short_text red = range_text(description, 0);
    short_text green = range_text(description, grey ? 0 : 1);
    short_text blue = range_text(description, grey ? 0 : 2);
    bool alike = strcmp(red.text, green.text) == 0 && strcmp(red.text, blue.text) == 0;
    char *ranges =
        alike ? format("%s", red.text) : format("%s, %s, %s", red.text, green.text, blue.text);
    say_field("", "%.0fx%.0f picture, as %s with %s values %s (see --mean and --std)",
              json_number(description, "width"), json_number(description, "height"),
              json_text(description, "channels"), json_text(description, "values"), ranges);
    free(ranges);
}
