/* Version 1.0 of NumPy's format: a magic string, a length, a Python dictionary padded to 64 bytes,
 * and the elements. */
#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "base/sizes.h"
#include "graph/types.h"

enum { PREAMBLE_BYTES = 10 };

typedef struct npy_file {
    const char *header;
    const void *data;
    size_t count;
    size_t size;
} npy_file;

static void write_parts(const void *source, FILE *file) {
    const npy_file *whole = source;
    size_t length = pnn_round_up(PREAMBLE_BYTES + strlen(whole->header) + 1, 64) - PREAMBLE_BYTES;
    (void)fprintf(file, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, (int)(length % 256), (int)(length / 256),
                  (int)length - 1, whole->header);
    if (whole->data) (void)fwrite(whole->data, whole->size, whole->count, file);
}

pnn_status pnn_write_npy(const char *path, pnn_type type, const pnn_shape *shape, const void *data,
                         pnn_error *error) {
    size_t size = pnn_type_size(type);
    if (!path || !size || type == PNN_INT4 || !shape || !pnn_shape_is_valid(shape) ||
        pnn_shape_is_open(shape) || (!data && pnn_shape_elements(shape) > 0))
        return pnn_fail(error, PNN_INVALID_ARGUMENT,
                        "a .npy file needs a path, a type, a shape that is not open, and data");
    /* NumPy has no bfloat16, so it gets the bits. */
    if (type == PNN_BFLOAT16) type = PNN_UINT16;
    char text[256];
    pnn_error header = {text, sizeof text, 0};
    /* The letter for each kind of type is the first of its name. */
    pnn_error_set(&header, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
                  size == 1 ? '|' : '<', pnn_type_name(type)[0], size);
    for (int i = 0; i < shape->rank; i++) pnn_error_append(&header, "%" PRId64 ",", shape->dims[i]);
    pnn_error_append(&header, ")}");
    npy_file whole = {text, data, (size_t)pnn_shape_elements(shape), size};
    return pnn_write_file(path, (pnn_contents){write_parts, &whole}, error);
}
