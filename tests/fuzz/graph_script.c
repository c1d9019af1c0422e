#include "graph_script.h"

#include <pinnace/builder.h>
#include <stdlib.h>
#include <string.h>

#include "ops/ops.h"

enum { DEEPEST = 6 };

typedef struct building {
    script *text;
    trial *trial;
    pnn_builder *builder;
    pnn_tensor_id scopes[DEEPEST][NAMES], *tensors;
    int depth;
    pnn_variable_id variables[NAMES];
    int64_t bodies[NAMES];
    size_t input_count, entry_count;
} building;

#define NAME_OF(name) #name,

const char *operator_name(size_t index) {
    static const char *const names[] = {PNN_FOR_EACH_OP(NAME_OF) NULL};
    return names[index];
}

static const char *type_name(size_t index) {
    return index <= PNN_BFLOAT16 ? pnn_type_name((pnn_type)index) : NULL;
}

static const char *role_name(size_t index) {
    return (const char *[]){"input", "constant", 0}[index];
}

static const char *spare_line(size_t index) {
    return (const char *[]){"output t1", "output t2", "output t3", "output t4", NULL}[index];
}

size_t mutate_graph(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    static word_kind *const kinds[] = {spare_line, operator_name, type_name, role_name, NULL};
    return mutate_script(data, size, capacity, seed, kinds);
}

static void add_tensor(building *self, const char *role) {
    written_tensor written = next_tensor(self->text);
    pnn_tensor_info info = {.size = sizeof info,
                            .shape = written.declared,
                            .quantization = written.quantization,
                            .default_shape = &written.actual};
    for (size_t i = 0; type_name(i); i++)
        if (strcmp(type_name(i), written.type) == 0) info.type = (pnn_type)i;
    bool has_elements = self->text->line != NULL;
    size_t length;
    const void *data = next_elements(self->text, info.type, &written.actual, &length);
    pnn_tensor_id *id = &self->tensors[written.name];
    if (strcmp(role, "variable") == 0) {
        self->variables[written.name] = pnn_builder_variable(
            self->builder, &info, has_elements ? data : NULL, has_elements ? length : 0);
    } else if (strcmp(role, "constant") == 0) {
        info.shape = written.actual;
        *id = pnn_builder_constant(self->builder, &info, data, length);
    } else if (strcmp(role, "tensor") == 0) {
        *id = pnn_builder_tensor(self->builder, &info);
    } else {
        *id = pnn_builder_input(self->builder, &info);
        if (self->depth == 0 && self->entry_count <= 1 && self->input_count < MOST_PORTS)
            self->trial->given[self->input_count++] = has_elements ? data : NULL;
    }
}

static size_t read_operands(building *self, pnn_tensor_id ids[LONGEST_LIST]) {
    size_t names[LONGEST_LIST], count = next_names(self->text, names);
    for (size_t i = 0; i < count; i++) ids[i] = names[i] ? self->tensors[names[i]] : PNN_NO_TENSOR;
    return count;
}

/* Passes over one that the operator does not have, so that it can stand in for another. */
static bool read_attribute(building *self, const pnn_op *op, pnn_attribute *attribute) {
    script *text = self->text;
    *attribute = (pnn_attribute){.name = next_word(text)};
    const pnn_attribute_rule *rule = op->attributes;
    while (rule && rule->name && strcmp(rule->name, attribute->name) != 0) rule++;
    if (!rule || !rule->name) return false;
    int64_t integers[LONGEST_LIST];
    switch (rule->kind) {
    case PNN_ATTRIBUTE_BODY: attribute->integer = self->bodies[next_name(text)]; break;
    case PNN_ATTRIBUTE_INTEGER: attribute->integer = next_integer(text); break;
    case PNN_ATTRIBUTE_REAL: attribute->real = strtof(next_word(text), NULL); break;
    case PNN_ATTRIBUTE_TEXT: attribute->text = next_word(text); break;
    case PNN_ATTRIBUTE_BYTES: /* That many zeros. */
        attribute->count = (uint16_t)next_integer(text);
        attribute->bytes = script_memory(text, attribute->count);
        break;
    case PNN_ATTRIBUTE_INTEGERS:
        while (attribute->count < LONGEST_LIST && is_at_number(text))
            integers[attribute->count++] = next_integer(text);
        size_t bytes = attribute->count * sizeof *integers;
        attribute->integers = memcpy(script_memory(text, bytes), integers, bytes);
    }
    return true;
}

static void add_node(building *self, const pnn_op *op) {
    pnn_tensor_id inputs[LONGEST_LIST], outputs[LONGEST_LIST];
    pnn_attribute attributes[LONGEST_LIST];
    pnn_node_spec spec = {.size = sizeof spec,
                          .name = op->name,
                          .inputs = inputs,
                          .outputs = outputs,
                          .attributes = attributes};
    spec.input_count = read_operands(self, inputs);
    accept_word(self->text, ">");
    spec.output_count = read_operands(self, outputs);
    while (self->text->line && spec.attribute_count < LONGEST_LIST)
        spec.attribute_count += read_attribute(self, op, &attributes[spec.attribute_count]);
    pnn_builder_node(self->builder, &spec);
}

static void follow_line(building *self) {
    script *text = self->text;
    const char *word = next_word(text);
    const pnn_op *op = pnn_find_op(word);
    if (op) {
        add_node(self, op);
    } else if (!strcmp(word, "input") || !strcmp(word, "constant") || !strcmp(word, "tensor") ||
               !strcmp(word, "variable")) {
        add_tensor(self, word);
    } else if (strcmp(word, "output") == 0) {
        pnn_builder_output(self->builder, self->tensors[next_name(text)], NULL);
    } else if (strcmp(word, "entry") == 0) {
        self->entry_count += self->input_count ? 2 : 1;
        pnn_builder_entry(self->builder, next_word(text));
    } else if (strcmp(word, "begin") == 0 && self->depth + 1 < DEEPEST) {
        pnn_builder_begin_body(self->builder, "body");
        self->tensors = self->scopes[++self->depth];
    } else if (strcmp(word, "end") == 0 && self->depth > 0) {
        self->bodies[next_name(text)] = pnn_builder_end_body(self->builder);
        self->tensors = self->scopes[--self->depth];
    } else if (strcmp(word, "read") == 0) {
        size_t name = next_name(text);
        self->tensors[name] = pnn_builder_read(self->builder, self->variables[next_name(text)]);
    } else if (strcmp(word, "write") == 0) {
        pnn_variable_id variable = self->variables[next_name(text)];
        pnn_builder_write(self->builder, variable, self->tensors[next_name(text)]);
    }
}

pnn_model *build_script(script *text, trial *self) {
    building state = {.text = text, .trial = self};
    state.tensors = state.scopes[0];
    REQUIRE(pnn_builder_create(small_environment(), &state.builder, NULL) == PNN_OK);
    while (!pnn_builder_has_failed(state.builder) && next_line(text)) follow_line(&state);
    pnn_model *model;
    succeeded(self, pnn_builder_finish(state.builder, &model, fresh_error()));
    pnn_builder_release(state.builder);
    return model;
}
