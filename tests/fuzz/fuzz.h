/* What a fuzz target is, by libFuzzer's conventions, and what all of them share. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include "../c/support/random.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Tries one input, and ends the process if that shows a fault. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Changes an input in place, knowing its structure. Returns its new size. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

/* The same, knowing nothing. It is libFuzzer's, or else the one in driver.c. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

#define REQUIRE(condition) ((condition) ? (void)0 : broken_promise(#condition, __FILE__, __LINE__))
_Noreturn void broken_promise(const char *condition, const char *file, int line);

/* Small, at the end of some type's range, or a neighbour of `near`. */
int64_t hostile_integer(generator *random, int64_t near);
float hostile_real(generator *random, float near);

/* Replaces `removed` bytes at `place`, if the result fits. Returns the size. */
size_t replace_bytes(uint8_t *data, size_t size, size_t capacity, size_t place, size_t removed,
                     const void *added, size_t added_size);

/* The whole of a file, followed by a NUL. The caller frees it. */
uint8_t *read_whole(const char *path, size_t *size);

#endif
