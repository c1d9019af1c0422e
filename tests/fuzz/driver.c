/* Stands in for libFuzzer, with any compiler: the same mutations, but seeded and not guided.
 *
 *     fuzz_TARGET [-runs=N] FILE_OR_FOLDER...
 *
 * Tries each file as it is, and then N mutants. The input in hand is kept in fuzz_TARGET.last. */
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fuzz.h"

enum { GROWTH = 1024, SECONDS_FOR_ONE = 120 };

static generator shared_random;

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity) {
    generator *random = &shared_random;
    if (size == 0) return 0;
    size_t place = (size_t)random_between(random, 0, (int)size - 1);
    uint8_t byte = (uint8_t)hostile_integer(random, data[place]);
    if (one_in(random, 16)) return place;
    return replace_bytes(data, size, capacity, place, !one_in(random, 8), &byte,
                         !one_in(random, 8));
}

static uint8_t *resize(uint8_t *data, size_t size) {
    uint8_t *resized = realloc(data, size ? size : 1);
    REQUIRE(resized);
    return resized;
}

static void try_file(const char *path, int mutations, int last) {
    size_t size;
    uint8_t *data = read_whole(path, &size);
    size_t capacity = size + GROWTH;
    data = resize(data, capacity);
    while (mutations--)
        size = LLVMFuzzerCustomMutator(data, size, capacity,
                                       (unsigned)random_between(&shared_random, 0, 1 << 30));
    REQUIRE(pwrite(last, data, size, 0) == (ssize_t)size && ftruncate(last, (off_t)size) == 0);
    /* Reading past the end must show. */
    data = resize(data, size);
    alarm(SECONDS_FOR_ONE);
    LLVMFuzzerTestOneInput(data, size);
    free(data);
}

int main(int argc, char **argv) {
    int runs = 0;
    glob_t files = {0};
    char path[4096];
    for (int i = 1; i < argc; i++) {
        if (strncmp(argv[i], "-runs=", 6) == 0) {
            runs = (int)strtol(argv[i] + 6, NULL, 10);
            continue;
        }
        snprintf(path, sizeof path, "%s/*", argv[i]);
        REQUIRE(glob(path, GLOB_APPEND, NULL, &files) == 0 ||
                glob(argv[i], GLOB_APPEND, NULL, &files) == 0);
    }
    REQUIRE(files.gl_pathc > 0);
    snprintf(path, sizeof path, "%s.last", argv[0]);
    int last = open(path, O_WRONLY | O_CREAT, 0666);
    REQUIRE(last >= 0);
    for (size_t i = 0; i < files.gl_pathc; i++) try_file(files.gl_pathv[i], 0, last);
    for (int i = 0; i < runs; i++) {
        int chosen = random_between(&shared_random, 0, (int)files.gl_pathc - 1);
        try_file(files.gl_pathv[chosen], random_between(&shared_random, 1, 4), last);
    }
    printf("%s: %zu seeds and %d mutants\n", argv[0], files.gl_pathc, runs);
    globfree(&files);
    return unlink(path);
}
