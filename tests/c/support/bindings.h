/* Buffers, and the ways in which a tensor can be bound. */
#ifndef TESTS_BINDINGS_H
#define TESTS_BINDINGS_H

#include "session.h"

/* These take fields of a pnn_binding. */
#define BINDING(...) ((pnn_binding){.size = sizeof(pnn_binding), __VA_ARGS__})
#define TRY_INPUT(s, ...) pnn_request_bind_inputs((s)->request, &BINDING(__VA_ARGS__), 1, why())
#define TRY_OUTPUT(s, ...) pnn_request_bind_outputs((s)->request, &BINDING(__VA_ARGS__), 1, why())

/* Takes fields of pnn_run_options, if any. */
#define RUN_OPTIONS(...) (&(pnn_run_options){.size = sizeof(pnn_run_options), __VA_ARGS__})
#define TRY_RUN(s, ...) pnn_run((s)->context, (s)->request, RUN_OPTIONS(__VA_ARGS__), why())

const pnn_report *last_report(const session *s);

/* Each replaces an object of the session. The first takes fields of pnn_context_options. */
#define RENEW_CONTEXT(s, ...)                                                                      \
    renew_context(s, &(pnn_context_options){.size = sizeof(pnn_context_options), __VA_ARGS__})
void renew_context(session *s, const pnn_context_options *options);
void forbid_copies(session *s);

/* In the shared environment, which notices one that is never released. */
pnn_buffer *memory_buffer(void *data, size_t length, bool read_only);
pnn_buffer *descriptor_buffer(int descriptor, uint64_t offset, size_t length);

/* Over a new memfd. */
pnn_buffer *new_buffer(size_t length);
void *buffer_at(const pnn_buffer *buffer, size_t offset);

/* Zeroed, it is dense and plain memory that ends at an inaccessible page. */
typedef struct layout {
    size_t row_padding; /* In bytes, for an input of rank 4. */
    edge guard;
    bool in_buffer;  /* At an offset. */
    bool misaligned; /* By one byte. */
    bool held;       /* For an output. */
} layout;

/* Binds copies of the inputs, read-only, and poisoned outputs, each by its layout; runs; and copies
 * the results to `outputs`. Fails the test if a byte around a tensor is written. */
void run_laid_out(const session *s, const arrays *inputs, const layout *input_layouts,
                  const arrays *outputs, const layout *output_layouts);

/* The same, with a random layout for each. */
void run_in_random_layouts(const session *s, generator *random, const arrays *inputs,
                           const arrays *outputs);

#endif
