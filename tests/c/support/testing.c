#include "testing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local char message[2048];
static _Thread_local pnn_error error;

pnn_error *why(void) {
    message[0] = '\0';
    error = (pnn_error){message, sizeof message, 0};
    return &error;
}

const char *last_message(void) { return message; }

void expect_status(pnn_status status, pnn_status expected, const char *const *pieces,
                   const char *file, int line) {
    if (status != expected) {
        fail_at(file, line, "got \"%s\", not \"%s\": %s", pnn_status_name(status),
                pnn_status_name(expected), message);
    }
    if (status == PNN_OK) return;
    if (!message[0]) fail_at(file, line, "there is no message");
    for (const char *at = message; *at; at++) {
        if ((unsigned char)*at < ' ') fail_at(file, line, "a control character in: %s", message);
    }
    for (; pieces && *pieces; pieces++) {
        if (!strstr(message, *pieces)) fail_at(file, line, "no \"%s\" in: %s", *pieces, message);
    }
}

void fail_at(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    _fail(file, line);
    abort();
}

void append(char *text, size_t capacity, const char *format, ...) {
    size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, capacity - length, format, arguments);
    va_end(arguments);
}
