/* A script of NNAPI calls, in any order. Each line acts on the newest object of the kind that it
 * needs, or on NULL. It keeps the rules that a library cannot check: a buffer is as long as it is
 * said to be, and an object outlives what was made from it. */
#ifndef TESTS_FUZZ_NNAPI_SCRIPT_H
#define TESTS_FUZZ_NNAPI_SCRIPT_H

#include <android/NeuralNetworks.h>

#include "script.h"

enum { MOST_OBJECTS = 16 };

typedef struct argument {
    ANeuralNetworksOperandType type; /* With all its dimensions. */
    void *data;
    size_t length;
} argument;

typedef struct scripted_model {
    ANeuralNetworksModel *handle;
    uint32_t indexes[NAMES], operand_count, operation_count;
    argument arguments[NAMES];
    size_t ports[2][LONGEST_LIST], port_counts[2]; /* Names of the inputs, and of the outputs. */
} scripted_model;

#define OBJECTS(type)                                                                              \
    struct {                                                                                       \
        type *list[MOST_OBJECTS + 1]; /* From 1. */                                                \
        size_t count;                                                                              \
    }
#define NEWEST(objects) (objects).list[(objects).count]
#define ANY(objects, number) (objects).list[(size_t)(number) % ((objects).count + 1)]

static inline bool count_one(size_t *count) { return ++*count; }

/* Makes one with `call`, which is given the place for it. */
#define ADD(objects, call, ...)                                                                    \
    ((objects).count < MOST_OBJECTS &&                                                             \
     call(__VA_ARGS__, &(objects).list[(objects).count + 1]) == ANEURALNETWORKS_NO_ERROR &&        \
     count_one(&(objects).count))

typedef struct client {
    script text;
    OBJECTS(scripted_model) models;
    OBJECTS(ANeuralNetworksCompilation) compilations;
    OBJECTS(ANeuralNetworksExecution) executions;
    OBJECTS(ANeuralNetworksBurst) bursts;
    OBJECTS(ANeuralNetworksEvent) events;
    OBJECTS(ANeuralNetworksMemoryDesc) descriptions;
    OBJECTS(ANeuralNetworksMemory) memories;
} client;

/* Each follows the line that begins with `word`, if that is one of its own. */
bool follow_model_line(client *self, const char *word);
void follow_run_line(client *self, const char *word);

/* Adds a memory in a file, with these bytes at `offset`. NULL if there are too many. */
ANeuralNetworksMemory *memory_with(client *self, const void *data, size_t length, size_t offset);

/* Lists the devices whose bits are set. */
uint32_t choose_devices(int64_t bits, const ANeuralNetworksDevice *devices[2]);

/* Each is a word_kind. */
const char *operand_type_name(size_t index);
const char *operation_name(size_t index);

#endif
