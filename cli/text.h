/* Text for people. Names from models, label files and paths may hold any bytes, so everything that
 * the command prints passes through here and cannot steer the terminal. */
#ifndef PINNACE_CLI_TEXT_H
#define PINNACE_CLI_TEXT_H

#include <stdbool.h>
#include <stddef.h>

#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))

/* Prints one line on standard output. */
PRINTF_LIKE void say(const char *pattern, ...);

/* The same, as one row of a two-column listing. An empty `field` continues the row above. */
__attribute__((format(printf, 2, 3))) void say_field(const char *field, const char *pattern, ...);

/* Prints one line on standard error, from any thread. */
PRINTF_LIKE void remark(const char *pattern, ...);

/* The same, for a failure. Every function of the command that returns
 * false has called this exactly once, so its callers print nothing more. */
PRINTF_LIKE void complain(const char *pattern, ...);
#define fail(...) (complain(__VA_ARGS__), false)

/* Between these, a complaint is kept instead. The second gives the last one, for the caller to
 * free, or NULL. They are for the main thread, while no other complains. */
void hold_complaints(void);
char *take_complaint(void);

/* The formatted text, for the caller to free. */
PRINTF_LIKE char *format(const char *pattern, ...);

/* A copy for the caller to free, with each byte that is not UTF-8 written as \xNN. */
char *as_utf8(const char *text);

/* The same, and also for each character that could steer a terminal. */
char *as_printable(const char *text);

/* Returns `memory`, or ends the command if it is NULL. For small allocations; one whose size comes
 * from a file fails in the usual way. */
__attribute__((returns_nonnull)) void *must(void *memory);

/* A zeroed array, as must(calloc()), that may be empty. */
__attribute__((returns_nonnull)) void *new_array(size_t count, size_t size);

/* Text that is returned by value, to be used within one expression. */
typedef struct short_text {
    char text[256];
} short_text;

/* Such as "512 B" or "3.4 MiB". */
short_text bytes_text(double bytes);

#endif
