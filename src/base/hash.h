/* xxHash, inlined so that nothing links to it. */
#ifndef PNN_BASE_HASH_H
#define PNN_BASE_HASH_H

/* The analyser would follow the calls into xxHash, and misjudge it. */
#ifdef __clang_analyzer__
#define XXH_STATIC_LINKING_ONLY
#else
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

#endif
