#ifndef PNN_RUNTIME_REQUEST_H
#define PNN_RUNTIME_REQUEST_H

#include "runtime/network.h"

/* The memory given for one input or output. */
typedef struct pnn_region {
    bool is_bound;
    bool has_shape; /* For an output: its entry in `shapes` is to be checked. */
    void *data;
    size_t length;
    size_t named_in; /* The last call to bind that named it. */
} pnn_region;

struct pnn_request {
    atomic_bool busy;
    pnn_network *network;
    pnn_arena arena;
    const pnn_graph *graph;
    bool forbid_copies;
    /* One for each binding: inputs, then outputs. */
    pnn_region *regions;
    pnn_shape *shapes;
    size_t *lengths; /* Of the tensors; the outputs' are the report's. */
    size_t bind_calls;
    bool is_checked; /* Nothing has been bound since a check passed. */
    pnn_shape *output_shapes;
    pnn_report report;
};

/* Takes the request for one call, or fails with PNN_BUSY. */
PNN_CHECKED pnn_status pnn_request_enter(pnn_request *request, pnn_error *error);
void pnn_request_leave(pnn_request *request);

/* Puts the plan's output shapes in the report. */
void pnn_request_report_shapes(pnn_request *request, const pnn_plan *plan);

PNN_CHECKED pnn_status pnn_request_check_bound(const pnn_request *request, pnn_error *error);

/* Checks what needs the outputs' shapes, which must be in the report. */
PNN_CHECKED pnn_status pnn_request_check(pnn_request *request, const pnn_plan *plan,
                                         pnn_error *error);

/* Puts "input 'name': " or "output 'name': " before the message. */
void pnn_error_at_binding(pnn_error *error, const pnn_graph *graph, size_t binding);

static inline const pnn_port *pnn_binding_port(const pnn_graph *graph, size_t binding) {
    return binding < graph->input_count ? &graph->inputs[binding]
                                        : &graph->outputs[binding - graph->input_count];
}

#endif
