#include "exercise.h"

#include <pinnace/metadata.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "ops/elementwise/elements.h"

enum { MOST_ENTRIES = 3, RUN_NS = 20000000 };

static char text[512];
static pnn_error error;

pnn_environment *small_environment(void) {
    static pnn_environment *environment;
    pnn_environment_options options = {.size = sizeof options, .memory_limit = MEMORY_LIMIT};
    if (!environment) REQUIRE(pnn_environment_create(&options, &environment, NULL) == PNN_OK);
    return environment;
}

pnn_error *fresh_error(void) {
    text[0] = 0;
    error = (pnn_error){text, sizeof text, 0};
    return &error;
}

bool succeeded(trial *self, pnn_status status) {
    if (status == PNN_OK) return true;
    REQUIRE(text[0] && error.length >= strlen(text));
    for (const char *at = text; *at; at++) REQUIRE((unsigned char)*at >= ' ' && *at != 0x7F);
    if (self->status == PNN_OK) {
        self->status = status;
        snprintf(self->message, sizeof self->message, "%s", text);
    }
    return false;
}

uint64_t digest(const void *data, size_t size) { return pnn_hash(data, size); }

/* Small integers are valid as most indexes, axes and sizes, and so lead furthest. */
static void fill(generator *random, pnn_type type, void *data, size_t count) {
    int highest = random_between(random, 0, 3);
    size_t length = count * pnn_type_size(type);
    if (pnn_is_quantizable(type) || one_in(random, 8)) {
        fill_random(random, PNN_UINT8, data, length, 0);
        return;
    }
    bool is_hostile = one_in(random, 4);
    for (size_t i = 0; i < count; i++) {
        bool is_wild = is_hostile && one_in(random, 3);
        if (pnn_is_integer(type) || type == PNN_BOOL)
            pnn_store_integer(type, data, i,
                              is_wild ? hostile_integer(random, 0)
                                      : random_between(random, 0, highest));
        else
            pnn_store_real(type, data, i,
                           is_wild ? hostile_real(random, 1) : random_real(random, -1, 2));
    }
}

typedef struct ports {
    pnn_binding inputs[MOST_PORTS], outputs[MOST_PORTS];
    uint64_t digests[MOST_PORTS];
} ports;

static bool make_inputs(trial *self, const pnn_entry_info *entry, bool is_first, ports *made) {
    for (size_t i = 0; i < entry->input_count; i++) {
        const pnn_tensor_info *info = entry->inputs[i];
        size_t count = (size_t)pnn_shape_elements(info->default_shape);
        size_t length = count * pnn_type_size(info->type);
        if (length > LARGEST_TENSOR || info->type == PNN_TYPE_UNKNOWN) return false;
        void *data = malloc(length); /* NOLINT(clang-analyzer-optin.portability.UnixAPI) */
        REQUIRE(data);
        if (is_first && self->given[i])
            memcpy(data, self->given[i], length);
        else
            fill(&self->random, info->type, data, count);
        made->inputs[i] =
            (pnn_binding){.size = sizeof(pnn_binding), .index = i, .data = data, .length = length};
        made->digests[i] = digest(data, length);
    }
    return true;
}

static bool make_outputs(const pnn_entry_info *entry, const pnn_report *report, bool vary,
                         ports *made) {
    static uint8_t poison;
    poison = poison ? 0 : 0xA5;
    for (size_t i = 0; i < entry->output_count; i++) {
        pnn_binding *output = &made->outputs[i];
        *output = (pnn_binding){.size = sizeof *output, .index = i, .held = vary};
        if (vary) continue;
        output->length = report->output_lengths[i];
        if (output->length > LARGEST_TENSOR) return false;
        output->data = malloc(output->length);
        REQUIRE(output->data);
        memset(output->data, poison, output->length);
    }
    return true;
}

/* Any byte but 0 is true. */
static uint64_t digest_output(pnn_type type, const uint8_t *data, size_t length) {
    if (type != PNN_BOOL) return digest(data, length);
    uint64_t truths = 0;
    for (size_t i = 0; i < length; i++) truths = 3 * truths + (data[i] != 0);
    return truths;
}

static void run_request(trial *self, pnn_context *context, pnn_request *request,
                        const pnn_entry_info *entry, bool is_first, ports *made) {
    const pnn_report *report = pnn_request_report(request);
    const pnn_plan_info *plan;
    pnn_run_options limits = {.size = sizeof limits,
                              .timeout_ns = self->is_patient ? 0 : RUN_NS,
                              .loop_timeout_ns = RUN_NS};
    if (!make_inputs(self, entry, is_first, made) ||
        !succeeded(self, pnn_request_bind_inputs(request, made->inputs, entry->input_count,
                                                 fresh_error())) ||
        !succeeded(self, pnn_context_plan(context, request, &plan, fresh_error())) ||
        !make_outputs(entry, report, plan->shapes_vary, made) ||
        !succeeded(self, pnn_request_bind_outputs(request, made->outputs, entry->output_count,
                                                  fresh_error())))
        return;
    bool ran = succeeded(self, pnn_run(context, request, &limits, fresh_error()));
    for (size_t i = 0; i < entry->input_count; i++)
        REQUIRE(digest(made->inputs[i].data, made->inputs[i].length) == made->digests[i]);
    for (size_t i = 0; ran && i < entry->output_count; i++) {
        REQUIRE(report->output_lengths[i] ==
                pnn_count_bytes(entry->outputs[i]->type, &report->output_shapes[i]));
        self->output_digest +=
            digest_output(entry->outputs[i]->type, report->outputs[i], report->output_lengths[i]);
    }
    self->runs += ran;
    if (ran && is_first && self->look) self->look(entry, report, self->user);
}

static void run_entry(trial *self, pnn_network *network, pnn_context *context, size_t index) {
    const pnn_entry_info *entry = pnn_network_entry(network, index);
    if (!entry || entry->input_count > MOST_PORTS || entry->output_count > MOST_PORTS) return;
    pnn_request *request;
    pnn_request_options options = {.size = sizeof options, .entry = entry->name};
    if (!succeeded(self, pnn_request_create(network, &options, &request, fresh_error()))) return;
    ports made = {0};
    run_request(self, context, request, entry, index == 0, &made);
    pnn_request_release(request);
    for (size_t i = 0; i < entry->input_count; i++) free(made.inputs[i].data);
    for (size_t i = 0; i < entry->output_count; i++) free(made.outputs[i].data);
}

void run_network(trial *self, pnn_network *network) {
    pnn_context *context;
    if (!succeeded(self, pnn_context_create(network, NULL, &context, fresh_error()))) return;
    for (int turns = pnn_network_variable(network, 0) ? 2 : 1; turns > 0; turns--)
        for (size_t i = 0; i < MOST_ENTRIES; i++) run_entry(self, network, context, i);
    pnn_context_release(context);
}

void run_on_backends(trial *self, const pnn_model *model, const char *backends) {
    pnn_network *network;
    pnn_network_options options = {.size = sizeof options, .backends = backends};
    if (!succeeded(self, pnn_network_prepare(model, &options, &network, fresh_error()))) return;
    run_network(self, network);
    pnn_network_release(network);
}

#define READ_TEXTS(...)                                                                            \
    for (const char *const *each = (const char *[]){__VA_ARGS__, NULL}; *each; each++)             \
    digest(*each, strlen(*each))

static void read_port(const pnn_port_metadata *port) {
    REQUIRE(port);
    READ_TEXTS(port->origin, port->title, port->description, port->label_file);
    digest(port->mean, port->mean_count * sizeof(float));
    digest(port->deviation, port->deviation_count * sizeof(float));
    REQUIRE(port->shape.rank <= PNN_MAX_RANK && port->saved_shape.rank <= PNN_MAX_RANK);
}

static void read_description(const pnn_model *model) {
    const pnn_metadata *about = pnn_model_metadata(model);
    READ_TEXTS(about->name, about->description, about->graph_description, about->version,
               about->author, about->license, about->domain, about->producer, about->fault);
    for (size_t i = 0; i < about->property_count; i++)
        READ_TEXTS(about->properties[i].key, about->properties[i].value);
    digest(about->archive, about->archive_length);
    const pnn_entry_info *entry;
    for (size_t e = 0; (entry = pnn_model_entry(model, e)); e++) {
        for (size_t i = 0; i < entry->input_count; i++)
            read_port(pnn_model_input_metadata(model, e, entry->inputs[i]->name));
        for (size_t i = 0; i < entry->output_count; i++)
            read_port(pnn_model_output_metadata(model, e, entry->outputs[i]->name));
        for (size_t i = 0; i < entry->node_count; i++) READ_TEXTS(entry->nodes[i]->origin);
    }
}

void exercise(trial *self, const pnn_model *model) {
    static const char *const lists[] = {"cpu,reference", "cpu,reference", "cpu:portable,reference",
                                        "reference", "reference"};
    read_description(model);
    run_on_backends(self, model, PICK(&self->random, lists));
}

pnn_model *load_model(trial *self, const uint8_t *data, size_t size) {
    pnn_model *model;
    pnn_model_options options = {.size = sizeof options,
                                 .environment = small_environment(),
                                 .borrow_memory = true,
                                 .random_seed = 1};
    succeeded(self, pnn_model_load_memory(data, size, &options, &model, fresh_error()));
    return model;
}

void exercise_file(const uint8_t *data, size_t size) {
    trial self = {.random = {digest(data, size)}};
    pnn_model *model = load_model(&self, data, size);
    if (model) exercise(&self, model);
    pnn_model_release(model);
}
