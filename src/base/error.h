/* Building messages. pnn_fail, which starts one, is public for the sake of backends. */
#ifndef PNN_BASE_ERROR_H
#define PNN_BASE_ERROR_H

#include <stdarg.h>

#include <pinnace/backend.h>

#define PNN_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Returns from the calling function if `call` fails. */
#define PNN_TRY(call)                                                                              \
    do {                                                                                           \
        pnn_status tried = (call);                                                                 \
        if (tried != PNN_OK) return tried;                                                         \
    } while (0)

/* Inside the library the status is visibly the result, so that compilers and analysers know that a
 * failure is never PNN_OK. */
#define pnn_fail(error, status, ...) (pnn_error_set(error, __VA_ARGS__), (status))

#define PNN_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

PNN_PRINTF(2) void pnn_error_set(pnn_error *error, const char *format, ...);
PNN_PRINTF(2) void pnn_error_append(pnn_error *error, const char *format, ...);
void pnn_error_append_list(pnn_error *error, const char *format, va_list arguments);

/* Puts the place before a message that is already there. */
PNN_PRINTF(2) void pnn_error_prefix(pnn_error *error, const char *format, ...);

static inline pnn_status pnn_out_of_memory(pnn_error *error) {
    return pnn_fail(error, PNN_OUT_OF_MEMORY, "out of memory");
}

/* Says "`action` `subject`: " and the text for the errno value `number`. */
void pnn_error_set_system(pnn_error *error, int number, const char *action, const char *subject);

static inline pnn_status pnn_fail_system(pnn_error *error, int number, const char *action,
                                         const char *subject) {
    pnn_error_set_system(error, number, action, subject);
    return PNN_SYSTEM_ERROR;
}

#endif
