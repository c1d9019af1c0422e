/* A row of a quantised table, as float32. */
#include "backends/cpu/kernels/kernel.h"

static float widen_one(const pnn_narrow_row *row, size_t index) {
    return (float)(pnn_load_integer(row->type, row->table, row->first + index) - row->zero_point) *
           row->scale;
}

static void widen_nibbles(const pnn_narrow_row *row, float *to) {
    size_t done = 0;
    if (row->first % 2) to[done++] = widen_one(row, 0);
    for (; done + 2 * VECTOR <= row->length; done += 2 * VECTOR) {
        /* Each byte gets 16 bits, and then each of its halves 8. */
        typedef uint16_t vhalves __attribute__((vector_size(sizeof(vbytes))));
        typedef uint8_t vpacked __attribute__((vector_size(LANES)));
        vpacked packed;
        memcpy(&packed, row->table + (row->first + done) / 2, sizeof packed);
        vhalves pairs = __builtin_convertvector(packed, vhalves);
        pairs = (pairs | pairs << 4) & 0x0f0f;
        uint8_t bytes[sizeof pairs];
        memcpy(bytes, &pairs, sizeof pairs);
        UNROLL
        for (size_t i = 0; i < 2 * VECTOR; i += VECTOR) {
            vint centred =
                load_centred(bytes + i, VECTOR, (pnn_byte_input){8, 8 + row->zero_point});
            store_floats(to + done + i, to_floats(centred) * row->scale);
        }
    }
    for (; done < row->length; done++) to[done] = widen_one(row, done);
}

void KERNEL(widen_row)(const pnn_narrow_row *row, float *to) {
    if (row->type == PNN_INT4) {
        widen_nibbles(row, to);
        return;
    }
    int32_t flip = row->type == PNN_INT8 ? 0x80 : 0;
    pnn_byte_input reading = {flip, flip + row->zero_point};
    const uint8_t *from = row->table + row->first;
    size_t length = row->length;
    float scale = row->scale;
    for (size_t i = 0; i < length; i += VECTOR)
        store_floats_up_to(to + i, to_floats(load_centred(from + i, length - i, reading)) * scale,
                           length - i);
}
