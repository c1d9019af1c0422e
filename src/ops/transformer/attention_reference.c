/* The definition of attention, one query at a time. */
#include "ops/transformer/attention.h"
#include "ops/transformer/operands.h"

enum { QUERIES, KEYS, VALUES, MASK, OUTPUT = PNN_ATTENTION_OUTPUT };
enum { SCALED, CAPPED, MASKED, WEIGHTS };

typedef struct query {
    const pnn_call *call;
    const pnn_attention *attention;
    size_t batch;
    size_t head;
    size_t row;
} query;

static size_t locate(const query *at, size_t operand, size_t row, size_t column) {
    return pnn_attention_start(at->attention, operand, at->batch, at->head, row) +
           column * at->attention->steps[operand].column;
}

static double element(const query *at, size_t input, size_t row, size_t column) {
    return pnn_real_input(at->call, input, locate(at, input, row, column));
}

/* Sets a key's score at each stage up to MASKED. */
static void score(const query *at, size_t key, bool is_seen, double stages[WEIGHTS]) {
    const pnn_attention *attention = at->attention;
    double sum = 0;
    for (size_t i = 0; i < attention->depth; i++)
        sum += element(at, QUERIES, at->row, i) * element(at, KEYS, key, i);
    stages[SCALED] = stages[CAPPED] = sum * attention->scale;
    if (attention->cap > 0) stages[CAPPED] = tanh(stages[SCALED] / attention->cap) * attention->cap;
    stages[MASKED] = is_seen ? stages[CAPPED] : -INFINITY;
    /* In float32 a very low mask swallows the score, and exporters rely on that. */
    if (is_seen && at->call->inputs[MASK]) {
        stages[MASKED] += element(at, MASK, at->row, key);
        if (pnn_output(at->call->node)->type == PNN_FLOAT32) stages[MASKED] = (float)stages[MASKED];
    }
}

static void attend(const query *at, size_t unit) {
    const pnn_call *call = at->call;
    const pnn_attention *attention = at->attention;
    int64_t stage = call->node->output_count > 1 ? pnn_node_integer(call->node, "stage") : -1;
    pnn_key_span span = pnn_attention_span(attention, call->inputs, at->batch, at->row);
    double *weights = call->scratch;
    double largest = -INFINITY;
    for (size_t key = 0; key < attention->keys; key++) {
        double stages[WEIGHTS + 1] = {0};
        score(at, key, key >= span.begin && key < span.end, stages);
        if (stage >= 0) pnn_real_output(call, 1, unit * attention->keys + key, stages[stage]);
        weights[key] = stages[MASKED];
        largest = fmax(largest, weights[key]);
    }
    double sum = 0;
    for (size_t key = span.begin; key < span.end; key++) {
        weights[key] = exp(weights[key] - (largest == -INFINITY ? 0 : largest));
        sum += weights[key];
    }
    for (size_t key = span.begin; key < span.end; key++) {
        weights[key] = sum == 0 ? attention->unattended : weights[key] / sum;
        if (stage == WEIGHTS) pnn_real_output(call, 1, unit * attention->keys + key, weights[key]);
    }
    for (size_t i = 0; i < attention->width; i++) {
        double value = sum == 0 ? attention->unattended : 0;
        for (size_t key = span.begin; sum != 0 && key < span.end; key++)
            value += weights[key] * element(at, VALUES, key, i);
        pnn_real_output(call, 0, locate(at, OUTPUT, at->row, i), value);
    }
}

pnn_status pnn_attention_reference(const pnn_call *call) {
    pnn_attention attention = pnn_node_attention(call->node);
    for (size_t unit = call->begin; unit < call->end; unit++) {
        size_t head = unit / attention.queries;
        attend(&(query){call, &attention, head / attention.heads, head % attention.heads,
                        unit % attention.queries},
               unit);
    }
    return PNN_OK;
}
