/* The vector operations that kernels are written in. Each kernel file is compiled once for each
 * instruction set, whose header supplies these:
 *
 *   LANES               32-bit elements in a vector
 *   TILE_ROWS           rows of a product whose sums, two vectors wide, fit in registers
 *   WIDE_TILE_ROWS      the same, three vectors wide
 *   PIN_VECTOR          as PIN_SIZE
 *   multiply_add        a * b + c, fused where the processor can
 *   clamp_floats        NaN passes through
 *   larger_floats       a > b ? a : b
 *   square_roots        each correctly rounded
 *   nearest_steps       as pnn_nearest_steps, but what saturates may go further
 *   min_ints, max_ints
 *   load_some_floats    fewer than LANES elements, and zeros; reads nothing more
 *   load_bytes          LANES bytes, zero-extended
 *   load_words          2 * LANES bytes, zero-extended to 16 bits
 *   load_signed_words   the same, sign-extended
 *   load_halves         LANES int16, sign-extended
 *   narrow_to_words     two vints, saturated to int16
 *   narrow              clamp(x + zero point) of two vints, as the low bytes of the results
 *   q31_multiply        as pnn_q31_multiply, where one side is not negative
 *   lower_doubles, upper_doubles   each half of a vint
 *   floor_doubles       two halves, rounded down and saturated to int32
 *   transpose_lanes     LANES vectors, as a square
 *   load_pairs          LANES pairs of int16, as a vpairs
 *   pairs_of            the same, from a vwords
 *   add_pair_products   sum + pair[0] * each first + pair[1] * each second, wrapping
 *   add_lane_products   the same, where each lane has its own pair on both sides
 *   pair_words          half of one vwords' elements, each paired with its like from another
 *   order_sums          two vints, from the order of pair_words' two halves to that of its words
 *   look_up             LOOK_UP_BYTES bytes through a table of 256
 *
 * An operation is added to every header, or here with a plain default. A header may also define:
 *
 *   HAS_MASKS           if it supplies is_any_set, copy_few, and what is otherwise made of that
 *   HAS_LONG_PRODUCTS   if multiplying integers is so slow that a branch beside it is free
 *   HAS_RESCALERS       if it supplies vrescaler and its functions, and narrow_four
 *   NARROWER_ISA        a set with half the lanes, which the same processors have
 *   QUADS_AT_ONCE       if it multiplies quads, which are four bytes: how many of a row's a tile
 *                       should take at a time. It then supplies:
 *   QUADS_ARE_SIGNED    whether inputs are int8 or uint8; weights are int8
 *   add_quad_products   sum + the products of one of `count` quads with each lane's, wrapping
 *   add_quads           sum + the bytes of up to LANES of `count` quads, in any lanes
 *   QUADS_SATURATE      if each half of a quad is first summed in int16: see kernels/pack_quads.h
 */
#ifndef PNN_SIMD_SIMD_H
#define PNN_SIMD_SIMD_H

#include PNN_SIMD_HEADER

/* KERNEL(name) is pnn_<instruction set>_<name>. */
#define PASTE_KERNEL(isa, name) pnn_##isa##_##name
#define EXPAND_KERNEL(isa, name) PASTE_KERNEL(isa, name)
#define KERNEL(name) EXPAND_KERNEL(PNN_ISA, name)

#ifndef HAS_MASKS
PNN_INLINE bool is_any_set(vint bits) {
    uint64_t words[LANES / 2], all = 0;
    memcpy(words, &bits, sizeof words);
    UNROLL
    for (size_t i = 0; i < LANES / 2; i++) all |= words[i];
    return all != 0;
}

/* These take less than a whole vector, and touch nothing more. Loads fill the rest with zeros. */

PNN_INLINE vint load_some_bytes(const uint8_t *from, size_t count) {
    uint8_t copy[LANES * 4] = {0};
    copy_few(copy, from, count);
    return load_bytes(copy);
}

PNN_INLINE vint load_some_halves(const int16_t *from, size_t count) {
    int16_t copy[LANES * 2] = {0};
    copy_few(copy, from, count * sizeof *from);
    return load_halves(copy);
}

PNN_INLINE vint load_some(const void *from, size_t bytes) {
    vint x = {0};
    copy_few(&x, from, bytes);
    return x;
}

PNN_INLINE void store_some(void *to, vint x, size_t bytes) { copy_few(to, &x, bytes); }

PNN_INLINE void store_some_bytes(uint8_t *to, vbytes x, size_t count) {
    uint8_t copy[LANES * 4];
    memcpy(copy, &x, sizeof x);
    copy_few(to, copy, count);
}
#endif

#ifndef HAS_RESCALERS
/* For pnn_rescale(sum + bias), where the exponent is negative and the total does not wrap. A result
 * that should be negative may be any number that is not positive. */
typedef struct vrescaler {
    vint biases;
    vint mantissas;
    vint shifts;
} vrescaler;

PNN_INLINE vrescaler rescaler_of(vint biases, vint mantissas, vint exponents) {
    return (vrescaler){biases, mantissas, ~exponents};
}

PNN_INLINE vint rescale_rectified(const int32_t *sums, const vrescaler *by) {
    vint totals = (vint)((vuint)load_ints(sums) + (vuint)by->biases);
    return ((q31_multiply(totals, by->mantissas) >> by->shifts) + 1) >> 1;
}

/* As `narrow`, twice. */
PNN_INLINE void narrow_four(const vint x[4], int32_t zero_point, int32_t lowest, int32_t highest,
                            vbytes narrowed[2]) {
    narrowed[0] = narrow(x[0], x[1], zero_point, lowest, highest);
    narrowed[1] = narrow(x[2], x[3], zero_point, lowest, highest);
}
#endif

/* These take any count above zero, and touch that many elements or a whole vector's, whichever is
 * fewer. */

PNN_INLINE vfloat load_floats_up_to(const float *from, size_t count) {
    return count >= LANES ? load_floats(from) : load_some_floats(from, count);
}

PNN_INLINE void store_floats_up_to(float *to, vfloat x, size_t count) {
    if (count >= LANES)
        store_floats(to, x);
    else
        store_some(to, (vint)x, count * sizeof *to);
}

PNN_INLINE vint load_bytes_up_to(const uint8_t *from, size_t count) {
    return count >= LANES ? load_bytes(from) : load_some_bytes(from, count);
}

PNN_INLINE vint load_halves_up_to(const int16_t *from, size_t count) {
    return count >= LANES ? load_halves(from) : load_some_halves(from, count);
}

/* Here a whole vector is 2 * LANES elements. */
PNN_INLINE void store_words_up_to(int16_t *to, vwords x, size_t count) {
    if (count * sizeof *to >= sizeof x)
        memcpy(to, &x, sizeof x);
    else
        store_some(to, (vint)x, count * sizeof *to);
}

PNN_INLINE void store_bytes_up_to(uint8_t *to, vbytes x, size_t count) {
    if (count >= sizeof x)
        memcpy(to, &x, sizeof x);
    else if (count == LANES)
        memcpy(to, &x, LANES);
    else
        store_some_bytes(to, x, count);
}

#endif
