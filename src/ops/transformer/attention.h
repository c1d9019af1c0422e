/* The geometry of attention. */
#ifndef PNN_OPS_TRANSFORMER_ATTENTION_H
#define PNN_OPS_TRANSFORMER_ATTENTION_H

#include "ops/rules.h"

/* The inputs, and then the first output. */
enum {
    PNN_ATTENTION_QUERIES,
    PNN_ATTENTION_KEYS,
    PNN_ATTENTION_VALUES,
    PNN_ATTENTION_MASK,
    PNN_ATTENTION_POSITIONS,
    PNN_ATTENTION_LENGTHS,
    PNN_ATTENTION_OUTPUT
};

/* The elements between neighbours along each axis of an operand. */
typedef struct pnn_head_steps {
    size_t batch;
    size_t head;
    size_t row;
    size_t column;
    size_t group; /* The output's heads that share each of its own. */
} pnn_head_steps;

typedef struct pnn_attention {
    size_t batches;
    size_t heads;
    size_t queries;
    size_t keys;
    size_t masked_keys; /* Fewer than `keys` if the mask ends early. */
    size_t depth;
    size_t width; /* Of a value. */
    pnn_head_steps steps[PNN_ATTENTION_OUTPUT + 1];
    int64_t before;
    int64_t after;
    double scale;
    float cap;
    float unattended; /* The result for a query that sees no key. */
} pnn_attention;

/* Of a node whose shapes are known. */
pnn_attention pnn_node_attention(const pnn_node *node);

static inline size_t pnn_attention_start(const pnn_attention *attention, size_t operand,
                                         size_t batch, size_t head, size_t row) {
    const pnn_head_steps *steps = &attention->steps[operand];
    return batch * steps->batch + head / steps->group * steps->head + row * steps->row;
}

typedef struct pnn_key_span {
    size_t begin;
    size_t end; /* Not below `begin`. */
} pnn_key_span;

/* The keys that a query may see. Neither end is lower for a later query. */
pnn_key_span pnn_attention_span(const pnn_attention *attention, void *const *inputs, size_t batch,
                                size_t query);

pnn_status pnn_attention_reference(const pnn_call *call);

#endif
