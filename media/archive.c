/* Takes labels from the zip that is appended to a model. */
#include <stdlib.h>
#include <zip.h>

#include <pinnace/results.h>

#include "support.h"

/* A small zip can hold a file of any size. */
enum { LONGEST_FILE = 64 << 20 };

static pnn_status refuse_file(const char *name, const char *reason, pnn_error *error) {
    return FAIL(error, PNN_BAD_MODEL, "cannot read the model's labels, %s: %s", name, reason);
}

static pnn_status read_file(zip_file_t *file, size_t length, const char *name, pnn_labels **labels,
                            pnn_error *error) {
    char *text = malloc(length + 1), message[256];
    if (!text) return OUT_OF_MEMORY(error);
    /* Only a read that meets the end has the checksum compared. */
    bool is_whole = zip_fread(file, text, length) == (zip_int64_t)length &&
                    zip_fread(file, text + length, 1) == 0;
    pnn_status status =
        is_whole ? pnn_labels_create(text, length, labels, &(pnn_error){message, sizeof message, 0})
                 : PNN_BAD_MODEL;
    free(text);
    if (status == PNN_OK) return PNN_OK;
    if (status == PNN_OUT_OF_MEMORY) return OUT_OF_MEMORY(error);
    return refuse_file(name, is_whole ? message : "the file is damaged", error);
}

static pnn_status find_file(zip_t *zip, const char *name, pnn_labels **labels, pnn_error *error) {
    zip_stat_t about;
    zip_file_t *file = zip_stat(zip, name, 0, &about) == 0 ? zip_fopen(zip, name, 0) : NULL;
    if (!file) return refuse_file(name, zip_strerror(zip), error);
    pnn_status status = about.size > LONGEST_FILE
                            ? refuse_file(name, "the file is over 64 MiB", error)
                            : read_file(file, about.size, name, labels, error);
    zip_fclose(file);
    return status;
}

pnn_status pnn_labels_of_output(const pnn_model *model, size_t entry, const char *output,
                                pnn_labels **labels, pnn_error *error) {
    if (labels) *labels = NULL;
    const pnn_port_metadata *port = pnn_model_output_metadata(model, entry, output);
    if (!labels) return REFUSE(error, "`labels` is NULL");
    if (!port)
        return REFUSE(error, "entry point %zu has no output '%s'", entry, output ? output : "");
    if (!*port->label_file) return PNN_OK;
    const pnn_metadata *about = pnn_model_metadata(model);
    if (!about->archive) return refuse_file(port->label_file, "no zip is appended", error);
    zip_error_t problem;
    zip_error_init(&problem);
    zip_source_t *source =
        zip_source_buffer_create(about->archive, about->archive_length, 0, &problem);
    zip_t *zip = source ? zip_open_from_source(source, ZIP_RDONLY, &problem) : NULL;
    pnn_status status = zip ? find_file(zip, port->label_file, labels, error)
                            : refuse_file(port->label_file, zip_error_strerror(&problem), error);
    if (zip)
        zip_discard(zip);
    else
        zip_source_free(source);
    zip_error_fini(&problem);
    return status;
}
