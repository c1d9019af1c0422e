/* The command's reader of .npy files, for an input of each type. What it reads is then run. */
#include <pinnace/builder.h>
#include <stdlib.h>
#include <string.h>

#include "../../../cli/npy.h"
#include "../exercise.h"

static void run_with(const tensor *input) {
    trial self = {.given = {input->data}};
    pnn_builder *builder;
    pnn_model *model;
    pnn_tensor_info info = *input->info;
    info.default_shape = &input->shape;
    REQUIRE(pnn_builder_create(small_environment(), &builder, NULL) == PNN_OK);
    pnn_builder_output(builder, pnn_builder_input(builder, &info), NULL);
    if (succeeded(&self, pnn_builder_finish(builder, &model, fresh_error())))
        exercise(&self, model);
    pnn_model_release(model);
    pnn_builder_release(builder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    file_contents file = {"input.npy", memcpy(new_array(size + 1, 1), data, size), size};
    for (pnn_type type = PNN_FLOAT32; type <= PNN_BFLOAT16; type++) {
        pnn_tensor_info info = {
            .size = sizeof info, .name = "x", .type = type, .shape = {.rank = PNN_OPEN}};
        tensor input = {.info = &info};
        hold_complaints();
        bool is_read = npy_read(&file, "input", &input);
        char *complaint = take_complaint();
        REQUIRE(is_read == !complaint);
        if (is_read) run_with(&input);
        free(complaint);
        tensor_free(&input);
    }
    free(file.bytes);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    generator random = {seed};
    const uint8_t *shape = memchr(data, '(', size);
    if (!shape || !one_in(&random, 4)) return LLVMFuzzerMutate(data, size, capacity);
    /* A further dimension, in the room that the header's padding gives. */
    char *number = format("%llu,", (unsigned long long)hostile_integer(&random, 1));
    size_t place = (size_t)(shape - data) + 1, length = strlen(number);
    size = replace_bytes(data, size, capacity, place, 0, number, length);
    free(number);
    const uint8_t *end = memchr(data + place, '\n', size - place);
    if (!end || (size_t)(end - data) < length) return size;
    return replace_bytes(data, size, capacity, (size_t)(end - data) - length, length, "", 0);
}
