/* The descriptor that is an operator. Nothing else in the core tells operators apart. */
#ifndef PNN_GRAPH_OP_H
#define PNN_GRAPH_OP_H

#include "base/error.h"

typedef enum pnn_attribute_kind {
    PNN_ATTRIBUTE_INTEGER,
    PNN_ATTRIBUTE_INTEGERS,
    PNN_ATTRIBUTE_REAL,
    PNN_ATTRIBUTE_TEXT
} pnn_attribute_kind;

typedef struct pnn_attribute_rule {
    const char *name;
    pnn_attribute_kind kind;
    float standard; /* The default, for each element. */
    int64_t lowest; /* Bounds on each integer. */
    int64_t highest;
    size_t count; /* Of INTEGERS. */
} pnn_attribute_rule;

enum {
    /* The output is the first input's bytes in another shape. No kernel runs. */
    PNN_OP_VIEW = 1 << 0,
    /* The output depends on the input's shape alone, so planning computes it. */
    PNN_OP_READS_SHAPE = 1 << 1,
    /* Each output element depends only on the inputs' elements at its own, broadcast, position. */
    PNN_OP_ELEMENTWISE = 1 << 2,
    /* The kernel computes all of its outputs in one unit of work. For other operators, a unit is
     * one element of the only output. */
    PNN_OP_UNDIVIDED = 1 << 3,
    /* The kernel finds the first input's pixels through a pnn_window, so their rows may be padded.
     */
    PNN_OP_WINDOWED = 1 << 4,
};

#define PNN_ANY_COUNT SIZE_MAX

/* One call of a reference kernel. */
typedef struct pnn_call {
    const pnn_node *node;
    void *const *inputs; /* As many as the operator can have, with NULL for those left out. */
    void *const *outputs;
    size_t begin; /* Units of work. */
    size_t end;
} pnn_call;

typedef struct pnn_op {
    const char *name;
    size_t required_inputs;
    size_t optional_inputs; /* PNN_ANY_COUNT: any number more, none of them left out. */
    bool many_outputs;
    unsigned flags;
    /* Bit i: the shape rule reads the elements of input i, which are int32 or int64. */
    unsigned shape_inputs;
    const pnn_attribute_rule *attributes; /* Ends with a nameless one. May be NULL. */

    /* Sets the outputs' shapes, or fails with PNN_BAD_MODEL. The inputs' ranks and the shape
     * inputs' elements are known, but dimensions may be open. Without it, shapes are as declared.
     */
    pnn_status (*infer)(const pnn_node *node, pnn_error *error);
    /* Returns NULL if the operator is defined for the node's types and quantisation, or else the
     * reason. */
    const char *(*check)(const pnn_node *node);
    /* The definition. Every shape is known, `check` has passed, and some output is not empty. */
    void (*reference)(const pnn_call *call);
    /* Input elements that go into each output element, if that is not about one. */
    uint64_t (*depth)(const pnn_node *node);
    bool multiplies; /* Each of those costs a multiply-add. */
} pnn_op;

#endif
