#include "saving.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_STEM = 100 };

char *saving_stem(const char *name) {
    char *stem = format("%.*s", LONGEST_STEM, name);
    for (char *at = stem; *at; at++) {
        bool is_inner_mark = at != stem && (*at == '.' || *at == '-');
        if (!isalnum((unsigned char)*at) && !is_inner_mark) *at = '_';
    }
    return stem;
}

/* Some file systems ignore case. */
static bool is_taken(const char *path, const path_list *paths) {
    for (size_t index = 0; index < paths->count; index++) {
        if (strcasecmp(path, paths->items[index]) == 0) return true;
    }
    return false;
}

path_list saving_paths(const pnn_entry_info *entry, const char *folder) {
    path_list paths = {0};
    for (size_t index = 0; index < entry->output_count; index++) {
        const char *name = entry->outputs[index]->name;
        char *stem = saving_stem(*name ? name : "output"), *start = join_path(folder, stem);
        char *path = format("%s.npy", start);
        for (size_t copy = 2; is_taken(path, &paths); copy++) {
            free(path);
            path = format("%s-%zu.npy", start, copy);
        }
        path_list_add(&paths, path);
        free(start);
        free(stem);
    }
    return paths;
}

bool saving_write(session *work, const tensor *outputs, const char *folder, cJSON *report) {
    path_list paths = saving_paths(work->entry, folder);
    bool written = make_folder(folder);
    cJSON *item = json_first(report, "outputs");
    for (size_t index = 0; written && index < paths.count; index++, item = item->next) {
        const tensor *output = &outputs[index];
        json_add_text(item, "file", paths.items[index]);
        written = session_check(work, pnn_write_npy(paths.items[index], output->info->type,
                                                    &output->shape, output->data, &work->error));
    }
    path_list_free(&paths);
    return written;
}
