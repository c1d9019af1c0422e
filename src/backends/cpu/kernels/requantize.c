#include "backends/cpu/kernels/kernel.h"

/* The constants for one vector of channels. */
typedef struct scaling {
    vint biases;
    vint mantissas;
    vint exponents;
    const double *factors;
} scaling;

PNN_INLINE scaling load_scaling(const pnn_requantization *how, size_t channel, const int kind) {
    scaling loaded = {.biases = load_ints(how->biases + channel)};
    if (kind == PNN_REQUANTIZE_ONCE) {
        loaded.factors = how->factors + channel;
    } else {
        loaded.mantissas = load_ints(how->mantissas + channel);
        loaded.exponents = load_ints(how->exponents + channel);
    }
    return loaded;
}

PNN_INLINE vint scale(const int32_t *sums, const scaling *by, const int kind) {
    vint x = (vint)((vuint)load_ints(sums) + (vuint)by->biases);
    if (kind == PNN_REQUANTIZE_TWICE) return rescale(x, by->mantissas, by->exponents);
    if (kind == PNN_REQUANTIZE_RECTIFIED)
        return ((q31_multiply(x, by->mantissas) >> ~by->exponents) + 1) >> 1;
    /* The largest number below one half rounds every value as round() would. */
    for (int i = 0; i < LANES; i++) {
        double product = x[i] * by->factors[i];
        double magnitude = fabs(product) < INT16_MAX ? fabs(product) : INT16_MAX;
        x[i] = (int32_t)copysign(magnitude + 0x1.fffffffffffffp-2, product);
    }
    return x;
}

PNN_INLINE void requantize(const pnn_requantization *how, const int32_t *sums, size_t sums_stride,
                           uint8_t *output, size_t output_stride, size_t rows, size_t first,
                           size_t count, const int kind) {
    pnn_byte_output writing = how->output;
    for (size_t c = 0; c < count; c += 2 * VECTOR) {
        const int32_t *from = sums + c;
        uint8_t *to = output + first + c;
        size_t rest = count - c;
        scaling low = load_scaling(how, first + c, kind);
        if (rest <= VECTOR) {
            for (size_t r = 0; r < rows; r++, from += sums_stride, to += output_stride) {
                vint x = scale(from, &low, kind);
                store_centred(to, x, x, rest, writing);
            }
            continue;
        }
        scaling high = load_scaling(how, first + c + VECTOR, kind);
        for (size_t r = 0; r < rows; r++, from += sums_stride, to += output_stride)
            store_centred(to, scale(from, &low, kind), scale(from + VECTOR, &high, kind), rest,
                          writing);
    }
}

void KERNEL(requantize)(const pnn_requantization *how, const int32_t *sums, size_t sums_stride,
                        uint8_t *output, size_t output_stride, size_t rows, size_t first,
                        size_t count) {
    if (how->kind == PNN_REQUANTIZE_RECTIFIED)
        requantize(how, sums, sums_stride, output, output_stride, rows, first, count,
                   PNN_REQUANTIZE_RECTIFIED);
    else if (how->kind == PNN_REQUANTIZE_TWICE)
        requantize(how, sums, sums_stride, output, output_stride, rows, first, count,
                   PNN_REQUANTIZE_TWICE);
    else
        requantize(how, sums, sums_stride, output, output_stride, rows, first, count,
                   PNN_REQUANTIZE_ONCE);
}
