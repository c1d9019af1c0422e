#include "backends/cpu/kernels/kernel.h"

typedef uint64_t vcomplex __attribute__((vector_size(LANES * 8)));

enum { ONE_EXPONENT = 1 << 23, INFINITE_BITS = 255 * ONE_EXPONENT };

/* Both parts are first scaled by a power of two, so that no square overflows or vanishes. */
PNN_INLINE vfloat magnitudes(const float *input) {
    vcomplex numbers;
    memcpy(&numbers, input, sizeof numbers);
    vint real = __builtin_convertvector(numbers, vint) & INT32_MAX;
    vint imaginary = __builtin_convertvector(numbers >> 32, vint) & INT32_MAX;
    vint scale = min_ints(max_ints(max_ints(real, imaginary), splat_int(ONE_EXPONENT)),
                          splat_int(253 * ONE_EXPONENT)) &
                 INFINITE_BITS;
    vfloat shrink = (vfloat)(254 * ONE_EXPONENT - scale);
    vfloat a = (vfloat)real * shrink, b = (vfloat)imaginary * shrink;
    return choose_floats((real == INFINITE_BITS) | (imaginary == INFINITE_BITS),
                         splat_float(INFINITY),
                         square_roots(multiply_add(a, a, b * b)) * (vfloat)scale);
}

void KERNEL(complex_abs)(const float *input, float *output, size_t count) {
    size_t i = 0;
    for (; i + VECTOR <= count; i += VECTOR) store_floats(output + i, magnitudes(input + 2 * i));
    if (i == count) return;
    float rest[2 * LANES] = {0};
    memcpy(rest, input + 2 * i, 2 * (count - i) * sizeof(float));
    store_floats_up_to(output + i, magnitudes(rest), count - i);
}
