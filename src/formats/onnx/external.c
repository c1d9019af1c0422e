/* Tensors that lie in files beside the model. A model names them, so it must not be able to reach
 * any others. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "formats/onnx/reading.h"

static void cut_to_folder(char *path) {
    char *slash = strrchr(path, '/');
    if (slash)
        slash[1] = '\0';
    else
        memcpy(path, "./", 3);
}

static bool lies_in(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (folder[length - 1] == '/' || path[length] == '/');
}

/* The real folder that a link points into, though what it points at may be a further link. */
static bool find_linked_folder(const char *link, char folder[PATH_MAX]) {
    char target[PATH_MAX];
    ssize_t length = readlink(link, target, sizeof target - 1);
    if (length <= 0) return false;
    target[length] = '\0';
    const char *slash = *target == '/' ? NULL : strrchr(link, '/');
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash + 1 - link) : 0, link, target) >=
        PATH_MAX)
        return false;
    cut_to_folder(path);
    return realpath(path, folder) != NULL;
}

/* In a Hugging Face cache, each of a repository's files is a link into one folder of blobs. A blob
 * may in turn be a link into a store that the whole cache shares, which has a marker. */
static bool lies_in_model_cache(const char *path, const char *model_path) {
    char blobs[PATH_MAX];
    if (!model_path || !find_linked_folder(model_path, blobs)) return false;
    if (lies_in(path, blobs) && !strchr(path + strlen(blobs) + 1, '/')) return true;
    char marker[PATH_MAX + 64];
    char store[PATH_MAX];
    (void)snprintf(marker, sizeof marker, "%s/../../blobs/.huggingface-shared-blobs", blobs);
    if (!realpath(marker, store) || strcmp(strrchr(store, '/'), strrchr(marker, '/')) != 0)
        return false;
    cut_to_folder(store);
    return lies_in(path, store);
}

static bool climbs(const char *location) {
    if (*location == '/') return true;
    for (const char *part = location; part; part = strchr(part, '/')) {
        part += *part == '/';
        if (strncmp(part, "..", 2) == 0 && (part[2] == '/' || part[2] == '\0')) return true;
    }
    return false;
}

static pnn_status resolve(const pnn_reader_options *options, const char *location,
                          char real[PATH_MAX], pnn_error *error) {
    const char *given = options->data_folder ? options->data_folder : options->model_path;
    if (!given)
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "a model in memory needs a `data_folder`");
    if (climbs(location)) return pnn_fail(error, PNN_BAD_MODEL, "it is outside the model's folder");
    char path[PATH_MAX + 3];
    char folder[PATH_MAX];
    (void)snprintf(path, PATH_MAX, "%s", given);
    if (!options->data_folder) cut_to_folder(path);
    if (!realpath(path, folder)) return pnn_fail_system(error, errno, "cannot open", path);
    if (snprintf(path, sizeof path, "%s/%s", folder, location) >= PATH_MAX)
        return pnn_fail(error, PNN_BAD_MODEL, "its path is too long");
    if (!realpath(path, real)) return pnn_fail_system(error, errno, "cannot open", path);
    if (lies_in(real, folder) || lies_in_model_cache(real, options->model_path)) return PNN_OK;
    return pnn_fail(error, PNN_BAD_MODEL, "it is a link out of the model's folder");
}

static pnn_proto open_data(pnn_onnx_reader *reader, pnn_proto location) {
    pnn_onnx_name *known = pnn_onnx_add(reader, &reader->data_files, location);
    if (!known || known->message.file)
        return known ? known->message : (pnn_proto){.file = &reader->file};
    char path[PATH_MAX];
    char text[512];
    pnn_error error = {text, sizeof text, 0};
    pnn_source source = {0};
    pnn_status status = resolve(&reader->options, pnn_onnx_string(reader, location), path, &error);
    if (status == PNN_OK) status = pnn_builder_open_file(reader->builder, path, &source, &error);
    if (status != PNN_OK)
        pnn_proto_fail(&reader->file, status, "external data '%.*s': %s", PNN_PROTO_TEXT(location),
                       text);
    known->message = (pnn_proto){&reader->file, source.data, status == PNN_OK ? source.length : 0};
    return known->message;
}

static uint64_t read_decimal(pnn_onnx_reader *reader, pnn_proto text) {
    const char *digits = pnn_onnx_string(reader, text);
    char *end;
    uint64_t number = strtoull(digits, &end, 10);
    if (*digits < '0' || *digits > '9' || *end)
        pnn_proto_fail(&reader->file, PNN_BAD_MODEL, "external data has '%s' for a number", digits);
    return number;
}

pnn_proto pnn_onnx_read_external(pnn_onnx_reader *reader, pnn_proto tensor) {
    pnn_proto location = {.file = &reader->file};
    uint64_t offset = 0;
    uint64_t length = UINT64_MAX;
    for (pnn_proto entry; pnn_proto_next_item(&tensor, TENSOR_EXTERNAL, &entry);) {
        pnn_proto key = pnn_proto_child(entry, ENTRY_KEY);
        pnn_proto value = pnn_proto_child(entry, ENTRY_VALUE);
        if (pnn_proto_is(key, "location")) location = value;
        if (pnn_proto_is(key, "offset")) offset = read_decimal(reader, value);
        if (pnn_proto_is(key, "length")) length = read_decimal(reader, value);
    }
    pnn_proto data = open_data(reader, location);
    if (offset > data.length || (length != UINT64_MAX && length > data.length - offset))
        pnn_proto_fail(&reader->file, PNN_BAD_MODEL,
                       "external data '%.*s' is truncated: it has %zu bytes",
                       PNN_PROTO_TEXT(location), data.length);
    if (reader->file.status != PNN_OK || !data.data) return (pnn_proto){.file = &reader->file};
    return (pnn_proto){data.file, data.data + offset,
                       length == UINT64_MAX ? data.length - offset : length};
}
