/* Seeded random numbers and tensor contents. */
#ifndef TESTS_RANDOM_H
#define TESTS_RANDOM_H

#include <pinnace/pinnace.h>

/* Any state is a good seed. */
typedef struct generator {
    uint64_t state;
} generator;

/* Both ends are included. */
int random_between(generator *random, int low, int high);
float random_real(generator *random, float low, float high);
bool one_in(generator *random, int chances);

/* One element of an array. */
#define PICK(random, array) (array)[random_between(random, 0, (int)COUNT(array) - 1)]

/* Floats lie within `magnitude` of zero; other types take any bits. */
void fill_random(generator *random, pnn_type type, void *data, size_t length, float magnitude);

/* Runs, short and long, of the type's ends and of values beside zero. The ends of float32 are
 * `magnitude` and its negative. */
void fill_extreme(generator *random, pnn_type type, void *data, size_t length, float magnitude);

/* Replaces some elements with NaN, infinities, zero and the type's ends, if it has such values. */
bool has_awkward_values(pnn_type type);
void add_awkward_values(generator *random, pnn_type type, void *data, size_t length);

#endif
