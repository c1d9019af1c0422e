/* Numbers from version 3 of the TFLite schema: the fields of its tables, and values of its enums.
 * The fields of an operator's options are beside the function that reads them. */
#ifndef PNN_FORMATS_TFLITE_SCHEMA_H
#define PNN_FORMATS_TFLITE_SCHEMA_H

enum { SCHEMA_VERSION = 3 };

enum {
    MODEL_VERSION = 0,
    MODEL_OPERATOR_CODES = 1,
    MODEL_SUBGRAPHS = 2,
    MODEL_BUFFERS = 4,
    MODEL_SIGNATURES = 7
};

enum { SIGNATURE_INPUTS = 0, SIGNATURE_OUTPUTS = 1, SIGNATURE_KEY = 2, SIGNATURE_SUBGRAPH = 4 };

enum { TENSOR_MAP_NAME = 0, TENSOR_MAP_TENSOR = 1 };

enum { SUBGRAPH_TENSORS = 0, SUBGRAPH_INPUTS = 1, SUBGRAPH_OUTPUTS = 2, SUBGRAPH_OPERATORS = 3 };

enum {
    TENSOR_SHAPE = 0,
    TENSOR_TYPE = 1,
    TENSOR_BUFFER = 2,
    TENSOR_NAME = 3,
    TENSOR_QUANTIZATION = 4,
    TENSOR_IS_VARIABLE = 5,
    TENSOR_SPARSITY = 6,
    TENSOR_SHAPE_SIGNATURE = 7,
    TENSOR_HAS_RANK = 8,
    TENSOR_EXTERNAL_BUFFER = 10
};

enum {
    QUANTIZATION_SCALES = 2,
    QUANTIZATION_ZERO_POINTS = 3,
    QUANTIZATION_DETAILS_TYPE = 4,
    QUANTIZATION_AXIS = 6
};

enum { BUFFER_DATA = 0, BUFFER_OFFSET = 1 };

enum {
    OPERATOR_CODE_INDEX = 0,
    OPERATOR_INPUTS = 1,
    OPERATOR_OUTPUTS = 2,
    OPERATOR_OPTIONS_TYPE = 3,
    OPERATOR_OPTIONS = 4,
    OPERATOR_CUSTOM_OPTIONS = 5,
    OPERATOR_INTERMEDIATES = 8,
    OPERATOR_OPTIONS_2_TYPE = 11,
    OPERATOR_OPTIONS_2 = 12
};

/* In an operator's inputs and outputs. */
enum { OMITTED_TENSOR = -1 };

enum { CODE_NARROW_BUILTIN = 0, CODE_CUSTOM_NAME = 1, CODE_BUILTIN = 3 };

enum { BUILTIN_CUSTOM = 32 };

/* A type of options is its number in BuiltinOptions, or OPTIONS_2 plus that in BuiltinOptions2. */
enum { OPTIONS_NONE = 0, OPTIONS_2 = 256 };

enum { PADDING_SAME = 0, PADDING_VALID = 1 };

enum {
    ACTIVATION_NONE = 0,
    ACTIVATION_RELU = 1,
    ACTIVATION_RELU_N1_TO_1 = 2,
    ACTIVATION_RELU6 = 3,
    ACTIVATION_TANH = 4
};

#endif
