/* The values of one graph's tensors, while a run steps through its segments. */
#ifndef PNN_RUNTIME_FRAME_H
#define PNN_RUNTIME_FRAME_H

#include "plan/plan.h"
#include "runtime/cells.h"

typedef struct pnn_value {
    pnn_form form;
    pnn_cell *cell; /* NULL if it lies in a constant, a binding or the state. */
} pnn_value;

/* A body belongs to one node, so a graph never needs two frames. */
typedef struct pnn_frame {
    const pnn_graph *graph;
    struct pnn_frame *caller;
    size_t position;
    size_t swept;              /* What only earlier nodes needed has been let go. */
    bool is_at_control;        /* The node at `position` is to be stepped through. */
    uint64_t deadline_ns;      /* Of the loops around it. */
    uint64_t loop_deadline_ns; /* The same, for its bodies. */
    /* One for each tensor. */
    pnn_form *forms;
    pnn_cell **cells;
} pnn_frame;

static inline pnn_value pnn_frame_get(const pnn_frame *frame, const pnn_tensor *tensor) {
    if (!tensor->is_constant)
        return (pnn_value){frame->forms[tensor->index], frame->cells[tensor->index]};
    return (pnn_value){
        .form = {.shape = tensor->info.shape, .is_private = true, .data = tensor->data}};
}

static inline void pnn_frame_set(const pnn_frame *frame, size_t tensor, pnn_value value) {
    if (value.cell) value.cell->holders++;
    if (frame->cells[tensor]) frame->cells[tensor]->holders--;
    frame->forms[tensor] = value.form;
    frame->cells[tensor] = value.cell;
}

/* Lets go of the values that no node from `position` on reads, so that their cells are reused. */
static inline void pnn_frame_sweep(pnn_frame *frame) {
    for (; frame->swept < frame->position; frame->swept++) {
        const pnn_node *node = frame->graph->nodes[frame->swept];
        for (size_t i = 0; i < node->input_count + node->output_count; i++) {
            const pnn_tensor *tensor =
                i < node->input_count ? node->inputs[i] : node->outputs[i - node->input_count];
            if (tensor && tensor->last_use <= frame->swept && frame->cells[tensor->index])
                pnn_frame_set(frame, tensor->index, (pnn_value){0});
        }
    }
}

static inline void pnn_frame_clear(const pnn_frame *frame) {
    for (size_t i = 0; i < frame->graph->tensor_count; i++)
        if (frame->cells[i]) pnn_frame_set(frame, i, (pnn_value){0});
}

#endif
