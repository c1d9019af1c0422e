/* Makes the seeds of the target `graph`, and fails unless they run every operator.
 *
 *     fuzz_transcribe FOLDER FILE...
 *
 * A model's script is added to FOLDER if it runs, and has some new combination of an operator and
 * types or some new pair of operators. A FILE that is there already is only run. */
#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "graph_script.h"
#include "model/model.h"
#include "ops/elementwise/elements.h"

enum { MOST_ELEMENTS = 12, MOST_PAIRS = 2, LONGEST_SCRIPT = 6000, SEEDS_OF_A_KIND = 2 };

static void write_tensor(FILE *file, const char *role, const pnn_tensor *tensor) {
    const pnn_tensor_info *info = &tensor->info;
    fprintf(file, "%s t%zu %s", role, tensor->index + 1, pnn_type_name(info->type));
    if (!tensor->writer) {
        const pnn_shape *actual = info->default_shape ? info->default_shape : &info->shape;
        fputs(info->shape.rank == PNN_OPEN ? " ?[" : " [", file);
        for (int i = 0; i < actual->rank; i++)
            fprintf(file, " %s%" PRId64, info->shape.dims[i] < 0 ? "?" : "", actual->dims[i]);
        fputs(" ]", file);
    }
    const pnn_quantization *scaling = &info->quantization;
    for (size_t i = 0; i < scaling->count && (i < MOST_PAIRS || tensor->writer); i++)
        fprintf(file, "%s %#.9g %d", i ? "" : " {", scaling->scales[i], scaling->zero_points[i]);
    if (scaling->count) fprintf(file, scaling->count > 1 ? " } @ %d" : " }", scaling->axis);
    size_t count = tensor->data && !tensor->writer ? pnn_tensor_elements(tensor) : 0;
    if (count > MOST_ELEMENTS) count = 3;
    for (size_t i = 0; i < count; i++) {
        uint64_t element = 0;
        size_t size = pnn_type_size(info->type), place = info->type == PNN_INT4 ? 0 : i * size;
        memcpy(&element, (const char *)tensor->data + place, size);
        fputs(i ? " " : " = ", file);
        if (pnn_is_real(info->type))
            fprintf(file, "%#.7g", pnn_load_real(info->type, &element, 0));
        else
            fprintf(file, "%" PRId64, pnn_load_integer(info->type, &element, 0));
    }
    fputc('\n', file);
}

static void write_node(FILE *file, const pnn_node *node) {
    fputs(node->op->name, file);
    for (size_t i = 0; i < node->input_count; i++)
        fprintf(file, " t%zu", node->inputs[i] ? node->inputs[i]->index + 1 : 0);
    fputs(" >", file);
    for (size_t i = 0; i < node->output_count; i++)
        fprintf(file, " t%zu", node->outputs[i]->index + 1);
    for (size_t i = 0, body = 0; i < node->attribute_count; i++) {
        const pnn_attribute *attribute = &node->attributes[i];
        pnn_attribute_kind kind = node->op->attributes[i].kind;
        if (kind == PNN_ATTRIBUTE_BYTES || (attribute->text && strpbrk(attribute->text, " \n")))
            continue;
        fprintf(file, " %s", attribute->name);
        if (kind == PNN_ATTRIBUTE_TEXT) fprintf(file, " %s", attribute->text);
        if (kind == PNN_ATTRIBUTE_BODY && node->bodies[body])
            fprintf(file, " b%zu", node->bodies[body++]->index);
        if (kind == PNN_ATTRIBUTE_INTEGER) fprintf(file, " %" PRId64, attribute->integer);
        if (kind == PNN_ATTRIBUTE_REAL) fprintf(file, " %#.9g", attribute->real);
        for (size_t j = 0; j < attribute->count; j++)
            fprintf(file, " %" PRId64, attribute->integers[j]);
    }
    fputc('\n', file);
}

static void write_graph(FILE *file, const pnn_graph *graph) {
    for (size_t i = 0; i < graph->input_count; i++)
        write_tensor(file, "input", graph->inputs[i].tensor);
    for (size_t i = 0; i < graph->tensor_count; i++) {
        const pnn_tensor *tensor = graph->tensors[i];
        if (tensor->writer || (tensor->is_constant && tensor->uses))
            write_tensor(file, tensor->writer ? "tensor" : "constant", tensor);
    }
    for (size_t i = 0; i < graph->node_count; i++) {
        const pnn_node *node = graph->nodes[i];
        for (size_t b = 0; b < COUNT(node->bodies) && node->bodies[b]; b++) {
            fputs("begin\n", file);
            write_graph(file, node->bodies[b]);
            fprintf(file, "end b%zu\n", node->bodies[b]->index);
        }
        write_node(file, node);
    }
    for (size_t i = 0; i < graph->output_count; i++)
        fprintf(file, "output t%zu\n", graph->outputs[i].tensor->index + 1);
}

/* Adds to the count for a key, and returns what it was. */
static size_t tally(const char *key, bool add) {
    static struct {
        char key[160];
        size_t count;
    } known[1 << 15];
    static size_t known_count;
    ENTRY *found = hsearch((ENTRY){(char *)key, NULL}, FIND);
    if (!found) {
        REQUIRE(known_count < COUNT(known));
        snprintf(known[known_count].key, sizeof known->key, "%s", key);
        found = hsearch((ENTRY){known[known_count].key, &known[known_count].count}, ENTER);
        REQUIRE(found);
        known_count++;
    }
    size_t *count = found->data;
    *count += add;
    return *count - add;
}

/* Returns whether any of its nodes is of a kind that has few seeds. */
static bool tally_nodes(const pnn_program *program, bool add) {
    bool is_new = false;
    for (size_t g = 0; g < program->graph_count; g++)
        for (size_t n = 0; n < program->graphs[g]->node_count; n++) {
            const pnn_node *node = program->graphs[g]->nodes[n];
            char key[160];
            pnn_error writer = {key, sizeof key, 0};
            pnn_error_set(&writer, "%s", node->op->name);
            tally(key, add);
            for (size_t i = 0; i < node->input_count; i++) {
                const pnn_tensor *input = node->inputs[i];
                pnn_error_append(&writer, " %d%s", input ? (int)input->info.type : 0,
                                 input && input->writer && !input->data ? input->writer->op->name
                                                                        : "");
            }
            is_new |= tally(key, add) < SEEDS_OF_A_KIND;
        }
    return is_new;
}

static bool runs(const uint8_t *data, size_t size) {
    trial self = {.is_patient = true};
    script text = open_script(data, size);
    pnn_model *model = build_script(&text, &self);
    if (model) run_on_backends(&self, model, "cpu,reference");
    if (model && self.runs) tally_nodes(&model->program, true);
    pnn_model_release(model);
    close_script(&text);
    return self.runs > 0;
}

static void transcribe(const char *folder, const char *name, const pnn_model *model) {
    char *text = NULL, path[4096];
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    REQUIRE(file);
    write_graph(file, model->program.graphs[0]);
    fclose(file);
    if (size <= LONGEST_SCRIPT && runs((uint8_t *)text, size)) {
        snprintf(path, sizeof path, "%s/%s", folder, name);
        file = fopen(path, "w");
        REQUIRE(file && fputs(text, file) >= 0 && fclose(file) == 0);
    }
    free(text);
}

int main(int argc, char **argv) {
    REQUIRE(argc > 2 && hcreate(1 << 16));
    for (int i = 2; i < argc; i++) {
        size_t size;
        uint8_t *data = read_whole(argv[i], &size);
        pnn_model *model = load_model(&(trial){0}, data, size);
        if (strncmp(argv[i], argv[1], strlen(argv[1])) == 0)
            runs(data, size);
        else if (model && tally_nodes(&model->program, false))
            transcribe(argv[1], basename(argv[i]), model);
        pnn_model_release(model);
        free(data);
    }
    int missed = 0;
    for (size_t i = 0; operator_name(i); i++) {
        const char *name = operator_name(i);
        /* These two stand for what the library does not have. */
        if (tally(name, false) || !strcmp(name, "custom") || !strcmp(name, "unsupported")) continue;
        fprintf(stderr, "No seed runs the operator %s.\n", name);
        missed++;
    }
    return missed != 0;
}
