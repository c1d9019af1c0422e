/* Integer elements of 1, 2 or 4 bytes, as vints. Where a size is a constant, its tests vanish. */
#ifndef PNN_KERNELS_ELEMENTS_H
#define PNN_KERNELS_ELEMENTS_H

#include "backends/cpu/kernels/kernel.h"

/* What narrows at once. */
#define BLOCK (2 * VECTOR)

/* Reads `count` elements, or a vector's if that is fewer. */
PNN_INLINE vint load_elements(const void *from, size_t count, size_t size, pnn_byte_input reading) {
    if (size == 1) return load_centred(from, count, reading);
    if (size == 2) return load_halves_up_to(from, count) - reading.offset;
    return (vint)load_floats_up_to(from, count);
}

/* Writes `count` elements, or a block if that is fewer. */
PNN_INLINE void store_elements(void *to, vint a, vint b, size_t count, size_t size,
                               pnn_byte_output writing) {
    if (size == 1) {
        store_centred(to, a, b, count, writing);
    } else if (size == 2) {
        vint low = splat_int(writing.range.lowest - writing.zero_point);
        vint high = splat_int(writing.range.highest - writing.zero_point);
        a = min_ints(max_ints(a, low), high) + writing.zero_point;
        b = min_ints(max_ints(b, low), high) + writing.zero_point;
        store_words_up_to(to, narrow_to_words(a, b), count);
    } else {
        store_floats_up_to(to, (vfloat)a, count);
        if (count > VECTOR) store_floats_up_to((float *)to + VECTOR, (vfloat)b, count - VECTOR);
    }
}

/* As `rescale`, and faster where every lane has the same multiplier. */
PNN_INLINE vint rescale_alike(vint x, pnn_multiplier multiplier) {
    int exponent = multiplier.exponent < 30 ? multiplier.exponent : 30;
    if (exponent > 0) {
        vint limit = splat_int(INT32_MAX >> exponent);
        x = (vint)((vuint)min_ints(max_ints(x, ~limit), limit) << exponent);
    }
    x = q31_multiply(x, splat_int(multiplier.mantissa));
    return exponent < 0 ? (((x + (x >> 31)) >> ~exponent) + 1) >> 1 : x;
}

typedef void block_map(const pnn_unary *unary, const void *input, void *output, size_t count);

/* Runs a function that takes only whole blocks on any number of elements. */
PNN_INLINE void map_in_blocks(block_map *map, const pnn_unary *unary, const char *input,
                              char *output, size_t count, size_t input_size, size_t output_size) {
    size_t rest = count % BLOCK, whole = count - rest;
    map(unary, input, output, whole);
    if (!rest) return;
    vint last[2] = {0};
    memcpy(last, input + whole * input_size, rest * input_size);
    map(unary, last, last, BLOCK);
    memcpy(output + whole * output_size, last, rest * output_size);
}

#endif
