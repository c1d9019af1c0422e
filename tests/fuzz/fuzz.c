#include "fuzz.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void broken_promise(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s:%d: broken promise: %s\n", file, line, condition);
    abort();
}

int64_t hostile_integer(generator *random, int64_t near) {
    static const int bits[] = {7, 8, 15, 16, 24, 30, 31, 31, 31, 31, 32, 62, 63, 63};
    uint64_t nudge = (uint64_t)random_between(random, -1, 1);
    switch (random_between(random, 0, 7)) {
    case 0: return 0;
    case 1: return (int64_t)((uint64_t)near + nudge);
    case 2:
    case 3: return random_between(random, -2, 5);
    case 4: return random_between(random, -12, 70);
    case 5: return (int64_t)(nudge - (UINT64_C(1) << PICK(random, bits)));
    default: return (int64_t)((UINT64_C(1) << PICK(random, bits)) - !one_in(random, 3));
    }
}

float hostile_real(generator *random, float near) {
    static const float ends[] = {0, FLT_TRUE_MIN, FLT_MIN, 1, 0x1p31F, FLT_MAX, INFINITY, NAN};
    float size = one_in(random, 2) ? PICK(random, ends)
                                   : ldexpf(near ? near : 1, random_between(random, -40, 40));
    return one_in(random, 5) ? -size : size;
}

size_t replace_bytes(uint8_t *data, size_t size, size_t capacity, size_t place, size_t removed,
                     const void *added, size_t added_size) {
    if (size - removed + added_size > capacity) return size;
    uint8_t *copy = malloc(added_size + 1);
    REQUIRE(copy);
    memcpy(copy, added, added_size);
    memmove(data + place + added_size, data + place + removed, size - place - removed);
    memcpy(data + place, copy, added_size);
    free(copy);
    return size - removed + added_size;
}

uint8_t *read_whole(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    REQUIRE(file && fseek(file, 0, SEEK_END) == 0);
    long length = ftell(file);
    REQUIRE(length >= 0 && fseek(file, 0, SEEK_SET) == 0);
    *size = (size_t)length;
    uint8_t *data = calloc(*size + 1, 1);
    REQUIRE(data && fread(data, 1, *size, file) == *size);
    fclose(file);
    return data;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers ask for these by name. */
PNN_API const char *__asan_default_options(void);
PNN_API const char *__ubsan_default_options(void);

const char *__asan_default_options(void) {
    return "allocator_may_return_null=1:max_allocation_size_mb=256:quarantine_size_mb=16";
}

const char *__ubsan_default_options(void) { return "halt_on_error=1:print_stacktrace=1"; }
/* NOLINTEND(bugprone-reserved-identifier) */
