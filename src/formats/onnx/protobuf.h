/* Reads Protocol Buffers that may be damaged or hostile, in place.
 *
 * The file remembers its first failure, and whatever could not be read comes back absent, empty or
 * zero. Nothing here recurses: a nested message is bytes until someone reads it. Each field that is
 * passed spends from a budget, since functions can make a small file describe a huge graph. */
#ifndef PNN_FORMATS_ONNX_PROTOBUF_H
#define PNN_FORMATS_ONNX_PROTOBUF_H

#include "base/error.h"

typedef struct pnn_proto_file {
    const uint8_t *data;
    uint64_t budget;
    pnn_status status;
    pnn_error *error;
} pnn_proto_file;

/* A message, text or bytes. An absent one has NULL for `data`, and no fields. */
typedef struct pnn_proto {
    pnn_proto_file *file;
    const uint8_t *data;
    size_t length;
} pnn_proto;

typedef enum pnn_wire {
    PNN_WIRE_VARINT = 0,
    PNN_WIRE_64 = 1,
    PNN_WIRE_BYTES = 2,
    PNN_WIRE_32 = 5
} pnn_wire;

typedef struct pnn_proto_field {
    uint64_t number;
    pnn_wire wire;
    uint64_t bits; /* Unless it is bytes. */
    pnn_proto bytes;
} pnn_proto_field;

/* Sets up `file`, and returns its one message. The first failure will be described in `error`. */
pnn_proto pnn_proto_open(pnn_proto_file *file, const void *data, size_t length, pnn_error *error);

/* Records a failure, unless there is one already. */
PNN_PRINTF(3) void pnn_proto_fail(pnn_proto_file *file, pnn_status status, const char *format, ...);

/* Accounts for work. Returns false, and fails, if the budget does not cover it. */
bool pnn_proto_spend(pnn_proto_file *file, uint64_t work);

/* Each takes the next field, or the next of this number, from the front of `rest`. */
bool pnn_proto_next(pnn_proto *rest, pnn_proto_field *field);
bool pnn_proto_next_item(pnn_proto *rest, uint32_t number, pnn_proto *item);

/* The last field of that number. */
pnn_proto pnn_proto_child(pnn_proto message, uint32_t number);
int64_t pnn_proto_integer(pnn_proto message, uint32_t number, int64_t fallback);
float pnn_proto_float(pnn_proto message, uint32_t number);

/* Of a repeated message or text. */
size_t pnn_proto_count(pnn_proto message, uint32_t number);

/* Counts the numbers of a repeated field, packed or not. Unless `to` is NULL, it also writes the
 * low `size` bytes of each there. */
size_t pnn_proto_numbers(pnn_proto message, uint32_t number, pnn_wire wire, void *to, size_t size);

bool pnn_proto_is(pnn_proto text, const char *string);
bool pnn_proto_same(pnn_proto a, pnn_proto b);

/* The two arguments of a "%.*s". */
#define PNN_PROTO_TEXT(text)                                                                       \
    (int)((text).length < 200 ? (text).length : 200), (text).data ? (const char *)(text).data : ""

#endif
