/* AVX-512 as every processor with VNNI has it: F, BW, DQ and VL, but not VBMI. See simd.h. */
#ifndef PNN_SIMD_AVX512_H
#define PNN_SIMD_AVX512_H

#include <immintrin.h>

#define LANES 16
#define TILE_ROWS 8
#define WIDE_TILE_ROWS 8
#define LOOK_UP_BYTES 32
#define HAS_MASKS
#define HAS_RESCALERS
#define NARROWER_ISA avx2
#define QUADS_AT_ONCE 1
#define QUADS_ARE_SIGNED false
#ifndef PIN_VECTOR /* An emulator has no such registers. */
#define PIN_VECTOR(vector) __asm__("" : "+v"(vector))
#endif

#include "backends/cpu/simd/vectors.h"

PNN_INLINE vfloat multiply_add(vfloat a, vfloat b, vfloat c) { return _mm512_fmadd_ps(a, b, c); }

/* Both instructions give their second operand if either is NaN. */
PNN_INLINE vfloat clamp_floats(vfloat x, vfloat lowest, vfloat highest) {
    return _mm512_min_ps(highest, _mm512_max_ps(lowest, x));
}

PNN_INLINE vfloat larger_floats(vfloat a, vfloat b) { return _mm512_max_ps(a, b); }

PNN_INLINE vfloat square_roots(vfloat x) { return _mm512_sqrt_ps(x); }

/* The conversion gives INT32_MIN for NaN and for whatever is out of range. */
PNN_INLINE vint nearest_steps(vfloat x) {
    return (vint)_mm512_cvtps_epi32(_mm512_min_ps(splat_float(0x1p17F), x));
}

PNN_INLINE vint min_ints(vint a, vint b) { return (vint)_mm512_min_epi32((__m512i)a, (__m512i)b); }
PNN_INLINE vint max_ints(vint a, vint b) { return (vint)_mm512_max_epi32((__m512i)a, (__m512i)b); }

PNN_INLINE bool is_any_set(vint bits) {
    return _mm512_test_epi32_mask((__m512i)bits, (__m512i)bits) != 0;
}

/* For fewer than 64. Memory that a mask leaves out is not touched, and cannot fault. */
PNN_INLINE uint64_t mask_of_first(size_t count) { return ~(UINT64_MAX << count); }

PNN_INLINE vfloat load_some_floats(const float *from, size_t count) {
    return _mm512_maskz_loadu_ps((__mmask16)mask_of_first(count), from);
}

PNN_INLINE vint load_some_bytes(const uint8_t *from, size_t count) {
    return (vint)_mm512_cvtepu8_epi32(_mm_maskz_loadu_epi8((__mmask16)mask_of_first(count), from));
}

PNN_INLINE vint load_some_halves(const int16_t *from, size_t count) {
    return (vint)_mm512_cvtepi16_epi32(
        _mm256_maskz_loadu_epi16((__mmask16)mask_of_first(count), from));
}

PNN_INLINE vint load_some(const void *from, size_t bytes) {
    return (vint)_mm512_maskz_loadu_epi8(mask_of_first(bytes), from);
}

PNN_INLINE void store_some(void *to, vint x, size_t bytes) {
    _mm512_mask_storeu_epi8(to, mask_of_first(bytes), (__m512i)x);
}

PNN_INLINE void store_some_bytes(uint8_t *to, vbytes x, size_t count) {
    _mm256_mask_storeu_epi8(to, (__mmask32)mask_of_first(count), (__m256i)x);
}

PNN_INLINE void copy_few(void *to, const void *from, size_t bytes) {
    store_some(to, load_some(from, bytes), bytes);
}

PNN_INLINE vint load_bytes(const uint8_t *from) {
    return (vint)_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)from));
}

PNN_INLINE vwords load_words(const uint8_t *from) {
    return (vwords)_mm512_cvtepu8_epi16(_mm256_loadu_si256((const void *)from));
}

PNN_INLINE vwords load_signed_words(const int8_t *from) {
    return (vwords)_mm512_cvtepi8_epi16(_mm256_loadu_si256((const void *)from));
}

PNN_INLINE vint load_halves(const int16_t *from) {
    return (vint)_mm512_cvtepi16_epi32(_mm256_loadu_si256((const void *)from));
}

/* Packing works within each quarter, which leaves groups of four from a and b taking turns. */
PNN_INLINE vwords narrow_to_words(vint a, vint b) {
    const __m512i order = {0, 2, 4, 6, 1, 3, 5, 7};
    return (vwords)_mm512_permutexvar_epi64(order, _mm512_packs_epi32((__m512i)a, (__m512i)b));
}

PNN_INLINE vbytes narrow(vint a, vint b, int32_t zero_point, int32_t lowest, int32_t highest) {
    __m512i words = (__m512i)narrow_to_words(a, b);
    words = _mm512_adds_epi16(words, _mm512_set1_epi16((int16_t)zero_point));
    words = _mm512_max_epi16(words, _mm512_set1_epi16((int16_t)lowest));
    words = _mm512_min_epi16(words, _mm512_set1_epi16((int16_t)highest));
    return (vbytes)_mm512_cvtepi16_epi8(words);
}

/* Even and odd lanes are multiplied apart. Each result is bits 31 to 62 of its product. */
PNN_INLINE vint q31_multiply(vint a, vint b) {
    __m512i half = _mm512_set1_epi64(1 << 30);
    __m512i even = _mm512_add_epi64(_mm512_mul_epi32((__m512i)a, (__m512i)b), half);
    __m512i odd = _mm512_add_epi64(
        _mm512_mul_epi32(_mm512_srli_epi64((__m512i)a, 32), _mm512_srli_epi64((__m512i)b, 32)),
        half);
    return (vint)_mm512_mask_blend_epi32(0xaaaa, _mm512_srli_epi64(even, 31),
                                         _mm512_add_epi64(odd, odd));
}

/* As in avx2.h: the bias and both roundings are one 64-bit addend, for even lanes and for odd. */
typedef struct vrescaler {
    __m512i mantissas[2];
    __m512i addends[2];
    vint shifts;
} vrescaler;

PNN_INLINE __m512i widen_lanes(vint x, const int parity) {
    return (parity ? (__m512i)x : _mm512_slli_epi64((__m512i)x, 32)) >> 32;
}

PNN_INLINE vrescaler rescaler_of(vint biases, vint mantissas, vint exponents) {
    const __m512i half = _mm512_set1_epi64(1 << 30);
    vrescaler made = {.shifts = ~exponents};
    UNROLL
    for (int parity = 0; parity < 2; parity++) {
        made.mantissas[parity] = widen_lanes(mantissas, parity);
        __m512i bias = _mm512_mul_epi32(widen_lanes(biases, parity), made.mantissas[parity]);
        made.addends[parity] =
            bias + half + _mm512_sllv_epi64(half, widen_lanes(-exponents, parity));
    }
    return made;
}

PNN_INLINE vint rescale_rectified(const int32_t *sums, const vrescaler *by) {
    const vint upper_halves = {1, 17, 3, 19, 5, 21, 7, 23, 9, 25, 11, 27, 13, 29, 15, 31};
    __m512i x = _mm512_loadu_si512(sums);
    __m512i even = _mm512_mul_epi32(x, by->mantissas[0]) + by->addends[0];
    __m512i odd = _mm512_mul_epi32(_mm512_srli_epi64(x, 32), by->mantissas[1]) + by->addends[1];
    return (vint)_mm512_permutex2var_epi32(even, (__m512i)upper_halves, odd) >> by->shifts;
}

PNN_INLINE void narrow_four(const vint x[4], int32_t zero_point, int32_t lowest, int32_t highest,
                            vbytes narrowed[2]) {
    const vint order = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    __m512i words[2];
    UNROLL
    for (size_t i = 0; i < 2; i++)
        words[i] = _mm512_adds_epi16(_mm512_packs_epi32((__m512i)x[2 * i], (__m512i)x[2 * i + 1]),
                                     _mm512_set1_epi16((int16_t)(zero_point - lowest)));
    typedef uint8_t all_bytes __attribute__((vector_size(sizeof(__m512i))));
    __m512i above = _mm512_min_epu8(_mm512_packus_epi16(words[0], words[1]),
                                    _mm512_set1_epi8((char)(highest - lowest)));
    __m512i bytes =
        _mm512_permutexvar_epi32((__m512i)order, (__m512i)((all_bytes)above + (uint8_t)lowest));
    narrowed[0] = (vbytes)_mm512_castsi512_si256(bytes);
    narrowed[1] = (vbytes)_mm512_extracti64x4_epi64(bytes, 1);
}

PNN_INLINE vdouble lower_doubles(vint x) {
    return _mm512_cvtepi32_pd(_mm512_castsi512_si256((__m512i)x));
}

PNN_INLINE vdouble upper_doubles(vint x) {
    return _mm512_cvtepi32_pd(_mm512_extracti64x4_epi64((__m512i)x, 1));
}

/* The conversion gives INT32_MIN for whatever is out of range. */
PNN_INLINE __m256i floor_half(vdouble x) {
    return _mm512_cvt_roundpd_epi32(_mm512_min_pd(x, _mm512_set1_pd(INT32_MAX)),
                                    _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}

PNN_INLINE vint floor_doubles(vdouble lower, vdouble upper) {
    return (vint)_mm512_inserti64x4(_mm512_castsi256_si512(floor_half(lower)), floor_half(upper),
                                    1);
}

/* Zipping the first half of the rows with the second rotates the bits of each element's address by
 * one, so doing it four times swaps its row with its lane. */
PNN_INLINE void transpose_lanes(vfloat square[LANES]) {
    const vint firsts = {0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23};
    UNROLL
    for (int bit = 1; bit < LANES; bit *= 2) {
        vfloat zipped[LANES];
        UNROLL
        for (int i = 0; i < LANES; i++)
            zipped[i] = _mm512_permutex2var_ps(square[i / 2], (__m512i)(firsts + i % 2 * LANES / 2),
                                               square[(LANES + i) / 2]);
        UNROLL
        for (int i = 0; i < LANES; i++) square[i] = zipped[i];
    }
}

typedef __m512i vpairs;

PNN_INLINE vpairs pairs_of(vwords words) { return (vpairs)words; }

PNN_INLINE vpairs load_pairs(const int16_t *from) { return _mm512_loadu_si512(from); }

PNN_INLINE vint add_pair_products(vint sum, const int16_t *pair, vpairs pairs) {
    int32_t both;
    memcpy(&both, pair, sizeof both);
    sum = (vint)_mm512_dpwssd_epi32((__m512i)sum, _mm512_set1_epi32(both), pairs);
    PIN_VECTOR(sum); /* GCC otherwise copies every sum on every pass. */
    return sum;
}

PNN_INLINE vint add_lane_products(vint sum, vpairs a, vpairs b) {
    return (vint)_mm512_dpwssd_epi32((__m512i)sum, a, b);
}

PNN_INLINE vpairs pair_words(vwords a, vwords b, const int half) {
    return half ? _mm512_unpackhi_epi16((__m512i)a, (__m512i)b)
                : _mm512_unpacklo_epi16((__m512i)a, (__m512i)b);
}

PNN_INLINE void order_sums(vint sums[2]) {
    const __m512i order = {0, 1, 8, 9, 2, 3, 10, 11};
    __m512i first = (__m512i)sums[0], second = (__m512i)sums[1];
    sums[0] = (vint)_mm512_permutex2var_epi64(first, order, second);
    sums[1] = (vint)_mm512_permutex2var_epi64(first, order + 4, second);
}

PNN_INLINE vint add_quad_products(vint sum, const uint8_t *from, const int count, const int index,
                                  vint weights) {
    (void)count;
    int32_t quad;
    memcpy(&quad, from + sizeof quad * index, sizeof quad);
    sum = (vint)_mm512_dpbusd_epi32((__m512i)sum, _mm512_set1_epi32(quad), (__m512i)weights);
    PIN_VECTOR(sum);
    return sum;
}

PNN_INLINE vint add_quads(vint sum, const uint8_t *from, size_t count) {
    __m512i quads = count >= LANES ? _mm512_loadu_si512(from) : (__m512i)load_some(from, 4 * count);
    return (vint)_mm512_dpbusd_epi32((__m512i)sum, quads, _mm512_set1_epi8(1));
}

/* A permutation reads 64 pairs of entries. An index's top bit chooses between two of those, and its
 * bottom bit within the pair. */
PNN_INLINE void look_up(const uint8_t *table, const uint8_t *from, uint8_t *to) {
    vuwords indexes = (vuwords)load_words(from);
    __m512i halves[2];
    UNROLL
    for (size_t i = 0; i < 2; i++)
        halves[i] =
            _mm512_permutex2var_epi16(_mm512_loadu_si512(table + 128 * i), (__m512i)(indexes >> 1),
                                      _mm512_loadu_si512(table + 128 * i + 64));
    __m512i pairs = _mm512_mask_blend_epi16(_mm512_movepi16_mask((__m512i)(indexes << 8)),
                                            halves[0], halves[1]);
    __m512i found = _mm512_srlv_epi16(pairs, (__m512i)((indexes & 1) << 3));
    _mm256_storeu_si256((void *)to, _mm512_cvtepi16_epi8(found));
}

#endif
