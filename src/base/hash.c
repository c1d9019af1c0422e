#include "base/hash.h"

uint64_t pnn_hash(const void *data, size_t length) { return XXH3_64bits(data, length); }

void pnn_hasher_start(pnn_hasher *hasher) {
    XXH3_INITSTATE(hasher);
    XXH3_64bits_reset(hasher);
}

void pnn_hasher_add(pnn_hasher *hasher, const void *data, size_t length) {
    XXH3_64bits_update(hasher, data, length);
}

uint64_t pnn_hasher_short_digest(const pnn_hasher *hasher) { return XXH3_64bits_digest(hasher); }

/* The two widths differ only in their digests. */
XXH128_hash_t pnn_hasher_long_digest(const pnn_hasher *hasher) {
    return XXH3_128bits_digest(hasher);
}
