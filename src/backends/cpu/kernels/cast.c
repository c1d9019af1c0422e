/* Between float32 and the types that only store: float16, bfloat16 and bool. No denormal float32 is
 * computed with, since a run may flush those. */
#include "backends/cpu/kernels/elements.h"

enum { INFINITE = 0x7f800000, QUIET = 0x400000, REBIAS = (127 - 15) << 23 };

PNN_INLINE vint widen_float16(vint x) {
    vint magnitude = x & INT16_MAX;
    vint normal = (magnitude << 13) + REBIAS + ((magnitude >= 0x7c00) & REBIAS);
    vint small = (vint)(to_floats(magnitude) * 0x1p-24F);
    return choose_ints(magnitude < 0x400, small, normal) | (x & INT32_MIN);
}

/* Drops so many low bits, with halves to even. */
PNN_INLINE vint round_off(vint x, int bits) {
    return (vint)((vuint)x + (vuint)(x >> bits & 1) + ((1U << (bits - 1)) - 1)) >> bits;
}

/* Beside a half, a float32's last place is that of the smallest float16. */
PNN_INLINE vint narrow_to_float16(vint x) {
    vint magnitude = x & INT32_MAX;
    vint normal = min_ints(round_off(magnitude - REBIAS, 13), splat_int(0x7c00));
    vint small = (vint)((vfloat)magnitude + 0.5F) - (vint)splat_float(0.5F);
    vint result = choose_ints(magnitude < REBIAS + (1 << 23), small, normal);
    return choose_ints(magnitude > INFINITE, splat_int(0x7e00), result) | (x >> 16 & INT16_MIN);
}

PNN_INLINE vint narrow_to_bfloat16(vint x) {
    vint is_nan = (x & INT32_MAX) > INFINITE;
    return round_off(choose_ints(is_nan, (x & INT32_MIN) | INFINITE | QUIET, x), 16);
}

PNN_INLINE vint convert(const char *from, const pnn_unary_kind kind) {
    switch (kind) {
    case PNN_FROM_BOOL: return (load_bytes((const void *)from) != 0) & (vint)splat_float(1);
    case PNN_FROM_FLOAT16: return widen_float16(load_halves((const void *)from));
    case PNN_FROM_BFLOAT16: return (vint)((vuint)load_halves((const void *)from) << 16);
    case PNN_TO_FLOAT16: return narrow_to_float16(load_ints((const void *)from));
    default: return narrow_to_bfloat16(load_ints((const void *)from));
    }
}

PNN_INLINE void convert_all(const char *input, char *output, size_t count,
                            const pnn_unary_kind kind, const size_t from, const size_t to) {
    for (size_t i = 0; i < count; i += BLOCK)
        store_elements(output + i * to, convert(input + i * from, kind),
                       convert(input + (i + VECTOR) * from, kind), BLOCK, to,
                       (pnn_byte_output){0, {INT16_MIN, INT16_MAX}});
}

static void map_blocks(const pnn_unary *unary, const void *input, void *output, size_t count) {
    switch (unary->kind) {
    case PNN_FROM_BOOL: convert_all(input, output, count, PNN_FROM_BOOL, 1, 4); break;
    case PNN_FROM_FLOAT16: convert_all(input, output, count, PNN_FROM_FLOAT16, 2, 4); break;
    case PNN_FROM_BFLOAT16: convert_all(input, output, count, PNN_FROM_BFLOAT16, 2, 4); break;
    case PNN_TO_FLOAT16: convert_all(input, output, count, PNN_TO_FLOAT16, 4, 2); break;
    default: convert_all(input, output, count, PNN_TO_BFLOAT16, 4, 2);
    }
}

void KERNEL(cast_floats)(const pnn_unary *unary, const void *input, void *output, size_t count) {
    map_in_blocks(map_blocks, unary, input, output, count, unary->input.size, unary->output.size);
}
