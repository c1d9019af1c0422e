/* cmocka, and assertions about statuses and messages. */
#ifndef TESTS_TESTING_H
#define TESTS_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <pinnace/pinnace.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Defines a test, and adds it to those that the program runs. */
#define TEST(name)                                                                                 \
    static void name(void **state);                                                                \
    __attribute__((constructor)) static void add_##name(void) { add_test(#name, name); }           \
    static void name(__attribute__((unused)) void **state)

void add_test(const char *name, CMUnitTestFunction function);

/* The `error` argument for calls under the two assertions below. Each thread has its own. */
pnn_error *why(void);
const char *last_message(void);

#define ASSERT_OK(call) expect_status(call, PNN_OK, NULL, __FILE__, __LINE__)

/* The call returns `status`, with a one-line message that holds each of the given pieces. */
#define ASSERT_FAILS(call, status, ...)                                                            \
    expect_status(call, status, (const char *const[]){__VA_ARGS__, NULL}, __FILE__, __LINE__)

void expect_status(pnn_status status, pnn_status expected, const char *const *pieces,
                   const char *file, int line);

/* Fails the test. */
#define FAIL(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)
_Noreturn __attribute__((format(printf, 3, 4))) void fail_at(const char *file, int line,
                                                             const char *format, ...);

/* Adds to the string in `text`, cutting it to fit. */
__attribute__((format(printf, 3, 4))) void append(char *text, size_t capacity, const char *format,
                                                  ...);

#endif
