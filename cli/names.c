#include "names.h"

#include <stdlib.h>

static bool read_given(session *work, const char *path) {
    file_contents file;
    if (!read_file(path, &file)) return false;
    pnn_status status = pnn_labels_create(file.bytes, file.length, work->labels, &work->error);
    free(file.bytes);
    return status == PNN_OK || fail("%s: %s", path, work->error.text);
}

bool names_read(session *work) {
    work->labels = new_array(work->entry->output_count, sizeof(pnn_labels *));
    work->label_count = work->options->labels ? 1 : work->entry->output_count;
    if (work->options->labels) return read_given(work, work->options->labels);
    for (size_t index = 0; index < work->label_count; index++) {
        if (pnn_labels_of_output(work->model, work->entry_index, work->entry->outputs[index]->name,
                                 &work->labels[index], &work->error) != PNN_OK) {
            remark("warning: %s", work->error.text);
        }
    }
    return true;
}

cJSON *names_append(cJSON *array, const pnn_labels *labels, size_t class_count, size_t index) {
    cJSON *item = json_append(array);
    json_add_count(item, "index", index);
    json_add_text(item, "label", pnn_labels_name(labels, class_count, index));
    return item;
}

char *names_text(const cJSON *item) {
    const char *label = json_text(item, "label");
    return label ? format("%s", label) : format("class %.0f", json_number(item, "index"));
}
