#include "base/error.h"

#include <stdio.h>
#include <string.h>

#include "base/sizes.h"

const char *pnn_version(void) { return PNN_VERSION; }

const char *pnn_status_name(pnn_status status) {
    static const char *const names[] = {
        [PNN_OK] = "ok",
        [PNN_INVALID_ARGUMENT] = "invalid argument",
        [PNN_BAD_MODEL] = "bad model",
        [PNN_UNSUPPORTED] = "unsupported",
        [PNN_OUT_OF_MEMORY] = "out of memory",
        [PNN_LIMIT_EXCEEDED] = "limit exceeded",
        [PNN_SYSTEM_ERROR] = "system error",
        [PNN_BUSY] = "busy",
        [PNN_OUTPUT_TOO_SMALL] = "output too small",
        [PNN_COPY_FORBIDDEN] = "copy forbidden",
        [PNN_BACKEND_FAILED] = "backend failed",
        [PNN_CANCELLED] = "cancelled",
        [PNN_DEADLINE_MISSED] = "deadline missed",
        [PNN_START_MISSED] = "start missed",
        [PNN_TIMED_OUT] = "timed out",
        [PNN_SUPERSEDED] = "superseded",
        [PNN_QUEUE_FULL] = "queue full",
        [PNN_WAIT_FAILED] = "wait failed",
        [PNN_PENDING] = "pending",
        [PNN_LOOP_TIMED_OUT] = "loop timed out",
        [PNN_BAD_VALUE] = "bad value",
        [PNN_INPUT_NEEDED] = "input needed",
    };
    return (size_t)status < PNN_COUNT(names) ? names[status] : "unknown status";
}

static bool has_room(const pnn_error *error) { return error->text && error->capacity > 0; }

/* Messages quote names from models and paths, which must not break the line or drive a terminal.
 * UTF-8 writes the second range of control characters as C2 80 to C2 9F. */
static void mask_controls(char *text, size_t length) {
    const unsigned char *bytes = (const unsigned char *)text;
    for (size_t i = 0; i < length; i++) {
        if (bytes[i] < 0x20 || bytes[i] == 0x7f) text[i] = '?';
        if (bytes[i] == 0xc2 && i + 1 < length && (bytes[i + 1] & 0xe0) == 0x80)
            text[i] = text[i + 1] = '?';
    }
}

void pnn_error_append_list(pnn_error *error, const char *format, va_list arguments) {
    if (!error) return;
    size_t room = has_room(error) ? error->capacity - pnn_min(error->length, error->capacity) : 0;
    char *end = room ? error->text + error->length : NULL;
    int length = vsnprintf(end, room, format, arguments);
    if (length < 0) return;
    if (room) mask_controls(end, pnn_min((size_t)length, room - 1));
    error->length += (size_t)length;
}

void pnn_error_append(pnn_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    pnn_error_append_list(error, format, arguments);
    va_end(arguments);
}

void pnn_error_set(pnn_error *error, const char *format, ...) {
    if (!error) return;
    error->length = 0;
    va_list arguments;
    va_start(arguments, format);
    pnn_error_append_list(error, format, arguments);
    va_end(arguments);
}

pnn_status(pnn_fail)(pnn_error *error, pnn_status status, const char *format, ...) {
    if (!error) return status;
    error->length = 0;
    va_list arguments;
    va_start(arguments, format);
    pnn_error_append_list(error, format, arguments);
    va_end(arguments);
    return status;
}

void pnn_error_prefix(pnn_error *error, const char *format, ...) {
    if (!error) return;
    va_list arguments;
    va_start(arguments, format);
    pnn_error measure = {0};
    pnn_error_append_list(&measure, format, arguments);
    va_end(arguments);

    if (has_room(error)) {
        size_t written = pnn_min(measure.length, error->capacity - 1);
        size_t kept = pnn_min(error->length, error->capacity - 1 - written);
        memmove(error->text + written, error->text, kept);
        error->text[written + kept] = '\0';
        char first = error->text[written];
        va_start(arguments, format);
        pnn_error_append_list(&(pnn_error){error->text, written + 1, 0}, format, arguments);
        va_end(arguments);
        error->text[written] = first;
    }
    error->length += measure.length;
}

void pnn_error_set_system(pnn_error *error, int number, const char *action, const char *subject) {
    char text[128];
    pnn_error_set(error, "%s %s: %s", action, subject, strerror_r(number, text, sizeof text));
}

pnn_status pnn_read_sized(void *ours, size_t our_size, const void *theirs, const char *what,
                          pnn_error *error) {
    memset(ours, 0, our_size);
    if (!theirs) return PNN_OK;
    size_t size = *(const size_t *)theirs;
    if (size < sizeof size || size > 4096)
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "%s: set `size` to the struct's size", what);
    for (size_t i = our_size; i < size; i++)
        if (((const char *)theirs)[i])
            return pnn_fail(error, PNN_INVALID_ARGUMENT,
                            "%s: a field is set that Pinnace " PNN_VERSION " does not have", what);
    memcpy(ours, theirs, pnn_min(size, our_size));
    return PNN_OK;
}
