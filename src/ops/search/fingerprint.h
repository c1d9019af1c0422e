/* The hash that FarmHash names Fingerprint64. Models are trained against its exact values. */
#ifndef PNN_OPS_SEARCH_FINGERPRINT_H
#define PNN_OPS_SEARCH_FINGERPRINT_H

#include <stddef.h>
#include <stdint.h>

/* `length` is at least 4. */
uint64_t pnn_fingerprint(const uint8_t *bytes, size_t length);

#endif
