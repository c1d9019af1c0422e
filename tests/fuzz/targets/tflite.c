/* TFLite files. Most of what a FlatBuffer says is in aligned words, and nothing in it can move. */
#include <string.h>

#include "../exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    exercise_file(data, size);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    generator random = {seed};
    if (size < 16 || one_in(&random, 4)) return LLVMFuzzerMutate(data, size, capacity);
    size_t place = 4 * (size_t)random_between(&random, 2, (int)size / 4 - 2);
    int32_t old;
    memcpy(&old, data + place, sizeof old);
    int64_t integer = hostile_integer(&random, old);
    float real = hostile_real(&random, 1);
    switch (random_between(&random, 0, 7)) {
    case 0: memcpy(data + place, &real, sizeof real); break;
    case 1: memcpy(data + place, &integer, sizeof integer); break;
    case 2: data[place + 3] = (uint8_t)random_between(&random, 0, 20); break; /* Often a type. */
    case 3: /* A size must often change in several shapes at once. */
        for (size_t at = place; at + 4 <= size; at += 4)
            if (memcmp(data + at, &old, sizeof old) == 0) memcpy(data + at, &integer, sizeof old);
        break;
    default: memcpy(data + place, &integer, sizeof old);
    }
    return size;
}
