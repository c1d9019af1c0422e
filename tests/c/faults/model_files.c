/* Takes model files from loading to running, while each resource is refused in turn. The variable
 * MODELS has their paths, one to a line. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <pinnace/metadata.h>

#include "shortage.h"
#include "support/bindings.h"
#include "support/system.h"

typedef struct subject {
    const char *file;
    bool is_in_memory;
    bool has_answer;
    uint64_t answer; /* What the first trial saw, with nothing refused. */
    uint64_t seen;   /* A hash of what this one has. */
} subject;

static void see(subject *self, const void *data, size_t length) {
    for (size_t i = 0; i < length; i++)
        self->seen = (self->seen ^ ((const unsigned char *)data)[i]) * 0x100000001b3;
}

static void see_texts(subject *self, const char *const *texts, size_t count) {
    for (size_t i = 0; i < count; i++) see(self, texts[i], strlen(texts[i]) + 1);
}

#define SEE_TEXTS(self, ...)                                                                       \
    see_texts(self, ARRAY(char *, __VA_ARGS__), COUNT(ARRAY(char *, __VA_ARGS__)))

/* A model that is refused, or inputs that it rejects, must be so in every trial. */
static bool passes(subject *self, pnn_status status) {
    SEE_TEXTS(self, pnn_status_name(status), status == PNN_OK ? "" : last_message());
    return status == PNN_OK;
}

static void see_port(subject *self, const pnn_port_metadata *port) {
    SEE_TEXTS(self, port->origin, port->title, port->description, port->label_file);
    see(self, port->mean, port->mean_count * sizeof(float));
    see(self, port->deviation, port->deviation_count * sizeof(float));
    for (int i = 0; i < PNN_MAX_RANK; i++)
        if (port->dimension_names[i]) SEE_TEXTS(self, port->dimension_names[i]);
}

static void see_metadata(subject *self, const pnn_model *model) {
    const pnn_metadata *about = pnn_model_metadata(model);
    SEE_TEXTS(self, about->format, about->name, about->description, about->graph_description,
              about->version, about->author, about->license, about->domain, about->producer,
              about->producer_version, about->fault);
    for (size_t i = 0; i < about->property_count; i++)
        SEE_TEXTS(self, about->properties[i].key, about->properties[i].value);
    see(self, about->archive, about->archive_length);
    const pnn_entry_info *entry = pnn_model_entry(model, 0);
    for (size_t i = 0; i < entry->input_count; i++)
        see_port(self, pnn_model_input_metadata(model, 0, entry->inputs[i]->name));
    for (size_t i = 0; i < entry->output_count; i++)
        see_port(self, pnn_model_output_metadata(model, 0, entry->outputs[i]->name));
}

/* Integers are all 1, which suits most sizes, axes and indexes. */
static array new_input(const pnn_tensor_info *info) {
    array values = new_array(info->type, *info->default_shape, GUARD_END);
    fill_random(&(generator){1}, info->type, values.data, values.length, 1);
    if (info->type == PNN_INT32 || info->type == PNN_INT64 || info->type == PNN_BOOL)
        for (size_t i = 0; i < values.length; i++)
            ((char *)values.data)[i] = (char)(i % pnn_type_size(info->type) == 0);
    return values;
}

static void run_twice(subject *self, pnn_network *network) {
    session s = {.network = network, .entry = pnn_network_entry(network, 0)};
    ASSERT_RECOVERS(pnn_context_create(network, NULL, &s.context, why()), s.context);
    ASSERT_RECOVERS(pnn_request_create(network, NULL, &s.request, why()), s.request);
    arrays inputs = {.count = s.entry->input_count};
    if (inputs.count > MOST_ARRAYS) FAIL("too many inputs");
    for (size_t i = 0; i < inputs.count; i++) inputs.items[i] = new_input(s.entry->inputs[i]);
    bind_arrays(&s, &inputs, NULL);
    for (size_t i = 0; i < s.entry->output_count; i++)
        ASSERT_OK(TRY_OUTPUT(&s, .index = i, .held = true));
    for (int turn = 0; turn < 2 && passes(self, RECOVERED(TRY_RUN(&s), NULL)); turn++)
        for (size_t i = 0; i < s.entry->output_count; i++)
            see(self, last_report(&s)->outputs[i], last_report(&s)->output_lengths[i]);
    stop(&s);
    release_arrays(&inputs);
}

static pnn_status load(subject *self, pnn_environment *environment, pnn_model **model) {
    pnn_model_options options = {sizeof options, environment, .random_seed = 1,
                                 .data_folder = self->is_in_memory ? "." : NULL};
    if (!self->is_in_memory)
        return RECOVERED(pnn_model_load(self->file, &options, model, why()), *model);
    size_t length;
    char *bytes = load_bytes(self->file, &length);
    pnn_status status =
        RECOVERED(pnn_model_load_memory(bytes, length, &options, model, why()), *model);
    free(bytes);
    return status;
}

static void use_model(pnn_environment *environment, void *user) {
    subject *self = user;
    self->seen = 0;
    pnn_model *model;
    pnn_network *network = NULL;
    if (passes(self, load(self, environment, &model))) {
        see_metadata(self, model);
        if (!self->is_in_memory)
            passes(self, RECOVERED(pnn_network_prepare(model, NULL, &network, why()), network));
    }
    pnn_model_release(model);
    if (network) run_twice(self, network);
    pnn_network_release(network);
    if (!self->has_answer) self->answer = self->seen;
    self->has_answer = true;
    if (self->seen != self->answer) FAIL("a refusal changed the metadata or the results");
}

TEST(refusing_each_resource_of_a_model_file_gives_an_error_and_does_no_harm) {
    const char *listed = getenv("MODELS");
    char *paths = strdup(listed ? listed : "");
    size_t count = 0;
    for (char *file = strtok(paths, "\n"); file; file = strtok(NULL, "\n")) {
        printf("%s\n", file);
        fflush(stdout);
        count += refuse_each_request(use_model, &(subject){.file = file});
        count += refuse_each_request(use_model, &(subject){.file = file, .is_in_memory = true});
    }
    free(paths);
    printf("%zu requests\n", count);
    assert_true(count > 0);
}
