#include "text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

void *must(void *memory) {
    if (memory) return memory;
    fputs("pinnace: out of memory\n", stderr);
    exit(EXIT_FAILURE);
}

void *new_array(size_t count, size_t size) { return must(calloc(count ? count : 1, size)); }

static bool is_unicode(wchar_t character) { return character <= 0x10FFFF; }

static bool is_harmless(wchar_t character) {
    bool reorders_text = (character >= 0x202A && character <= 0x202E) ||
                         (character >= 0x2066 && character <= 0x2069);
    return iswprint((wint_t)character) && !reorders_text;
}

/* main() sets a UTF-8 locale. */
static char *escape(const char *text, bool (*keep)(wchar_t)) {
    size_t left = strlen(text);
    char *escaped = new_array(left + 1, sizeof "\\xNN" - 1);
    char *end = escaped;
    while (left) {
        wchar_t character = 0;
        size_t length = mbrtowc(&character, text, left, &(mbstate_t){0});
        if (length <= left && keep(character)) {
            end = mempcpy(end, text, length);
        } else {
            end += sprintf(end, "\\x%02x", (unsigned char)*text);
            length = 1;
        }
        text += length;
        left -= length;
    }
    return escaped;
}

char *as_utf8(const char *text) { return escape(text, is_unicode); }

char *as_printable(const char *text) { return escape(text, is_harmless); }

static char *format_list(const char *pattern, va_list arguments) {
    char *text = NULL;
    return must(vasprintf(&text, pattern, arguments) < 0 ? NULL : text);
}

char *format(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    char *text = format_list(pattern, arguments);
    va_end(arguments);
    return text;
}

static void print_line(FILE *stream, const char *prefix, const char *pattern, va_list arguments) {
    char *text = format_list(pattern, arguments);
    char *escaped = as_printable(text);
    fprintf(stream, "%s%s\n", prefix, escaped);
    free(escaped);
    free(text);
}

void say(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    print_line(stdout, "", pattern, arguments);
    va_end(arguments);
}

void say_field(const char *field, const char *pattern, ...) {
    printf("%-11s", field);
    va_list arguments;
    va_start(arguments, pattern);
    print_line(stdout, "", pattern, arguments);
    va_end(arguments);
}

static void print_remark(const char *pattern, va_list arguments) {
    fflush(stdout); /* Keeps the order when both streams go to one file. */
    print_line(stderr, "pinnace: ", pattern, arguments);
}

void remark(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    print_remark(pattern, arguments);
    va_end(arguments);
}

static bool holds_complaints;
static char *held_complaint;

void complain(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    if (holds_complaints) {
        free(held_complaint);
        held_complaint = format_list(pattern, arguments);
    } else {
        print_remark(pattern, arguments);
    }
    va_end(arguments);
}

void hold_complaints(void) { holds_complaints = true; }

char *take_complaint(void) {
    char *complaint = held_complaint;
    held_complaint = NULL;
    holds_complaints = false;
    return complaint;
}

short_text bytes_text(double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < sizeof units / sizeof *units; unit++) bytes /= 1024;
    short_text result;
    snprintf(result.text, sizeof result.text, "%.*f %s", unit ? 1 : 0, bytes, units[unit]);
    return result;
}
