#include "runtime/dump.h"

#include <limits.h>
#include <stdio.h>

enum { LONGEST_NAME = 100 };

typedef struct dump_file {
    const pnn_context *context;
    size_t run;
    const char *kind;
    size_t index; /* It keeps apart two names that are the same once made safe. */
    const char *name;
} dump_file;

static pnn_status write_tensor(dump_file file, const pnn_tensor *tensor, const void *data,
                               pnn_error *error) {
    char name[LONGEST_NAME + 1] = {0};
    for (size_t i = 0; i < LONGEST_NAME && file.name[i]; i++) {
        char c = file.name[i];
        bool is_safe = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
                       c == '-' || c == '.';
        name[i] = (char)(is_safe ? c : '_');
    }
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%06zu-%s-%zu-%s.npy", file.context->dump_folder, file.run,
                 file.kind, file.index, name) >= (int)sizeof path)
        return pnn_fail(error, PNN_LIMIT_EXCEEDED, "the dump folder's path is too long");
    return pnn_write_npy(path, tensor->info.type, &tensor->info.shape, data, error);
}

static pnn_status write_padded(dump_file file, const pnn_tensor *tensor, const pnn_form *form,
                               pnn_error *error) {
    const pnn_environment *environment = file.context->network->environment;
    size_t bytes = pnn_tensor_bytes(tensor);
    char *dense = pnn_allocate(environment, bytes);
    if (!dense) return pnn_out_of_memory(error);
    pnn_copy_dense(dense, form, tensor->info.type);
    pnn_status status = write_tensor(file, tensor, dense, error);
    pnn_free(environment, dense, bytes);
    return status;
}

pnn_status pnn_dump_bindings(const pnn_context *context, const pnn_request *request, size_t run,
                             bool outputs, pnn_error *error) {
    const pnn_graph *graph = request->graph;
    for (size_t i = 0; i < (outputs ? pnn_public_outputs(graph) : pnn_public_inputs(graph)); i++) {
        const pnn_port *port = outputs ? &graph->outputs[i] : &graph->inputs[i];
        dump_file file = {context, run, outputs ? "output" : "input", i, port->name};
        const void *data = outputs ? request->outputs[i] : request->regions[i].data;
        bool is_padded = !outputs && request->forms[i].row_stride;
        pnn_tensor tensor = *port->tensor;
        tensor.info.shape = outputs ? request->output_shapes[i] : request->forms[i].shape;
        PNN_TRY(is_padded ? write_padded(file, &tensor, &request->forms[i], error)
                          : write_tensor(file, &tensor, data, error));
    }
    return PNN_OK;
}

static pnn_status show_tensor(dump_file file, const pnn_tensor *tensor, const void *data,
                              pnn_error *error) {
    const pnn_context *context = file.context;
    if (context->observe)
        context->observe(context->observe_user, &tensor->writer->info, &tensor->info, data);
    return context->dump_tensors ? write_tensor(file, tensor, data, error) : PNN_OK;
}

static pnn_status show_from_device(dump_file file, const pnn_tensor *tensor,
                                   const pnn_device *device, void *stream, pnn_place place,
                                   pnn_error *error) {
    const pnn_environment *environment = file.context->network->environment;
    size_t bytes = pnn_tensor_bytes(tensor);
    void *copy = pnn_allocate(environment, bytes);
    if (!copy) return pnn_out_of_memory(error);
    pnn_status status =
        device->memory.download(stream, place.memory, place.offset, copy, bytes, error);
    if (status == PNN_OK) status = show_tensor(file, tensor, copy, error);
    pnn_free(environment, copy, bytes);
    return status;
}

pnn_status pnn_show_step(const pnn_context *context, const pnn_instance *instance, size_t index,
                         size_t run, size_t *shown, pnn_error *error) {
    const pnn_step *step = &instance->plan->steps[index];
    if (step->kind != PNN_COMPUTE) return PNN_OK;
    for (size_t i = step->spec.input_count; i < step->spec.input_count + step->spec.output_count;
         i++) {
        const pnn_tensor *tensor = step->spec.operands[i];
        size_t slot = step->first_slot + i;
        dump_file file = {context, run, "tensor", (*shown)++, tensor->info.name};
        PNN_TRY(step->device->backend.memory
                    ? show_from_device(file, tensor, step->device,
                                       pnn_instance_stream(instance, step->device),
                                       instance->places[slot], error)
                    : show_tensor(file, tensor, instance->slots[slot], error));
    }
    return PNN_OK;
}
