#include "shared_model.h"

#include <errno.h>
#include <gst/gst.h>
#include <sys/stat.h>

#include <pinnace/backend.h>

/* It is held while a model is prepared, so that a second element waits rather than do the same. */
static GMutex lock;
static GList *models;

static void destroy(shared_model *self) {
    for (size_t i = 0; self->labels && i < self->entry->output_count; i++)
        pnn_labels_release(self->labels[i]);
    g_free(self->labels);
    g_free((void *)self->input.mean);
    g_free((void *)self->input.deviation);
    pnn_network_release(self->network);
    g_free(self->key);
    g_free(self);
}

static pnn_status keep_metadata(shared_model *self, const pnn_model *model, pnn_error *error) {
    const pnn_entry_info *entry = self->entry = pnn_network_entry(self->network, 0);
    if (entry->input_count != 1)
        return pnn_fail(error, PNN_UNSUPPORTED, "the model has %zu inputs, and a frame fills one",
                        entry->input_count);
    const pnn_port_metadata *input = pnn_model_input_metadata(model, 0, entry->inputs[0]->name);
    self->input = (pnn_port_metadata){
        .mean_count = input->mean_count,
        .mean = g_memdup2(input->mean, input->mean_count * sizeof(float)),
        .deviation_count = input->deviation_count,
        .deviation = g_memdup2(input->deviation, input->deviation_count * sizeof(float))};
    self->labels = g_new0(pnn_labels *, entry->output_count);
    for (size_t i = 0; i < entry->output_count; i++)
        if (pnn_labels_of_output(model, 0, entry->outputs[i]->name, &self->labels[i], error))
            GST_WARNING("%s", error->text);
    return PNN_OK;
}

static shared_model *create(const char *path, const char *backends, const char *key,
                            pnn_error *error) {
    shared_model *self = g_new0(shared_model, 1);
    self->key = g_strdup(key);
    pnn_network_options options = {.size = sizeof options, .backends = backends};
    pnn_model *model = NULL;
    bool has_failed = pnn_model_load(path, NULL, &model, error) ||
                      pnn_network_prepare(model, &options, &self->network, error) ||
                      keep_metadata(self, model, error);
    pnn_model_release(model);
    if (has_failed) {
        destroy(self);
        return NULL;
    }
    models = g_list_prepend(models, self);
    return self;
}

static int compare_key(const void *model, const void *key) {
    return strcmp(((const shared_model *)model)->key, key);
}

shared_model *shared_model_acquire(const char *path, const char *backends, pnn_error *error) {
    struct stat file;
    if (stat(path, &file)) {
        (void)!pnn_fail(error, PNN_SYSTEM_ERROR, "cannot open %s: %s", path, g_strerror(errno));
        return NULL;
    }
    char *key =
        g_strdup_printf("%ju %ju %jd %jd.%ld %s", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino,
                        (intmax_t)file.st_size, (intmax_t)file.st_mtim.tv_sec, file.st_mtim.tv_nsec,
                        backends ? backends : "");
    g_mutex_lock(&lock);
    const GList *found = g_list_find_custom(models, key, compare_key);
    shared_model *self = found ? found->data : create(path, backends, key, error);
    if (self) self->users++;
    g_mutex_unlock(&lock);
    g_free(key);
    return self;
}

void shared_model_release(shared_model *self) {
    if (!self) return;
    g_mutex_lock(&lock);
    if (--self->users == 0) {
        models = g_list_remove(models, self);
        destroy(self);
    }
    g_mutex_unlock(&lock);
}
