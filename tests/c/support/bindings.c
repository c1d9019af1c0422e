#include "bindings.h"

#include <string.h>
#include <unistd.h>

#include "shared.h"
#include "system.h"

enum { POISON = 0xff, BUFFER_OFFSET = 24 };

const pnn_report *last_report(const session *s) { return pnn_request_report(s->request); }

void renew_context(session *s, const pnn_context_options *options) {
    pnn_context *old = s->context;
    ASSERT_OK(pnn_context_create(s->network, options, &s->context, why()));
    pnn_context_release(old);
}

void forbid_copies(session *s) {
    pnn_request_release(s->request);
    pnn_request_options options = {.size = sizeof options, .forbid_copies = true};
    ASSERT_OK(pnn_request_create(s->network, &options, &s->request, why()));
}

pnn_buffer *memory_buffer(void *data, size_t length, bool read_only) {
    pnn_buffer_options options = {
        .size = sizeof options, .environment = shared_environment(), .read_only = read_only};
    pnn_buffer *buffer;
    ASSERT_OK(pnn_buffer_import_memory(data, length, &options, &buffer, why()));
    return buffer;
}

pnn_buffer *descriptor_buffer(int descriptor, uint64_t offset, size_t length) {
    pnn_buffer_options options = {.size = sizeof options, .environment = shared_environment()};
    pnn_buffer *buffer;
    ASSERT_OK(pnn_buffer_import_descriptor(descriptor, offset, length, &options, &buffer, why()));
    return buffer;
}

pnn_buffer *new_buffer(size_t length) {
    int descriptor = new_memfd(length);
    pnn_buffer *buffer = descriptor_buffer(descriptor, 0, 0);
    close(descriptor);
    return buffer;
}

void *buffer_at(const pnn_buffer *buffer, size_t offset) {
    return (char *)pnn_buffer_describe(buffer)->data + offset;
}

/* The tensor takes `length` bytes of `memory`, from `offset`. */
typedef struct placed {
    array memory;
    size_t offset, length;
} placed;

static placed lay_out(const session *s, size_t index, const array *values, layout how,
                      bool is_input) {
    size_t rows = how.row_padding ? (size_t)(values->shape.dims[0] * values->shape.dims[1]) : 1;
    size_t row_bytes = values->length / rows, stride = row_bytes + how.row_padding;
    placed at = {.length = stride * rows - how.row_padding};
    size_t size = pnn_type_size(values->type);
    at.offset = (how.in_buffer ? BUFFER_OFFSET : 0) + how.misaligned;
    size_t total = (at.offset + at.length + size - 1) / size * size;
    at.memory = new_array(PNN_UINT8, SHAPE((int64_t)total), how.guard);
    char *first = (char *)at.memory.data + at.offset;
    for (size_t row = 0; is_input && row < rows; row++) {
        memcpy(first + row * stride, (char *)values->data + row * row_bytes, row_bytes);
    }
    if (is_input) make_read_only(&at.memory);

    pnn_binding binding = BINDING(.index = index, .shape = &values->shape, .held = how.held,
                                  .row_stride = how.row_padding ? stride : 0);
    if (!how.held) binding.length = at.length;
    if (!how.held && !how.in_buffer) binding.data = first;
    if (!how.held && how.in_buffer) {
        binding.buffer = memory_buffer(at.memory.data, total, is_input);
        binding.offset = at.offset;
    }
    ASSERT_OK((is_input ? pnn_request_bind_inputs : pnn_request_bind_outputs)(s->request, &binding,
                                                                              1, why()));
    pnn_buffer_release(binding.buffer);
    return at;
}

static void release_placed(const placed *at) {
    const unsigned char *bytes = at->memory.data;
    for (size_t i = 0; i < at->offset; i++) assert_int_equal(bytes[i], POISON);
    for (size_t i = at->offset + at->length; i < at->memory.length; i++) {
        assert_int_equal(bytes[i], POISON);
    }
    release_array(&at->memory);
}

void run_laid_out(const session *s, const arrays *inputs, const layout *input_layouts,
                  const arrays *outputs, const layout *output_layouts) {
    placed in[MOST_ARRAYS], out[MOST_ARRAYS];
    size_t input_count = inputs->count, output_count = outputs->count;
    for (size_t i = 0; i < input_count; i++) {
        in[i] = lay_out(s, i, &inputs->items[i], input_layouts[i], true);
    }
    for (size_t i = 0; i < output_count; i++) {
        out[i] = lay_out(s, i, &outputs->items[i], output_layouts[i], false);
    }
    run(s);
    for (size_t i = 0; i < output_count; i++) {
        const void *found = last_report(s)->outputs[i];
        if (!output_layouts[i].held)
            assert_ptr_equal(found, (char *)out[i].memory.data + out[i].offset);
        memcpy(outputs->items[i].data, found, outputs->items[i].length);
    }

    /* A buffer's memory must last for as long as it is bound. */
    bind_arrays(s, inputs, outputs);
    for (size_t i = 0; i < input_count; i++) release_placed(&in[i]);
    for (size_t i = 0; i < output_count; i++) release_placed(&out[i]);
}

static layout random_layout(generator *random) {
    layout how = {.guard = one_in(random, 2) ? GUARD_END : GUARD_START};
    how.in_buffer = one_in(random, 2);
    how.misaligned = one_in(random, 4);
    return how;
}

void run_in_random_layouts(const session *s, generator *random, const arrays *inputs,
                           const arrays *outputs) {
    layout in[MOST_ARRAYS] = {0}, out[MOST_ARRAYS] = {0};
    for (size_t i = 0; i < inputs->count; i++) {
        in[i] = random_layout(random);
        if (inputs->items[i].shape.rank == 4 && one_in(random, 2))
            in[i].row_padding =
                (size_t)random_between(random, 1, 9) * pnn_type_size(inputs->items[i].type);
    }
    for (size_t i = 0; i < outputs->count; i++) {
        out[i] = random_layout(random);
        out[i].held = one_in(random, 4);
    }
    run_laid_out(s, inputs, in, outputs, out);
}
