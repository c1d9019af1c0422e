#ifndef PNN_BASE_NAMES_H
#define PNN_BASE_NAMES_H

#include <stdbool.h>
#include <string.h>

/* For searching a list, in which most names differ in their first letter. */
static inline __attribute__((always_inline)) bool pnn_same_name(const char *a, const char *b) {
    return *a == *b && strcmp(a, b) == 0;
}

#endif
