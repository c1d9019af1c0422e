#include "npy.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "'<' is taken as the machine's order");

static const char magic[] = "\x93NUMPY";
enum { MAGIC_LENGTH = sizeof magic - 1 };

static const char *const type_codes[] = {
    [PNN_FLOAT32] = "f4",   [PNN_FLOAT16] = "f2", [PNN_FLOAT64] = "f8", [PNN_INT8] = "i1",
    [PNN_UINT8] = "u1",     [PNN_INT16] = "i2",   [PNN_UINT16] = "u2",  [PNN_INT32] = "i4",
    [PNN_UINT32] = "u4",    [PNN_INT64] = "i8",   [PNN_UINT64] = "u8",  [PNN_BOOL] = "b1",
    [PNN_COMPLEX64] = "c8",
};

typedef struct npy_header {
    pnn_type type;
    pnn_shape shape;
    bool big_endian, fortran_order;
    size_t data_offset;
} npy_header;

static bool has_magic(const file_contents *file) {
    return strncmp(file->bytes, magic, MAGIC_LENGTH) == 0;
}

bool is_npy(const file_contents *file) {
    return has_magic(file) || has_extension(file->path, (const char *[]){".npy", NULL});
}

/* The header is a Python dictionary. Returns where the key's value starts, or "". */
static const char *find_value(const char *dictionary, const char *key) {
    const char *at = strstr(dictionary, key);
    at = at ? strchr(at, ':') : NULL;
    return at ? at + 1 + strspn(at + 1, " ") : "";
}

static void parse_type(const char *value, npy_header *header) {
    char code[4] = "";
    if (*value != '\'' && *value != '"') return;
    value++;
    header->big_endian = *value == '>';
    if (sscanf(value + strspn(value, "<>|="), "%3[^'\"]", code) != 1) return;
    for (size_t type = 0; type < sizeof type_codes / sizeof *type_codes; type++) {
        if (type_codes[type] && strcmp(code, type_codes[type]) == 0) header->type = (pnn_type)type;
    }
}

/* Counts dimensions past PNN_MAX_RANK without keeping them. */
static bool parse_shape(const char *value, pnn_shape *shape) {
    if (*value++ != '(') return false;
    for (;; shape->rank++) {
        value += strspn(value, " ,L"); /* Python 2 wrote 3L. */
        if (!isdigit((unsigned char)*value)) return *value == ')';
        char *end = NULL;
        int64_t size = strtoll(value, &end, 10);
        if (shape->rank < PNN_MAX_RANK) shape->dims[shape->rank] = size;
        value = end;
    }
}

static bool parse_dictionary(const char *path, const char *dictionary, npy_header *header) {
    const char *type = find_value(dictionary, "descr");
    const char *order = find_value(dictionary, "fortran_order");
    if (!*type || (*order != 'T' && *order != 'F') ||
        !parse_shape(find_value(dictionary, "shape"), &header->shape)) {
        return fail("%s: the .npy header is damaged", path);
    }
    header->fortran_order = *order == 'T';
    parse_type(type, header);
    if (header->type == PNN_TYPE_UNKNOWN) {
        return fail("%s: the array's type, %.*s, is not one that a tensor can have", path,
                    (int)strcspn(type, ",}"), type);
    }
    if (header->shape.rank > PNN_MAX_RANK) {
        return fail("%s: the array has %d dimensions, and the limit is %d", path,
                    header->shape.rank, PNN_MAX_RANK);
    }
    return true;
}

static bool read_header(const file_contents *file, npy_header *header) {
    if (!has_magic(file)) return fail("%s: not a .npy file", file->path);
    /* After the magic come two bytes of version, then the dictionary's length. */
    int version = (unsigned char)file->bytes[MAGIC_LENGTH];
    size_t width = version == 1 ? 2 : 4;
    size_t start = MAGIC_LENGTH + 2 + width;
    uint32_t length = 0;
    if (file->length >= start) memcpy(&length, file->bytes + start - width, width);
    if (file->length >= start && (version < 1 || version > 3)) {
        return fail("%s: .npy version %d is unknown", file->path, version);
    }
    header->data_offset = start + length;
    if (header->data_offset > file->length) {
        return fail("%s: the file ends inside its .npy header", file->path);
    }
    char *dictionary = must(strndup(file->bytes + start, length));
    bool parsed = parse_dictionary(file->path, dictionary, header);
    free(dictionary);
    return parsed;
}

static void copy_from_fortran_order(const char *source, tensor *input) {
    size_t size = pnn_type_size(input->info->type);
    for (size_t index = 0; index < input->count; index++) {
        size_t rest = index, from = 0;
        for (int32_t axis = input->shape.rank - 1; axis >= 0; axis--) {
            size_t extent = (size_t)input->shape.dims[axis];
            from = from * extent + rest % extent;
            rest /= extent;
        }
        memcpy((char *)input->data + index * size, source + from * size, size);
    }
}

static void swap_bytes(tensor *input) {
    pnn_type type = input->info->type;
    size_t size = pnn_type_size(type == PNN_COMPLEX64 ? PNN_FLOAT32 : type);
    for (size_t offset = 0; offset < input->length; offset += size) {
        char *first = (char *)input->data + offset;
        for (char *last = first + size - 1; first < last; first++, last--) {
            char byte = *first;
            *first = *last;
            *last = byte;
        }
    }
}

bool npy_read(const file_contents *file, const char *noun, tensor *input) {
    const pnn_tensor_info *info = input->info;
    npy_header header = {0};
    if (!read_header(file, &header)) return false;
    /* NumPy has no bfloat16, so an array holds the bits. */
    if (info->type == PNN_BFLOAT16 && header.type == PNN_UINT16) header.type = PNN_BFLOAT16;
    if (header.type != info->type || !shape_fits(&header.shape, &info->shape)) {
        return fail("%s: the array is %s%s, but %s \"%s\" takes %s%s", file->path,
                    pnn_type_name(header.type), shape_text(&header.shape).text, noun, info->name,
                    pnn_type_name(info->type), shape_text(&info->shape).text);
    }
    int64_t needed = shape_bytes(&header.shape, header.type);
    size_t present = file->length - header.data_offset;
    if (needed < 0) {
        return fail("%s: the shape %s is too large", file->path, shape_text(&header.shape).text);
    }
    if ((size_t)needed != present) {
        return fail("%s: the header promises %" PRId64 " bytes of data, but the file has %zu",
                    file->path, needed, present);
    }
    if (!tensor_allocate(input, &header.shape)) return false;
    if (header.fortran_order) {
        copy_from_fortran_order(file->bytes + header.data_offset, input);
    } else {
        memcpy(input->data, file->bytes + header.data_offset, present);
    }
    if (header.big_endian) swap_bytes(input);
    return true;
}
