#include "graph/types.h"

#include <inttypes.h>

#include "base/error.h"

static const struct {
    const char *name;
    size_t size;
} types[] = {
    [PNN_TYPE_UNKNOWN] = {"unknown", 0},
    [PNN_FLOAT32] = {"float32", 4},
    [PNN_FLOAT16] = {"float16", 2},
    [PNN_FLOAT64] = {"float64", 8},
    [PNN_INT8] = {"int8", 1},
    [PNN_UINT8] = {"uint8", 1},
    [PNN_INT16] = {"int16", 2},
    [PNN_UINT16] = {"uint16", 2},
    [PNN_INT32] = {"int32", 4},
    [PNN_UINT32] = {"uint32", 4},
    [PNN_INT64] = {"int64", 8},
    [PNN_UINT64] = {"uint64", 8},
    [PNN_BOOL] = {"bool", 1},
    [PNN_COMPLEX64] = {"complex64", 8},
    [PNN_INT4] = {"int4", 1},
    [PNN_BFLOAT16] = {"bfloat16", 2},
};

const char *pnn_type_name(pnn_type type) {
    return types[(size_t)type < PNN_COUNT(types) ? type : PNN_TYPE_UNKNOWN].name;
}

size_t pnn_type_size(pnn_type type) {
    return (size_t)type < PNN_COUNT(types) ? types[type].size : 0;
}

int64_t pnn_shape_product(const pnn_shape *shape, int begin, int end) {
    int64_t product = 1;
    for (int i = begin; i < end; i++)
        if (shape->dims[i] < 0 || __builtin_mul_overflow(product, shape->dims[i], &product))
            return PNN_OPEN;
    return product;
}

int64_t pnn_shape_elements(const pnn_shape *shape) {
    if (!shape || shape->rank < 0 || shape->rank > PNN_MAX_RANK) return PNN_OPEN;
    return pnn_shape_product(shape, 0, shape->rank);
}

size_t pnn_count_bytes(pnn_type type, const pnn_shape *shape) {
    size_t elements = (size_t)pnn_shape_elements(shape);
    return type == PNN_INT4 ? (elements + 1) / 2 : elements * pnn_type_size(type);
}

bool pnn_shape_is_open(const pnn_shape *shape) { return pnn_shape_elements(shape) == PNN_OPEN; }

bool pnn_shapes_equal(const pnn_shape *a, const pnn_shape *b) {
    if (a->rank != b->rank) return false;
    for (int i = 0; i < a->rank; i++)
        if (a->dims[i] != b->dims[i]) return false;
    return true;
}

bool pnn_shape_is_valid(const pnn_shape *shape) {
    if (shape->rank < PNN_OPEN || shape->rank > PNN_MAX_RANK) return false;
    /* Zeros are passed over, so that no partial product of an empty shape overflows either. */
    int64_t bytes = 16;
    for (int i = 0; i < shape->rank; i++) {
        int64_t size = shape->dims[i];
        if (size < PNN_OPEN || size > PNN_MAX_DIMENSION) return false;
        if (size > 0 && __builtin_mul_overflow(bytes, size, &bytes)) return false;
    }
    return true;
}

bool pnn_shape_matches(const pnn_shape *shape, const pnn_shape *pattern) {
    if (pattern->rank == PNN_OPEN) return true;
    if (shape->rank != pattern->rank) return false;
    for (int i = 0; i < shape->rank; i++)
        if (pattern->dims[i] != PNN_OPEN && pattern->dims[i] != shape->dims[i]) return false;
    return true;
}

pnn_shape_string pnn_shape_text(const pnn_shape *shape) {
    pnn_shape_string string;
    pnn_error writer = {string.text, sizeof string.text, 0};
    pnn_error_set(&writer, "%s", shape->rank < 0 ? "[..." : "[");
    for (int i = 0; i < shape->rank && i < PNN_MAX_RANK; i++) {
        if (i > 0) pnn_error_append(&writer, ", ");
        if (shape->dims[i] == PNN_OPEN)
            pnn_error_append(&writer, "?");
        else
            pnn_error_append(&writer, "%" PRId64, shape->dims[i]);
    }
    pnn_error_append(&writer, "]");
    return string;
}
