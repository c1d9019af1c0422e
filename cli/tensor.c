#include "tensor.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE = 64 };

bool tensor_allocate(tensor *self, const pnn_shape *shape) {
    tensor_free(self);
    int64_t length = shape_bytes(shape, self->info->type);
    if (length < 0 || posix_memalign(&self->data, CACHE_LINE, length ? (size_t)length : 1)) {
        return fail("no memory for \"%s\", which is %s%s", self->info->name,
                    pnn_type_name(self->info->type), shape_text(shape).text);
    }
    self->shape = *shape;
    self->count = (size_t)pnn_shape_elements(shape);
    self->length = (size_t)length;
    memset(self->data, 0, self->length);
    return true;
}

void tensor_free(tensor *self) {
    free(self->data);
    *self = (tensor){.info = self->info};
}

/* _Float16 would do these two, but GCC has it on x86 only from version 12. */
static double from_half(uint16_t bits) {
    int exponent = bits / 1024 % 32;
    int fraction = bits % 1024;
    double magnitude = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 31) magnitude = fraction ? NAN : INFINITY;
    return bits >= 0x8000 ? -magnitude : magnitude;
}

static uint16_t to_half(double value) {
    double magnitude = fmin(fabs(value), 0x1p16); /* Which encodes as infinity. */
    int exponent = ilogb(fmax(magnitude, 0x1p-14));
    long bits = (exponent + 14) * 1024L + lrint(ldexp(magnitude, 10 - exponent));
    return (uint16_t)(signbit(value) ? bits + 0x8000 : bits);
}

static double from_bfloat(uint16_t bits) {
    uint32_t wide = (uint32_t)bits << 16;
    float value;
    memcpy(&value, &wide, sizeof value);
    return value;
}

/* Rounds to the nearest, with ties to even. */
static uint16_t to_bfloat(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? 0x7fc0 : (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

double tensor_stored(const tensor *self, size_t index) {
    const void *data = self->data;
    switch (self->info->type) {
    case PNN_FLOAT16: return from_half(((const uint16_t *)data)[index]);
    case PNN_BFLOAT16: return from_bfloat(((const uint16_t *)data)[index]);
    case PNN_FLOAT32: return ((const float *)data)[index];
    case PNN_FLOAT64: return ((const double *)data)[index];
    case PNN_INT8: return ((const int8_t *)data)[index];
    case PNN_BOOL:
    case PNN_UINT8: return ((const uint8_t *)data)[index];
    case PNN_INT16: return ((const int16_t *)data)[index];
    case PNN_UINT16: return ((const uint16_t *)data)[index];
    case PNN_INT32: return ((const int32_t *)data)[index];
    case PNN_UINT32: return ((const uint32_t *)data)[index];
    case PNN_INT64: return (double)((const int64_t *)data)[index];
    case PNN_UINT64: return (double)((const uint64_t *)data)[index];
    case PNN_COMPLEX64:
        return hypotf(((const float *)data)[2 * index], ((const float *)data)[2 * index + 1]);
    case PNN_INT4:
    case PNN_TYPE_UNKNOWN: break;
    }
    return NAN;
}

static double nearest(double value, double lowest, double highest) {
    return fmin(fmax(round(value), lowest), highest);
}

void tensor_set_stored(tensor *self, size_t index, double value) {
    void *at = (char *)self->data + index * pnn_type_size(self->info->type);
    switch (self->info->type) {
    case PNN_FLOAT16: *(uint16_t *)at = to_half(value); break;
    case PNN_BFLOAT16: *(uint16_t *)at = to_bfloat((float)value); break;
    case PNN_FLOAT32: *(float *)at = (float)value; break;
    case PNN_FLOAT64: *(double *)at = value; break;
    case PNN_BOOL: *(uint8_t *)at = (uint8_t)nearest(value, 0, 1); break;
    case PNN_INT8: *(int8_t *)at = (int8_t)nearest(value, INT8_MIN, INT8_MAX); break;
    case PNN_UINT8: *(uint8_t *)at = (uint8_t)nearest(value, 0, UINT8_MAX); break;
    case PNN_INT16: *(int16_t *)at = (int16_t)nearest(value, INT16_MIN, INT16_MAX); break;
    case PNN_UINT16: *(uint16_t *)at = (uint16_t)nearest(value, 0, UINT16_MAX); break;
    case PNN_INT32: *(int32_t *)at = (int32_t)nearest(value, INT32_MIN, INT32_MAX); break;
    case PNN_UINT32: *(uint32_t *)at = (uint32_t)nearest(value, 0, UINT32_MAX); break;
    case PNN_INT64: *(int64_t *)at = (int64_t)nearest(value, -0x1p63, nextafter(0x1p63, 0)); break;
    case PNN_UINT64: *(uint64_t *)at = (uint64_t)nearest(value, 0, nextafter(0x1p64, 0)); break;
    case PNN_COMPLEX64: memcpy(at, (float[]){(float)value, 0}, 2 * sizeof(float)); break;
    case PNN_INT4:
    case PNN_TYPE_UNKNOWN: break;
    }
}

typedef struct affine {
    double scale, zero_point;
} affine;

static affine quantization_at(const tensor *self, size_t index) {
    const pnn_quantization *quantization = &self->info->quantization;
    if (!quantization->count) return (affine){1, 0};
    for (int32_t axis = self->shape.rank - 1; axis > quantization->axis; axis--) {
        index /= (size_t)self->shape.dims[axis];
    }
    index %= quantization->count;
    return (affine){quantization->scales[index], quantization->zero_points[index]};
}

double tensor_real(const tensor *self, size_t index) {
    affine map = quantization_at(self, index);
    return map.scale * (tensor_stored(self, index) - map.zero_point);
}

void tensor_set_real(tensor *self, size_t index, double value) {
    affine map = quantization_at(self, index);
    tensor_set_stored(self, index, value / map.scale + map.zero_point);
}

bool type_is_float(pnn_type type) {
    return type == PNN_FLOAT16 || type == PNN_BFLOAT16 || type == PNN_FLOAT32 ||
           type == PNN_FLOAT64 || type == PNN_COMPLEX64;
}

int64_t shape_bytes(const pnn_shape *shape, pnn_type type) {
    int64_t count = pnn_shape_elements(shape);
    int64_t bytes = 0;
    return count < 0 || __builtin_mul_overflow(count, pnn_type_size(type), &bytes) ? -1 : bytes;
}

bool shape_fits(const pnn_shape *shape, const pnn_shape *declared) {
    if (declared->rank == PNN_OPEN) return true;
    bool fits = shape->rank == declared->rank;
    for (int32_t axis = 0; fits && axis < shape->rank; axis++) {
        fits = declared->dims[axis] == PNN_OPEN || declared->dims[axis] == shape->dims[axis];
    }
    return fits;
}

short_text shape_text(const pnn_shape *shape) {
    short_text result;
    _Static_assert(sizeof result.text > PNN_MAX_RANK * sizeof "9223372036854775807," + 2, "room");
    char *end = stpcpy(result.text, shape->rank == PNN_OPEN ? "[..." : "[");
    for (int32_t axis = 0; axis < shape->rank; axis++) {
        if (axis) *end++ = ',';
        if (shape->dims[axis] < 0) {
            *end++ = '?';
        } else {
            end += sprintf(end, "%" PRId64, shape->dims[axis]);
        }
    }
    stpcpy(end, "]");
    return result;
}
