/* Plain C, for any processor. See simd.h. */
#ifndef PNN_SIMD_PORTABLE_H
#define PNN_SIMD_PORTABLE_H

#include <math.h>

#define LANES 4
#define TILE_ROWS 4
#define WIDE_TILE_ROWS 3
#define LOOK_UP_BYTES 8
#define HAS_LONG_PRODUCTS
#define PIN_VECTOR(vector) (void)(vector)

#include "backends/cpu/simd/vectors.h"

/* For what takes so many instructions that a copy at every use would outweigh the kernel. */
#define OUT_OF_LINE static __attribute__((noinline, unused))

PNN_INLINE vfloat multiply_add(vfloat a, vfloat b, vfloat c) { return a * b + c; }

PNN_INLINE vfloat clamp_floats(vfloat x, vfloat lowest, vfloat highest) {
    x = choose_floats(x < lowest, lowest, x);
    return choose_floats(x > highest, highest, x);
}

PNN_INLINE vfloat larger_floats(vfloat a, vfloat b) { return choose_floats(a > b, a, b); }

PNN_INLINE vfloat square_roots(vfloat x) {
    return (vfloat){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
}

/* Floats near this sum are whole numbers. */
PNN_INLINE vint nearest_steps(vfloat x) {
    vfloat most = splat_float(0x1p17F);
    vfloat raise = splat_float(0x1.8p23F);
    return (vint)(clamp_floats(larger_floats(x, -most), -most, most) + raise) - (vint)raise;
}

PNN_INLINE vint min_ints(vint a, vint b) { return choose_ints(a < b, a, b); }
PNN_INLINE vint max_ints(vint a, vint b) { return choose_ints(a > b, a, b); }

PNN_INLINE vfloat load_some_floats(const float *from, size_t count) {
    return (vfloat){from[0], count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, 0};
}

/* Compilers convert whole vectors in an instruction or two, but halves of one lane by lane. So
 * these widen and narrow whole ones, and use a part. */
typedef uint8_t whole_bytes __attribute__((vector_size(16)));
typedef int64_t two_halves __attribute__((vector_size(16)));
typedef int16_t wide_words __attribute__((vector_size(32)));
typedef int32_t wide_ints __attribute__((vector_size(32)));

PNN_INLINE two_halves load_first(const void *from, const size_t bytes) {
    int64_t first = 0;
    memcpy(&first, from, bytes);
    return (two_halves){first, 0};
}

PNN_INLINE vwords widen_first_bytes(two_halves bytes) {
    union {
        wide_words all;
        vwords first;
    } wide = {__builtin_convertvector((whole_bytes)bytes, wide_words)};
    return wide.first;
}

PNN_INLINE vint widen_first_words(vwords words) {
    union {
        wide_ints all;
        vint first;
    } wide = {__builtin_convertvector(words, wide_ints)};
    return wide.first;
}

PNN_INLINE vint load_bytes(const uint8_t *from) {
    return widen_first_words(widen_first_bytes(load_first(from, LANES)));
}

PNN_INLINE vwords load_words(const uint8_t *from) {
    return widen_first_bytes(load_first(from, sizeof(vbytes)));
}

PNN_INLINE vwords load_signed_words(const int8_t *from) {
    return (load_words((const uint8_t *)from) ^ 0x80) - 0x80;
}

PNN_INLINE vint load_halves(const int16_t *from) {
    return widen_first_words((vwords)load_first(from, LANES * sizeof *from));
}

PNN_INLINE vwords cut_to_words(vint a, vint b) {
    union {
        vint halves[2];
        wide_ints all;
    } wide = {{a, b}};
    return __builtin_convertvector(wide.all, vwords);
}

OUT_OF_LINE vwords narrow_to_words(vint a, vint b) {
    return cut_to_words(min_ints(max_ints(a, splat_int(INT16_MIN)), splat_int(INT16_MAX)),
                        min_ints(max_ints(b, splat_int(INT16_MIN)), splat_int(INT16_MAX)));
}

OUT_OF_LINE vbytes narrow(vint a, vint b, int32_t zero_point, int32_t lowest, int32_t highest) {
    vint low = splat_int(lowest - zero_point);
    vint high = splat_int(highest - zero_point);
    return __builtin_convertvector(cut_to_words(min_ints(max_ints(a, low), high) + zero_point,
                                                min_ints(max_ints(b, low), high) + zero_point),
                                   vbytes);
}

OUT_OF_LINE vint q31_multiply(vint a, vint b) {
    UNROLL
    for (int i = 0; i < LANES; i++) a[i] = (int32_t)(((int64_t)a[i] * b[i] + (1 << 30)) >> 31);
    return a;
}

PNN_INLINE vdouble lower_doubles(vint x) { return (vdouble){x[0], x[1]}; }
PNN_INLINE vdouble upper_doubles(vint x) { return (vdouble){x[2], x[3]}; }

PNN_INLINE int32_t floor_double(double x) {
    if (x <= INT32_MIN) return INT32_MIN;
    int32_t whole = x < INT32_MAX ? (int32_t)x : INT32_MAX;
    return whole - (whole > x);
}

OUT_OF_LINE vint floor_doubles(vdouble lower, vdouble upper) {
    return (vint){floor_double(lower[0]), floor_double(lower[1]), floor_double(upper[0]),
                  floor_double(upper[1])};
}

PNN_INLINE void transpose_lanes(vfloat square[LANES]) {
    vfloat rows[LANES] = {square[0], square[1], square[2], square[3]};
    UNROLL
    for (int i = 0; i < LANES; i++)
        square[i] = (vfloat){rows[0][i], rows[1][i], rows[2][i], rows[3][i]};
}

typedef struct vpairs {
    vint firsts;
    vint seconds;
} vpairs;

PNN_INLINE vpairs pairs_of(vwords words) {
    return (vpairs){(vint)((vuint)words << 16) >> 16, (vint)words >> 16};
}

PNN_INLINE vpairs load_pairs(const int16_t *from) {
    return (vpairs){{from[0], from[2], from[4], from[6]}, {from[1], from[3], from[5], from[7]}};
}

PNN_INLINE vint add_pair_products(vint sum, const int16_t *pair, vpairs pairs) {
    return (vint)((vuint)sum + (vuint)(pairs.firsts * pair[0] + pairs.seconds * pair[1]));
}

PNN_INLINE vint add_lane_products(vint sum, vpairs a, vpairs b) {
    return (vint)((vuint)sum + (vuint)(a.firsts * b.firsts) + (vuint)(a.seconds * b.seconds));
}

/* The halves are the even elements and the odd ones. */
PNN_INLINE vpairs pair_words(vwords a, vwords b, const int half) {
    vpairs x = pairs_of(a), y = pairs_of(b);
    return half ? (vpairs){x.seconds, y.seconds} : (vpairs){x.firsts, y.firsts};
}

PNN_INLINE void order_sums(vint sums[2]) {
    vint even = sums[0], odd = sums[1];
    sums[0] = (vint){even[0], odd[0], even[1], odd[1]};
    sums[1] = (vint){even[2], odd[2], even[3], odd[3]};
}

PNN_INLINE void look_up(const uint8_t *table, const uint8_t *from, uint8_t *to) {
    UNROLL
    for (int i = 0; i < LOOK_UP_BYTES; i++) to[i] = table[from[i]];
}

#endif
