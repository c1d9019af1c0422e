#include <stdlib.h>

#include "about.h"
#include "graphviz.h"
#include "shapes.h"
#include "subcommands.h"

/* The member of that name, which `make` creates if need be. */
static cJSON *member(cJSON *object, const char *name, cJSON *(*make)(void)) {
    char *key = as_utf8(name);
    cJSON *item = json_item(object, key);
    if (!item) {
        item = make();
        cJSON_AddItemToObject(object, key, item);
    }
    free(key);
    return item;
}

static cJSON *make_zero(void) { return cJSON_CreateNumber(0); }

static void tally(cJSON *counts, const char *name) {
    cJSON *count = member(counts, name, make_zero);
    cJSON_SetNumberHelper(count, count->valuedouble + 1);
}

static cJSON *describe_tensor(cJSON *array, const pnn_tensor_info *info) {
    cJSON *object = json_append_tensor(array, info), *names = NULL;
    for (int32_t axis = 0; axis < info->shape.rank; axis++) {
        if (dimension_name(info, axis))
            names = member(object, "dimension_names", cJSON_CreateArray);
    }
    for (int32_t axis = 0; names && axis < info->shape.rank; axis++) {
        char *name = dimension_name(info, axis) ? as_utf8(dimension_name(info, axis)) : NULL;
        cJSON_AddItemToArray(names, name ? cJSON_CreateString(name) : cJSON_CreateNull());
        free(name);
    }
    return object;
}

/* The network's description replaces the model's: it has the options applied, and knows more. */
static cJSON *renew_array(cJSON *object, const char *key) {
    cJSON_DeleteItemFromObjectCaseSensitive(object, key);
    return cJSON_AddArrayToObject(object, key);
}

static void describe_ports(const pnn_model *model, size_t entry_index, const pnn_entry_info *entry,
                           cJSON *object) {
    cJSON *inputs = renew_array(object, "inputs"), *outputs = renew_array(object, "outputs");
    for (size_t index = 0; index < entry->input_count; index++) {
        const pnn_tensor_info *info = entry->inputs[index];
        about_port(pnn_model_input_metadata(model, entry_index, info->name),
                   describe_tensor(inputs, info));
    }
    for (size_t index = 0; index < entry->output_count; index++) {
        const pnn_tensor_info *info = entry->outputs[index];
        about_port(pnn_model_output_metadata(model, entry_index, info->name),
                   describe_tensor(outputs, info));
    }
}

static void describe_variables(const session *work, cJSON *report) {
    cJSON *variables = cJSON_AddArrayToObject(report, "variables");
    for (size_t index = 0;; index++) {
        const pnn_tensor_info *variable = work->network ? pnn_network_variable(work->network, index)
                                                        : pnn_model_variable(work->model, index);
        if (!variable) return;
        describe_tensor(variables, variable);
    }
}

/* What the file says, which is known even if no backend can run it. */
static void describe_source(const pnn_model *model, size_t entry_index, cJSON *object) {
    const pnn_entry_info *entry = pnn_model_entry(model, entry_index);
    json_add_text(object, "name", entry->name);
    describe_ports(model, entry_index, entry, object);
    cJSON *operators = cJSON_AddObjectToObject(object, "operators");
    const pnn_node_info *previous = NULL;
    for (size_t index = 0; index < entry->node_count; index++) {
        const pnn_node_info *node = entry->nodes[index];
        /* One of the file's operators may have become several nodes. */
        if (!previous || previous->origin_index != node->origin_index) {
            tally(operators, node->origin);
        }
        previous = node;
    }
}

/* A step of the runtime's own, such as an upload, is there for the next that computes. */
static const pnn_step_info *find_cause(const pnn_plan_info *plan, const pnn_step_info *step) {
    bool reached = false;
    for (size_t index = 0; index < plan->step_count; index++) {
        reached |= plan->steps[index] == step;
        if (reached && plan->steps[index]->node_count) return plan->steps[index];
    }
    return step;
}

static void describe_real_time(const pnn_plan_info *plan, cJSON *object) {
    const pnn_step_info *obstacle = plan->not_real_time;
    cJSON_AddBoolToObject(object, "real_time", !obstacle);
    if (!obstacle) return;
    cJSON *step = cJSON_AddObjectToObject(object, "not_real_time");
    json_add_text(step, "name", obstacle->name);
    json_add_text(step, "backend", obstacle->backend);
    const pnn_step_info *cause = find_cause(plan, obstacle);
    json_add_nodes(step, cause->nodes, cause->node_count);
}

static bool describe_plan(session *work, size_t entry_index, cJSON *object) {
    if (!session_select(work, entry_index)) return false;
    const pnn_entry_info *entry = work->entry;
    describe_ports(work->model, entry_index, entry, object);
    cJSON *placement = cJSON_AddObjectToObject(object, "placement");
    for (size_t index = 0; index < entry->node_count; index++) {
        const pnn_node_info *node = entry->nodes[index];
        const char *backend = node->backend ? node->backend : "none";
        tally(member(placement, backend, cJSON_CreateObject), node->name);
    }
    json_add_nodes(object, entry->nodes, entry->node_count);
    pnn_status status = pnn_context_plan(work->context, work->request, &work->plan, &work->error);
    if (status == PNN_INPUT_NEEDED) json_add_text(object, "not_planned", work->error.text);
    if (status != PNN_OK) return status == PNN_INPUT_NEEDED || session_check(work, status);
    json_add_count(object, "steps", work->plan->step_count);
    json_add_count(object, "arena_bytes", work->plan->arena_bytes);
    json_add_count(object, "bytes_copied", work->plan->bytes_copied);
    describe_real_time(work->plan, object);
    return true;
}

static bool gather(session *work, cJSON *report) {
    work->has_findings = true;
    about_model(work->model, report);
    cJSON *entries = cJSON_AddArrayToObject(report, "entries");
    size_t index = work->entry_index;
    for (; pnn_model_entry(work->model, index); index++) {
        describe_source(work->model, index, json_append(entries));
        if (work->options->entry) break;
    }
    bool done = session_prepare(work, report);
    describe_variables(work, report);
    if (done) json_add_count(report, "weight_bytes", pnn_network_weight_bytes(work->network));
    index = work->entry_index;
    for (cJSON *item = entries->child; done && item; item = item->next) {
        done = describe_plan(work, index++, item);
    }
    json_add_text(report, "error", done ? NULL : work->error.text);
    const char *graph = work->options->graph;
    if (!graph) return done;
    if (!graphviz_write(work, graph)) return false;
    json_add_text(report, "dot", graph);
    return done;
}

static double first_number(const cJSON *object, const char *key) {
    return cJSON_GetNumberValue(json_first(object, key));
}

/* Such as "[batch,3,?,?]", for the caller to free. */
static char *named_shape_text(const cJSON *item) {
    const cJSON *name = json_first(item, "dimension_names");
    if (!name) return format("%s", json_shape_text(item).text);
    char *text = format("[");
    for (cJSON *size = json_first(item, "shape"); size && name; size = size->next) {
        const char *end = size->next ? "," : "]";
        char *longer =
            cJSON_IsNumber(size)
                ? format("%s%.0f%s", text, size->valuedouble, end)
                : format("%s%s%s", text, name->valuestring ? name->valuestring : "?", end);
        free(text);
        text = longer;
        name = name->next;
    }
    return text;
}

static void print_tensor(const char *field, const cJSON *item) {
    const cJSON *quantization = json_item(item, "quantization");
    int count = cJSON_GetArraySize(json_item(quantization, "scales"));
    char *detail =
        count == 1 ? format(", scale %g, zero point %.0f", first_number(quantization, "scales"),
                            first_number(quantization, "zero_points"))
        : count    ? format(", %d scales along axis %.0f", count, json_number(quantization, "axis"))
                   : NULL;
    char *shape = named_shape_text(item);
    say_field(field, "%s: %s%s%s", json_text(item, "name"), json_text(item, "type"), shape,
              detail ? detail : "");
    about_print(item, "");
    free(shape);
    free(detail);
}

static void print_real_time(const cJSON *step) {
    if (!step) {
        say_field("real-time", "yes");
        return;
    }
    say_field("real-time", "no, because of the step \"%s\"", json_text(step, "name"));
    for (cJSON *node = json_first(step, "nodes"); node; node = node->next) {
        const char *backend = json_text(node, "backend");
        say_field("", "for node %.0f (%s)%s%s", json_number(node, "origin_index"),
                  json_text(node, "origin"), backend ? " on " : "", backend ? backend : "");
    }
}

static void print_entry(const cJSON *entry) {
    say("%s", "");
    if (*json_text(entry, "name")) say_field("entry", "%s", json_text(entry, "name"));
    for (cJSON *input = json_first(entry, "inputs"); input; input = input->next) {
        print_tensor("input", input);
    }
    for (cJSON *output = json_first(entry, "outputs"); output; output = output->next) {
        print_tensor("output", output);
    }
    const char *field = "operators";
    for (cJSON *count = json_first(entry, "operators"); count; count = count->next) {
        say_field(field, "%4.0f %s", count->valuedouble, count->string);
        field = "";
    }
    field = "placement";
    for (cJSON *backend = json_first(entry, "placement"); backend; backend = backend->next) {
        for (const cJSON *count = backend->child; count; count = count->next) {
            say_field(field, "%4.0f %-22s %s", count->valuedouble, count->string, backend->string);
            field = "";
        }
    }
    if (json_item(entry, "not_planned")) say_field("steps", "%s", json_text(entry, "not_planned"));
    if (!json_item(entry, "steps")) return;
    say_field("steps", "%.0f, copying %s of inputs and outputs", json_number(entry, "steps"),
              bytes_text(json_number(entry, "bytes_copied")).text);
    say_field("arena", "%s", bytes_text(json_number(entry, "arena_bytes")).text);
    print_real_time(json_item(entry, "not_real_time"));
}

static void print(const cJSON *report) {
    say_field("model", "%s", json_text(report, "model"));
    about_print(report, "metadata");
    if (json_item(report, "weight_bytes")) {
        session_print(report);
        say_field("weights", "%s", bytes_text(json_number(report, "weight_bytes")).text);
    }
    for (cJSON *variable = json_first(report, "variables"); variable; variable = variable->next) {
        print_tensor("variable", variable);
    }
    for (cJSON *entry = json_first(report, "entries"); entry; entry = entry->next) {
        print_entry(entry);
    }
    if (json_item(report, "dot")) say_field("graph", "written to %s", json_text(report, "dot"));
}

const subcommand inspect_subcommand = {
    .name = "inspect",
    .arguments = "MODEL",
    .summary = "Show a model's inputs, outputs, operators, placement and plan",
    .gather = gather,
    .print = print,
};
