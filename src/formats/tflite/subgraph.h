/* A subgraph that is being read, and its tensors. Failures are recorded in its FlatBuffer. */
#ifndef PNN_FORMATS_TFLITE_SUBGRAPH_H
#define PNN_FORMATS_TFLITE_SUBGRAPH_H

#include "formats/tflite/flatbuffer.h"
#include "model/reader.h"

typedef struct pnn_tflite_subgraph {
    pnn_builder *builder;
    pnn_flatbuffer *file;
    pnn_flat_vector operator_codes; /* The model's. */
    pnn_flat_vector buffers;        /* The model's. */
    pnn_flat_vector tensors;
    struct pnn_tflite_tensor *states; /* One for each of `tensors`. */
} pnn_tflite_subgraph;

/* What is known of a tensor once something has used it. */
typedef struct pnn_tflite_tensor {
    pnn_tensor_id id; /* PNN_NO_TENSOR if it is omitted, or the builder cannot be given it. */
    /* As the file declares it. Only a constant's shape can be relied on. */
    pnn_tensor_info info;
    bool seen;
    /* Why no node that touches it can be lowered, as in "is sparse"; or NULL. */
    const char *obstacle;
    pnn_flat_vector bytes; /* Of a constant. */
} pnn_tflite_tensor;

/* Zeroed memory that lasts as long as the builder. NULL means that reading has failed. */
void *pnn_tflite_allocate(pnn_tflite_subgraph *graph, size_t count, size_t size);

/* Each takes an index from the file, and checks it. After a failure the result is omitted. */

/* Makes the tensor the next input. `name` may be NULL for the tensor's own. */
void pnn_tflite_add_input(pnn_tflite_subgraph *graph, int32_t index, const char *name);

/* The tensor, for a node to compute. */
pnn_tflite_tensor pnn_tflite_write(pnn_tflite_subgraph *graph, int32_t index);

/* The tensor, for a node to read. A constant is added to the builder on its first use. */
pnn_tflite_tensor pnn_tflite_use(pnn_tflite_subgraph *graph, int32_t index);

/* The tensor's declaration alone. */
pnn_tensor_info pnn_tflite_declaration(pnn_tflite_subgraph *graph, int32_t index);

/* A new tensor with the same type, shape and quantisation, to pass between two parts of a node. */
pnn_tensor_id pnn_tflite_add_like(pnn_tflite_subgraph *graph, int32_t index);

/* Reads one of the subgraph's operators, and adds the nodes that compute it. */
void pnn_tflite_add_node(pnn_tflite_subgraph *graph, pnn_flat_table table, size_t index);

#endif
