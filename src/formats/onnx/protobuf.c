#include "formats/onnx/protobuf.h"

#include <string.h>

#include "base/sizes.h"

/* Reading a node takes a few dozen passes over its fields. */
enum { BUDGET_PER_BYTE = 64, LEAST_BUDGET = 1 << 24 };

pnn_proto pnn_proto_open(pnn_proto_file *file, const void *data, size_t length, pnn_error *error) {
    *file = (pnn_proto_file){
        .data = data,
        .budget = pnn_add_sizes(pnn_multiply_sizes(length, BUDGET_PER_BYTE), LEAST_BUDGET),
        .error = error};
    return (pnn_proto){file, data, length};
}

void pnn_proto_fail(pnn_proto_file *file, pnn_status status, const char *format, ...) {
    if (file->status != PNN_OK) return;
    file->status = status;
    va_list arguments;
    va_start(arguments, format);
    pnn_error_set(file->error, "%s", "");
    pnn_error_append_list(file->error, format, arguments);
    va_end(arguments);
}

bool pnn_proto_spend(pnn_proto_file *file, uint64_t work) {
    if (work > file->budget)
        pnn_proto_fail(file, PNN_LIMIT_EXCEEDED,
                       "the file describes a graph far larger than itself");
    else
        file->budget -= work;
    return file->status == PNN_OK;
}

static bool damaged(const pnn_proto *rest) {
    pnn_proto_fail(rest->file, PNN_BAD_MODEL, "the file is truncated or damaged at byte %td",
                   rest->data - rest->file->data);
    return false;
}

static void skip(pnn_proto *rest, size_t length) {
    rest->data += length;
    rest->length -= length;
}

static bool read_number(pnn_proto *rest, pnn_wire wire, uint64_t *bits) {
    *bits = 0;
    if (wire != PNN_WIRE_VARINT) {
        size_t size = wire == PNN_WIRE_64 ? 8 : 4;
        if (rest->length < size) return damaged(rest);
        memcpy(bits, rest->data, size);
        skip(rest, size);
        return true;
    }
    for (int shift = 0; shift < 64 && rest->length; shift += 7) {
        uint8_t byte = *rest->data;
        skip(rest, 1);
        *bits |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) return true;
    }
    return damaged(rest);
}

bool pnn_proto_next(pnn_proto *rest, pnn_proto_field *field) {
    uint64_t key;
    if (rest->length == 0 || !pnn_proto_spend(rest->file, 1) ||
        !read_number(rest, PNN_WIRE_VARINT, &key))
        return false;
    unsigned wire = key % 8;
    if (key < 8 || (wire > PNN_WIRE_BYTES && wire != PNN_WIRE_32)) return damaged(rest);
    *field =
        (pnn_proto_field){.number = key / 8, .wire = (pnn_wire)wire, .bytes = {.file = rest->file}};
    if (wire != PNN_WIRE_BYTES) return read_number(rest, field->wire, &field->bits);
    uint64_t length;
    if (!read_number(rest, PNN_WIRE_VARINT, &length)) return false;
    if (length > rest->length) return damaged(rest);
    field->bytes = (pnn_proto){rest->file, rest->data, length};
    skip(rest, length);
    return true;
}

static bool next_of(pnn_proto *rest, uint32_t number, pnn_wire wire, pnn_proto_field *field) {
    while (pnn_proto_next(rest, field))
        if (field->number == number) return field->wire == wire || damaged(rest);
    return false;
}

bool pnn_proto_next_item(pnn_proto *rest, uint32_t number, pnn_proto *item) {
    pnn_proto_field field;
    if (!next_of(rest, number, PNN_WIRE_BYTES, &field)) return false;
    *item = field.bytes;
    return true;
}

pnn_proto pnn_proto_child(pnn_proto message, uint32_t number) {
    pnn_proto last = {.file = message.file};
    while (pnn_proto_next_item(&message, number, &last)) {
    }
    return last;
}

static uint64_t last_bits(pnn_proto message, uint32_t number, pnn_wire wire, uint64_t bits) {
    for (pnn_proto_field field; next_of(&message, number, wire, &field);) bits = field.bits;
    return bits;
}

int64_t pnn_proto_integer(pnn_proto message, uint32_t number, int64_t fallback) {
    return (int64_t)last_bits(message, number, PNN_WIRE_VARINT, (uint64_t)fallback);
}

float pnn_proto_float(pnn_proto message, uint32_t number) {
    uint32_t bits = (uint32_t)last_bits(message, number, PNN_WIRE_32, 0);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

size_t pnn_proto_count(pnn_proto message, uint32_t number) {
    size_t count = 0;
    for (pnn_proto item; pnn_proto_next_item(&message, number, &item);) count++;
    return count;
}

size_t pnn_proto_numbers(pnn_proto message, uint32_t number, pnn_wire wire, void *to, size_t size) {
    size_t count = 0;
    for (pnn_proto_field field; pnn_proto_next(&message, &field);) {
        if (field.number != number) continue;
        bool is_packed = field.wire == PNN_WIRE_BYTES;
        if (is_packed ? !pnn_proto_spend(message.file, field.bytes.length)
                      : field.wire != wire && !damaged(&message))
            break;
        for (bool is_first = true;
             is_packed ? field.bytes.length && read_number(&field.bytes, wire, &field.bits)
                       : is_first;
             is_first = false, count++)
            if (to) memcpy((char *)to + count * size, &field.bits, size);
    }
    return count;
}

bool pnn_proto_same(pnn_proto a, pnn_proto b) {
    return a.length == b.length && (a.length == 0 || memcmp(a.data, b.data, a.length) == 0);
}

bool pnn_proto_is(pnn_proto text, const char *string) {
    return pnn_proto_same(text, (pnn_proto){NULL, (const uint8_t *)string, strlen(string)});
}
