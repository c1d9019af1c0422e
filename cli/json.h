/* A subcommand gathers its results in one JSON report, which is printed either as it is or as text,
 * so that the two cannot disagree. cJSON writes NaN and the infinities as null. */
#ifndef PINNACE_CLI_JSON_H
#define PINNACE_CLI_JSON_H

#include <cjson/cJSON.h>
#include <pinnace/pinnace.h>

#include "text.h"

/* Makes cJSON end the command when memory runs out, so that adding to a report cannot fail. */
void json_start(void);
void json_print(const cJSON *report);
void json_print_line(const cJSON *report);

/* `text` may hold any bytes. NULL becomes null. */
void json_add_text(cJSON *object, const char *key, const char *text);
void json_add_count(cJSON *object, const char *key, size_t count);

/* Adds an empty object to the end of an array, and returns it. */
cJSON *json_append(cJSON *array);

/* Adds or replaces "shape". An open dimension or rank is null. */
void json_set_shape(cJSON *object, const pnn_shape *shape);

/* Appends an object with the tensor's name, type, declared shape and quantisation. */
cJSON *json_append_tensor(cJSON *array, const pnn_tensor_info *info);

/* Adds "nodes". */
void json_add_nodes(cJSON *object, const pnn_node_info *const *nodes, size_t count);

/* What is absent reads as NULL or NaN. */
cJSON *json_item(const cJSON *object, const char *key);
const char *json_text(const cJSON *object, const char *key);
double json_number(const cJSON *object, const char *key);

/* The object's "shape", as shape_text() gives it. */
short_text json_shape_text(const cJSON *object);

/* The first element or member of the object's `key`, or NULL. The others follow through `next`. */
cJSON *json_first(const cJSON *object, const char *key);

#endif
