/* Element types and shapes. */
#ifndef PNN_GRAPH_TYPES_H
#define PNN_GRAPH_TYPES_H

#include <pinnace/pinnace.h>

/* No dimension is larger, so that the product of two, or of one and an attribute, fits. */
#define PNN_MAX_DIMENSION INT32_MAX

/* The lowest and the highest of some integers. */
typedef struct pnn_range {
    int32_t lowest;
    int32_t highest;
} pnn_range;

static inline bool pnn_is_8_bit(pnn_type type) { return type == PNN_INT8 || type == PNN_UINT8; }

/* Of an 8-bit type. */
static inline pnn_range pnn_type_range(pnn_type type) {
    return type == PNN_INT8 ? (pnn_range){INT8_MIN, INT8_MAX} : (pnn_range){0, UINT8_MAX};
}

/* Elements of the 8-bit types, int32 and int64. */
static inline int64_t pnn_load_integer(pnn_type type, const void *data, size_t index) {
    switch (type) {
    case PNN_INT8: return ((const int8_t *)data)[index];
    case PNN_UINT8: return ((const uint8_t *)data)[index];
    case PNN_INT32: return ((const int32_t *)data)[index];
    default: return ((const int64_t *)data)[index];
    }
}

static inline void pnn_store_integer(pnn_type type, void *data, size_t index, int64_t value) {
    switch (type) {
    case PNN_INT8:
    case PNN_UINT8: ((uint8_t *)data)[index] = (uint8_t)value; break;
    case PNN_INT32: ((int32_t *)data)[index] = (int32_t)value; break;
    default: ((int64_t *)data)[index] = value;
    }
}

bool pnn_shape_is_open(const pnn_shape *shape);
bool pnn_shapes_equal(const pnn_shape *a, const pnn_shape *b);

/* Whether the rank and the dimensions are open or within the limits, and those that are known do
 * not multiply to more bytes than an address can count. */
bool pnn_shape_is_valid(const pnn_shape *shape);

/* Whether `shape` has the rank and the dimensions that `pattern` does not leave open. */
bool pnn_shape_matches(const pnn_shape *shape, const pnn_shape *pattern);

/* The product of the dimensions from `begin` up to `end`, or PNN_OPEN if one of them is. */
int64_t pnn_shape_product(const pnn_shape *shape, int begin, int end);

/* A shape as "[1, ?, 3]". The result is a value so that it can be used within a call:
 * printf("%s", pnn_shape_text(&shape).text). */
typedef struct pnn_shape_string {
    char text[PNN_MAX_RANK * 22 + 3];
} pnn_shape_string;

pnn_shape_string pnn_shape_text(const pnn_shape *shape);

#endif
