#include "random.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "testing.h"

/* SplitMix64. */
static uint64_t random_bits(generator *random) {
    uint64_t bits = random->state += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31U);
}

int random_between(generator *random, int low, int high) {
    return (int)(low + (int64_t)(random_bits(random) % (uint64_t)((int64_t)high - low + 1)));
}

float random_real(generator *random, float low, float high) {
    return low + (high - low) * (float)(random_bits(random) >> 40U) * 0x1p-24F;
}

bool one_in(generator *random, int chances) { return random_between(random, 1, chances) == 1; }

void fill_random(generator *random, pnn_type type, void *data, size_t length, float magnitude) {
    if (type == PNN_FLOAT32) {
        float *values = data;
        for (size_t i = 0; i < length / sizeof *values; i++) {
            values[i] = magnitude * random_real(random, -1, 1);
        }
        return;
    }
    uint8_t *bytes = data;
    for (size_t i = 0; i < length; i++) bytes[i] = (uint8_t)random_bits(random);
}

void fill_extreme(generator *random, pnn_type type, void *data, size_t length, float magnitude) {
    const float reals[] = {magnitude, -magnitude, magnitude, -magnitude, 0, -0.0F, 1e-20F, -1};
    static const int8_t signed_bytes[] = {-128, 127, -128, 127, -127, -1, 0, 1};
    static const uint8_t unsigned_bytes[] = {0, 255, 0, 255, 1, 127, 128, 254};
    static const int longest_runs[] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 4, 4, 4, 4, 40, 400};

    size_t size = type == PNN_FLOAT32 ? sizeof(float) : 1;
    for (size_t at = 0; at < length;) {
        const void *value = type == PNN_FLOAT32 ? (const void *)&PICK(random, reals)
                            : type == PNN_INT8  ? (const void *)&PICK(random, signed_bytes)
                                                : (const void *)&PICK(random, unsigned_bytes);
        int run = random_between(random, 1, PICK(random, longest_runs));
        for (; run > 0 && at < length; run--, at += size) memcpy((char *)data + at, value, size);
    }
}

bool has_awkward_values(pnn_type type) {
    return type == PNN_FLOAT32 || type == PNN_INT32 || type == PNN_INT64;
}

void add_awkward_values(generator *random, pnn_type type, void *data, size_t length) {
    static const float reals[] = {NAN,     -NAN,     INFINITY,     -INFINITY,
                                  FLT_MAX, -FLT_MAX, FLT_TRUE_MIN, 0};
    static const int32_t narrow[] = {INT32_MIN, INT32_MAX, -1, 0};
    static const int64_t wide[] = {INT64_MIN, INT64_MAX, INT64_C(1) << 32, -1, 0};
    size_t size = pnn_type_size(type);
    for (size_t at = 0; has_awkward_values(type) && at < length; at += size) {
        if (!one_in(random, 4)) continue;
        const void *value = type == PNN_FLOAT32 ? (const void *)&PICK(random, reals)
                            : type == PNN_INT32 ? (const void *)&PICK(random, narrow)
                                                : (const void *)&PICK(random, wide);
        memcpy((char *)data + at, value, size);
    }
}
