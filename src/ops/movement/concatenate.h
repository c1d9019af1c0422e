/* `concatenate`, `stack`, `split` and `unstack` as one. For each position on the axes before the
 * node's own, a whole holds one run of elements from each of its parts. */
#ifndef PNN_OPS_MOVEMENT_CONCATENATE_H
#define PNN_OPS_MOVEMENT_CONCATENATE_H

#include "ops/movement/movement.h"

typedef struct pnn_parts {
    bool joins; /* The whole is the output. */
    const pnn_tensor *whole;
    pnn_tensor *const *parts;
    size_t count;
} pnn_parts;

pnn_parts pnn_parts_of(const pnn_node *node);

/* In each part. The shapes must be known. */
size_t pnn_count_runs(const pnn_node *node);

/* Whether a part that is joined must change its scale or zero point, and what a stored value then
 * becomes. */
bool pnn_is_requantized(const pnn_parts *parts, size_t index);
int32_t pnn_requantize_part(const pnn_tensor_info *part, const pnn_tensor_info *whole,
                            int32_t stored);

#endif
