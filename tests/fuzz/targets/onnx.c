/* ONNX files. A mutation changes one field, however deep, and mends the lengths around it. */
#include <string.h>

#include "../exercise.h"
#include "formats/onnx/protobuf.h"

enum { MOST_FIELDS = 4096, DEEPEST = 24, LONGEST_VARINT = 10 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    exercise_file(data, size);
    return 0;
}

typedef struct field {
    size_t tag, value, content, end; /* Places. Only bytes have content, after their length. */
    pnn_proto_field read;
    const struct field *parent;
} field;

typedef struct outline {
    const uint8_t *data;
    field fields[MOST_FIELDS];
    size_t count;
} outline;

/* Bytes count as a message if they can be read as one. */
static void list_fields(outline *list, size_t begin, size_t end, const field *parent, int depth) {
    pnn_proto_file file;
    pnn_proto rest = pnn_proto_open(&file, list->data + begin, end - begin, NULL);
    size_t first = list->count;
    for (pnn_proto_field read; list->count < MOST_FIELDS && pnn_proto_next(&rest, &read);) {
        field *made = &list->fields[list->count++];
        *made = (field){begin, begin, 0, end - rest.length, read, parent};
        while (list->data[made->value++] & 0x80) continue;
        made->content = made->end - (read.wire == PNN_WIRE_BYTES ? read.bytes.length : 0);
        begin = made->end;
    }
    if (file.status != PNN_OK) list->count = first;
    for (size_t i = first, last = list->count; i < last && depth < DEEPEST; i++)
        list_fields(list, list->fields[i].content, list->fields[i].end, &list->fields[i],
                    depth + 1);
}

static size_t write_varint(uint8_t *bytes, uint64_t value) {
    size_t length = 0;
    for (; value >= 0x80; value >>= 7) bytes[length++] = (uint8_t)(value | 0x80);
    bytes[length] = (uint8_t)value;
    return length + 1;
}

/* Raw data is most often int64 or float32, and packed numbers are varints or float32. */
static size_t change_content(generator *random, const field *chosen, uint8_t *data, size_t size,
                             size_t capacity) {
    size_t length = chosen->end - chosen->content;
    int64_t integer = hostile_integer(random, 1);
    float real = hostile_real(random, 1);
    uint8_t varint[LONGEST_VARINT];
    const void *const values[] = {&integer, &integer, &real, varint};
    size_t widths[] = {8, 4, 4, 1}, kind = (size_t)random_between(random, 0, 3);
    size_t width = widths[kind],
           added = kind == 3 ? write_varint(varint, (uint64_t)integer) : width;
    size_t place = width * (size_t)random_between(random, 0, (int)(length / width));
    return replace_bytes(data, size, capacity, chosen->content + place,
                         place + width <= length ? width : 0, values[kind], added);
}

/* Returns the innermost field whose length must be mended. */
static const field *change(generator *random, const outline *list, uint8_t *data, size_t *size,
                           size_t capacity) {
    const field *chosen = &list->fields[random_between(random, 0, (int)list->count - 1)];
    const field *other = &list->fields[random_between(random, 0, (int)list->count - 1)];
    size_t whole = chosen->end - chosen->tag, value = chosen->end - chosen->value;
    uint8_t bytes[LONGEST_VARINT];
    float real = hostile_real(random, 1);
    if (one_in(random, 6)) {
        *size = replace_bytes(data, *size, capacity, chosen->tag, 0, data + chosen->tag, whole);
    } else if (one_in(random, 6)) {
        *size = replace_bytes(data, *size, capacity, chosen->tag, whole, "", 0);
    } else if (other->read.wire == chosen->read.wire && one_in(random, 4)) {
        *size = replace_bytes(data, *size, capacity, chosen->value, value, data + other->value,
                              other->end - other->value);
    } else if (chosen->read.wire == PNN_WIRE_BYTES) {
        *size = change_content(random, chosen, data, *size, capacity);
        return chosen;
    } else if (chosen->read.wire == PNN_WIRE_VARINT) {
        uint64_t integer = (uint64_t)hostile_integer(random, (int64_t)chosen->read.bits);
        *size = replace_bytes(data, *size, capacity, chosen->value, value, bytes,
                              write_varint(bytes, integer));
    } else {
        memcpy(data + chosen->end - sizeof real, &real, sizeof real);
    }
    return chosen->parent;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    static outline list;
    generator random = {seed};
    list.data = data;
    list.count = 0;
    if (!one_in(&random, 5)) list_fields(&list, 0, size, NULL, 0);
    if (list.count == 0) return LLVMFuzzerMutate(data, size, capacity);
    size_t old_size = size;
    for (const field *around = change(&random, &list, data, &size, capacity); around;
         around = around->parent) {
        uint8_t length[LONGEST_VARINT];
        size_t written = write_varint(length, around->end - around->content + size - old_size);
        size = replace_bytes(data, size, capacity, around->value, around->content - around->value,
                             length, written);
    }
    return size;
}
