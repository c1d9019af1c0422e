/* XXH3, inlined into one file so that nothing links to xxHash. */
#ifndef PNN_BASE_HASH_H
#define PNN_BASE_HASH_H

#include <stdint.h>

/* The analyser would follow the calls into xxHash, and misjudge it. */
#ifdef __clang_analyzer__
#define XXH_STATIC_LINKING_ONLY
#else
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

uint64_t pnn_hash(const void *data, size_t length);

/* For bytes that come in pieces. The short digest equals their pnn_hash. */
typedef XXH3_state_t pnn_hasher;

void pnn_hasher_start(pnn_hasher *hasher);
void pnn_hasher_add(pnn_hasher *hasher, const void *data, size_t length);
uint64_t pnn_hasher_short_digest(const pnn_hasher *hasher);
XXH128_hash_t pnn_hasher_long_digest(const pnn_hasher *hasher);

#endif
