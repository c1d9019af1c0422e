/* A file that is being read, its subgraphs and their tensors. Failures are recorded in its
 * FlatBuffer. */
#ifndef PNN_FORMATS_TFLITE_SUBGRAPH_H
#define PNN_FORMATS_TFLITE_SUBGRAPH_H

#include "formats/tflite/flatbuffer.h"
#include "model/reader.h"

typedef struct pnn_tflite_model {
    pnn_builder *builder;
    pnn_flatbuffer *file;
    struct pnn_tflite_metadata *metadata;
    pnn_flat_vector operator_codes;
    pnn_flat_vector buffers;
    pnn_flat_vector subgraphs;
    struct pnn_tflite_subgraph **opened; /* For each of `subgraphs`, or NULL. */
    size_t depth;                        /* Subgraphs that have been entered and not left. */
    size_t operators_visited;
    size_t tensors_visited;
    struct pnn_tflite_variable *variables;
    /* The first subgraph that an entry point calls once. */
    const struct pnn_tflite_subgraph *initializer;
    bool initializer_runs; /* Otherwise it only gives variables their first values. */
} pnn_tflite_model;

typedef struct pnn_tflite_subgraph {
    pnn_builder *builder;
    pnn_flatbuffer *file;
    pnn_tflite_model *model;
    uint32_t index;
    pnn_flat_vector tensors;
    pnn_flat_vector inputs;
    pnn_flat_vector outputs;
    pnn_flat_vector operators;
    bool is_entered;
    bool changes_state; /* It or a callee assigns or draws random numbers. The survey says. */
    /* These start afresh each time that the subgraph is entered. */
    struct pnn_tflite_tensor *states; /* One for each of `tensors`. */
    uint32_t private_variables;
} pnn_tflite_subgraph;

/* What is known of a tensor once something has used it. */
typedef struct pnn_tflite_tensor {
    pnn_tensor_id id; /* PNN_NO_TENSOR if it is omitted, or the builder cannot be given it. */
    /* As the file declares it. Only a constant's shape can be relied on. */
    pnn_tensor_info info;
    bool seen;
    /* Why no node that touches it can be lowered, as in "has type string"; or NULL. */
    const char *obstacle;
    pnn_flat_vector bytes; /* Of a constant. They are dense, and last as long as the model. */
    pnn_flat_table blocks; /* Its BlockwiseQuantization, or absent. `info` then has no scales. */
    bool is_handle;
    struct pnn_tflite_variable *variable; /* That a handle stands for, if that is known. */
    struct pnn_tflite_variable *storage;  /* Of a tensor that the file marks as a variable. */
} pnn_tflite_tensor;

/* ---- Subgraphs ---- */

/* Starts one use of a subgraph, none of whose tensors has been seen yet. NULL means that reading
 * has failed, as it does at recursion or past a limit. */
pnn_tflite_subgraph *pnn_tflite_enter(pnn_tflite_model *model, uint32_t index);
void pnn_tflite_leave(pnn_tflite_subgraph *graph);

/* Zeroed memory that lasts as long as the builder. NULL means that reading has failed. */
void *pnn_tflite_allocate(pnn_tflite_subgraph *graph, size_t count, size_t size);

/* Reads the subgraph's operators, and adds the nodes that compute them. */
void pnn_tflite_add_nodes(pnn_tflite_subgraph *graph);

/* Parts of an operator's table. Options that are not of `type` are absent. */
pnn_flat_table pnn_tflite_operator_code(const pnn_tflite_subgraph *graph, pnn_flat_table table);
int32_t pnn_tflite_builtin_code(pnn_flat_table code);
pnn_flat_table pnn_tflite_options(pnn_flat_table table, int type);

/* ---- Tensors. Each index is from the file, and is checked. After a failure the result is
 * omitted. ---- */

/* NULL, and a failure, if there is no such tensor. */
pnn_tflite_tensor *pnn_tflite_state(pnn_tflite_subgraph *graph, int32_t index);

/* Makes the tensor the next input. `name` may be NULL for the tensor's own. */
void pnn_tflite_add_input(pnn_tflite_subgraph *graph, int32_t index, const char *name);

/* The tensor, for a node to compute. */
pnn_tflite_tensor pnn_tflite_write(pnn_tflite_subgraph *graph, int32_t index);

/* The tensor, for a node to read. A constant is added to the builder on its first use. */
pnn_tflite_tensor pnn_tflite_use(pnn_tflite_subgraph *graph, int32_t index);

/* The subgraph's output at `position`. It is a failure if that has no value. */
pnn_tflite_tensor pnn_tflite_result(pnn_tflite_subgraph *graph, size_t position);

/* A new tensor with the same type, shape and quantisation, to pass between two parts of a node. */
pnn_tensor_id pnn_tflite_add_like(pnn_tflite_subgraph *graph, int32_t index);

/* Adds a constant whose elements stay where they are. */
pnn_tensor_id pnn_tflite_borrow(pnn_tflite_subgraph *graph, const pnn_tensor_info *info,
                                pnn_flat_vector bytes);

/* ---- Declarations ---- */

typedef struct pnn_tflite_declared {
    int32_t index;
    pnn_flat_table table;
    pnn_tensor_info info; /* With the dimensions that the file was saved with. */
    pnn_shape open_shape; /* With those dimensions open that the file lets vary. */
    bool has_rank;        /* No dimensions may also mean that the converter did not know. */
    pnn_flat_table blocks;
    const char *obstacle;
} pnn_tflite_declared;

pnn_tflite_declared pnn_tflite_declare(pnn_tflite_subgraph *graph, int32_t index);

/* Its `info` alone. */
pnn_tensor_info pnn_tflite_declaration(pnn_tflite_subgraph *graph, int32_t index);

/* The shape with nothing open, and the shape with all open that a node's result may vary. */
pnn_shape pnn_tflite_saved_shape(const pnn_tflite_declared *tensor);
pnn_shape pnn_tflite_computed_shape(const pnn_tflite_declared *tensor);

/* Those of one of the file's buffers. */
pnn_flat_vector pnn_tflite_buffer_bytes(pnn_flat_table buffer);

/* The bytes that the file stores for the tensor, if any. Those of int2 and uint4 are widened to
 * the type in its `info`. */
pnn_flat_vector pnn_tflite_stored_bytes(pnn_tflite_subgraph *graph,
                                        const pnn_tflite_declared *tensor);

/* The elements of a sparse constant that stores `values`, with the zeros filled in. */
pnn_flat_vector pnn_tflite_densify(pnn_tflite_subgraph *graph, const pnn_tflite_declared *tensor,
                                   pnn_flat_vector values);

#endif
