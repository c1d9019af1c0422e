/* The command's own memory for one input or output. */
#ifndef PINNACE_CLI_TENSOR_H
#define PINNACE_CLI_TENSOR_H

#include <pinnace/results.h>

#include "text.h"

typedef struct tensor {
    const pnn_tensor_info *info; /* Its name, type and quantisation. */
    pnn_shape shape;             /* Never open. */
    size_t count;                /* Of elements. */
    size_t length;               /* In bytes. */
    void *data;                  /* NULL until allocated. */
    bool is_held; /* An output that the context holds, and that is copied from there. */
} tensor;

/* Replaces the tensor's memory with zeros of that shape. `info` must be set. */
bool tensor_allocate(tensor *self, const pnn_shape *shape);
void tensor_free(tensor *self);

/* An array of tensors without memory yet. */
tensor *tensors_new(const pnn_tensor_info *const *infos, size_t count);
void tensors_free(tensor *tensors, size_t count);

static inline double tensor_stored(const tensor *self, size_t index) {
    return pnn_element_read(self->info->type, self->data, index);
}

static inline void tensor_set_stored(tensor *self, size_t index, double value) {
    pnn_element_write(self->info->type, self->data, index, value);
}

static inline double tensor_real(const tensor *self, size_t index) {
    return pnn_element_real(self->info, &self->shape, self->data, index);
}

bool type_is_float(pnn_type type);

/* The bytes of a tensor, or -1 if its shape is open or too large. */
int64_t shape_bytes(const pnn_shape *shape, pnn_type type);

/* Whether `shape` agrees with every part of `declared` that is not open. */
bool shape_fits(const pnn_shape *shape, const pnn_shape *declared);

/* Such as "[?,224,224,3]", or "[...]" for an open rank. */
short_text shape_text(const pnn_shape *shape);

#endif
