/* Weights or biases that arrive at run time. Each thread packs all of them into its scratch when it
 * joins the step, which then goes on as if they had been constants. */
#ifndef PNN_CPU_STEPS_LATE_WEIGHTS_H
#define PNN_CPU_STEPS_LATE_WEIGHTS_H

#include "backends/cpu/steps/weighted/weights.h"

/* Lays out the node's constant weights, and a float32 bias, in zeroed memory. */
typedef void pnn_weight_filler(const pnn_kernels *kernels, const pnn_node *node,
                               pnn_weight_form form, void *packed);

typedef struct pnn_late_weights {
    const pnn_node *node; /* NULL if preparing packed them. */
    const pnn_kernels *kernels;
    pnn_weight_filler *fill;
    pnn_packing packing;
    size_t weight_bytes;
    size_t offset; /* In scratch. */
} pnn_late_weights;

/* Whether the node's weights can be packed, when preparing or else at run time. */
const char *pnn_cpu_check_weights(const pnn_node *node);

/* Packs the same when preparing, for a node whose weights and bias are constants. */
PNN_CHECKED pnn_status pnn_pack_early(const pnn_late_weights *weights, pnn_packer *packer,
                                      pnn_error *error);

/* Puts them after the step's own scratch, and returns how much that makes. */
size_t pnn_late_place(pnn_late_weights *late, size_t scratch_bytes);

/* Each task calls this first. The weights are in that slot, and the biases in the next. Returns the
 * packed weights, and fills in `requantization`. */
const void *pnn_late_pack(const pnn_late_weights *late, const pnn_task *task, size_t slot,
                          pnn_requantization *requantization);

/* For a step whose slots are the node's own operands, how many of them are inputs. */
static inline size_t pnn_late_inputs(const pnn_late_weights *late) { return late->node ? 3 : 1; }

#endif
