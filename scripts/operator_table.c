/* Prints docs/operators.md from the TFLite reader's tables, or with the argument `onnx`,
 * docs/onnx-operators.md. `make docs` runs it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/tflite/lower.h"
#include "onnx_origins.h"

enum { MOST_NAMES = 512, LINE_WIDTH = 100 };

static const char introduction[] =
    "<!-- Written by `make docs` from the tables in src/formats/tflite/lower/. -->\n"
    "# TFLite operators\n"
    "\n"
    "The types are those of the data. int8, uint8 and int16 are quantised wherever an operator\n"
    "computes with them. `dynamic` and `dynamic4` are float32 data with int8 and int4 weights.\n"
    "\n"
    "The last column is the main operator of the [builder](builder.md) that each becomes. Without\n"
    "one, it leaves no node of its own. [Reading TFLite files](tflite.md) has the rest of the "
    "format.\n";

static const char custom_prefix[] = "CUSTOM:";

typedef struct name_list {
    const char *names[MOST_NAMES];
    size_t count;
} name_list;

static void append(name_list *list, const char *name) {
    if (list->count == MOST_NAMES) abort();
    list->names[list->count++] = name;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void sort(name_list *list) {
    qsort(list->names, list->count, sizeof(const char *), compare_names);
}

static void print_rows(name_list *origins, size_t prefix_length) {
    sort(origins);
    puts("| Operator | Types | Becomes |\n|---|---|---|");
    for (size_t i = 0; i < origins->count; i++) {
        const pnn_tflite_operator *row = pnn_tflite_find_operator(origins->names[i]);
        printf("| %s | %s |", row->origin + prefix_length, row->types);
        if (row->name) printf(" `%s`", row->name);
        puts(" |");
    }
}

static void print_paragraph(name_list *list) {
    sort(list);
    size_t column = 0;
    for (size_t i = 0; i < list->count; i++) {
        size_t length = strlen(list->names[i]) + 1;
        bool wraps = column + 1 + length > LINE_WIDTH;
        if (column) putchar(wraps ? '\n' : ' ');
        column = column && !wraps ? column + 1 + length : length;
        printf("%s%c", list->names[i], i + 1 < list->count ? ',' : '.');
    }
    putchar('\n');
}

static void print_tflite(void) {
    static name_list builtin, custom, left_out;
    for (const pnn_tflite_operator *const *family = pnn_tflite_families; *family; family++)
        for (const pnn_tflite_operator *row = *family; row->origin; row++) {
            bool is_custom = strncmp(row->origin, custom_prefix, strlen(custom_prefix)) == 0;
            append(is_custom ? &custom : &builtin, row->origin);
        }
    for (int32_t code = 0; pnn_tflite_builtin_name(code); code++)
        if (code != BUILTIN_CUSTOM && !pnn_tflite_find_operator(pnn_tflite_builtin_name(code)))
            append(&left_out, pnn_tflite_builtin_name(code));

    printf("%s\n## The %zu builtin operators\n\n", introduction, builtin.count);
    print_rows(&builtin, 0);
    puts("\n## Custom operators\n\n"
         "An operator that is registered in the environment takes the place of one of these.\n");
    print_rows(&custom, strlen(custom_prefix));
    puts("\n## Left out\n\n"
         "A model that uses one of these loads, and preparing it fails with an error that names "
         "each\nsuch node.\n");
    print_paragraph(&left_out);
}

static void print_onnx(void) {
    static name_list origins;
    while (onnx_origin(origins.count)) append(&origins, onnx_origin(origins.count));
    printf("<!-- Written by `make docs` from the tables in src/formats/onnx/lower/. -->\n"
           "# ONNX operators\n\n"
           "Any other operator is refused by name. [Reading ONNX files](onnx.md) has the types and "
           "the limits.\n\n## The %zu operators\n\n",
           origins.count);
    print_paragraph(&origins);
}

int main(int count, char **arguments) {
    if (count > 1 && strcmp(arguments[1], "onnx") == 0)
        print_onnx();
    else
        print_tflite();
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
