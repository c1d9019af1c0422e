#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "script.h"

enum { LONGEST_WORD = 48 };

typedef struct draft {
    uint8_t *data;
    size_t size, capacity;
    generator random;
} draft;

typedef struct span {
    size_t begin, length;
} span;

/* The word or the line around a place. */
static span around(const draft *self, size_t place, uint8_t separator) {
    size_t begin = place, end = place;
    while (begin > 0 && self->data[begin - 1] != '\n' && self->data[begin - 1] != separator)
        begin--;
    while (end < self->size && self->data[end] != '\n' && self->data[end] != separator) end++;
    return (span){begin, end - begin};
}

static span any_line(draft *self) {
    return around(self, (size_t)random_between(&self->random, 0, (int)self->size), '\n');
}

/* Long and short words are equally likely. */
static span any_word(draft *self, char word[LONGEST_WORD]) {
    size_t place = 0;
    for (int tries = 0; tries < 32; tries++) {
        place = (size_t)random_between(&self->random, 0, (int)self->size);
        if (around(self, place, ' ').begin == place) break;
    }
    span found = around(self, place, ' ');
    size_t kept = found.length < LONGEST_WORD ? found.length : 0;
    memcpy(word, self->data + found.begin, kept);
    word[kept] = 0;
    return found;
}

static void put(draft *self, size_t place, size_t removed, const char *text) {
    self->size =
        replace_bytes(self->data, self->size, self->capacity, place, removed, text, strlen(text));
}

/* With `in_shapes`, only between square brackets. */
static void put_everywhere(draft *self, const char *word, const char *text, bool in_shapes) {
    bool is_inside = false;
    for (size_t place = 0; place < self->size; place += around(self, place, ' ').length + 1) {
        size_t length = around(self, place, ' ').length;
        const uint8_t *found = self->data + place;
        if (length && (found[length - 1] == '[' || *found == ']')) is_inside = *found != ']';
        if ((is_inside || !in_shapes) && length == strlen(word) && memcmp(found, word, length) == 0)
            put(self, place, length, text);
    }
}

static const char *any_of_kind(generator *random, word_kind *kind) {
    int count = 0;
    while (kind((size_t)count)) count++;
    return kind((size_t)random_between(random, 0, count - 1));
}

static void change_lines(draft *self, word_kind *lines) {
    span line = any_line(self), other = any_line(self);
    if (one_in(&self->random, 3)) {
        put(self, line.begin, line.length + (line.begin + line.length < self->size), "");
        return;
    }
    char *copy = strndup((char *)self->data + other.begin, other.length);
    REQUIRE(copy);
    put(self, line.begin, 0, "\n");
    put(self, line.begin, 0, one_in(&self->random, 2) ? copy : any_of_kind(&self->random, lines));
    free(copy);
}

static void change_number(draft *self, span place, const char *word) {
    generator *random = &self->random;
    char text[LONGEST_WORD + 2];
    if (strpbrk(word, ".en"))
        snprintf(text, sizeof text, "%#.9g", hostile_real(random, strtof(word, NULL)));
    else
        snprintf(text, sizeof text, "%" PRId64, hostile_integer(random, strtoll(word, NULL, 10)));
    switch (random_between(random, 0, 15)) {
    case 0: put(self, place.begin - (place.begin > 0), place.length + (place.begin > 0), ""); break;
    case 1:
        put(self, place.begin, 0, " ");
        put(self, place.begin, 0, one_in(random, 2) ? word : text);
        break;
    case 2:
        snprintf(text, sizeof text, "?%s", word);
        put_everywhere(self, word, text, true);
        break;
    case 3: /* Only an empty tensor can have a huge dimension, and still be run. */
        put_everywhere(self, word, "0", true);
        for (int tries = 0; tries < 8 && (text[0] <= '0' || text[0] > '9' || !tries); tries++)
            any_word(self, text);
        put_everywhere(self, text, one_in(random, 2) ? "2147483647" : "65536", one_in(random, 2));
        break;
    case 7:
    case 4:
    case 5: put_everywhere(self, word, text, true); break;
    case 6: put_everywhere(self, word, text, false); break;
    default: put(self, place.begin, place.length, text);
    }
}

/* Returns whether the word is of a kind that can be changed. */
static bool change_word(draft *self, word_kind *const *kinds) {
    static const char *const marks[][2] = {{"[", "?["},   {"[", "[ 1"},         {"]", "0 ]"},
                                           {"]", "2 ]"},  {"]", "] { 1.0 0 }"}, {"}", "} @ 0"},
                                           {">", "t1 >"}, {">", "t0 >"}};
    generator *random = &self->random;
    char word[LONGEST_WORD], other[LONGEST_WORD];
    span place = any_word(self, word);
    const char *const *mark = PICK(random, marks), *text = NULL;
    if (strcmp(word, mark[0]) == 0) text = mark[1];
    if (isdigit((unsigned char)word[0]) || word[0] == '-' || word[0] == '?') {
        change_number(self, place, word);
        return true;
    }
    if (word[0] && isdigit((unsigned char)word[1]) && one_in(random, 3)) {
        snprintf(other, sizeof other, "%c%d", word[0], random_between(random, 0, 8));
        put(self, place.begin, place.length, other);
        return true;
    }
    for (word_kind *const *kind = kinds + 1; *kind && !text; kind++)
        for (size_t i = 0; (*kind)(i) && !text; i++)
            if (strcmp((*kind)(i), word) == 0) text = any_of_kind(random, *kind);
    if (text && one_in(random, 2))
        put_everywhere(self, word, text, false);
    else if (text)
        put(self, place.begin, place.length, text);
    return text != NULL;
}

size_t mutate_script(uint8_t *data, size_t size, size_t capacity, unsigned seed,
                     word_kind *const *kinds) {
    draft self = {data, size, capacity, {seed}};
    bool is_changed = false;
    for (int tries = one_in(&self.random, 12) ? 0 : 20; tries > 0 && !is_changed; tries--)
        is_changed = change_word(&self, kinds);
    if (!is_changed) change_lines(&self, kinds[0]);
    return self.size;
}
