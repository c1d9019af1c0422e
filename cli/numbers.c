#include "numbers.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

size_t numbers_count(const char *text) {
    for (size_t count = 1;; count++) {
        char *end = NULL;
        if (!isfinite(strtod(text, &end)) || end == text || (*end && *end != ',')) return 0;
        if (!*end) return count;
        text = end + 1;
    }
}

static pnn_shape shape_for(const pnn_tensor_info *info, int64_t count) {
    if (info->shape.rank == PNN_OPEN) return (pnn_shape){count > 1, {count}};
    pnn_shape shape = *info->default_shape;
    int32_t axis = shape.rank - 1;
    while (axis >= 0 && info->shape.dims[axis] != PNN_OPEN) axis--;
    if (axis < 0) return shape;
    shape.dims[axis] = 1;
    int64_t unit = pnn_shape_elements(&shape);
    if (unit > 0) shape.dims[axis] = count / unit;
    return shape;
}

bool numbers_read(const char *text, tensor *input) {
    const pnn_tensor_info *info = input->info;
    size_t count = numbers_count(text);
    pnn_shape shape = shape_for(info, (int64_t)count);
    if (pnn_shape_elements(&shape) != (int64_t)count) {
        return fail("input \"%s\" is %s%s, which %zu number%s cannot fill", info->name,
                    pnn_type_name(info->type), shape_text(&info->shape).text, count,
                    count == 1 ? "" : "s");
    }
    if (!tensor_allocate(input, &shape)) return false;
    for (size_t index = 0; index < count; index++) {
        char *end = NULL;
        double value = strtod(text, &end);
        tensor_set_stored(input, index, value);
        /* From 2^53, a double may not be the integer that was written. */
        bool is_exact = tensor_stored(input, index) == value && fabs(value) < 0x1p53;
        if (!is_exact && !type_is_float(info->type)) {
            return fail("input \"%s\" is %s, and cannot be given %.*s", info->name,
                        pnn_type_name(info->type), (int)(end - text), text);
        }
        text = end + 1;
    }
    return true;
}

bool has_numbers_extension(const char *path) {
    return has_extension(path, (const char *[]){".txt", ".csv", ".tsv", NULL});
}

/* Around a number: spaces, a cell's quotes, and the brackets of a printed list. */
static const char filler[] = " \t\"[]";

typedef struct table {
    const char *path;
    char separator; /* Where it is not a comma, a comma is a decimal point. */
    size_t line;
    size_t width;     /* Of the first row. */
    char *list, *end; /* The numbers so far, as numbers_read takes them. */
} table;

static bool add_word(table *self, char *word) {
    char *comma = strchr(word, ',');
    if (comma) *comma = '.';
    bool is_number = numbers_count(word) == 1;
    if (is_number) self->end = stpcpy(stpcpy(self->end, self->end > self->list ? "," : ""), word);
    if (comma) *comma = ',';
    return is_number ||
           fail("%s, line %zu: \"%.40s\" is not a finite number", self->path, self->line, word);
}

static bool add_line(table *self, char *line) {
    bool has_gap = false;
    for (char *cell; (cell = strsep(&line, (char[]){self->separator, 0}));) {
        char *rest = NULL, *word = strtok_r(cell, filler, &rest);
        if (word && has_gap && self->separator != '\t') {
            return fail("%s, line %zu: a cell before %.40s is empty", self->path, self->line, word);
        }
        has_gap |= !word;
        for (; word; word = strtok_r(NULL, filler, &rest)) {
            if (!add_word(self, word)) return false;
        }
    }
    return true;
}

/* A title, or the columns' names. A line that ends in a number is a row with a bad first cell. */
static bool is_heading(const table *self, const char *line) {
    line += strspn(line, filler);
    size_t end = strlen(line);
    while (end && strchr(" \t\"[],;", line[end - 1])) end--;
    size_t start = end;
    while (start && !strchr(" \t\"[],;", line[start - 1])) start--;
    char *after = NULL;
    strtod(line + start, &after);
    return self->end == self->list && after < line + end &&
           (isalpha((unsigned char)*line) || *line == '#');
}

static bool add_lines(table *self, char *text) {
    while (*text) {
        char *line = text, *end = text + strcspn(text, "\r\n");
        text = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
        *end = '\0';
        self->line++;
        bool is_comment = strncmp(line, "# ", 2) == 0 || strcmp(line, "#") == 0;
        if (!is_comment && !is_heading(self, line) && !add_line(self, line)) return false;
        if (!self->width) self->width = numbers_count(self->list);
    }
    return self->end > self->list || fail("%s has no numbers", self->path);
}

/* Where the count sets a dimension, a table that lacks a column might otherwise pass as shorter. */
static bool check_width(const table *self, const tensor *input) {
    const pnn_shape *declared = &input->info->shape;
    size_t unit = 1;
    for (int32_t axis = 0; axis < declared->rank; axis++)
        if (declared->dims[axis] > 0) unit *= (size_t)declared->dims[axis];
    return unit == input->count || unit % self->width == 0 || self->width % unit == 0 ||
           fail("%s has rows of %zu numbers, but input \"%s\" is %s", self->path, self->width,
                input->info->name, shape_text(declared).text);
}

bool numbers_read_file(const file_contents *file, tensor *input) {
    if (strlen(file->bytes) != file->length) {
        return fail("%s is not UTF-8 text; save it as that, or name raw bytes .raw", file->path);
    }
    char *text = file->bytes + (strncmp(file->bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
    table numbers = {.path = file->path, .separator = ',', .list = new_array(file->length + 1, 1)};
    if (strchr(text, '\t') && !strstr(text, ",\t")) numbers.separator = '\t';
    if (strchr(text, ';')) numbers.separator = ';';
    numbers.end = numbers.list;
    bool done = add_lines(&numbers, text) && numbers_read(numbers.list, input) &&
                check_width(&numbers, input);
    free(numbers.list);
    return done;
}
