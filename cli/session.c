#include "session.h"

#include <stdlib.h>
#include <string.h>

#include "shapes.h"
#include "timing.h"

/* Holds any message but the list of unsupported nodes, which has no bound. */
enum { MESSAGE_ROOM = 16384 };

static void make_room(pnn_error *error, size_t capacity) {
    free(error->text);
    *error = (pnn_error){.text = new_array(capacity, 1), .capacity = capacity};
}

bool session_check(const session *self, pnn_status status) {
    return status == PNN_OK || fail("%s", self->error.text);
}

static bool find_entry(session *self, const char *name) {
    const pnn_entry_info *entry = NULL;
    for (size_t index = 0; (entry = pnn_model_entry(self->model, index)); index++) {
        if (strcmp(entry->name, name) != 0) continue;
        self->entry_index = index;
        return true;
    }
    return fail("the model has no entry point \"%s\"; pinnace inspect lists them", name);
}

static void print_log(void *user, pnn_log_level level, const char *message) {
    (void)user;
    remark("%s: %s", level == PNN_LOG_WARNING ? "warning" : "info", message);
}

static bool create_environment(session *self) {
    pnn_environment_options wanted = {.size = sizeof wanted,
                                      .log = self->options->verbose ? print_log : NULL};
    return session_check(self, pnn_environment_create(&wanted, &self->environment, &self->error));
}

bool session_load(session *self, const options *chosen) {
    *self = (session){.options = chosen, .threads = 1};
    make_room(&self->error, MESSAGE_ROOM);
    double start = now_ms();
    if (!create_environment(self)) return false;
    pnn_model_options wanted = {.size = sizeof wanted,
                                .environment = self->environment,
                                .random_seed = chosen->random_seed};
    pnn_status status = pnn_model_load(chosen->model, &wanted, &self->model, &self->error);
    self->load_ms = now_ms() - start;
    return session_check(self, status) && (!chosen->entry || find_entry(self, chosen->entry));
}

static bool prepare_with(session *self, const pnn_network_options *wanted) {
    double start = now_ms();
    pnn_status status = pnn_network_prepare(self->model, wanted, &self->network, &self->error);
    self->prepare_ms = now_ms() - start;
    if (status != PNN_OK && self->error.length >= self->error.capacity) {
        make_room(&self->error, self->error.length + 1);
        status = pnn_network_prepare(self->model, wanted, &self->network, &self->error);
    }
    return session_check(self, status);
}

static bool prepare_network(session *self) {
    const options *chosen = self->options;
    const pnn_entry_info *entry = pnn_model_entry(self->model, self->entry_index);
    pnn_input_shape *shapes = new_array(entry->input_count, sizeof *shapes);
    pnn_state_pair *pairs = new_array(chosen->states.count, sizeof *pairs);
    pnn_network_options wanted = {.size = sizeof wanted,
                                  .backends = chosen->backends,
                                  .cache_folder = chosen->cache_folder,
                                  .input_shapes = shapes,
                                  .state_pairs = pairs,
                                  .state_pair_count = chosen->states.count};
    bool done = shapes_parse(chosen, entry, shapes, &wanted.input_shape_count) &&
                shapes_parse_pairs(chosen, entry, pairs) && prepare_with(self, &wanted);
    free(pairs);
    free(shapes);
    return done;
}

static bool start_pool(session *self) {
    if (self->options->threads == 1) return true;
    pnn_pool_options wanted = {
        .size = sizeof wanted, .environment = self->environment, .threads = self->options->threads};
    if (!session_check(self, pnn_pool_create(&wanted, &self->pool, &self->error))) return false;
    self->threads = pnn_pool_threads(self->pool);
    return true;
}

static void describe_cache(const pnn_cache_report *cache, cJSON *object) {
    static const char *const results[] = {[PNN_CACHE_UNUSED] = "unused",
                                          [PNN_CACHE_HIT] = "hit",
                                          [PNN_CACHE_ABSENT] = "absent",
                                          [PNN_CACHE_INVALID] = "invalid"};
    json_add_text(object, "result", results[cache->result]);
    json_add_text(object, "file", cache->path);
    cJSON_AddBoolToObject(object, "saved", cache->saved);
}

bool session_prepare(session *self, cJSON *report) {
    if (!prepare_network(self) || !start_pool(self)) return false;
    cJSON *backends = cJSON_AddArrayToObject(report, "backends");
    const pnn_backend_info *backend = NULL;
    for (size_t index = 0; (backend = pnn_network_backend(self->network, index)); index++) {
        cJSON *item = json_append(backends);
        json_add_text(item, "name", backend->name);
        json_add_text(item, "device", backend->device);
    }
    json_add_count(report, "threads", self->threads);
    if (self->options->cache_folder) {
        describe_cache(pnn_network_cache(self->network), cJSON_AddObjectToObject(report, "cache"));
    }
    return session_select(self, self->entry_index);
}

void session_print_cache(const cJSON *report) {
    const cJSON *cache = json_item(report, "cache");
    if (!cache) return;
    const char *result = json_text(cache, "result"), *file = json_text(cache, "file");
    if (!file) {
        say_field("cache", "not used: one of the backends cannot be cached");
    } else if (strcmp(result, "hit") == 0) {
        say_field("cache", "hit: %s", file);
    } else {
        bool saved = cJSON_IsTrue(json_item(cache, "saved"));
        say_field("cache", "miss%s: %s %s%s",
                  strcmp(result, "invalid") == 0 ? ", on a stale or damaged file" : "",
                  saved ? "saved" : "could not save", file, saved ? "" : " (--verbose says why)");
    }
}

void session_print_backends(const char *field, const cJSON *report) {
    for (cJSON *backend = json_first(report, "backends"); backend; backend = backend->next) {
        const char *device = json_text(backend, "device");
        bool has_device = device && *device;
        say_field(field, "%s%s%s", json_text(backend, "name"), has_device ? " on " : "",
                  has_device ? device : "");
    }
}

void session_print(const cJSON *report) {
    session_print_backends("backend", report);
    say_field("threads", "%.0f", json_number(report, "threads"));
    session_print_cache(report);
}

static void deselect(session *self) {
    if (!self->entry) return;
    pnn_request_release(self->request);
    if (!self->parent) tensors_free(self->inputs, self->entry->input_count);
    tensors_free(self->outputs, self->entry->output_count);
}

bool session_select(session *self, size_t entry_index) {
    deselect(self);
    self->entry = pnn_network_entry(self->network, entry_index);
    self->inputs = self->parent ? self->parent->inputs
                                : tensors_new(self->entry->inputs, self->entry->input_count);
    self->outputs = tensors_new(self->entry->outputs, self->entry->output_count);
    pnn_request_options wanted = {.size = sizeof wanted, .entry = self->entry->name};
    return session_check(
               self, pnn_request_create(self->network, &wanted, &self->request, &self->error)) &&
           session_new_context(self, false);
}

bool session_new_context(session *self, bool profile) {
    pnn_context_release(self->context);
    self->plan = NULL;
    pnn_context_options wanted = {.size = sizeof wanted,
                                  .pool = self->pool,
                                  .profile = profile,
                                  .dump_folder = self->options->dump_folder,
                                  .dump_tensors = self->options->dump_tensors,
                                  .observe = self->observe,
                                  .observe_user = self->observe_user};
    return session_check(self,
                         pnn_context_create(self->network, &wanted, &self->context, &self->error));
}

bool session_plan(session *self) {
    return session_check(self,
                         pnn_context_plan(self->context, self->request, &self->plan, &self->error));
}

static pnn_binding binding_of(const tensor *tensors, size_t index) {
    return (pnn_binding){.size = sizeof(pnn_binding),
                         .index = index,
                         .data = tensors[index].data,
                         .length = tensors[index].length,
                         .shape = &tensors[index].shape};
}

bool session_bind(session *self) {
    for (size_t index = 0; index < self->entry->input_count; index++) {
        pnn_binding binding = binding_of(self->inputs, index);
        pnn_status status = pnn_request_bind_inputs(self->request, &binding, 1, &self->error);
        if (!session_check(self, status)) return false;
    }
    if (!session_plan(self)) return false;
    const pnn_shape *shapes = pnn_request_report(self->request)->output_shapes;
    for (size_t index = 0; index < self->entry->output_count; index++) {
        bool held =
            self->plan->shapes_vary && pnn_shape_elements(&self->entry->outputs[index]->shape) < 0;
        self->outputs[index].is_held = held;
        if (!held && !tensor_allocate(&self->outputs[index], &shapes[index])) return false;
        pnn_binding binding =
            held ? (pnn_binding){.size = sizeof binding, .index = index, .held = true}
                 : binding_of(self->outputs, index);
        pnn_status status = pnn_request_bind_outputs(self->request, &binding, 1, &self->error);
        if (!session_check(self, status)) return false;
    }
    return true;
}

bool session_warm_up(session *self) {
    return !self->options->warm_up ||
           session_check(self, pnn_context_warm_up(self->context, self->request, &self->error));
}

bool session_run(session *self) {
    return session_check(self, pnn_run(self->context, self->request, NULL, &self->error));
}

bool session_fetch_outputs(session *self) {
    const pnn_report *last = pnn_request_report(self->request);
    for (size_t index = 0; index < self->entry->output_count; index++) {
        tensor *output = &self->outputs[index];
        if (!output->is_held) continue;
        if (!tensor_allocate(output, &last->output_shapes[index])) return false;
        memcpy(output->data, last->outputs[index], output->length);
    }
    return true;
}

void session_report_copies(const session *self, cJSON *report) {
    const pnn_report *last = pnn_request_report(self->request);
    json_add_count(report, "bytes_copied", last->bytes_copied);
    json_add_count(report, "bytes_transferred", last->bytes_transferred);
}

bool session_write_trace(session *self, cJSON *report) {
    const char *path = self->options->trace;
    json_add_text(report, "trace", path);
    return session_check(self, pnn_context_write_trace(self->context, path, &self->error));
}

const pnn_port_metadata *session_input_metadata(const session *self, const tensor *input) {
    return pnn_model_input_metadata(self->model, self->entry_index, input->info->name);
}

void session_forget_source(session *self, const tensor *input) {
    if (self->shown.input == input) {
        picture_free(&self->shown.source);
        self->shown = (scene){0};
    }
    if (self->sound.input == input) {
        free(self->sound.samples);
        self->sound = (recording){0};
    }
}

bool session_add_stream(const session *self, session *other) {
    *other = (session){
        .options = self->options, .parent = self, .network = self->network, .pool = self->pool};
    make_room(&other->error, MESSAGE_ROOM);
    return session_select(other, self->entry_index) && session_bind(other) &&
           session_check(other,
                         pnn_context_allocate(other->context, other->request, &other->error));
}

void session_close(session *self) {
    session_forget_source(self, self->shown.input);
    session_forget_source(self, self->sound.input);
    for (size_t index = 0; index < self->label_count; index++)
        pnn_labels_release(self->labels[index]);
    free(self->labels);
    deselect(self);
    pnn_context_release(self->context);
    free(self->error.text);
    if (self->parent) return;
    pnn_pool_release(self->pool);
    pnn_network_release(self->network);
    pnn_model_release(self->model);
    pnn_environment_release(self->environment);
}
