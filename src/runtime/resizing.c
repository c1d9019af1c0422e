#include "runtime/resizing.h"

#include <string.h>

static pnn_status resize(pnn_tensor_info *info, const pnn_shape *shape, pnn_arena *arena,
                         pnn_error *error) {
    const pnn_shape *old = info->default_shape;
    pnn_shape *standard =
        pnn_arena_copy(arena, shape->rank == PNN_OPEN ? old : shape, 1, sizeof *shape);
    if (!standard) return pnn_out_of_memory(error);
    for (int i = 0; i < standard->rank; i++)
        if (standard->dims[i] == PNN_OPEN)
            standard->dims[i] = old->rank == shape->rank ? old->dims[i] : 1;
    const pnn_quantization *scales = &info->quantization;
    if (!pnn_shape_is_valid(standard) ||
        (scales->count > 1 && (scales->axis < 0 || scales->axis >= shape->rank ||
                               shape->dims[scales->axis] != (int64_t)scales->count)))
        return pnn_fail(error, PNN_INVALID_ARGUMENT,
                        "input '%s': the shape %s is too large, or does not fit its scales",
                        info->name, pnn_shape_text(shape).text);
    if (shape->rank != info->shape.rank) info->dimension_names = NULL;
    info->shape = *shape;
    info->default_shape = standard;
    return PNN_OK;
}

static pnn_status resize_named(const pnn_program *program, const pnn_input_shape *wanted,
                               pnn_arena *arena, pnn_error *error) {
    if (!wanted->name)
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "an input to resize needs a name");
    if (!pnn_shape_is_valid(&wanted->shape))
        return pnn_fail(error, PNN_INVALID_ARGUMENT,
                        "input '%s': the shape %s is negative or too large", wanted->name,
                        pnn_shape_text(&wanted->shape).text);
    bool is_found = false;
    for (size_t g = 0; g < program->entry_count; g++)
        for (size_t i = 0; i < pnn_public_inputs(program->graphs[g]); i++) {
            const pnn_port *port = &program->graphs[g]->inputs[i];
            if (strcmp(port->name, wanted->name) != 0) continue;
            PNN_TRY(resize(&port->tensor->info, &wanted->shape, arena, error));
            is_found = true;
        }
    return is_found ? PNN_OK
                    : pnn_fail(error, PNN_INVALID_ARGUMENT, "there is no input '%s' to resize",
                               wanted->name);
}

pnn_status pnn_resize_inputs(const pnn_program *program, const pnn_input_shape *shapes,
                             size_t count, pnn_arena *arena, pnn_error *error) {
    if (count && !shapes) return pnn_fail(error, PNN_INVALID_ARGUMENT, "`input_shapes` is NULL");
    for (size_t i = 0; i < count; i++) {
        pnn_input_shape wanted;
        PNN_TRY(pnn_read_sized(&wanted, sizeof wanted, (const char *)shapes + i * shapes->size,
                               "pnn_input_shape", error));
        PNN_TRY(resize_named(program, &wanted, arena, error));
    }
    return PNN_OK;
}
