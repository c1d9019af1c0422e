/* What the parts of the ONNX reader share. Failures are recorded in the file or in the builder. */
#ifndef PNN_FORMATS_ONNX_READING_H
#define PNN_FORMATS_ONNX_READING_H

#include "formats/onnx/onnx.h"
#include "formats/onnx/protobuf.h"
#include "formats/onnx/schema.h"

/* A tensor of the graph being built, and the type that ONNX gives it. Zeroed, it is left out.
 *
 * float16 and bfloat16 are float32 in between a model's inputs and outputs. Integers narrower than
 * a byte take a whole one, there too. */
typedef struct pnn_onnx_value {
    pnn_tensor_id id;
    pnn_onnx_type type;
} pnn_onnx_value;

/* ---- types.c ---- */

typedef struct pnn_onnx_type_info {
    const char *name;
    pnn_type stored; /* In constants, inputs and outputs. Unknown if the type is left out. */
    pnn_type computed;
    int bits;       /* In the file. */
    uint32_t field; /* Of a tensor, for elements that are not raw. */
} pnn_onnx_type_info;

const pnn_onnx_type_info *pnn_onnx_describe_type(pnn_onnx_type type);

/* A number from the file. One that is no type gives ONNX_UNDEFINED. */
pnn_onnx_type pnn_onnx_type_of(int64_t number);

/* ---- names.c: a table from text to anything ---- */

typedef struct pnn_onnx_name {
    pnn_proto text;
    pnn_onnx_value value;
    pnn_tensor_id narrow; /* A float16 or bfloat16 constant that `value` was widened from. */
    bool is_outer;        /* From around a subgraph, which may hide it. */
    pnn_proto message;
} pnn_onnx_name;

/* Zeroed, it is empty. */
typedef struct pnn_onnx_names {
    pnn_onnx_name *table;
    size_t capacity;
    size_t count;
} pnn_onnx_names;

/* What is wrong with one node. Zeroed, nothing is. */
typedef struct pnn_onnx_complaint {
    const char *origin;
    size_t index;
    char reason[256];
    bool is_refusal; /* The node is valid, but is not implemented. */
} pnn_onnx_complaint;

typedef struct pnn_onnx_reader {
    pnn_builder *builder;
    pnn_proto_file file;
    pnn_reader_options options;
    pnn_onnx_complaint complaint; /* If that is why the file has failed. */
    pnn_onnx_names functions;
    pnn_onnx_names data_files;
    size_t depth; /* Of bodies and functions. */
} pnn_onnx_reader;

/* NULL if it is not there. The result lasts until the next is added. */
pnn_onnx_name *pnn_onnx_find(const pnn_onnx_names *names, pnn_proto text);

/* Finds it or adds it. NULL means that reading has failed. */
pnn_onnx_name *pnn_onnx_add(pnn_onnx_reader *reader, pnn_onnx_names *names, pnn_proto text);

/* Zeroed memory that lasts as long as the builder. NULL means that reading has failed. */
void *pnn_onnx_allocate(pnn_onnx_reader *reader, size_t count, size_t size);

/* With a NUL added. After a failure it is empty. */
const char *pnn_onnx_string(pnn_onnx_reader *reader, pnn_proto text);

static inline bool pnn_onnx_has_failed(const pnn_onnx_reader *reader) {
    return reader->file.status != PNN_OK || pnn_builder_has_failed(reader->builder);
}

/* ---- tensors.c and external.c ---- */

/* Adds a constant, in its stored type. One of a type that is left out has no elements. */
pnn_onnx_value pnn_onnx_read_tensor(pnn_onnx_reader *reader, pnn_proto tensor);

/* The same for a sparse one, which becomes dense. */
pnn_onnx_value pnn_onnx_read_sparse(pnn_onnx_reader *reader, pnn_proto sparse);

/* The bytes of a tensor that lie in another file. Absent after a failure. */
pnn_proto pnn_onnx_read_external(pnn_onnx_reader *reader, pnn_proto tensor);

/* What a graph says of an input, an output or another value. */
typedef struct pnn_onnx_declaration {
    pnn_onnx_type type;
    pnn_shape shape;
    const char *dimension_names[PNN_MAX_RANK];
} pnn_onnx_declaration;

pnn_onnx_declaration pnn_onnx_read_declaration(pnn_onnx_reader *reader, pnn_proto value_info);

/* ---- graph.c, nodes.c and order.c ---- */

/* The names of one graph, or of one call of a function. */
typedef struct pnn_onnx_scope {
    pnn_onnx_reader *reader;
    pnn_onnx_names names;
    int64_t opset; /* Of the standard domain, or 0. */
    /* In a function: the node that calls it, and its definition. */
    const struct pnn_onnx_node *call;
    pnn_proto function;
} pnn_onnx_scope;

/* Fails if the name is already defined. An empty name is ignored. */
void pnn_onnx_define(pnn_onnx_scope *scope, pnn_proto name, pnn_onnx_value value);

/* The same for a value in its stored type, which is widened if need be. */
void pnn_onnx_define_stored(pnn_onnx_scope *scope, pnn_proto name, pnn_onnx_value stored);

/* Fails if the name is not defined. An empty name is left out. */
pnn_onnx_value pnn_onnx_look_up(pnn_onnx_scope *scope, pnn_proto name);

/* Adds an input of the builder's current graph. */
pnn_tensor_id pnn_onnx_add_input(pnn_onnx_reader *reader, const char *name, pnn_type type,
                                 pnn_shape shape, const char *const *dimension_names);

/* Defines the graph's initialisers. */
void pnn_onnx_read_constants(pnn_onnx_scope *scope, pnn_proto graph);

/* Fails the file, unless it has failed already. */
void pnn_onnx_complain(pnn_onnx_reader *reader, const pnn_onnx_complaint *complaint);

/* If a complaint is the only failure, moves it to `taken` and has reading go on. */
bool pnn_onnx_take_complaint(pnn_onnx_reader *reader, pnn_onnx_complaint *taken);

/* Lowers one node. `index` is for messages. */
void pnn_onnx_read_node(pnn_onnx_scope *scope, pnn_proto message, size_t index);

/* Lowers those in that field of a graph or a function, each after those whose results it reads. */
void pnn_onnx_read_nodes(pnn_onnx_scope *scope, pnn_proto owner, uint32_t field);

/* The version of the standard domain among the imports in that field. */
int64_t pnn_onnx_read_opset(pnn_proto owner, uint32_t field);

/* Counts one more level of bodies and functions, or fails. On success, lower `depth` afterwards. */
bool pnn_onnx_descend(pnn_onnx_reader *reader);

/* ---- metadata.c ---- */

void pnn_onnx_describe_model(pnn_onnx_reader *reader, pnn_proto model, pnn_proto graph);

/* Of the input or output that has just been added, which is at `position` in the graph's list. */
void pnn_onnx_describe_port(pnn_onnx_reader *reader, pnn_proto value_info, bool is_output,
                            size_t position);

/* ---- functions.c ---- */

void pnn_onnx_list_functions(pnn_onnx_reader *reader, pnn_proto model);

/* Inlines the model's function of the node's name. Returns false if there is none. */
bool pnn_onnx_call_function(struct pnn_onnx_node *node);

#endif
