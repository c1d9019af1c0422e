#include "formats/tflite/flatbuffer.h"

#include <inttypes.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "FlatBuffers are little-endian");

enum {
    OFFSET_SIZE = 4,
    VTABLE_HEADER_SIZE = 4, /* Its own size and its table's, 16 bits each. */
    TABLE_COST = 16,
    /* Reading each part once costs about the file's length. The rest allows for subgraphs that
     * are used many times, and tensors that share their scales. */
    BUDGET_PER_BYTE = 32,
    LEAST_BUDGET = 4 << 20
};

void pnn_flat_fail(pnn_flatbuffer *buffer, pnn_status status, const char *format, ...) {
    if (buffer->status != PNN_OK) return;
    buffer->status = status;
    pnn_error_set(buffer->error, "%s", "");
    va_list arguments;
    va_start(arguments, format);
    pnn_error_append_list(buffer->error, format, arguments);
    va_end(arguments);
}

bool pnn_flat_spend(pnn_flatbuffer *buffer, uint64_t bytes) {
    if (bytes > buffer->budget) {
        pnn_flat_fail(buffer, PNN_LIMIT_EXCEEDED,
                      "the file reuses its parts to describe over %d times its own size",
                      BUDGET_PER_BYTE);
        return false;
    }
    buffer->budget -= bytes;
    return true;
}

/* Positions are sums of a few 32-bit numbers from the file, so in 64 bits they cannot wrap. */
static bool holds(pnn_flatbuffer *buffer, uint64_t position, uint64_t size) {
    if (position + size <= buffer->length) return true;
    pnn_flat_fail(buffer, PNN_BAD_MODEL,
                  "the file is truncated or damaged: it has %" PRIu64
                  " bytes, but refers to data up to byte %" PRIu64,
                  buffer->length, position + size);
    return false;
}

static void fail_damaged(pnn_flatbuffer *buffer, const char *what, uint64_t position) {
    pnn_flat_fail(buffer, PNN_BAD_MODEL, "the file is damaged: bad %s at byte %" PRIu64, what,
                  position);
}

/* An unsigned number of `size` bytes. */
static uint64_t load(pnn_flatbuffer *buffer, uint64_t position, size_t size) {
    uint64_t value = 0;
    if (holds(buffer, position, size)) memcpy(&value, buffer->data + position, size);
    return value;
}

static uint64_t follow(pnn_flatbuffer *buffer, uint64_t position) {
    uint64_t offset = load(buffer, position, OFFSET_SIZE);
    if (offset == 0) fail_damaged(buffer, "offset", position);
    return position + offset;
}

static pnn_flat_table open_table(pnn_flatbuffer *buffer, uint64_t position) {
    pnn_flat_table absent = {.buffer = buffer};
    int64_t vtable = (int64_t)position - (int32_t)load(buffer, position, OFFSET_SIZE);
    uint64_t vtable_size = vtable < 0 ? 0 : load(buffer, (uint64_t)vtable, 2);
    if (vtable_size < VTABLE_HEADER_SIZE) fail_damaged(buffer, "table", position);
    if (buffer->status != PNN_OK || !holds(buffer, (uint64_t)vtable, vtable_size) ||
        !holds(buffer, position, load(buffer, (uint64_t)vtable + 2, 2)) ||
        !pnn_flat_spend(buffer, TABLE_COST))
        return absent;
    return (pnn_flat_table){.buffer = buffer,
                            .position = position,
                            .field_offsets = (uint64_t)vtable + VTABLE_HEADER_SIZE,
                            .field_count = (vtable_size - VTABLE_HEADER_SIZE) / 2};
}

pnn_flat_table pnn_flat_open(pnn_flatbuffer *buffer, const void *data, size_t length,
                             pnn_error *error) {
    *buffer = (pnn_flatbuffer){.data = data,
                               .length = length,
                               .budget = (uint64_t)length * BUDGET_PER_BYTE + LEAST_BUDGET,
                               .error = error};
    return open_table(buffer, follow(buffer, 0));
}

/* 0 if the field is left out. */
static uint64_t locate(pnn_flat_table table, size_t field) {
    if (field >= table.field_count) return 0;
    uint64_t offset = load(table.buffer, table.field_offsets + 2 * field, 2);
    return offset ? table.position + offset : 0;
}

static uint64_t scalar(pnn_flat_table table, size_t field, size_t size, uint64_t fallback) {
    uint64_t position = locate(table, field);
    return position ? load(table.buffer, position, size) : fallback;
}

bool pnn_flat_has(pnn_flat_table table, size_t field) { return locate(table, field) != 0; }

uint8_t pnn_flat_uint8(pnn_flat_table table, size_t field) {
    return (uint8_t)scalar(table, field, sizeof(uint8_t), 0);
}

uint32_t pnn_flat_uint32(pnn_flat_table table, size_t field) {
    return (uint32_t)scalar(table, field, sizeof(uint32_t), 0);
}

uint64_t pnn_flat_uint64(pnn_flat_table table, size_t field) {
    return scalar(table, field, sizeof(uint64_t), 0);
}

int32_t pnn_flat_int32(pnn_flat_table table, size_t field, int32_t fallback) {
    return (int32_t)scalar(table, field, sizeof(int32_t), (uint32_t)fallback);
}

float pnn_flat_float(pnn_flat_table table, size_t field) {
    uint32_t bits = pnn_flat_uint32(table, field);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

pnn_flat_table pnn_flat_child(pnn_flat_table table, size_t field) {
    uint64_t position = locate(table, field);
    if (!position) return (pnn_flat_table){.buffer = table.buffer};
    return open_table(table.buffer, follow(table.buffer, position));
}

static pnn_flat_vector open_vector(pnn_flat_table table, size_t field, size_t element_size) {
    pnn_flatbuffer *buffer = table.buffer;
    pnn_flat_vector empty = {.buffer = buffer};
    uint64_t position = locate(table, field);
    if (!position) return empty;
    position = follow(buffer, position);
    uint64_t count = load(buffer, position, OFFSET_SIZE);
    position += OFFSET_SIZE;
    if (buffer->status != PNN_OK || !holds(buffer, position, count * element_size)) return empty;
    return (pnn_flat_vector){buffer, buffer->data + position, count};
}

pnn_flat_vector pnn_flat_blob(pnn_flat_table table, size_t field) {
    return open_vector(table, field, 1);
}

pnn_flat_vector pnn_flat_appended(pnn_flat_table table, size_t offset_field, size_t size_field) {
    pnn_flatbuffer *buffer = table.buffer;
    pnn_flat_vector empty = {.buffer = buffer};
    uint64_t offset = pnn_flat_uint64(table, offset_field);
    uint64_t size = pnn_flat_uint64(table, size_field);
    /* An offset of 1 is a writer's placeholder. */
    if (offset <= 1) return empty;
    if (size > UINT64_MAX - offset) fail_damaged(buffer, "size", table.position);
    if (buffer->status != PNN_OK || !holds(buffer, offset, size)) return empty;
    return (pnn_flat_vector){buffer, buffer->data + offset, size};
}

pnn_flat_vector pnn_flat_scalars(pnn_flat_table table, size_t field, size_t element_size) {
    pnn_flat_vector vector = open_vector(table, field, element_size);
    if (pnn_flat_spend(table.buffer, (uint64_t)vector.count * element_size)) return vector;
    return (pnn_flat_vector){.buffer = table.buffer};
}

pnn_flat_vector pnn_flat_tables(pnn_flat_table table, size_t field) {
    return pnn_flat_scalars(table, field, OFFSET_SIZE);
}

const char *pnn_flat_string(pnn_flat_table table, size_t field) {
    pnn_flatbuffer *buffer = table.buffer;
    pnn_flat_vector text = pnn_flat_scalars(table, field, 1);
    if (!text.elements) return NULL;
    uint64_t end = (uint64_t)(text.elements - buffer->data) + text.count;
    if (load(buffer, end, 1) != 0) fail_damaged(buffer, "end of a string", end);
    return buffer->status == PNN_OK ? (const char *)text.elements : NULL;
}

int32_t pnn_flat_int32_at(pnn_flat_vector vector, size_t index) {
    int32_t value;
    memcpy(&value, vector.elements + index * sizeof value, sizeof value);
    return value;
}

int64_t pnn_flat_int64_at(pnn_flat_vector vector, size_t index) {
    int64_t value;
    memcpy(&value, vector.elements + index * sizeof value, sizeof value);
    return value;
}

float pnn_flat_float_at(pnn_flat_vector vector, size_t index) {
    float value;
    memcpy(&value, vector.elements + index * sizeof value, sizeof value);
    return value;
}

pnn_flat_table pnn_flat_table_at(pnn_flat_vector vector, size_t index, const char *what) {
    pnn_flatbuffer *buffer = vector.buffer;
    if (index >= vector.count) {
        pnn_flat_fail(buffer, PNN_BAD_MODEL, "the file refers to %s %zu, but has only %zu", what,
                      index, vector.count);
        return (pnn_flat_table){.buffer = buffer};
    }
    uint64_t position = (uint64_t)(vector.elements - buffer->data) + index * OFFSET_SIZE;
    return open_table(buffer, follow(buffer, position));
}
