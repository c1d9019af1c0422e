#include "expected.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "npy.h"
#include "saving.h"

struct expectation {
    char *stem; /* NULL once it is taken. */
    char *path; /* If it is in a file; otherwise the rest is set. */
    pnn_type type;
    pnn_shape shape;
    void *data;
};

static void forget(struct expectation *item) {
    free(item->stem);
    free(item->path);
    free(item->data);
    *item = (struct expectation){0};
}

void expected_free(expected *self) {
    for (size_t index = 0; index < self->count; index++) forget(&self->items[index]);
    free(self->items);
}

static struct expectation *add(expected *self, const char *name) {
    if (self->count == self->capacity) {
        self->capacity = 2 * self->capacity + 16;
        self->items = must(reallocarray(self->items, self->capacity, sizeof *self->items));
    }
    self->items[self->count] = (struct expectation){.stem = saving_stem(name)};
    return &self->items[self->count++];
}

void expected_keep(void *user, const pnn_node_info *node, const pnn_tensor_info *info,
                   const void *data) {
    (void)node;
    struct expectation *item = add(user, info->name);
    size_t length = (size_t)shape_bytes(&info->shape, info->type);
    item->type = info->type;
    item->shape = info->shape;
    item->data = new_array(length, 1);
    if (length) memcpy(item->data, data, length);
}

bool expected_list_folder(expected *self, const char *folder) {
    static const char dumped[] = "000000-tensor-";
    path_list names;
    if (!list_files(folder, &names)) return false;
    for (size_t index = 0; index < names.count; index++) {
        char *name = names.items[index], *dot = strrchr(name, '.');
        if (!dot || strcmp(dot, ".npy") != 0) continue;
        char *path = join_path(folder, name);
        *dot = '\0';
        char *dash =
            strncmp(name, dumped, strlen(dumped)) == 0 ? strchr(name + strlen(dumped), '-') : NULL;
        add(self, dash ? dash + 1 : name)->path = path;
    }
    path_list_free(&names);
    return true;
}

static bool read_array(const char *path, const char *noun, tensor *array) {
    file_contents file;
    bool done = read_file(path, &file) && npy_read(&file, noun, array);
    free(file.bytes);
    return done;
}

static bool fetch(const struct expectation *item, tensor *wanted) {
    if (item->path) return read_array(item->path, "tensor", wanted);
    if (item->type != wanted->info->type || !shape_fits(&item->shape, &wanted->info->shape) ||
        !tensor_allocate(wanted, &item->shape)) {
        return false;
    }
    memcpy(wanted->data, item->data, wanted->length);
    return true;
}

bool expected_take(expected *self, const pnn_tensor_info *info, tensor *wanted) {
    *wanted = (tensor){.info = info};
    while (self->first_unused < self->count && !self->items[self->first_unused].stem) {
        self->first_unused++;
    }
    char *stem = saving_stem(info->name);
    struct expectation *item = NULL;
    for (size_t index = self->first_unused; !item && index < self->count; index++) {
        const char *other = self->items[index].stem;
        if (other && strcmp(other, stem) == 0) item = &self->items[index];
    }
    free(stem);
    if (!item) return false;
    hold_complaints();
    bool fits = fetch(item, wanted);
    free(take_complaint());
    forget(item);
    return fits;
}

/* NULL if there is none. */
static char *find_dump(const path_list *names, const char *folder, size_t output) {
    char *start = format("000000-output-%zu-", output), *path = NULL;
    for (size_t index = 0; !path && index < names->count; index++) {
        const char *name = names->items[index];
        if (strncmp(name, start, strlen(start)) == 0) path = join_path(folder, name);
    }
    free(start);
    return path;
}

bool expected_read_outputs(const pnn_entry_info *entry, const char *folder, tensor *outputs) {
    path_list names;
    if (!list_files(folder, &names)) return false;
    path_list paths = saving_paths(entry, folder);
    bool done = true;
    for (size_t index = 0; done && index < entry->output_count; index++) {
        char *dump = access(paths.items[index], F_OK) ? find_dump(&names, folder, index) : NULL;
        done = read_array(dump ? dump : paths.items[index], "output", &outputs[index]);
        free(dump);
    }
    path_list_free(&paths);
    path_list_free(&names);
    return done;
}
