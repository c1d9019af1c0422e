/* Scripts: lines of words, which say how to build a graph or which NNAPI calls to make. Any text is
 * one, so a mutation changes a shape, a type or a value and leaves the rest well formed.
 *
 * A tensor is written as
 *
 *     t3 int8 [ 2 ?4 ] { 0.5 -1 0.25 0 } @ 0 = 1 2 3
 *
 * which is its name, type, shape, pairs of scale and zero point, their axis, and its elements. All
 * but the first two may be left out. "?4" is an open dimension that will be 4, and "?[" begins a
 * shape of open rank. Pairs and elements repeat as often as they are needed. */
#ifndef TESTS_FUZZ_SCRIPT_H
#define TESTS_FUZZ_SCRIPT_H

#include "fuzz.h"

enum { NAMES = 256, LONGEST_LIST = 64, MOST_SCALES = 512, MOST_LINES = 512 };

typedef struct script {
    char *lines; /* Those still to come. */
    char *line;  /* What is left of this one. */
    size_t line_number;
    void **blocks;
    size_t block_count;
} script;

script open_script(const uint8_t *data, size_t size);
void close_script(script *self);

/* Zeroed memory of exactly that size, which lasts until the script is closed. */
void *script_memory(script *self, size_t size);

bool next_line(script *self);

/* Each takes the line's next word. Past its end there is "", or zero. */
const char *next_word(script *self);
int64_t next_integer(script *self);
size_t next_name(script *self); /* The number after a letter, below NAMES. */

/* Each takes words only if they are of its kind. */
bool accept_word(script *self, const char *word);
size_t next_names(script *self, size_t names[LONGEST_LIST]);
bool is_at_number(const script *self);

typedef struct written_tensor {
    size_t name;
    const char *type;
    pnn_shape declared, actual;
    pnn_quantization quantization;
} written_tensor;

/* Reads up to the elements. */
written_tensor next_tensor(script *self);

/* Reads the rest. NULL if the tensor is impossible or large. Without any, they are small. */
void *next_elements(script *self, pnn_type type, const pnn_shape *shape, size_t *length);

/* A kind of word, such as the types. It gives one by its index, or NULL past the last. */
typedef const char *word_kind(size_t index);

/* `kinds` ends with NULL. The first of them gives whole lines, to be inserted. */
size_t mutate_script(uint8_t *data, size_t size, size_t capacity, unsigned seed,
                     word_kind *const *kinds);

#endif
