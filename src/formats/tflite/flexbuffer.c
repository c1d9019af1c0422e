/* Offsets point backwards. A position that wraps round is past the end, and is caught like any
 * other. */
#include "formats/tflite/flexbuffer.h"

#include <string.h>

/* A value's tag has its type above two bits that give the width of what it points to. */
enum {
    TYPE_NULL = 0,
    TYPE_SIGNED = 1,
    TYPE_UNSIGNED = 2,
    TYPE_REAL = 3,
    TYPE_INDIRECT_SIGNED = 6,
    TYPE_INDIRECT_REAL = 8,
    TYPE_MAP = 9,
    TYPE_BOOLEAN = 26
};

static uint64_t type_of(uint64_t tag) { return tag >> 2; }
static uint64_t width_of(uint64_t tag) { return UINT64_C(1) << (tag & 3); }

static bool holds(const pnn_flex_map *map, uint64_t position, uint64_t size) {
    return position <= map->length && size <= map->length - position;
}

static uint64_t load(pnn_flex_map *map, uint64_t position, uint64_t width) {
    uint64_t value = 0;
    if ((width == 1 || width == 2 || width == 4 || width == 8) && holds(map, position, width))
        memcpy(&value, map->data + position, width);
    else
        map->is_damaged = true;
    return value;
}

static uint64_t follow(pnn_flex_map *map, uint64_t position, uint64_t width) {
    return position - load(map, position, width);
}

/* The buffer ends with the root, its tag and its width. A map is a vector of values, with their
 * tags after it, and before it the keys' offset, their width and the count. */
pnn_flex_map pnn_flex_open(const uint8_t *data, size_t length) {
    pnn_flex_map map = {.data = data, .length = length};
    uint64_t root_width = load(&map, map.length - 1, 1);
    uint64_t tag = load(&map, map.length - 2, 1);
    if (type_of(tag) != TYPE_MAP) map.is_damaged = true;
    uint64_t width = map.value_width = width_of(tag);
    map.values = follow(&map, map.length - 2 - root_width, root_width);
    map.keys = follow(&map, map.values - 3 * width, width);
    map.key_width = load(&map, map.values - 2 * width, width);
    map.count = load(&map, map.values - width, width);
    return map;
}

static double load_real(pnn_flex_map *map, uint64_t position, uint64_t width) {
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } value = {load(map, position, width)};
    if (width < sizeof(float)) map->is_damaged = true;
    return width == sizeof(float) ? value.narrow : value.wide;
}

static double load_number(pnn_flex_map *map, uint64_t index, double fallback) {
    uint64_t width = map->value_width, position = map->values + index * width;
    uint64_t tag = load(map, map->values + map->count * width + index, 1);
    uint64_t type = type_of(tag);
    if (type >= TYPE_INDIRECT_SIGNED && type <= TYPE_INDIRECT_REAL) {
        position = follow(map, position, width);
        width = width_of(tag);
        type -= TYPE_INDIRECT_SIGNED - TYPE_SIGNED;
    }
    uint64_t sign = UINT64_C(1) << (8 * width - 1);
    switch (type) {
    case TYPE_NULL: return fallback;
    case TYPE_SIGNED: return (double)(int64_t)((load(map, position, width) ^ sign) - sign);
    case TYPE_UNSIGNED:
    case TYPE_BOOLEAN: return (double)load(map, position, width);
    case TYPE_REAL: return load_real(map, position, width);
    default: map->is_damaged = true; return fallback;
    }
}

double pnn_flex_number(pnn_flex_map *map, const char *key, double fallback) {
    size_t size = strlen(key) + 1;
    for (uint64_t i = 0; i < map->count && !map->is_damaged; i++) {
        uint64_t text = follow(map, map->keys + i * map->key_width, map->key_width);
        if (!holds(map, text, 1)) map->is_damaged = true;
        if (holds(map, text, size) && memcmp(map->data + text, key, size) == 0)
            return load_number(map, i, fallback);
    }
    return fallback;
}
