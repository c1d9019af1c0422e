/* Plain C, for any processor. See simd.h. */
#ifndef PNN_SIMD_PORTABLE_H
#define PNN_SIMD_PORTABLE_H

#define LANES 4
#define TILE_ROWS 4
#define WIDE_TILE_ROWS 3
#define LOOK_UP_BYTES 8
#define PIN_VECTOR(vector) (void)(vector)

#include "backends/cpu/simd/vectors.h"

PNN_INLINE vfloat multiply_add(vfloat a, vfloat b, vfloat c) { return a * b + c; }

PNN_INLINE vfloat clamp_floats(vfloat x, vfloat lowest, vfloat highest) {
    x = choose_floats(x < lowest, lowest, x);
    return choose_floats(x > highest, highest, x);
}

PNN_INLINE vfloat larger_floats(vfloat a, vfloat b) { return choose_floats(a > b, a, b); }

PNN_INLINE vint min_ints(vint a, vint b) { return choose_ints(a < b, a, b); }
PNN_INLINE vint max_ints(vint a, vint b) { return choose_ints(a > b, a, b); }

PNN_INLINE vfloat load_some_floats(const float *from, size_t count) {
    return (vfloat){from[0], count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, 0};
}

PNN_INLINE vint load_bytes(const uint8_t *from) {
    return (vint){from[0], from[1], from[2], from[3]};
}

PNN_INLINE vwords load_words(const uint8_t *from) {
    vbytes bytes;
    memcpy(&bytes, from, sizeof bytes);
    return __builtin_convertvector(bytes, vwords);
}

PNN_INLINE vbytes narrow(vint a, vint b, int32_t zero_point, int32_t lowest, int32_t highest) {
    vint low = splat_int(lowest - zero_point);
    vint high = splat_int(highest - zero_point);
    a = min_ints(max_ints(a, low), high) + zero_point;
    b = min_ints(max_ints(b, low), high) + zero_point;
    return (vbytes){(uint8_t)a[0], (uint8_t)a[1], (uint8_t)a[2], (uint8_t)a[3],
                    (uint8_t)b[0], (uint8_t)b[1], (uint8_t)b[2], (uint8_t)b[3]};
}

PNN_INLINE vint q31_multiply(vint a, vint b) {
    UNROLL
    for (int i = 0; i < LANES; i++) a[i] = (int32_t)(((int64_t)a[i] * b[i] + (1 << 30)) >> 31);
    return a;
}

typedef struct vpairs {
    vint firsts;
    vint seconds;
} vpairs;

PNN_INLINE vpairs load_pairs(const int16_t *from) {
    return (vpairs){{from[0], from[2], from[4], from[6]}, {from[1], from[3], from[5], from[7]}};
}

PNN_INLINE vint add_pair_products(vint sum, const int16_t *pair, vpairs pairs) {
    return (vint)((vuint)sum + (vuint)(pairs.firsts * pair[0] + pairs.seconds * pair[1]));
}

PNN_INLINE void look_up(const uint8_t *table, const uint8_t *from, uint8_t *to) {
    UNROLL
    for (int i = 0; i < LOOK_UP_BYTES; i++) to[i] = table[from[i]];
}

#endif
