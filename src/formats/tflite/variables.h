/* A file's state: resource variables, tensors that are marked as variables, and what the reader
 * adds. Each becomes one variable of the builder, however many subgraphs use it. */
#ifndef PNN_FORMATS_TFLITE_VARIABLES_H
#define PNN_FORMATS_TFLITE_VARIABLES_H

#include "formats/tflite/subgraph.h"

typedef struct pnn_tflite_variable_key {
    enum { PNN_TFLITE_RESOURCE, PNN_TFLITE_MARKED, PNN_TFLITE_PRIVATE, PNN_TFLITE_CALLED } kind;
    uint32_t subgraph;
    uint32_t number;
    const char *container;
    const char *name;
} pnn_tflite_variable_key;

typedef struct pnn_tflite_variable {
    struct pnn_tflite_variable *next;
    pnn_tflite_variable_key key;
    pnn_tensor_info info; /* The shape is one that every value fits. */
    bool is_assigned;
    pnn_shape first_shape;
    pnn_flat_vector first_value; /* Without one, real zeros. */
    pnn_variable_id id;          /* 0 until the builder has it. */
} pnn_tflite_variable;

/* What can be a first value: the elements of a dense constant. Any other tensor has none. */
pnn_flat_vector pnn_tflite_plain_elements(pnn_tflite_subgraph *graph,
                                          const pnn_tflite_declared *tensor);

/* Each finds a variable, which it makes the first time. NULL means that reading has failed. */

/* The one that a VAR_HANDLE's options name. The survey gives it its type and shape. */
pnn_tflite_variable *pnn_tflite_resource(pnn_tflite_subgraph *graph, pnn_flat_table options);

pnn_tflite_variable *pnn_tflite_tensor_variable(pnn_tflite_subgraph *graph,
                                                const pnn_tflite_declared *tensor);

/* A bool that says whether CALL_ONCE has run subgraph `callee`. */
pnn_tflite_variable *pnn_tflite_called_flag(pnn_tflite_subgraph *graph, uint32_t callee);

/* Adds the variable to the builder the first time. `variable` may be NULL after a failure. */
pnn_variable_id pnn_tflite_variable_id(pnn_tflite_subgraph *graph, pnn_tflite_variable *variable);

#endif
