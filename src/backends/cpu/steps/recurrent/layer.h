/* What the recurrent layers' steps share: packed matrices, and the walk over sequences.
 *
 * A unit of work is one sequence. A task takes its sequences in teams, which share each pass over
 * the weights, and multiplies their inputs ahead for a span of steps at a time. Slot 0 is the input
 * and slot 1 the state.
 */
#ifndef PNN_CPU_RECURRENT_LAYER_H
#define PNN_CPU_RECURRENT_LAYER_H

#include "backends/cpu/cpu.h"

enum { PNN_MOST_TEAM = 6, PNN_MOST_ROWS_AHEAD = 24 };

/* ---- Packing ---- */

/* A step has one function that lays out its packed block. It runs to measure the block, to fill it,
 * and for each plan to find its parts. */
typedef struct pnn_cpu_layout {
    const pnn_kernels *kernels;
    const pnn_node *node;
    char *block;        /* NULL when measuring. */
    pnn_packer *packer; /* NULL unless filling. */
    size_t bytes;
} pnn_cpu_layout;

typedef void pnn_cpu_lay_out(pnn_cpu_layout *layout, void *step);

/* `step` is room for the function's result. */
PNN_CHECKED pnn_status pnn_cpu_pack_layer(pnn_cpu_lay_out *lay_out, void *step,
                                          const pnn_kernels *kernels, const pnn_node *node,
                                          pnn_packer *packer, pnn_error *error);

/* A reason not to claim the node, whose weights begin at input `first`, or NULL. */
const char *pnn_cpu_check_layer(const pnn_node *node, size_t first,
                                pnn_status (*check_weights)(const pnn_node *, pnn_error *));

/* `count` consecutive inputs, whose rows become columns that lie `stride` apart. */
typedef struct pnn_cpu_parts {
    size_t first;
    size_t count;
    size_t stride;
} pnn_cpu_parts;

/* The next `bytes` of the block. */
void *pnn_cpu_take(pnn_cpu_layout *layout, size_t bytes);

/* The parts' elements, as float32 or int32 according to the node's data, and padded to whole
 * panels. Parts that are left out are zeros. */
const void *pnn_cpu_pack_vectors(pnn_cpu_layout *layout, pnn_cpu_parts parts);
const void *pnn_cpu_pack_zeros(pnn_cpu_layout *layout, pnn_cpu_parts parts);

typedef struct pnn_cpu_matrix {
    pnn_recurrent_matrix packed; /* Zeroed, for one that is left out. */
    size_t features;
    pnn_input_quantization quantization; /* Of float32 rows. */
    pnn_byte_input reading;              /* Of int8 rows. */
} pnn_cpu_matrix;

/* What a matrix needs if the node's data is int8. */
typedef struct pnn_cpu_integer_rule {
    pnn_multiplier (*multiplier)(const pnn_node *node, size_t weights, size_t index);
    int32_t zero_point; /* Of its rows. */
    const int32_t *biases;
} pnn_cpu_integer_rule;

pnn_cpu_matrix pnn_cpu_pack_matrix(pnn_cpu_layout *layout, pnn_cpu_parts parts,
                                   pnn_cpu_integer_rule rule);

/* ---- Running ---- */

typedef struct pnn_cpu_layer {
    const pnn_kernels *kernels;
    const void *start; /* Of every step's sums. */
    pnn_cpu_matrix input;
    pnn_cpu_matrix auxiliary;
    size_t auxiliary_slot;
    size_t output_slot; /* The new state follows it. */
    size_t row_bytes;   /* Of the output. */
    /* From pnn_cpu_plan_layer. */
    pnn_sequences sequences;
    size_t team;
    size_t span;
    size_t centred_offset; /* In scratch, after the sums. */
    size_t own_offset;     /* Of the scratch that is the step's own. */
} pnn_cpu_layer;

/* Adds the step, whose `spec.config` begins with `layer`. `longest_row` is the most features of any
 * other matrix, and `spec.scratch_bytes` the step's own scratch for each member of a team. */
PNN_CHECKED pnn_status pnn_cpu_plan_layer(const pnn_cpu_planner *cpu, const pnn_node *node,
                                          pnn_cpu_layer *layer, size_t longest_row,
                                          pnn_step_spec spec, pnn_error *error);

/* Some of a task's sequences. */
typedef struct pnn_cpu_team {
    const pnn_cpu_layer *layer;
    const pnn_task *task;
    size_t first;
    size_t count;
} pnn_cpu_team;

/* Moves a team that starts zeroed to the next sequences. Returns false if there are none. */
bool pnn_cpu_next_team(const pnn_task *task, pnn_cpu_team *team);

/* Takes rows of the layer's data, and leaves their `input` pointing elsewhere. */
void pnn_cpu_multiply(const pnn_cpu_team *team, const pnn_cpu_matrix *matrix,
                      pnn_recurrent_row *rows, size_t count);

/* Gives a row for each member, whose sums hold its input's products. Steps must come in order. */
void pnn_cpu_input_sums(const pnn_cpu_team *team, size_t step, pnn_recurrent_row *rows);

void *pnn_cpu_output_row(const pnn_cpu_team *team, size_t member, size_t step);

/* For layers whose state is their last output: the state before a step, and storing the last. */
const void *pnn_cpu_state_row(const pnn_cpu_team *team, size_t member, size_t step);
void pnn_cpu_store_states(const pnn_cpu_team *team);

#endif
