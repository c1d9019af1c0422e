/* pinnace compare. The outputs come from ordinary runs. Only if those differ are the runs made
 * again node by node, since that keeps nodes from being fused and so may hide the fault. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "expected.h"
#include "inputs.h"
#include "subcommands.h"

/* A share of the largest magnitude, since sums of floats are no more exact than their terms. */
static double tolerance_for(const options *chosen, pnn_type type) {
    if (chosen->tolerance >= 0) return chosen->tolerance;
    if (type == PNN_FLOAT16 || type == PNN_BFLOAT16) return 1e-2;
    return type_is_float(type) ? 1e-4 : 0;
}

/* Complex numbers are compared part by part. */
static double part_of(const tensor *value, size_t index) {
    return value->info->type == PNN_COMPLEX64 ? ((const float *)value->data)[index]
                                              : tensor_real(value, index);
}

/* Fills in `item`, and returns whether the two agree. */
static bool compare_tensors(const options *chosen, const tensor *actual, const tensor *wanted,
                            cJSON *item) {
    pnn_type type = actual->info->type;
    size_t count = actual->count * (type == PNN_COMPLEX64 ? 2 : 1), size = pnn_type_size(type);
    json_add_text(item, "name", actual->info->name);
    json_set_shape(item, &actual->shape);
    if (!shape_fits(&actual->shape, &wanted->shape)) {
        json_set_shape(cJSON_AddObjectToObject(item, "other"), &wanted->shape);
        cJSON_AddFalseToObject(item, "agrees");
        return false;
    }
    double magnitude = 0, largest = 0;
    for (size_t index = 0; index < count; index++) {
        double value = part_of(wanted, index);
        if (isfinite(value)) magnitude = fmax(magnitude, fabs(value));
    }
    double allowed = magnitude * tolerance_for(chosen, type);
    bool needs_bits = allowed == 0 && !type_is_float(type); /* A double cannot hold an int64. */
    size_t differing = 0, worst = 0;
    for (size_t index = 0; index < count; index++) {
        double one = part_of(actual, index), other = part_of(wanted, index);
        double distance = one == other || (isnan(one) && isnan(other)) ? 0 : fabs(one - other);
        if (isnan(distance)) distance = INFINITY;
        differing += needs_bits ? memcmp((char *)actual->data + index * size,
                                         (char *)wanted->data + index * size, size) != 0
                                : distance > allowed;
        if (distance > largest) worst = index;
        largest = fmax(largest, distance);
    }
    cJSON_AddBoolToObject(item, "agrees", !differing);
    json_add_count(item, "elements", count);
    json_add_count(item, "differing", differing);
    cJSON_AddNumberToObject(item, "allowed", allowed);
    cJSON_AddNumberToObject(item, "largest", largest);
    if (!differing) return true;
    json_add_count(item, "index", worst);
    cJSON_AddNumberToObject(item, "actual", part_of(actual, worst));
    cJSON_AddNumberToObject(item, "expected", part_of(wanted, worst));
    return false;
}

typedef struct search {
    const options *options;
    expected tensors;
    size_t compared;
    cJSON *first; /* The first difference, or NULL. */
} search;

static void check_tensor(void *user, const pnn_node_info *node, const pnn_tensor_info *info,
                         const void *data) {
    search *self = user;
    tensor wanted;
    if (self->first || !expected_take(&self->tensors, info, &wanted)) return;
    tensor actual = wanted;
    actual.data = (void *)data;
    cJSON *item = cJSON_CreateObject();
    self->compared++;
    if (compare_tensors(self->options, &actual, &wanted, item)) {
        cJSON_Delete(item);
    } else {
        json_add_nodes(item, &node, 1);
        self->first = item;
    }
    tensor_free(&wanted);
}

static bool run_observed(session *work, observer *observe, void *user) {
    work->observe = observe;
    work->observe_user = user;
    return session_new_context(work, false) && session_run(work);
}

/* `other` is NULL for saved outputs. */
static bool find_first_node(session *work, session *other, cJSON *report) {
    search nodes = {.options = work->options};
    bool done = (other ? run_observed(other, expected_keep, &nodes.tensors)
                       : expected_list_folder(&nodes.tensors, work->options->saved_folder)) &&
                run_observed(work, check_tensor, &nodes);
    expected_free(&nodes.tensors);
    json_add_count(report, "tensors_compared", nodes.compared);
    cJSON_AddItemToObject(report, "first", nodes.first ? nodes.first : cJSON_CreateNull());
    if (!done) return false;
    const cJSON *node = json_first(nodes.first, "nodes");
    return node ? fail("the outputs differ, from node %.0f (%s) on",
                       json_number(node, "origin_index"), json_text(node, "origin"))
                : fail("the outputs differ");
}

static bool compare_outputs(session *work, session *other, const tensor *wanted, cJSON *report) {
    cJSON *outputs = cJSON_AddArrayToObject(report, "outputs");
    bool agree = true;
    for (size_t index = 0; index < work->entry->output_count; index++) {
        agree &= compare_tensors(work->options, &work->outputs[index], &wanted[index],
                                 json_append(outputs));
    }
    cJSON_AddBoolToObject(report, "agree", agree);
    return agree || find_first_node(work, other, report);
}

static bool run_once(session *work) {
    return session_bind(work) && session_run(work) && session_fetch_outputs(work);
}

static bool compare_with_backends(session *work, cJSON *report) {
    options chosen = *work->options;
    chosen.backends = chosen.other_backends ? chosen.other_backends : "reference";
    session other;
    bool done = session_load(&other, &chosen) &&
                session_prepare(&other, cJSON_AddObjectToObject(report, "with"));
    for (size_t index = 0; done && index < work->entry->input_count; index++) {
        const tensor *input = &work->inputs[index];
        done = tensor_allocate(&other.inputs[index], &input->shape);
        if (done) memcpy(other.inputs[index].data, input->data, input->length);
    }
    done = done && run_once(&other) && compare_outputs(work, &other, other.outputs, report);
    session_close(&other);
    return done;
}

static bool compare_with_folder(session *work, cJSON *report) {
    const pnn_entry_info *entry = work->entry;
    tensor *saved = tensors_new(entry->outputs, entry->output_count);
    json_add_text(report, "saved", work->options->saved_folder);
    bool done = expected_read_outputs(entry, work->options->saved_folder, saved) &&
                compare_outputs(work, NULL, saved, report);
    tensors_free(saved, entry->output_count);
    return done;
}

static bool gather(session *work, cJSON *report) {
    bool done =
        session_prepare(work, report) && inputs_read(work, MISSING_IS_RANDOM, report) &&
        run_once(work) &&
        (work->options->saved_folder ? compare_with_folder : compare_with_backends)(work, report);
    work->has_findings = json_item(report, "agree") != NULL;
    return done;
}

static void print_difference(const char *field, const cJSON *item) {
    const char *name = *json_text(item, "name") ? json_text(item, "name") : "its result";
    if (json_item(item, "other")) {
        say_field(field, "%s is %s, not %s", name, json_shape_text(item).text,
                  json_shape_text(json_item(item, "other")).text);
    } else if (cJSON_IsTrue(json_item(item, "agrees"))) {
        say_field(field, "%s agrees, to within %.3g", name, json_number(item, "largest"));
    } else {
        say_field(field, "%s differs by over %.3g in %.0f of %.0f elements", name,
                  json_number(item, "allowed"), json_number(item, "differing"),
                  json_number(item, "elements"));
        say_field("", "most in element %.0f, which is %.9g, not %.9g", json_number(item, "index"),
                  json_number(item, "actual"), json_number(item, "expected"));
    }
}

static void print(const cJSON *report) {
    session_print_backends("backend", report);
    session_print_backends("with", json_item(report, "with"));
    if (json_item(report, "saved")) say_field("with", "%s", json_text(report, "saved"));
    inputs_print(report);
    for (cJSON *output = json_first(report, "outputs"); output; output = output->next) {
        print_difference("output", output);
    }
    const cJSON *first = json_item(report, "first"), *node = json_first(first, "nodes");
    if (node) {
        say_field("first", "node %.0f (%s), as %s on %s", json_number(node, "origin_index"),
                  json_text(node, "origin"), json_text(node, "name"), json_text(node, "backend"));
        print_difference("", first);
    } else if (first) {
        say_field("first", "none of %.0f tensors differs when the nodes run apart",
                  json_number(report, "tensors_compared"));
    }
    if (!first) return;
    int outputs = cJSON_GetArraySize(json_item(report, "outputs"));
    if (json_item(report, "saved") && json_number(report, "tensors_compared") <= outputs) {
        say_field("", "an earlier node may differ: run's --dump-tensors saves every node's result");
    } else if (!node) {
        say_field("", "so the cause is in how they are fused");
    }
}

const subcommand compare_subcommand = {
    .name = "compare",
    .arguments = "MODEL",
    .summary = "Check a run against other backends or saved outputs, and find where it strays",
    .gather = gather,
    .print = print,
};
