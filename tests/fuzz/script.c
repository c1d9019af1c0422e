#include "script.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "exercise.h"
#include "ops/elementwise/elements.h"

script open_script(const uint8_t *data, size_t size) {
    script self = {0};
    self.lines = memcpy(script_memory(&self, size + 1), data, size);
    return self;
}

void close_script(script *self) {
    while (self->block_count) free(self->blocks[--self->block_count]);
    free(self->blocks);
}

void *script_memory(script *self, size_t size) {
    void **blocks = reallocarray(self->blocks, self->block_count + 1, sizeof *blocks);
    void *block = calloc(size, 1); /* NOLINT(clang-analyzer-optin.portability.UnixAPI) */
    REQUIRE(blocks && block);
    self->blocks = blocks;
    return blocks[self->block_count++] = block;
}

bool next_line(script *self) {
    self->line = strsep(&self->lines, "\n");
    return self->line && ++self->line_number <= MOST_LINES;
}

const char *next_word(script *self) { return self->line ? strsep(&self->line, " ") : ""; }

int64_t next_integer(script *self) { return strtoll(next_word(self), NULL, 10); }

size_t next_name(script *self) {
    const char *word = next_word(self);
    return *word ? strtoul(word + 1, NULL, 10) % NAMES : 0;
}

bool accept_word(script *self, const char *word) {
    size_t length = strlen(word);
    if (!self->line || strcspn(self->line, " ") != length || strncmp(self->line, word, length) != 0)
        return false;
    next_word(self);
    return true;
}

size_t next_names(script *self, size_t names[LONGEST_LIST]) {
    size_t count = 0;
    while (count < LONGEST_LIST && self->line && self->line[0] == 't' &&
           isdigit((unsigned char)self->line[1]))
        names[count++] = next_name(self);
    return count;
}

bool is_at_number(const script *self) {
    return self->line && (isdigit((unsigned char)self->line[0]) || self->line[0] == '-');
}

static void read_shape(script *self, written_tensor *tensor) {
    bool has_open_rank = accept_word(self, "?[");
    if (!has_open_rank && !accept_word(self, "[")) return;
    int rank = 0;
    while (self->line && !accept_word(self, "]")) {
        const char *word = next_word(self);
        if (rank == PNN_MAX_RANK) continue;
        tensor->actual.dims[rank] = strtoll(word + (*word == '?'), NULL, 10);
        tensor->declared.dims[rank] = *word == '?' ? PNN_OPEN : tensor->actual.dims[rank];
        rank++;
    }
    tensor->actual.rank = rank;
    tensor->declared.rank = has_open_rank ? PNN_OPEN : rank;
}

static void read_quantization(script *self, written_tensor *tensor) {
    if (!accept_word(self, "{")) return;
    float scales[MOST_SCALES];
    int32_t zero_points[MOST_SCALES];
    size_t written = 0;
    for (; written < MOST_SCALES && self->line && !accept_word(self, "}"); written++) {
        scales[written] = strtof(next_word(self), NULL);
        zero_points[written] = is_at_number(self) ? (int32_t)next_integer(self) : 0;
    }
    size_t count = written;
    int32_t axis = 0;
    if (accept_word(self, "@")) {
        axis = (int32_t)next_integer(self);
        if (written && axis >= 0 && axis < tensor->actual.rank)
            count = (size_t)pnn_clamp(tensor->actual.dims[axis], 0, MOST_SCALES);
    }
    float *all_scales = script_memory(self, count * sizeof *all_scales);
    int32_t *all_zero_points = script_memory(self, count * sizeof *all_zero_points);
    for (size_t i = 0; i < count; i++) {
        all_scales[i] = scales[i % written];
        all_zero_points[i] = zero_points[i % written];
    }
    tensor->quantization = (pnn_quantization){count, axis, all_scales, all_zero_points};
}

written_tensor next_tensor(script *self) {
    written_tensor tensor = {.name = next_name(self)};
    tensor.type = next_word(self);
    read_shape(self, &tensor);
    read_quantization(self, &tensor);
    return tensor;
}

void *next_elements(script *self, pnn_type type, const pnn_shape *shape, size_t *length) {
    *length = 0;
    if (!pnn_shape_is_valid(shape) || pnn_shape_is_open(shape) || !pnn_type_size(type) ||
        pnn_count_bytes(type, shape) > LARGEST_TENSOR)
        return NULL;
    *length = pnn_count_bytes(type, shape);
    char *data = script_memory(self, *length);
    if (type == PNN_INT4) type = PNN_UINT8;
    size_t size = pnn_type_size(type), count = *length / size, i = 0;
    bool is_integer = pnn_is_integer(type) || type == PNN_BOOL;
    for (accept_word(self, "="); i < count && self->line; i++) {
        if (is_integer)
            pnn_store_integer(type == PNN_BOOL ? PNN_UINT8 : type, data, i, next_integer(self));
        else
            pnn_store_real(type, data, i, strtod(next_word(self), NULL));
    }
    for (size_t written = i; i < count; i++) {
        if (written)
            memcpy(data + i * size, data + (i - written) * size, size);
        else
            pnn_store_real(type, data, i, is_integer ? (double)(i % 2) : (double)(i % 7) / 4);
    }
    return data;
}
