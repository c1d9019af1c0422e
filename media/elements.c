/* Reads and writes single elements of any type. */
#include <math.h>
#include <string.h>

#include <pinnace/results.h>

/* _Float16 would do these two, but GCC has it on x86 only from version 12. */
static double from_half(uint16_t bits) {
    int exponent = bits / 1024 % 32;
    int fraction = bits % 1024;
    double magnitude = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 31) magnitude = fraction ? NAN : INFINITY;
    return bits >= 0x8000 ? -magnitude : magnitude;
}

static uint16_t to_half(double value) {
    if (isnan(value)) return 0x7e00;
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

double pnn_element_read(pnn_type type, const void *data, size_t index) {
    switch (type) {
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
    return isnan(value) ? 0 : fmin(fmax(round(value), lowest), highest);
}

void pnn_element_write(pnn_type type, void *data, size_t index, double value) {
    void *at = (char *)data + index * pnn_type_size(type);
    switch (type) {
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

double pnn_element_real(const pnn_tensor_info *info, const pnn_shape *shape, const void *data,
                        size_t index) {
    const pnn_quantization *quantization = &info->quantization;
    double stored = pnn_element_read(info->type, data, index);
    if (!quantization->count) return stored;
    for (int32_t axis = shape->rank - 1; quantization->count > 1 && axis > quantization->axis;
         axis--)
        index /= (size_t)shape->dims[axis];
    index %= quantization->count;
    return quantization->scales[index] * (stored - quantization->zero_points[index]);
}
