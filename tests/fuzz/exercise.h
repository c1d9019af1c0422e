/* Takes a model through preparing and running, and holds the library to its promises on the way:
 * a failure has a message of one line, and inputs are never written. Every input and output has an
 * allocation of exactly its size, for the sanitizer to guard. */
#ifndef TESTS_FUZZ_EXERCISE_H
#define TESTS_FUZZ_EXERCISE_H

#include "fuzz.h"

/* A tensor that is larger is not made, so that no input takes long. */
enum { LARGEST_TENSOR = 1 << 16, MEMORY_LIMIT = 4 << 20, MOST_PORTS = 64 };

typedef struct trial {
    generator random; /* For the inputs that are not given. */
    /* The first entry point's inputs, at their default shapes. Any may be NULL. */
    const void *given[MOST_PORTS];
    /* Optional. Called with the first entry point's outputs, after each run that succeeds. */
    void (*look)(const pnn_entry_info *entry, const pnn_report *report, void *user);
    void *user;
    bool is_patient; /* Only loops have a time limit. */
    size_t runs;     /* That succeeded. */
    /* Outputs are poisoned differently in turn, so one that is not written changes this. */
    uint64_t output_digest;
    /* The first failure, if any. */
    pnn_status status;
    char message[512];
} trial;

/* It has the MEMORY_LIMIT, and lasts as long as the process. */
pnn_environment *small_environment(void);

/* The `error` for a call whose status goes to `succeeded`, which records a failure. */
pnn_error *fresh_error(void);
bool succeeded(trial *self, pnn_status status);

/* Reads every byte. */
uint64_t digest(const void *data, size_t size);

/* Runs the first few entry points on one context; twice, if there is state. */
void run_network(trial *self, pnn_network *network);
void run_on_backends(trial *self, const pnn_model *model, const char *backends);

/* Reads all that describes the model, and runs it on one list of backends, chosen at random. */
void exercise(trial *self, const pnn_model *model);

/* NULL if it is refused. */
pnn_model *load_model(trial *self, const uint8_t *data, size_t size);

/* Loads and exercises. */
void exercise_file(const uint8_t *data, size_t size);

#endif
