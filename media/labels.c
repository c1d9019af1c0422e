/* Label files: one name a line, each perhaps after its index. */
#include <ctype.h>
#include <iconv.h>
#include <stdlib.h>

#include <pinnace/results.h>

#include "support.h"

typedef struct label_list {
    size_t count;
    const char **names; /* NULL for a class that has no name. */
} label_list;

struct pnn_labels {
    char *text;
    char *table; /* A copy, which `indexed` cuts up in its own way. */
    /* Three readings of the file, in the order that they are tried. */
    label_list indexed; /* Empty unless the lines begin with indexes. */
    label_list rows;    /* A blank line is a class without a name. */
    label_list named;   /* Blank lines are dropped. */
};

/* A leading number beyond this is taken as part of the name. */
enum { LARGEST_INDEX = 4000000 };

static const char background[] = "background";
static const char separators[] = ",;\t"; /* Of a table's cells. */

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* `to` has room for twice the length. Returns whether the bytes were text. */
static bool decode(const char *bytes, size_t length, char *to) {
    size_t written = length;
    if (length >= 2 && (memcmp(bytes, "\xFF\xFE", 2) == 0 || memcmp(bytes, "\xFE\xFF", 2) == 0)) {
        iconv_t converter = iconv_open("UTF-8", "UTF-16");
        if ((intptr_t)converter == -1) return false;
        size_t room = 2 * length;
        bool is_valid = iconv(converter, &(char *){(char *)bytes}, &(size_t){length}, &(char *){to},
                              &room) != (size_t)-1;
        iconv_close(converter);
        if (!is_valid) return false;
        written = 2 * length - room;
    } else if (length) {
        memcpy(to, bytes, length);
    }
    return strlen(to) == written;
}

static bool make_list(label_list *list, size_t capacity) {
    *list = (label_list){.names = calloc(capacity + 1, sizeof *list->names)};
    return list->names != NULL;
}

static char *trim(char *line) {
    line += strspn(line, " \t");
    char *end = strchr(line, '\0');
    while (end > line && (end[-1] == ' ' || end[-1] == '\t')) *--end = '\0';
    return line;
}

/* Cuts the text at LF, CRLF or CR. Blank lines at the end are dropped. */
static bool split_lines(char *text, label_list *lines) {
    size_t most = 1;
    for (const char *at = text; *at; at++) most += *at == '\n' || *at == '\r';
    if (!make_list(lines, most)) return false;
    for (size_t index = 0; *text; index++) {
        char *end = text + strcspn(text, "\r\n");
        char *next = end + (starts_with(end, "\r\n") ? 2 : *end != '\0');
        *end = '\0';
        const char *line = trim(text);
        if (*line) {
            lines->names[index] = line;
            lines->count = index + 1;
        }
        text = next;
    }
    return true;
}

static bool drop_blanks(const label_list *lines, label_list *kept) {
    if (!make_list(kept, lines->count)) return false;
    for (size_t index = 0; index < lines->count; index++) {
        if (lines->names[index]) kept->names[kept->count++] = lines->names[index];
    }
    return true;
}

/* Undoes a spreadsheet's quoting, if the text is one quoted cell. */
static void unquote(char *text) {
    if (*text != '"') return;
    const char *end = strchr(text + 1, '"');
    while (end && end[1] == '"') end = strchr(end + 2, '"');
    if (!end || end[1]) return;
    char *to = text;
    for (const char *from = text + 1; from < end; from += 1 + (*from == '"')) *to++ = *from;
    *to = '\0';
}

/* For `7 cat`, `7: cat`, `"7","cat",` and the like, cuts out `cat`. Otherwise returns NULL. */
static const char *after_index(char *line, size_t *index) {
    bool is_quoted = *line == '"';
    char *end = NULL;
    *index = strtoul(line + is_quoted, &end, 10);
    if (!isdigit((unsigned char)line[is_quoted]) || *index > LARGEST_INDEX) return NULL;
    if (starts_with(end, ".0") && end[2] && strchr(separators, end[2])) end += 2;
    if (is_quoted ? *end == '"' : starts_with(end, ". ")) end++;
    char *name = end + strspn(end, " \t:,;");
    if (name == end || !*name) return NULL;
    if (strchr(separators, *end))
        for (char *last = strchr(name, '\0') - 1; *last == *end; last--) *last = '\0';
    unquote(name);
    return name;
}

typedef struct entry {
    size_t index;
    const char *name;
} entry;

/* Passes over a table's header and its empty rows. Gives 0 if any other line has no index. */
static size_t read_entries(const label_list *lines, entry *entries) {
    size_t count = 0;
    for (size_t row = 0; row < lines->count; row++) {
        char *line = (char *)lines->names[row];
        if (!line || !line[strspn(line, separators)]) continue;
        entries[count].name = after_index(line, &entries[count].index);
        if (entries[count].name)
            count++;
        else if (row > 0 || !strpbrk(line, separators))
            return 0;
    }
    return count;
}

/* The list stays empty unless each entry has its own index and they start from 0 or 1, so that
 * names such as "30 km/h" and "50 km/h" stay whole. */
static bool place_entries(const entry *entries, size_t count, label_list *placed) {
    size_t lowest = SIZE_MAX, highest = 0;
    for (size_t i = 0; i < count; i++) {
        if (entries[i].index < lowest) lowest = entries[i].index;
        if (entries[i].index > highest) highest = entries[i].index;
    }
    if (lowest > 1) return true;
    if (!make_list(placed, highest + 1)) return false;
    for (size_t i = 0; i < count; i++) {
        if (placed->names[entries[i].index]) return true;
        placed->names[entries[i].index] = entries[i].name;
    }
    if (lowest == 1) placed->names[0] = background;
    placed->count = highest + 1;
    return true;
}

static bool read_indexes(char *text, label_list *placed) {
    label_list lines;
    if (!split_lines(text, &lines)) return false;
    entry *entries = calloc(lines.count + 1, sizeof *entries);
    bool done = entries && place_entries(entries, read_entries(&lines, entries), placed);
    free(entries);
    free(lines.names);
    return done;
}

static pnn_status read_labels(pnn_labels *self, const char *bytes, size_t length,
                              pnn_error *error) {
    self->text = calloc(length + 1, 2);
    if (!self->text) return OUT_OF_MEMORY(error);
    if (!decode(bytes, length, self->text))
        return REFUSE(error, "it is not text; save the labels as UTF-8, one a line");
    char *text = self->text + (starts_with(self->text, "\xEF\xBB\xBF") ? 3 : 0);
    self->table = strdup(text);
    if (!self->table || !split_lines(text, &self->rows) ||
        !drop_blanks(&self->rows, &self->named) || !read_indexes(self->table, &self->indexed))
        return OUT_OF_MEMORY(error);
    return self->named.count ? PNN_OK : REFUSE(error, "it has no labels");
}

pnn_status pnn_labels_create(const void *text, size_t length, pnn_labels **labels,
                             pnn_error *error) {
    if (labels) *labels = NULL;
    if (!labels || (length && !text)) return REFUSE(error, "`text` or `labels` is NULL");
    pnn_labels *made = calloc(1, sizeof *made);
    pnn_status status = made ? read_labels(made, text, length, error) : OUT_OF_MEMORY(error);
    if (status == PNN_OK)
        *labels = made;
    else
        pnn_labels_release(made);
    return status;
}

void pnn_labels_release(pnn_labels *labels) {
    if (!labels) return;
    free(labels->indexed.names);
    free(labels->named.names);
    free(labels->rows.names);
    free(labels->table);
    free(labels->text);
    free(labels);
}

size_t pnn_labels_count(const pnn_labels *labels) {
    if (!labels) return 0;
    return labels->indexed.count ? labels->indexed.count : labels->named.count;
}

static bool is_within_one(const label_list *list, size_t class_count) {
    return list->count && list->count + 1 >= class_count && list->count - 1 <= class_count;
}

static const label_list *choose_list(const pnn_labels *labels, size_t class_count) {
    if (!labels || !class_count) return NULL;
    if (is_within_one(&labels->indexed, class_count)) return &labels->indexed;
    if (labels->rows.count == class_count) return &labels->rows;
    return is_within_one(&labels->named, class_count) ? &labels->named : NULL;
}

pnn_label_match pnn_labels_match(const pnn_labels *labels, size_t class_count) {
    const label_list *list = choose_list(labels, class_count);
    if (!list) return PNN_LABELS_DIFFER;
    if (list->count == class_count) return PNN_LABELS_MATCH;
    return list->count > class_count ? PNN_LABELS_ONE_MORE : PNN_LABELS_ONE_FEWER;
}

const char *pnn_labels_name(const pnn_labels *labels, size_t class_count, size_t index) {
    const label_list *list = choose_list(labels, class_count);
    if (!list || index >= class_count) return NULL;
    return index + list->count < class_count ? background
                                             : list->names[index + list->count - class_count];
}
