#include "json.h"

#include <stdio.h>
#include <stdlib.h>

#include "tensor.h"

static void *allocate(size_t bytes) { return must(malloc(bytes)); }

void json_start(void) { cJSON_InitHooks(&(cJSON_Hooks){.malloc_fn = allocate, .free_fn = free}); }

static void print_and_free(char *text) {
    puts(must(text));
    free(text);
}

void json_print(const cJSON *report) { print_and_free(cJSON_Print(report)); }
void json_print_line(const cJSON *report) { print_and_free(cJSON_PrintUnformatted(report)); }

void json_add_text(cJSON *object, const char *key, const char *text) {
    char *valid = text ? as_utf8(text) : NULL;
    cJSON_AddItemToObject(object, key, valid ? cJSON_CreateString(valid) : cJSON_CreateNull());
    free(valid);
}

void json_add_count(cJSON *object, const char *key, size_t count) {
    cJSON_AddNumberToObject(object, key, (double)count);
}

cJSON *json_append(cJSON *array) {
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

void json_set_shape(cJSON *object, const pnn_shape *shape) {
    cJSON *dims = shape->rank == PNN_OPEN ? cJSON_CreateNull() : cJSON_CreateArray();
    for (int32_t axis = 0; axis < shape->rank; axis++) {
        int64_t size = shape->dims[axis];
        cJSON_AddItemToArray(dims,
                             size < 0 ? cJSON_CreateNull() : cJSON_CreateNumber((double)size));
    }
    cJSON_DeleteItemFromObjectCaseSensitive(object, "shape");
    cJSON_AddItemToObject(object, "shape", dims);
}

static cJSON *describe_quantization(const pnn_quantization *quantization) {
    if (!quantization->count) return cJSON_CreateNull();
    int count = (int)quantization->count;
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToObject(object, "scales", cJSON_CreateFloatArray(quantization->scales, count));
    cJSON_AddItemToObject(object, "zero_points",
                          cJSON_CreateIntArray(quantization->zero_points, count));
    if (count > 1) cJSON_AddNumberToObject(object, "axis", quantization->axis);
    return object;
}

cJSON *json_append_tensor(cJSON *array, const pnn_tensor_info *info) {
    cJSON *object = json_append(array);
    json_add_text(object, "name", info->name);
    json_add_text(object, "type", pnn_type_name(info->type));
    json_set_shape(object, &info->shape);
    cJSON_AddItemToObject(object, "quantization", describe_quantization(&info->quantization));
    return object;
}

void json_add_nodes(cJSON *object, const pnn_node_info *const *nodes, size_t count) {
    cJSON *array = cJSON_AddArrayToObject(object, "nodes");
    for (size_t index = 0; index < count; index++) {
        cJSON *item = json_append(array);
        json_add_text(item, "name", nodes[index]->name);
        json_add_text(item, "origin", nodes[index]->origin);
        json_add_count(item, "origin_index", nodes[index]->origin_index);
        json_add_text(item, "backend", nodes[index]->backend);
    }
}

cJSON *json_item(const cJSON *object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

cJSON *json_first(const cJSON *object, const char *key) {
    return cJSON_GetArrayItem(json_item(object, key), 0);
}

const char *json_text(const cJSON *object, const char *key) {
    return cJSON_GetStringValue(json_item(object, key));
}

double json_number(const cJSON *object, const char *key) {
    return cJSON_GetNumberValue(json_item(object, key));
}

short_text json_shape_text(const cJSON *object) {
    pnn_shape shape = {0};
    for (cJSON *size = json_first(object, "shape"); size; size = size->next) {
        shape.dims[shape.rank++] = cJSON_IsNumber(size) ? (int64_t)size->valuedouble : PNN_OPEN;
    }
    if (cJSON_IsNull(json_item(object, "shape"))) shape.rank = PNN_OPEN;
    return shape_text(&shape);
}
