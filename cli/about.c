#include "about.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_SHOWN = 300 };

static void add_text(cJSON *object, const char *key, const char *text) {
    if (*text) json_add_text(object, key, text);
}

void about_model(const pnn_model *model, cJSON *report) {
    const pnn_metadata *about = pnn_model_metadata(model);
    cJSON *object = cJSON_AddObjectToObject(report, "metadata");
    add_text(object, "format", about->format);
    add_text(object, "name", about->name);
    add_text(object, "version", about->version);
    add_text(object, "description", about->description);
    add_text(object, "graph_description", about->graph_description);
    add_text(object, "author", about->author);
    add_text(object, "license", about->license);
    add_text(object, "domain", about->domain);
    add_text(object, "producer", about->producer);
    add_text(object, "producer_version", about->producer_version);
    add_text(object, "fault", about->fault);
    cJSON *properties = cJSON_AddObjectToObject(object, "properties");
    for (size_t index = 0; index < about->property_count; index++) {
        char *key = as_utf8(about->properties[index].key);
        json_add_text(properties, key, about->properties[index].value);
        free(key);
    }
}

static void add_numbers(cJSON *object, const char *key, const float *values, size_t count) {
    if (count) cJSON_AddItemToObject(object, key, cJSON_CreateFloatArray(values, (int)count));
}

void about_port(const pnn_port_metadata *port, cJSON *description) {
    cJSON *object = cJSON_AddObjectToObject(description, "metadata");
    add_text(object, "title", port->title);
    add_text(object, "description", port->description);
    add_numbers(object, "mean", port->mean, port->mean_count);
    add_numbers(object, "std", port->deviation, port->deviation_count);
    if (port->sample_rate) json_add_count(object, "sample_rate", port->sample_rate);
    add_text(object, "labels", port->label_file);
}

static void print_members(const cJSON *object, const char **field) {
    for (const cJSON *item = object ? object->child : NULL; item; item = item->next) {
        if (cJSON_IsObject(item)) {
            print_members(item, field);
            continue;
        }
        char *numbers = cJSON_IsString(item) ? NULL : must(cJSON_Print(item));
        const char *value = numbers ? numbers : item->valuestring;
        say_field(*field, "%s: %.*s%s", item->string, LONGEST_SHOWN, value,
                  strlen(value) > LONGEST_SHOWN ? "... (--json has the rest)" : "");
        free(numbers);
        *field = "";
    }
}

void about_print(const cJSON *object, const char *field) {
    print_members(json_item(object, "metadata"), &field);
}
