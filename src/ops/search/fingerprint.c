#include "ops/search/fingerprint.h"

#include <string.h>

#define PRIME_0 UINT64_C(0xc3a5c85c97cb3127)
#define PRIME_1 UINT64_C(0xb492b66fbe98f273)
#define PRIME_2 UINT64_C(0x9ae16a3b2f90404f)

enum { BLOCK = 64 };

typedef struct pair {
    uint64_t first;
    uint64_t second;
} pair;

/* Carried from one block of a long key to the next. */
typedef struct state {
    uint64_t x, y, z;
    pair front; /* From each half of the last block. */
    pair back;
} state;

static uint64_t load(const uint8_t *from, size_t size) {
    uint64_t value = 0;
    memcpy(&value, from, size);
    return value;
}

static uint64_t word(const uint8_t *from, int index) {
    return load(from + (ptrdiff_t)index * 8, 8);
}
static uint64_t rotate(uint64_t value, int bits) { return value >> bits | value << (64 - bits); }
static uint64_t fold(uint64_t value) { return value ^ value >> 47; }

static uint64_t merge(pair both, uint64_t factor) {
    return fold((both.second ^ fold((both.first ^ both.second) * factor)) * factor) * factor;
}

static pair stir(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t salt) {
    return (pair){rotate(a + b, 43) + rotate(c, 30) + d, a + rotate(b + salt, 18) + c};
}

/* A key of up to one block is read from both ends, and the reads may overlap. */
static uint64_t hash_short(const uint8_t *bytes, size_t length) {
    const uint8_t *end = bytes + length;
    uint64_t factor = PRIME_2 + 2 * length;
    if (length < 8) return merge((pair){length + 8 * load(bytes, 4), load(end - 4, 4)}, factor);
    if (length <= 16) {
        uint64_t head = word(bytes, 0) + PRIME_2, tail = word(end, -1);
        return merge((pair){rotate(tail, 37) * factor + head, (rotate(head, 25) + tail) * factor},
                     factor);
    }
    uint64_t head = word(bytes, 0) * (length <= 32 ? PRIME_1 : PRIME_2);
    pair outer =
        stir(head, word(bytes, 1), word(end, -1) * factor, word(end, -2) * PRIME_2, PRIME_2);
    uint64_t hash = merge(outer, factor);
    if (length <= 32) return hash;
    return merge(stir(word(bytes, 2) * factor, word(bytes, 3),
                      (outer.first + word(end, -4)) * factor, (hash + word(end, -3)) * factor,
                      head),
                 factor);
}

static pair absorb_half(const uint8_t *half, pair seeds) {
    uint64_t start = seeds.first + word(half, 0);
    uint64_t sum = start + word(half, 1) + word(half, 2);
    return (pair){sum + word(half, 3),
                  rotate(seeds.second + start + word(half, 3), 21) + rotate(sum, 44) + start};
}

static state absorb(state old, const uint8_t *block, uint64_t factor, uint64_t gain) {
    state next;
    next.z = rotate(old.x + old.y + old.front.first + word(block, 1), 37) * factor ^
             old.back.second * gain;
    next.y = rotate(old.y + old.front.second + word(block, 6), 42) * factor +
             old.front.first * gain + word(block, 5);
    next.x = rotate(old.z + old.back.first, 33) * factor;
    next.front = absorb_half(block, (pair){old.front.second * factor, next.z + old.back.first});
    next.back =
        absorb_half(block + BLOCK / 2, (pair){next.x + old.back.second, next.y + word(block, 2)});
    return next;
}

uint64_t pnn_fingerprint(const uint8_t *bytes, size_t length) {
    if (length <= BLOCK) return hash_short(bytes, length);
    state now = {.x = 81 * PRIME_2 + word(bytes, 0), .y = 81 * PRIME_1 + 113};
    now.z = fold(now.y * PRIME_2 + 113) * PRIME_2;
    for (size_t done = 0; done + BLOCK < length; done += BLOCK)
        now = absorb(now, bytes + done, PRIME_1, 1);

    /* The last block ends with the key. */
    uint64_t factor = PRIME_1 + now.z % 256 * 2;
    now.back.first += (length - 1) % BLOCK;
    now.front.first += now.back.first;
    now.back.first += now.front.first;
    now = absorb(now, bytes + length - BLOCK, factor, 9);
    uint64_t firsts = merge((pair){now.front.first, now.back.first}, factor);
    uint64_t seconds = merge((pair){now.front.second, now.back.second}, factor);
    return merge((pair){firsts + fold(now.y) * PRIME_0 + now.z, seconds + now.x}, factor);
}
