/* Runs every TEST, or those whose names match the pattern given as an argument. */
#include <stdlib.h>

#include "shared.h"
#include "testing.h"

static struct CMUnitTest tests[64];
static size_t test_count;

void add_test(const char *name, CMUnitTestFunction function) {
    if (test_count == COUNT(tests)) abort();
    tests[test_count++] = (struct CMUnitTest){.name = name, .test_func = function};
}

int main(int argc, char **argv) {
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    if (_cmocka_run_group_tests(argv[0], tests, test_count, NULL, NULL) != 0) return EXIT_FAILURE;
    release_shared();
    if (!shared_ledger.blocks) return EXIT_SUCCESS;
    print_error("%zu bytes were never released\n", shared_ledger.live_bytes);
    return EXIT_FAILURE;
}
