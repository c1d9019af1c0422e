#ifndef PNN_RUNTIME_REQUEST_H
#define PNN_RUNTIME_REQUEST_H

#include "runtime/buffer.h"
#include "runtime/network.h"

/* The memory given for one input or output. */
typedef struct pnn_region {
    bool is_bound;
    bool has_shape; /* For an output: its form's shape is to be checked. */
    void *data;
    size_t length;
    size_t span;        /* From the tensor's first byte to its last, once that is known. */
    pnn_buffer *buffer; /* May be NULL. */
    size_t offset;      /* In the buffer. */
    size_t named_in;    /* The last call to bind that named it. */
} pnn_region;

struct pnn_request {
    pnn_references references;
    atomic_bool busy;
    pnn_network *network;
    pnn_arena arena;
    const pnn_graph *graph;
    bool forbid_copies;
    /* One for each binding. Those of the state are filled in by each call, from its context. */
    pnn_region *regions;
    pnn_form *forms;
    size_t bind_calls;
    bool is_checked; /* A check has passed, and holds until something is bound. */
    pnn_report report;
    /* What the report points to. */
    pnn_shape *output_shapes;
    size_t *output_lengths;
    const void **outputs;
};

/* Takes the request for one call, or fails with PNN_BUSY. */
PNN_CHECKED pnn_status pnn_request_enter(pnn_request *request, pnn_error *error);
void pnn_request_leave(pnn_request *request);

/* Puts the outputs' shapes in the report, as far as the plan knows them. */
void pnn_request_report_shapes(pnn_request *request, const pnn_plan *plan);

void pnn_request_report_shape(pnn_request *request, size_t output, const pnn_shape *shape);

PNN_CHECKED pnn_status pnn_request_check_bound(const pnn_request *request, pnn_error *error);

/* Checks the outputs' memory against the shapes in the report. One whose shape is open takes all of
 * its length. */
PNN_CHECKED pnn_status pnn_request_check_outputs(pnn_request *request, pnn_error *error);

/* Checks what needs the plan, whose output shapes must be in the report, and offers the buffers to
 * its devices. */
PNN_CHECKED pnn_status pnn_request_check(pnn_request *request, const pnn_plan *plan,
                                         pnn_error *error);

/* Checks that no binding lies in a context's working memory, as a held output does. */
PNN_CHECKED pnn_status pnn_request_check_apart(const pnn_request *request, const pnn_region *memory,
                                               pnn_error *error);

/* The bytes that an input of this type and form spans. SIZE_MAX if that overflows. */
size_t pnn_input_span(pnn_type type, const pnn_form *form);

/* Copies the elements, without any padding between rows. */
void pnn_copy_dense(void *to, const pnn_form *from, pnn_type type);

/* Puts "input 'name': " or "output 'name': " before the message, if `status` is a failure. */
PNN_CHECKED pnn_status pnn_at_binding(pnn_status status, const pnn_graph *graph, size_t binding,
                                      pnn_error *error);

#endif
