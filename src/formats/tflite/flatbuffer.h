/* Reads a FlatBuffer that may be damaged or hostile, and may lie at any address.
 *
 * Every access is checked when it is made. The buffer remembers its first failure, and whatever
 * could not be read comes back absent, empty or zero, so a caller reads on and looks at `status`
 * once in each loop.
 *
 * Many offsets may lead to one object, so a small file can describe a huge tree. Opening an object
 * therefore spends its size from a budget, which grows with the file's length.
 */
#ifndef PNN_FORMATS_TFLITE_FLATBUFFER_H
#define PNN_FORMATS_TFLITE_FLATBUFFER_H

#include "base/error.h"

typedef struct pnn_flatbuffer {
    const uint8_t *data;
    uint64_t length;
    uint64_t budget;
    pnn_status status;
    pnn_error *error;
} pnn_flatbuffer;

/* An absent table has position 0 and no fields, so each field reads as its default. */
typedef struct pnn_flat_table {
    pnn_flatbuffer *buffer;
    uint64_t position;
    uint64_t field_offsets; /* The position of their list, in the vtable. */
    size_t field_count;
} pnn_flat_table;

/* All `count` elements are known to lie inside the buffer. */
typedef struct pnn_flat_vector {
    pnn_flatbuffer *buffer;
    const uint8_t *elements;
    size_t count;
} pnn_flat_vector;

/* Sets up `buffer`, and returns its root. The first failure will be described in `error`. */
pnn_flat_table pnn_flat_open(pnn_flatbuffer *buffer, const void *data, size_t length,
                             pnn_error *error);

/* Records a failure, unless there is one already. */
PNN_PRINTF(3)
void pnn_flat_fail(pnn_flatbuffer *buffer, pnn_status status, const char *format, ...);

/* Accounts for work on `bytes` bytes. Returns false, and fails, if the budget does not cover it. */
bool pnn_flat_spend(pnn_flatbuffer *buffer, uint64_t bytes);

/* Fields, by their number in the schema. One that is left out is zero, `fallback`, NULL or empty.
 */
bool pnn_flat_has(pnn_flat_table table, size_t field);
uint8_t pnn_flat_uint8(pnn_flat_table table, size_t field);
uint32_t pnn_flat_uint32(pnn_flat_table table, size_t field);
uint64_t pnn_flat_uint64(pnn_flat_table table, size_t field);
int32_t pnn_flat_int32(pnn_flat_table table, size_t field, int32_t fallback);
float pnn_flat_float(pnn_flat_table table, size_t field);
const char *pnn_flat_string(pnn_flat_table table, size_t field);
pnn_flat_table pnn_flat_child(pnn_flat_table table, size_t field);
pnn_flat_vector pnn_flat_scalars(pnn_flat_table table, size_t field, size_t element_size);
pnn_flat_vector pnn_flat_tables(pnn_flat_table table, size_t field);

/* Bytes that the caller will point to rather than walk, and which therefore cost no budget. */
pnn_flat_vector pnn_flat_blob(pnn_flat_table table, size_t field);

/* The same, for bytes that a file too large for 32-bit offsets stores after the FlatBuffer. They
 * are given by two 64-bit fields, and `elements` is NULL if those are not in use. */
pnn_flat_vector pnn_flat_appended(pnn_flat_table table, size_t offset_field, size_t size_field);

/* Elements. `index` must be below the count, and the type must be the vector's. */
int32_t pnn_flat_int32_at(pnn_flat_vector vector, size_t index);
int64_t pnn_flat_int64_at(pnn_flat_vector vector, size_t index);
float pnn_flat_float_at(pnn_flat_vector vector, size_t index);

/* `index` may come from the file: past the end it is a failure, which calls the table `what`. */
pnn_flat_table pnn_flat_table_at(pnn_flat_vector vector, size_t index, const char *what);

#endif
