/* Lowering: how one of the file's operators becomes Pinnace's nodes.
 *
 * To support an operator, fill in its row in operators.c. If it has options, or its operands differ
 * from those of Pinnace's operator, also write it a function in one of the lower_*.c files.
 */
#ifndef PNN_FORMATS_TFLITE_LOWER_H
#define PNN_FORMATS_TFLITE_LOWER_H

#include "formats/tflite/schema.h"
#include "formats/tflite/subgraph.h"

/* An operator in the file, none of whose tensors has an obstacle. */
typedef struct pnn_tflite_node {
    pnn_tflite_subgraph *graph;
    pnn_flat_table options; /* Absent unless they are of the row's type. */
    pnn_flat_vector inputs; /* The file's tensor indexes. */
    pnn_flat_vector outputs;
    /* The row's operator on the file's operands, without attributes. The verifier checks their
     * number, types and shapes, so a lowering need check only what it looks at. */
    pnn_node_spec spec;
} pnn_tflite_node;

/* Adds nodes that compute all of the outputs, or refuses before it has added any. */
typedef void pnn_tflite_lowering(const pnn_tflite_node *node);

typedef struct pnn_tflite_operator {
    const char *origin; /* The schema's name. */
    const char *name;   /* Pinnace's operator, or NULL if there is none. */
    pnn_tflite_options_type options_type;
    pnn_tflite_lowering *lower; /* NULL if `spec` needs nothing more. */
} pnn_tflite_operator;

/* NULL for a code that is newer than the table. */
const pnn_tflite_operator *pnn_tflite_find_operator(int32_t code);

/* The input at `position`, which is omitted if the node has fewer. */
pnn_tflite_tensor pnn_tflite_input(const pnn_tflite_node *node, size_t position);

/* Adds the node's `spec`, with these attributes. */
void pnn_tflite_emit(const pnn_tflite_node *node, const pnn_attribute *attributes, size_t count);

/* The same, and then the fused activation in the options' field `activation_field`. The first is
 * for an operator that has the clamp attributes. The second always adds a separate node. */
void pnn_tflite_emit_clamped(const pnn_tflite_node *node, const pnn_attribute *attributes,
                             size_t count, size_t activation_field);
void pnn_tflite_emit_activated(const pnn_tflite_node *node, const pnn_attribute *attributes,
                               size_t count, size_t activation_field);

/* Adds an `unsupported` node in its place, with this reason. */
PNN_PRINTF(2) void pnn_tflite_refuse(const pnn_tflite_node *node, const char *format, ...);

/* lower_activation.c */
pnn_tflite_lowering pnn_tflite_relu, pnn_tflite_relu6, pnn_tflite_relu_n1_to_1,
    pnn_tflite_relu_0_to_1, pnn_tflite_softmax;

/* lower_arithmetic.c */
pnn_tflite_lowering pnn_tflite_arithmetic, pnn_tflite_fully_connected, pnn_tflite_reducer;

/* lower_image.c */
pnn_tflite_lowering pnn_tflite_conv_2d, pnn_tflite_depthwise_conv_2d, pnn_tflite_pool_2d,
    pnn_tflite_resize_bilinear, pnn_tflite_resize_nearest;

/* lower_movement.c */
pnn_tflite_lowering pnn_tflite_concatenation, pnn_tflite_reshape, pnn_tflite_split;

#endif
