#include "tensor.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE = 64 };

bool tensor_allocate(tensor *self, const pnn_shape *shape) {
    tensor_free(self);
    int64_t length = shape_bytes(shape, self->info->type);
    if (length < 0 || posix_memalign(&self->data, CACHE_LINE, length ? (size_t)length : 1)) {
        return fail("no memory for \"%s\", which is %s%s", self->info->name,
                    pnn_type_name(self->info->type), shape_text(shape).text);
    }
    self->shape = *shape;
    self->count = (size_t)pnn_shape_elements(shape);
    self->length = (size_t)length;
    memset(self->data, 0, self->length);
    return true;
}

void tensor_free(tensor *self) {
    free(self->data);
    *self = (tensor){.info = self->info, .is_held = self->is_held};
}

tensor *tensors_new(const pnn_tensor_info *const *infos, size_t count) {
    tensor *tensors = new_array(count, sizeof *tensors);
    for (size_t index = 0; index < count; index++) tensors[index].info = infos[index];
    return tensors;
}

void tensors_free(tensor *tensors, size_t count) {
    for (size_t index = 0; index < count; index++) tensor_free(&tensors[index]);
    free(tensors);
}

bool type_is_float(pnn_type type) {
    return type == PNN_FLOAT16 || type == PNN_BFLOAT16 || type == PNN_FLOAT32 ||
           type == PNN_FLOAT64 || type == PNN_COMPLEX64;
}

int64_t shape_bytes(const pnn_shape *shape, pnn_type type) {
    int64_t count = pnn_shape_elements(shape);
    int64_t bytes = 0;
    return count < 0 || __builtin_mul_overflow(count, pnn_type_size(type), &bytes) ? -1 : bytes;
}

bool shape_fits(const pnn_shape *shape, const pnn_shape *declared) {
    if (declared->rank == PNN_OPEN) return true;
    bool fits = shape->rank == declared->rank;
    for (int32_t axis = 0; fits && axis < shape->rank; axis++) {
        fits = declared->dims[axis] == PNN_OPEN || declared->dims[axis] == shape->dims[axis];
    }
    return fits;
}

short_text shape_text(const pnn_shape *shape) {
    short_text result;
    _Static_assert(sizeof result.text > PNN_MAX_RANK * sizeof "9223372036854775807," + 2, "room");
    char *end = stpcpy(result.text, shape->rank == PNN_OPEN ? "[..." : "[");
    for (int32_t axis = 0; axis < shape->rank; axis++) {
        if (axis) *end++ = ',';
        if (shape->dims[axis] < 0) {
            *end++ = '?';
        } else {
            end += sprintf(end, "%" PRId64, shape->dims[axis]);
        }
    }
    stpcpy(end, "]");
    return result;
}
