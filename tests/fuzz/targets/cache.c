/* Cache files. Only a file made for its model gets past the key, so the input is a graph, whose
 * cache is written, used, damaged, and used again. A damaged one must be a miss that is mended, and
 * the outputs must be the same every time. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../graph_script.h"

/* In 64-bit words: the header's fields and size, and a record's size. */
enum { LENGTH = 4, CHECKSUM = 5, HEADER = 8, RECORD = 3 };

/* `outputs` gets their digest, or 0 if a run fails. */
static pnn_cache_result start(trial self, const pnn_model *model, int file, uint64_t *outputs) {
    pnn_network *network;
    pnn_network_options options = {.size = sizeof options, .cache_descriptor = &file};
    *outputs = 0;
    if (!succeeded(&self, pnn_network_prepare(model, &options, &network, fresh_error())))
        return PNN_CACHE_UNUSED;
    run_network(&self, network);
    if (self.status == PNN_OK) *outputs = self.output_digest;
    pnn_cache_result result = pnn_network_cache(network)->result;
    pnn_network_release(network);
    return result;
}

/* Some damage comes with a length and a checksum that fit it, to reach the checks behind those. */
static size_t damage(generator *random, uint64_t *words, size_t size) {
    uint8_t *bytes = (uint8_t *)words;
    uint64_t past_the_end = size + 1 + (uint64_t)hostile_integer(random, 0) / 2;
    switch (random_between(random, 0, 5)) {
    case 0: return (size_t)random_between(random, 1, (int)size - 1);
    case 1: return size + (size_t)random_between(random, 1, RECORD);
    case 2: words[HEADER + one_in(random, 2)] = past_the_end; break;
    case 3:
        words[LENGTH] = size = (size_t)random_between(random, 8 * HEADER, 8 * (HEADER + RECORD));
        break;
    default:
        bytes[random_between(random, 0, one_in(random, 2) ? 8 * HEADER : (int)size - 1)] ^=
            (uint8_t)random_between(random, 1, 255);
        return size;
    }
    words[CHECKSUM] = digest(words + HEADER, size - HEADER * sizeof *words);
    return size;
}

static void damage_file(generator *random, int file) {
    off_t length = lseek(file, 0, SEEK_END);
    REQUIRE(length > 0);
    uint64_t *words = calloc((size_t)length / 8 + 1, sizeof *words);
    REQUIRE(words && pread(file, words, (size_t)length, 0) == length);
    size_t size = damage(random, words, (size_t)length);
    REQUIRE(ftruncate(file, 0) == 0 && pwrite(file, words, size, 0) == (ssize_t)size);
    free(words);
}

static void try_cache(trial *self, const pnn_model *model, int file) {
    static const pnn_cache_result expected[] = {PNN_CACHE_HIT, PNN_CACHE_INVALID, PNN_CACHE_HIT};
    uint64_t cold, later;
    if (start(*self, model, file, &cold) == PNN_CACHE_UNUSED) return;
    generator random = self->random;
    for (size_t i = 0; i < COUNT(expected); i++) {
        if (expected[i] == PNN_CACHE_INVALID) damage_file(&random, file);
        REQUIRE(start(*self, model, file, &later) == expected[i]);
        REQUIRE(later == cold || !later || !cold);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    trial self = {.random = {digest(data, size)}};
    script text = open_script(data, size);
    pnn_model *model = build_script(&text, &self);
    int file = memfd_create("cache", 0);
    REQUIRE(file >= 0);
    if (model) try_cache(&self, model, file);
    close(file);
    pnn_model_release(model);
    close_script(&text);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    return mutate_graph(data, size, capacity, seed);
}
