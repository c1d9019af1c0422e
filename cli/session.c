#include "session.h"

#include <stdlib.h>
#include <string.h>

#include "timing.h"

/* Holds any message but the list of unsupported nodes, which has no bound. */
enum { MESSAGE_ROOM = 16384 };

static void make_room(pnn_error *error, size_t capacity) {
    free(error->text);
    *error = (pnn_error){.text = new_array(capacity, 1), .capacity = capacity};
}

static bool check(const session *self, pnn_status status) {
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

bool session_load(session *self, const options *chosen) {
    *self = (session){.options = chosen, .threads = 1};
    make_room(&self->error, MESSAGE_ROOM);
    double start = now_ms();
    pnn_status status = pnn_model_load(chosen->model, NULL, &self->model, &self->error);
    self->load_ms = now_ms() - start;
    return check(self, status) && (!chosen->entry || find_entry(self, chosen->entry));
}

static bool prepare_network(session *self) {
    pnn_network_options wanted = {.size = sizeof wanted, .backends = self->options->backends};
    double start = now_ms();
    pnn_status status = pnn_network_prepare(self->model, &wanted, &self->network, &self->error);
    self->prepare_ms = now_ms() - start;
    if (status != PNN_OK && self->error.length >= self->error.capacity) {
        make_room(&self->error, self->error.length + 1);
        status = pnn_network_prepare(self->model, &wanted, &self->network, &self->error);
    }
    return check(self, status);
}

static bool start_pool(session *self) {
    if (self->options->threads == 1) return true;
    pnn_pool_options wanted = {.size = sizeof wanted, .threads = self->options->threads};
    if (!check(self, pnn_pool_create(&wanted, &self->pool, &self->error))) return false;
    self->threads = pnn_pool_threads(self->pool);
    return true;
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
    return session_select(self, self->entry_index);
}

void session_print(const cJSON *report) {
    for (cJSON *backend = json_first(report, "backends"); backend; backend = backend->next) {
        const char *device = json_text(backend, "device");
        bool has_device = device && *device;
        say_field("backend", "%s%s%s", json_text(backend, "name"), has_device ? " on " : "",
                  has_device ? device : "");
    }
    say_field("threads", "%.0f", json_number(report, "threads"));
}

static tensor *new_tensors(const pnn_tensor_info *const *infos, size_t count) {
    tensor *tensors = new_array(count, sizeof *tensors);
    for (size_t index = 0; index < count; index++) tensors[index].info = infos[index];
    return tensors;
}

static void free_tensors(tensor *tensors, size_t count) {
    for (size_t index = 0; index < count; index++) tensor_free(&tensors[index]);
    free(tensors);
}

static void deselect(session *self) {
    if (!self->entry) return;
    pnn_request_release(self->request);
    free_tensors(self->inputs, self->entry->input_count);
    free_tensors(self->outputs, self->entry->output_count);
}

bool session_select(session *self, size_t entry_index) {
    deselect(self);
    self->entry = pnn_network_entry(self->network, entry_index);
    self->inputs = new_tensors(self->entry->inputs, self->entry->input_count);
    self->outputs = new_tensors(self->entry->outputs, self->entry->output_count);
    pnn_request_options wanted = {.size = sizeof wanted, .entry = self->entry->name};
    return check(self, pnn_request_create(self->network, &wanted, &self->request, &self->error)) &&
           session_new_context(self, false);
}

bool session_new_context(session *self, bool profile) {
    pnn_context_release(self->context);
    self->plan = NULL;
    pnn_context_options wanted = {.size = sizeof wanted, .pool = self->pool, .profile = profile};
    return check(self, pnn_context_create(self->network, &wanted, &self->context, &self->error));
}

bool session_plan(session *self) {
    return check(self, pnn_context_plan(self->context, self->request, &self->plan, &self->error));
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
        if (!check(self, status)) return false;
    }
    if (!session_plan(self)) return false;
    const pnn_shape *shapes = pnn_request_report(self->request)->output_shapes;
    for (size_t index = 0; index < self->entry->output_count; index++) {
        if (!tensor_allocate(&self->outputs[index], &shapes[index])) return false;
        pnn_binding binding = binding_of(self->outputs, index);
        pnn_status status = pnn_request_bind_outputs(self->request, &binding, 1, &self->error);
        if (!check(self, status)) return false;
    }
    return true;
}

bool session_run(session *self) {
    return check(self, pnn_run(self->context, self->request, &self->error));
}

void session_close(session *self) {
    deselect(self);
    pnn_context_release(self->context);
    pnn_pool_release(self->pool);
    pnn_network_release(self->network);
    pnn_model_release(self->model);
    free(self->error.text);
}
