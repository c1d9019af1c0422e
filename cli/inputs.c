#include "inputs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "audio.h"
#include "image.h"
#include "npy.h"
#include "numbers.h"
#include "shapes.h"

/* The index of the input that NAME=FILE names, or the number of inputs. Both parts may hold "=",
 * so the longest name that matches wins. */
static size_t find_named_input(const pnn_entry_info *entry, const char *argument) {
    size_t found = entry->input_count, longest = 0;
    for (size_t index = 0; index < entry->input_count; index++) {
        const char *name = entry->inputs[index]->name;
        size_t length = strlen(name);
        if (length > longest && strncmp(argument, name, length) == 0 && argument[length] == '=') {
            found = index;
            longest = length;
        }
    }
    return found;
}

/* Files without a name go, in order, to the inputs that no argument names. */
static bool assign_paths(const pnn_entry_info *entry, const text_list *arguments,
                         const char **paths) {
    size_t count = entry->input_count;
    for (size_t index = 0; index < arguments->count; index++) {
        size_t named = find_named_input(entry, arguments->items[index]);
        if (named == count) continue;
        const char *name = entry->inputs[named]->name;
        if (paths[named]) return fail("input \"%s\" is given twice", name);
        paths[named] = arguments->items[index] + strlen(name) + 1;
    }
    for (size_t index = 0, next = 0; index < arguments->count; index++) {
        const char *argument = arguments->items[index];
        if (find_named_input(entry, argument) != count) continue;
        if (strchr(argument, '=') && access(argument, F_OK)) {
            return fail("%s is not a file, and the model has no input \"%.*s\"; pinnace inspect "
                        "lists them",
                        argument, (int)strcspn(argument, "="), argument);
        }
        while (next < count && paths[next]) next++;
        if (next == count) {
            return fail("--input %s is one too many: the model has %zu", argument, count);
        }
        paths[next] = argument;
    }
    return true;
}

static bool has_default_length(const file_contents *file, const pnn_tensor_info *info) {
    return shape_bytes(info->default_shape, info->type) == (int64_t)file->length;
}

/* The length sets the input's open dimension, if it has just one. */
static bool read_raw(const file_contents *file, tensor *input) {
    const pnn_tensor_info *info = input->info;
    pnn_shape shape = *info->default_shape;
    int64_t *open = NULL;
    size_t open_count = 0;
    for (int32_t axis = 0; axis < info->shape.rank; axis++) {
        if (info->shape.dims[axis] != PNN_OPEN) continue;
        open = &shape.dims[axis];
        open_count++;
    }
    if (open_count == 1) *open = 1;
    int64_t unit = shape_bytes(&shape, info->type), length = (int64_t)file->length;
    if (open_count == 1 && unit > 0 && length > unit) *open = length / unit;
    if (shape_bytes(&shape, info->type) != length) {
        return fail(
            "%s is not a picture, audio or a .npy file, and has %zu bytes where input \"%s\", "
            "%s%s, takes %s%" PRId64,
            file->path, file->length, info->name, pnn_type_name(info->type),
            shape_text(&info->shape).text, open_count == 1 ? "a multiple of " : "", unit);
    }
    if (!tensor_allocate(input, &shape)) return false;
    memcpy(input->data, file->bytes, file->length);
    return true;
}

static bool read_contents(session *work, const file_contents *file, tensor *input,
                          cJSON *description) {
    const char *path = file->path;
    if (is_npy(file)) return npy_read(file, "input", input);
    if (has_picture_extension(path)) return image_read(work, file, input, description);
    if (has_audio_extension(path)) return audio_read(work, file, input, description);
    if (has_numbers_extension(path)) return numbers_read_file(file, input);
    /* Raw bytes can resemble a header by chance, so the right length counts for more. */
    bool is_raw = has_extension(path, (const char *[]){".raw", ".bin", NULL}) ||
                  has_default_length(file, input->info);
    if (!is_raw && looks_like_picture(file)) return image_read(work, file, input, description);
    if (!is_raw && looks_like_audio(file)) return audio_read(work, file, input, description);
    return read_raw(file, input);
}

static bool read_input(session *work, const char *path, tensor *input, cJSON *description) {
    if (numbers_count(path) && access(path, F_OK)) return numbers_read(path, input);
    file_contents file;
    bool done = read_file(path, &file) && read_contents(work, &file, input, description);
    free(file.bytes);
    return done;
}

/* As the first input that has a size for a dimension of this name. */
static int64_t size_of_dimension(const session *work, const char *name, int64_t otherwise) {
    for (size_t index = 0; name && index < work->entry->input_count; index++) {
        const tensor *input = &work->inputs[index];
        for (int32_t axis = 0; axis < input->info->shape.rank; axis++) {
            const char *other = dimension_name(input->info, axis);
            int64_t size = (input->data ? &input->shape : &input->info->shape)->dims[axis];
            if (other && size != PNN_OPEN && strcmp(other, name) == 0) return size;
        }
    }
    return otherwise;
}

/* Floats lie in -1 to 1 and quantised values cover their type. Other integers may be indexes, so
 * they are 0 or 1. */
static bool make_random(const session *work, tensor *input, unsigned short seed[3]) {
    const pnn_tensor_info *info = input->info;
    pnn_shape shape = *info->default_shape;
    for (int32_t axis = 0; axis < info->shape.rank; axis++) {
        if (info->shape.dims[axis] != PNN_OPEN) continue;
        shape.dims[axis] = size_of_dimension(work, dimension_name(info, axis), shape.dims[axis]);
    }
    if (!tensor_allocate(input, &shape)) return false;
    bool is_float = type_is_float(info->type);
    bool is_sample = info->quantization.count || info->type == PNN_INT8 || info->type == PNN_UINT8;
    if (is_sample && !is_float) {
        uint8_t *bytes = input->data;
        for (size_t at = 0; at < input->length; at++) bytes[at] = (uint8_t)(erand48(seed) * 256);
        return true;
    }
    for (size_t index = 0; index < input->count; index++) {
        tensor_set_stored(input, index, is_float ? 2 * erand48(seed) - 1 : erand48(seed));
    }
    return true;
}

static bool check_flags(const session *work) {
    const options *chosen = work->options;
    if (work->folder) return true;
    if (!work->shown.input && (chosen->mean.count || chosen->deviation.count)) {
        return fail("--mean and --std need a picture among the inputs");
    }
    return work->sound.input || !(chosen->hop > 0 || chosen->sample_rate) ||
           fail("--hop and --sample-rate need audio among the inputs");
}

static bool fill_inputs(session *work, const char **paths, input_rule rule, cJSON *inputs) {
    for (size_t index = 0; index < work->entry->input_count; index++) {
        tensor *input = &work->inputs[index];
        const pnn_tensor_info *info = input->info;
        const char *path = paths[index];
        if (!path && rule != MISSING_IS_RANDOM) {
            return fail("input \"%s\", %s%s, needs a file; give it with --input", info->name,
                        pnn_type_name(info->type), shape_text(&info->shape).text);
        }
        cJSON *description = json_append_tensor(inputs, info);
        json_add_text(description, "file", path);
        if (rule == FOLDER_IS_ALLOWED && is_folder(path)) {
            if (work->folder)
                return fail("%s and %s are both folders; give one", work->folder, path);
            work->folder = path;
            work->folder_input = input;
        } else if (path && !read_input(work, path, input, description)) {
            return false;
        }
    }
    unsigned short seed[3] = {1, 2, 3};
    tensor *input = work->inputs;
    for (cJSON *item = inputs->child; item; item = item->next, input++) {
        if (rule == MISSING_IS_RANDOM && !input->data && !make_random(work, input, seed))
            return false;
        json_set_shape(item, &input->shape);
    }
    return check_flags(work);
}

bool inputs_read(session *work, input_rule rule, cJSON *report) {
    const char **paths = new_array(work->entry->input_count, sizeof *paths);
    bool done = assign_paths(work->entry, &work->options->inputs, paths) &&
                fill_inputs(work, paths, rule, cJSON_AddArrayToObject(report, "inputs"));
    free(paths);
    return done;
}

bool inputs_read_from_folder(session *work, const char *path, cJSON *report) {
    tensor *input = work->folder_input;
    session_forget_source(work, input);
    cJSON *description = json_append_tensor(cJSON_AddArrayToObject(report, "inputs"), input->info);
    if (!read_input(work, path, input, description)) return false;
    json_set_shape(description, &input->shape);
    return true;
}

void inputs_print(const cJSON *report) {
    for (cJSON *input = json_first(report, "inputs"); input; input = input->next) {
        const char *path = json_text(input, "file");
        say_field("input", "%s: %s%s from %s", json_text(input, "name"), json_text(input, "type"),
                  json_shape_text(input).text, path ? path : "seeded random numbers");
        if (json_item(input, "picture")) image_print(json_item(input, "picture"));
        if (json_item(input, "audio")) audio_print(json_item(input, "audio"));
    }
}
