#include "backends/cpu/kernels/kernel.h"

typedef uint64_t vcomplex __attribute__((vector_size(LANES * 8)));

enum { ONE_EXPONENT = 1 << 23, INFINITE_BITS = 255 * ONE_EXPONENT };

/* A guess at the reciprocal root from the bits, two of Newton's steps on that, and one on the
 * root. `x` is finite. */
PNN_INLINE vfloat root_by_newton(vfloat x) {
    vfloat reciprocal = (vfloat)(0x5f375a86 - ((vuint)x >> 1));
    vfloat minus_half = x * -0.5F;
    UNROLL
    for (int step = 0; step < 2; step++)
        reciprocal *= multiply_add(minus_half * reciprocal, reciprocal, splat_float(1.5F));
    vfloat root = x * reciprocal;
    return multiply_add(multiply_add(-root, root, x), reciprocal * 0.5F, root);
}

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
                         root_by_newton(multiply_add(a, a, b * b)) * (vfloat)scale);
}

void KERNEL(complex_abs)(const float *input, float *output, size_t count) {
    size_t i = 0;
    for (; i + VECTOR <= count; i += VECTOR) store_floats(output + i, magnitudes(input + 2 * i));
    if (i == count) return;
    float rest[2 * LANES] = {0};
    memcpy(rest, input + 2 * i, 2 * (count - i) * sizeof(float));
    store_floats_up_to(output + i, magnitudes(rest), count - i);
}
