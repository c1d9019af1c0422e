/* Reads numbers from a FlexBuffer map, the usual form of a custom operator's options. The bytes may
 * be damaged or hostile, and may lie at any address. The map remembers a failure, so a caller reads
 * all that it wants and then looks at `is_damaged`. */
#ifndef PNN_FORMATS_TFLITE_FLEXBUFFER_H
#define PNN_FORMATS_TFLITE_FLEXBUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct pnn_flex_map {
    const uint8_t *data;
    uint64_t length;
    uint64_t count;
    uint64_t keys; /* The positions of two vectors, and the widths of their elements. */
    uint64_t values;
    uint64_t key_width;
    uint64_t value_width;
    bool is_damaged; /* Or it is not a map, or something that was asked for is not a number. */
} pnn_flex_map;

pnn_flex_map pnn_flex_open(const uint8_t *data, size_t length);

/* An integer, real or boolean; or `fallback` if the key is absent or its value is null. */
double pnn_flex_number(pnn_flex_map *map, const char *key, double fallback);

#endif
