/* Looking for large elements. The compiler makes vectors of the loops that have a fixed length. */
#include "backends/cpu/kernels/kernel.h"

enum { BYTE_RUN = 16, BLOCK = 32 };

PNN_INLINE uint8_t larger_byte(uint8_t a, uint8_t b) { return a > b ? a : b; }

PNN_INLINE uint8_t peak_of_bytes(const uint8_t *row, size_t length, uint8_t flip) {
    uint8_t peak = 0;
    for (size_t i = 0; i < length; i++) peak = larger_byte(peak, row[i] ^ flip);
    return peak;
}

/* The last run ends with the row, and may overlap the one before. */
PNN_INLINE uint8_t peak_of_runs(const uint8_t *row, size_t length, uint8_t flip) {
    uint8_t peaks[BYTE_RUN];
    const uint8_t *last = row + length - BYTE_RUN;
    for (size_t i = 0; i < BYTE_RUN; i++) peaks[i] = last[i] ^ flip;
    for (; row < last; row += BYTE_RUN)
        for (size_t i = 0; i < BYTE_RUN; i++) peaks[i] = larger_byte(peaks[i], row[i] ^ flip);
    return peak_of_bytes(peaks, BYTE_RUN, 0);
}

void KERNEL(row_peaks_bytes)(const pnn_row_peaks *rows) {
    uint8_t flip = (uint8_t)rows->byte_input.flip;
    size_t length = rows->length;
    for (size_t i = 0; i < rows->rows; i++) {
        const uint8_t *row = (const uint8_t *)rows->input + i * rows->stride;
        uint8_t peak =
            length < BYTE_RUN ? peak_of_bytes(row, length, flip) : peak_of_runs(row, length, flip);
        rows->peaks[i] = (float)(peak - rows->byte_input.offset) * rows->scale;
    }
}

PNN_INLINE float peak_of_floats(const float *row, size_t length) {
    float peak = -INFINITY;
    for (size_t i = 0; i < length; i++) peak = row[i] > peak ? row[i] : peak;
    return peak;
}

PNN_INLINE float peak_of_vectors(const float *row, size_t length) {
    const float *last = row + length - VECTOR;
    vfloat peaks = larger_floats(load_floats(last), splat_float(-INFINITY));
    for (; row < last; row += VECTOR) peaks = larger_floats(load_floats(row), peaks);
    float lanes[LANES];
    store_floats(lanes, peaks);
    return peak_of_floats(lanes, VECTOR);
}

void KERNEL(row_peaks_floats)(const pnn_row_peaks *rows) {
    size_t length = rows->length;
    for (size_t i = 0; i < rows->rows; i++) {
        const float *row = (const float *)rows->input + i * rows->stride;
        rows->peaks[i] =
            length < VECTOR ? peak_of_floats(row, length) : peak_of_vectors(row, length);
    }
}

void KERNEL(skip_low_floats)(const float *row, size_t bar, size_t *next, size_t end) {
    float limit = row[bar];
    size_t i = *next;
    for (; i + BLOCK <= end; i += BLOCK) {
        vint lows = splat_int(-1);
        UNROLL
        for (size_t j = 0; j < BLOCK; j += VECTOR) lows &= load_floats(row + i + j) <= limit;
        int32_t all_low = -1;
        for (int j = 0; j < LANES; j++) all_low &= lows[j];
        if (!all_low) break;
    }
    while (i < end && row[i] <= limit) i++;
    *next = i;
}

void KERNEL(skip_low_bytes)(const uint8_t *row, uint8_t flip, size_t bar, size_t *next,
                            size_t end) {
    uint8_t limit = row[bar] ^ flip;
    size_t i = *next;
    while (i + BLOCK <= end && peak_of_bytes(row + i, BLOCK, flip) <= limit) i += BLOCK;
    while (i < end && (row[i] ^ flip) <= limit) i++;
    *next = i;
}
