"""Scripts for the target `nnapi`: each operation in each type, and some ways to run a model."""

import re

# The operations, their inputs and their outputs. A word is a kind, a shape and values, as in
# "I2x2=0,1". The kinds are t (data), c (bias), r (boxes), the tensors I, B, Y (8 bits) and Z (16),
# the scalars i, b, f and s (always float32), and - (omitted).
CELL = "t4x3*4 t4x4*4 t4*3 t4*4 - -"
QUANTIZED_CELL = "Y4x3*4 Y4x4*4 Z4*3 I4*4 Y4x4 I4"
OPERATIONS = f"""
ADD SUB MUL DIV: t2x3 t3 i=1 > t
POW PRELU MAXIMUM MINIMUM: t2x3 t3 > t
EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL: t2x3 t3 > B
SELECT: B2x3 t2x3*2 > t
LOGICAL_AND LOGICAL_OR: B2x3 B3 > B
LOGICAL_NOT: B2x3 > B
ABS NEG FLOOR EXP LOG SIN SQRT RSQRT LOGISTIC TANH HARD_SWISH RELU RELU1 RELU6: t2x3 > t
L2_NORMALIZATION CAST: t2x3 > t
QUANTIZE: t2x3 > U
DEQUANTIZE: U2x3 > t
ELU SOFTMAX: t2x3 f=1.0 > t
SOFTMAX LOG_SOFTMAX: t2x3 f=1.0 i=0 > t
RESHAPE TILE: t2x3 I2=3,2 > t
SQUEEZE REVERSE: t2x1x3 I1=1 > t
TRANSPOSE: t2x3 I2=1,0 > t
SQUEEZE TRANSPOSE: t2x1 -I > t
EXPAND_DIMS: t2x3 i=1 > t
CHANNEL_SHUFFLE: t2x6 i=2 i=1 > t
SLICE: t2x3 I2=0,1 I2=1,2 > t
STRIDED_SLICE: t2x3 I2=0,1 I2=2,3 I2=1,2 i=0*3 > t
CONCATENATION: t2x3*2 i=1 > t
PACK: i=1 t2x3*2 > t
SPLIT: t2x4 i=1 i=2 > t t
GATHER: t2x3 i=1 I2=0,2 > t
EMBEDDING_LOOKUP: I2=0,1 t2x3 > t
HASHTABLE_LOOKUP: I2=0,1 I2=1,5 t2x3 > t U
PAD: t2x3 I2x2=1,0,0,2 > t
PAD_V2: t2x3 I2x2=1,0,0,2 f=1.0 > t
PAD_V2 MIRROR_PAD: t2x3 I2x2=1,0,0,2 i=1 > t
FILL: I2=2,3 f=1.0 > t
RANK: t2x3 > i
MEAN: t2x3 I1=1 i=1 > t
REDUCE_SUM REDUCE_PROD REDUCE_MAX REDUCE_MIN: t2x3 I1=1 b=0 > t
REDUCE_ANY REDUCE_ALL: B2x3 I1=1 b=0 > B
ARGMAX ARGMIN: t2x3 i=1 > I
TOPK_V2: t2x3 i=2 > t I
LOCAL_RESPONSE_NORMALIZATION: t2x5 i=1 f=1.0*3 i=0 > t
INSTANCE_NORMALIZATION: t1x4x5x2 f=1.0*3 b=0 > t
LSH_PROJECTION: t3x2 I4x2 t4 i=2 > I
RANDOM_MULTINOMIAL: t2x3 i=4 I2=1,2 > I
AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D: t1x4x5x2 i=1*6 i=2*2 i=1 b=1 > t
AVERAGE_POOL_2D MAX_POOL_2D: t1x4x5x2 i=1*3 i=2*2 i=0 > t
RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR: t1x4x5x2 i=3 i=7 b=0*3 > t
RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR: t1x4x5x2 f=1.5 f=0.5 b=1 > t
DEPTH_TO_SPACE SPACE_TO_DEPTH: t1x2x6x4 i=2 b=0 > t
BATCH_TO_SPACE_ND: t4x2x3x1 I2=2,2 b=0 > t
SPACE_TO_BATCH_ND: t1x3x4x1 I2=2,2 I2x2=1,0,0,0 b=0 > t
CONV_2D: t1x4x5x2 t6x3x3x2 c6 i=1*7 b=0 i=1*2 > t
CONV_2D: t1x4x5x2 P6x3x3x2 I6 i=1*4 > t
DEPTHWISE_CONV_2D: t1x4x5x2 t1x3x3x6 c6 i=1*3 i=3 i=0 b=0 i=1*2 > t
GROUPED_CONV_2D: t1x3x5x4 t6x3x3x2 c6 i=1*3 i=2 i=0 b=0 > t
TRANSPOSE_CONV_2D: t1x4x5x2 t6x3x3x2 c6 i=1*7 b=0 > t
TRANSPOSE_CONV_2D: t1x4x4x2 t6x3x3x2 c6 I4=1,8,8,6 i=1 i=2*2 i=0 b=0 > t
FULLY_CONNECTED: t2x3 t4x3 c4 i=0 > t
BATCH_MATMUL: t2x4x3 t2x5x3 b=0 b=1 > t
RNN: t2x3 t4x3 t4x4 t4 t2x4 i=1 > t t
UNIDIRECTIONAL_SEQUENCE_RNN: t2x5x3 t4x3 t4x4 t4 t2x4 i=1 i=0 > t t
BIDIRECTIONAL_SEQUENCE_RNN: t2x5x3 t4x3 t4x4 t4 t2x4 t4x3 t4x4 t4 t2x4 -*3 i=1 b=0*2 > t t
SVDF: t2x3 t4x3 t4x5 t4 t2x20 i=1 i=0 > t t
LSTM: t2x3 {CELL} t2x4*2 i=4 f=0.0*2 t4*4 > t*4
UNIDIRECTIONAL_SEQUENCE_LSTM: t2x5x3 {CELL} t2x4*2 i=4 f=0.0*2 b=0 -*4 > t*3
BIDIRECTIONAL_SEQUENCE_LSTM: t2x5x3 {CELL} {CELL} t2x4*4 -*9 i=4 f=0.0*2 b=0*2 -*8 > t t
QUANTIZED_LSTM: t2x3 {QUANTIZED_CELL} t2x4 Z2x4 Z4*4 s=0.0*2 s=0.01*4 i=0 s=0.01 > t Z t
QUANTIZED_16BIT_LSTM: t2x3 t4x3*4 t4x4*4 c4*4 Z2x4 t2x4 > Z t
AXIS_ALIGNED_BBOX_TRANSFORM: r2x4=0,0,3,3 t2x8 I2=0,0 r1x2=9,9 > r
HEATMAP_MAX_KEYPOINT: t2x3x3x1 r2x4=0,0,3,3 b=0 > t r
ROI_ALIGN: t1x4x5x2 r2x4=0,0,3,3 I2=0,0 i=2*2 f=1.0*2 i=0*2 b=0 > t
ROI_POOLING: t1x4x5x2 r2x4=0,0,3,3 I2=0,0 i=2*2 f=1.0*2 b=0 > t
BOX_WITH_NMS_LIMIT: t3x2 r3x8=0,0,3,3 I3=0,0,0 f=0.0 i=-1 i=2 f=0.5*2 f=0.0 > t r I I
DETECTION_POSTPROCESSING: t1x5x3 t1x5x4 t5x4=1,1,2,2 f=5.0*4 b=1 i=3 i=1*2 f=0.0 f=0.5 b=0 > t t I I
GENERATE_PROPOSALS: t1x3x3x2 t1x3x3x8 a2x4=0,0,3,3 r1x2=9,9 f=1.0*2 i=6 i=-1 f=0.5 f=0.0 b=0 > t r I
"""

FIXED = {
    "i": "INT32",
    "b": "BOOL",
    "s": "FLOAT32",
    "I": "TENSOR_INT32",
    "B": "TENSOR_BOOL8",
    "U": "TENSOR_QUANT8_ASYMM { 1.0 0 }",
    "Y": "TENSOR_QUANT8_SYMM { 0.01 0 }",
    "Z": "TENSOR_QUANT16_SYMM { 0.00048828125 0 }",
    "P": "TENSOR_QUANT8_SYMM_PER_CHANNEL { 0.5 0 0.25 0 } @ 0",
}
QUANTIZED = {
    "f": "FLOAT32",
    "c": "TENSOR_INT32 { 0.00006103515625 0 }",
    "r": "TENSOR_QUANT16_ASYMM { 0.125 0 }",
    "a": "TENSOR_QUANT16_SYMM { 0.125 0 }",
}
TYPES = [
    *(dict.fromkeys("tcra", f"TENSOR_{real}") | {"f": real} for real in ("FLOAT32", "FLOAT16")),
    QUANTIZED | {"t": "TENSOR_QUANT8_ASYMM { 0.0078125 128 }"},
    QUANTIZED | {"t": "TENSOR_QUANT8_ASYMM_SIGNED { 0.0078125 0 }"},
]

COMPILE = "identify\nfinish\ncompilation 0\npreference 0\ncompile\n"
RUN = COMPILE + "execution\nset_inputs 0 0\nset_outputs 1 0\ncompute\nquery 0\n"
PAIR = "TENSOR_FLOAT32 [ 2 3 ]"
SUM = f"model\ninput t1 {PAIR}\nmapped t2 {PAIR}\nconstant t3 INT32 = 0\ntensor t4 {PAIR}\n"
SUM += "ADD t1 t2 t3 > t4\noutput t4\n"
TEST = f"""model\ninput t1 {PAIR}\nconstant t2 {PAIR} = 3.0\ntensor t3 TENSOR_BOOL8 [ 2 3 ]
constant t4 TENSOR_INT32 [ 2 ] = 0 1\nconstant t5 BOOL = 0\ntensor t6 TENSOR_BOOL8 [ 1 ]
LESS t1 t2 > t3\nREDUCE_ALL t3 t4 t5 > t6\noutput t6\nidentify\nfinish\n"""
BODY = SUM + "identify\nfinish\n"
OUTER = f"model\nrefer t1 1\nrefer t2 2\ninput t3 {PAIR}\ntensor t4 {PAIR}\noutput t4\n"
SEQUENCES = [
    TEST + BODY + OUTER + "WHILE t1 t2 t3 > t4\n" + RUN,
    BODY * 2 + OUTER + "input t5 TENSOR_BOOL8 [ 1 ] = 1\nIF t5 t1 t2 t3 > t4\n" + RUN,
    SUM + RUN + "supported 1\nburst\nexecution\nreusable 1\npadding 1\nset_inputs 2 8\n"
    "set_outputs 2 8\nburst_compute\nburst_compute\nstart\nwait\nquery 0\n",
    SUM + "identify\nfinish\ncompilation 1\npriority 90\ncompile\nexecution\ntimed 1\n"
    "set_inputs 0 0\nset_outputs 0 0\nfence\nstart_after 0\nwait\nquery 0\n",
    SUM + COMPILE + "description\ninput_role 0\noutput_role 0\ndescribed\nallocate\nexecution\n"
    "set_inputs 0 0\nset_outputs 3 0\ncompute\nexecution\nset_inputs 3 0\nset_outputs 2 0\n"
    "start\nwait\ncopy 2 3\n",
]


def words(text):
    for word in text.split():
        name, _, count = word.partition("*")
        yield from [name] * int(count or 1)


def operand(number, word, types, is_output):
    omitted, kind, shape, values = re.fullmatch(r"(-?)([a-zA-Z]?)([\dx]*)=?(.*)", word).groups()
    name, _, scaling = (FIXED | types)[kind or "t"].partition(" ")
    role = "tensor" if is_output else "omitted" if omitted else "constant" if number else "input"
    dims = f"[ {shape.replace('x', ' ')} ]" if shape else "?[ 400 ]" * name.startswith("TENSOR")
    values = values and f"= {values.replace(',', ' ')}"
    return " ".join(filter(None, (role, f"t{number + 1}", name, dims, scaling, values))) + "\n"


def one_operation(name, inputs, outputs, types):
    names = [f"t{i + 1}" for i in range(len(inputs) + len(outputs))]
    lines = [operand(i, word, types, i >= len(inputs)) for i, word in enumerate(inputs + outputs)]
    lines.append(" ".join([name, *names[: len(inputs)], ">", *names[len(inputs) :]]) + "\n")
    lines += [f"output {each}\n" for each in names[len(inputs) :]]
    return "".join(["model\n", *lines, RUN])


def scripts():
    yield from SEQUENCES
    for row in OPERATIONS.strip().splitlines():
        names, inputs, outputs = (list(words(part)) for part in re.split("[:>]", row))
        yield from (one_operation(name, inputs, outputs, each) for name in names for each in TYPES)
