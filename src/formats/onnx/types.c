#include "formats/onnx/reading.h"

#define PLAIN(name, type, bits, field) {name, type, type, bits, field}

static const pnn_onnx_type_info types[] = {
    [ONNX_UNDEFINED] = {.name = "unknown"},
    [ONNX_FLOAT] = PLAIN("float32", PNN_FLOAT32, 32, TENSOR_FLOATS),
    [ONNX_UINT8] = PLAIN("uint8", PNN_UINT8, 8, TENSOR_INT32S),
    [ONNX_INT8] = PLAIN("int8", PNN_INT8, 8, TENSOR_INT32S),
    [ONNX_UINT16] = PLAIN("uint16", PNN_UINT16, 16, TENSOR_INT32S),
    [ONNX_INT16] = PLAIN("int16", PNN_INT16, 16, TENSOR_INT32S),
    [ONNX_INT32] = PLAIN("int32", PNN_INT32, 32, TENSOR_INT32S),
    [ONNX_INT64] = PLAIN("int64", PNN_INT64, 64, TENSOR_INT64S),
    [ONNX_STRING] = {.name = "string"},
    [ONNX_BOOL] = PLAIN("bool", PNN_BOOL, 8, TENSOR_INT32S),
    [ONNX_FLOAT16] = {"float16", PNN_FLOAT16, PNN_FLOAT32, 16, TENSOR_INT32S},
    [ONNX_DOUBLE] = PLAIN("float64", PNN_FLOAT64, 64, TENSOR_DOUBLES),
    [ONNX_UINT32] = PLAIN("uint32", PNN_UINT32, 32, TENSOR_UINT64S),
    [ONNX_UINT64] = PLAIN("uint64", PNN_UINT64, 64, TENSOR_UINT64S),
    [ONNX_COMPLEX64] = PLAIN("complex64", PNN_COMPLEX64, 64, TENSOR_FLOATS),
    [15] = {.name = "complex128"},
    [ONNX_BFLOAT16] = {"bfloat16", PNN_BFLOAT16, PNN_FLOAT32, 16, TENSOR_INT32S},
    [17] = {.name = "float8_e4m3fn"},
    [18] = {.name = "float8_e4m3fnuz"},
    [19] = {.name = "float8_e5m2"},
    [20] = {.name = "float8_e5m2fnuz"},
    [ONNX_UINT4] = PLAIN("uint4", PNN_UINT8, 4, TENSOR_INT32S),
    [ONNX_INT4] = PLAIN("int4", PNN_INT8, 4, TENSOR_INT32S),
    [23] = {.name = "float4_e2m1"},
    [24] = {.name = "float8_e8m0"},
    [ONNX_UINT2] = PLAIN("uint2", PNN_UINT8, 2, TENSOR_INT32S),
    [ONNX_INT2] = PLAIN("int2", PNN_INT8, 2, TENSOR_INT32S),
};

const pnn_onnx_type_info *pnn_onnx_describe_type(pnn_onnx_type type) {
    static const pnn_onnx_type_info sequence = {.name = "sequence"},
                                    optional = {.name = "optional"};
    if (type == ONNX_SEQUENCE) return &sequence;
    return type == ONNX_OPTIONAL ? &optional : &types[pnn_onnx_type_of(type)];
}

pnn_onnx_type pnn_onnx_type_of(int64_t number) {
    return number > 0 && (uint64_t)number < PNN_COUNT(types) ? (pnn_onnx_type)number
                                                             : ONNX_UNDEFINED;
}
