#include "backends/cpu/kernels/pack_quads.h"

#ifdef QUADS_AT_ONCE

/* A vector of a channel's weights from `k` on, as int8. There are zeros past either end. */
PNN_INLINE vint load_row(const pnn_weight_rows *rows, size_t channel, size_t k) {
    if (channel >= rows->channels) return splat_int(0);
    const uint8_t *from = rows->weights + channel * rows->depth + k;
    vint flips = splat_int((int32_t)(rows->flip * 0x01010101U));
    if (rows->depth - k >= sizeof(vint)) return load_ints((const void *)from) ^ flips;
    return load_some(from, rows->depth - k) ^ load_some(&flips, rows->depth - k);
}

#ifdef QUADS_SATURATE

/* The bits of each weight that must spill. */
PNN_INLINE vint spilling_bits(vint quads) {
    vwords pairs = (vwords)quads;
    vwords sums = ((vwords)((vuwords)pairs << 8) >> 8) + (pairs >> 8);
    return (vint)(((sums > 128) | (sums < -128)) & ~0xff);
}

static size_t offsets_bytes(size_t channels) {
    return (pnn_divide_up(channels, VECTOR) + 1) * sizeof(uint32_t);
}

size_t KERNEL(measure_spills)(const pnn_weight_rows *rows) {
    vint counts = splat_int(0);
    for (size_t first = 0; first < rows->channels; first += VECTOR)
        for (size_t k = 0; k < rows->depth; k += sizeof(vint)) {
            vint bits = splat_int(0);
            UNROLL
            for (size_t c = 0; c < VECTOR; c++) bits |= spilling_bits(load_row(rows, first + c, k));
            counts -= bits != 0;
        }
    size_t count = 0;
    for (int lane = 0; lane < LANES; lane++) count += (size_t)counts[lane];
    return offsets_bytes(rows->channels) + count * sizeof(spill);
}

/* Spills, as they are written. */
typedef struct spiller {
    char *lists;
    uint32_t *starts;
    spill *next;
} spiller;

PNN_INLINE spiller spiller_at(char *lists, size_t channels) {
    return (spiller){lists, (uint32_t *)lists, (spill *)(lists + offsets_bytes(channels))};
}

PNN_INLINE void mark_spills(spiller *to) {
    *to->starts++ = (uint32_t)((char *)to->next - to->lists);
}

/* Returns what stays in the panel. */
PNN_INLINE vint take_spills(spiller *to, vint quads, size_t k, size_t run_length) {
    vint bits = spilling_bits(quads);
    if (!is_any_set(bits)) return quads;
    to->next->run = (uint32_t)(k / run_length);
    to->next->position = (uint32_t)(k % run_length);
    store_ints(to->next++->weights, quads & bits);
    return quads & ~bits;
}

#else
typedef void *spiller;
#define spiller_at(lists, channels) (lists)
#define mark_spills(to)
#define take_spills(to, quads, k, run_length) ((void)(to), (void)(run_length), (quads))
#endif

/* Packs the vector of channels from `first`, whose quads lie `width` apart after their sum. */
static void pack_vector(const pnn_weight_rows *rows, size_t first, size_t run_length, int32_t *to,
                        size_t width, spiller *spills) {
    static const uint8_t ones[4] = {1, 1, 1, 1};
    int32_t *at = to;
    vint sum = splat_int(0);
    for (size_t k = 0; k < rows->depth;) {
        vfloat square[LANES];
        UNROLL
        for (size_t c = 0; c < VECTOR; c++) square[c] = (vfloat)load_row(rows, first + c, k);
        transpose_lanes(square);
        for (size_t i = 0; i < VECTOR && k < rows->depth; i++, k += 4) {
            sum = add_quad_products(sum, ones, 1, 0, (vint)square[i]);
            at += width;
            store_ints(at, take_spills(spills, (vint)square[i], k, run_length));
        }
    }
    store_ints(to, sum);
}

void KERNEL(pack_quads)(const pnn_weight_rows *rows, size_t run_length, pnn_weight_form form,
                        void *packed) {
    size_t channel_bytes = pnn_channel_bytes(form, rows->depth);
    char *end = (char *)packed + pnn_round_up(rows->channels, VECTOR) * channel_bytes;
    spiller spills = spiller_at(end, rows->channels);
    for (size_t first = 0; first < rows->channels; first += VECTOR) {
        mark_spills(&spills);
        size_t panel = first - first % (2 * VECTOR);
        size_t width = rows->channels - panel > VECTOR ? 2 * VECTOR : VECTOR;
        int32_t *heads = (int32_t *)((char *)packed + panel * channel_bytes) + (first - panel);
        pack_vector(rows, first, run_length, heads + (pnn_quad_heads(form) - 1) * width, width,
                    &spills);
    }
    mark_spills(&spills);
}

#endif
