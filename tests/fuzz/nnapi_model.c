/* The lines that build a model:
 *
 *     model                 identify              finish              supported DEVICES
 *     input TENSOR          constant TENSOR       mapped TENSOR       omitted TENSOR
 *     tensor TENSOR         output t3             refer t4 MODEL      OPERATION t1 t2 > t3 */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lower/lower.h"
#include "nnapi_script.h"

const char *operand_type_name(size_t index) {
    return index < NN_TYPE_COUNT ? nn_describe_type((int32_t)index)->name : NULL;
}

const char *operation_name(size_t index) {
    static const char *names[NN_OPERATION_COUNT + 1];
    if (!names[0])
        for (int32_t code = 0; code < NN_OPERATION_COUNT; code++)
            names[code] = nn_operation_name(code) ? nn_operation_name(code) : "NONE";
    return names[index];
}

static int32_t find_word(word_kind *kind, const char *word) {
    for (int32_t i = 0; kind((size_t)i); i++)
        if (strcmp(kind((size_t)i), word) == 0) return i;
    return -1;
}

ANeuralNetworksMemory *memory_with(client *self, const void *data, size_t length, size_t offset) {
    int file = memfd_create("operand", 0);
    REQUIRE(file >= 0 && (!length || pwrite(file, data, length, (off_t)offset) > 0));
    bool is_made = ADD(self->memories, ANeuralNetworksMemory_createFromFd, offset + length,
                       PROT_READ | PROT_WRITE, file, 0);
    close(file);
    return is_made ? NEWEST(self->memories) : NULL;
}

uint32_t choose_devices(int64_t bits, const ANeuralNetworksDevice *devices[2]) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < 2; i++)
        if ((uint64_t)bits >> i & 1)
            ANeuralNetworks_getDevice(i, (ANeuralNetworksDevice **)&devices[count++]);
    return count;
}

static ANeuralNetworksOperandType describe(script *text, const written_tensor *tensor,
                                           const pnn_shape *shape) {
    ANeuralNetworksOperandType type = {.type = find_word(operand_type_name, tensor->type)};
    type.dimensionCount = shape->rank > 0 ? (uint32_t)shape->rank : 0;
    uint32_t *dimensions = script_memory(text, type.dimensionCount * sizeof *dimensions);
    for (uint32_t i = 0; i < type.dimensionCount; i++)
        dimensions[i] = shape->dims[i] == PNN_OPEN ? 0 : (uint32_t)shape->dims[i];
    if (type.dimensionCount) type.dimensions = dimensions;
    if (tensor->quantization.count && type.type != ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL) {
        type.scale = tensor->quantization.scales[0];
        type.zeroPoint = tensor->quantization.zero_points[0];
    }
    return type;
}

static void add_port(scripted_model *model, bool is_output, size_t name) {
    if (model->port_counts[is_output] < LONGEST_LIST)
        model->ports[is_output][model->port_counts[is_output]++] = name;
}

static void add_operand(client *self, scripted_model *model, const char *role) {
    written_tensor tensor = next_tensor(&self->text);
    ANeuralNetworksOperandType type = describe(&self->text, &tensor, &tensor.declared);
    if (ANeuralNetworksModel_addOperand(model->handle, &type) != ANEURALNETWORKS_NO_ERROR) return;
    int32_t index = (int32_t)(model->indexes[tensor.name] = model->operand_count++);
    argument *value = &model->arguments[tensor.name];
    value->type = describe(&self->text, &tensor, &tensor.actual);
    value->data = next_elements(&self->text, nn_describe_type(type.type)->element, &tensor.actual,
                                &value->length);
    const pnn_quantization *scaling = &tensor.quantization;
    ANeuralNetworksSymmPerChannelQuantParams channels = {(uint32_t)scaling->axis,
                                                         (uint32_t)scaling->count, scaling->scales};
    ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(model->handle, index, &channels);
    if (strcmp(role, "input") == 0) add_port(model, false, tensor.name);
    if (strcmp(role, "omitted") == 0)
        ANeuralNetworksModel_setOperandValue(model->handle, index, NULL, 0);
    if (strcmp(role, "constant") == 0)
        ANeuralNetworksModel_setOperandValue(model->handle, index, value->data, value->length);
    size_t offset = tensor.name % 5;
    if (strcmp(role, "mapped") == 0)
        ANeuralNetworksModel_setOperandValueFromMemory(
            model->handle, index, memory_with(self, value->data, value->length, offset), offset,
            value->length);
}

static void refer(client *self, scripted_model *model) {
    ANeuralNetworksOperandType type = {.type = ANEURALNETWORKS_MODEL};
    if (ANeuralNetworksModel_addOperand(model->handle, &type) != ANEURALNETWORKS_NO_ERROR) return;
    model->indexes[next_name(&self->text)] = model->operand_count;
    const scripted_model *value = ANY(self->models, next_integer(&self->text));
    ANeuralNetworksModel_setOperandValueFromModel(model->handle, (int32_t)model->operand_count++,
                                                  value ? value->handle : NULL);
}

/* Without a code, these are the model's own inputs and outputs. */
static void join(scripted_model *model, size_t names[2][LONGEST_LIST], const size_t counts[2],
                 const int32_t *code) {
    uint32_t lists[2][LONGEST_LIST], inputs = (uint32_t)counts[0], outputs = (uint32_t)counts[1];
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; i < counts[side]; i++) lists[side][i] = model->indexes[names[side][i]];
    if (code)
        model->operation_count += !ANeuralNetworksModel_addOperation(model->handle, *code, inputs,
                                                                     lists[0], outputs, lists[1]);
    else
        ANeuralNetworksModel_identifyInputsAndOutputs(model->handle, inputs, lists[0], outputs,
                                                      lists[1]);
}

bool follow_model_line(client *self, const char *word) {
    script *text = &self->text;
    if (strcmp(word, "model") == 0 && self->models.count < MOST_OBJECTS) {
        scripted_model *made = self->models.list[++self->models.count] =
            script_memory(text, sizeof *made);
        memset(made->indexes, 0xFF, sizeof made->indexes);
        return ANeuralNetworksModel_create(&made->handle) == ANEURALNETWORKS_NO_ERROR;
    }
    scripted_model *model = NEWEST(self->models);
    if (!model) return false;
    int32_t code = find_word(operation_name, word);
    if (code >= 0) {
        size_t names[2][LONGEST_LIST], counts[2] = {next_names(text, names[0])};
        accept_word(text, ">");
        counts[1] = next_names(text, names[1]);
        join(model, names, counts, &code);
    } else if (!strcmp(word, "input") || !strcmp(word, "constant") || !strcmp(word, "mapped") ||
               !strcmp(word, "omitted") || !strcmp(word, "tensor")) {
        add_operand(self, model, word);
    } else if (strcmp(word, "output") == 0) {
        add_port(model, true, next_name(text));
    } else if (strcmp(word, "refer") == 0) {
        refer(self, model);
    } else if (strcmp(word, "identify") == 0) {
        join(model, model->ports, model->port_counts, NULL);
    } else if (strcmp(word, "finish") == 0) {
        ANeuralNetworksModel_finish(model->handle);
    } else if (strcmp(word, "supported") == 0) {
        const ANeuralNetworksDevice *devices[2];
        uint32_t count = choose_devices(next_integer(text), devices);
        ANeuralNetworksModel_getSupportedOperationsForDevices(
            model->handle, devices, count, script_memory(text, model->operation_count));
    } else {
        return false;
    }
    return true;
}
