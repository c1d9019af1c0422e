#include <string.h>

#include "base/hash.h"
#include "base/sizes.h"
#include "formats/onnx/reading.h"

void *pnn_onnx_allocate(pnn_onnx_reader *reader, size_t count, size_t size) {
    if (!pnn_proto_spend(&reader->file, pnn_multiply_sizes(count, size) / 8)) return NULL;
    void *memory = pnn_builder_temporary(reader->builder, count, size);
    if (!memory) pnn_proto_fail(&reader->file, PNN_OUT_OF_MEMORY, "out of memory");
    return memory;
}

const char *pnn_onnx_string(pnn_onnx_reader *reader, pnn_proto text) {
    char *string = text.length ? pnn_onnx_allocate(reader, text.length + 1, 1) : NULL;
    return string ? memcpy(string, text.data, text.length) : "";
}

static pnn_onnx_name *probe(const pnn_onnx_names *names, pnn_proto text) {
    size_t index = pnn_hash(text.data, text.length) % names->capacity;
    while (names->table[index].text.file && !pnn_proto_same(names->table[index].text, text) &&
           pnn_proto_spend(text.file, 1))
        index = (index + 1) % names->capacity;
    return &names->table[index];
}

pnn_onnx_name *pnn_onnx_find(const pnn_onnx_names *names, pnn_proto text) {
    pnn_onnx_name *name =
        names->count && pnn_proto_spend(text.file, text.length / 16) ? probe(names, text) : NULL;
    return name && name->text.file && text.file->status == PNN_OK ? name : NULL;
}

pnn_onnx_name *pnn_onnx_add(pnn_onnx_reader *reader, pnn_onnx_names *names, pnn_proto text) {
    if (2 * names->count >= names->capacity) {
        pnn_onnx_names larger = {.capacity = pnn_max(4 * names->capacity, 16),
                                 .count = names->count};
        larger.table = pnn_onnx_allocate(reader, larger.capacity, sizeof *larger.table);
        if (!larger.table) return NULL;
        for (size_t i = 0; i < names->capacity; i++)
            if (names->table[i].text.file) *probe(&larger, names->table[i].text) = names->table[i];
        *names = larger;
    }
    pnn_onnx_name *name = probe(names, text);
    if (!pnn_proto_spend(&reader->file, text.length / 16)) return NULL;
    names->count += !name->text.file;
    name->text = text;
    return name;
}
