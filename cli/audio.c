#include "audio.h"

#include <math.h>
#include <sndfile.h>
#include <stdlib.h>
#include <string.h>

bool has_audio_extension(const char *path) {
    return has_extension(path, (const char *[]){".wav", ".flac", ".ogg", ".opus", ".mp3", ".aif",
                                                ".aiff", ".au", ".caf", NULL});
}

/* The file may have been a pipe, so libsndfile reads the bytes that are already here. */
static sf_count_t seek_in(sf_count_t offset, int whence, void *stream) {
    return fseeko(stream, offset, whence) ? -1 : ftello(stream);
}

static sf_count_t position_in(void *stream) { return ftello(stream); }

static sf_count_t length_of(void *stream) {
    sf_count_t position = position_in(stream), length = seek_in(0, SEEK_END, stream);
    seek_in(position, SEEK_SET, stream);
    return length;
}

static sf_count_t read_from(void *to, sf_count_t count, void *stream) {
    return (sf_count_t)fread(to, 1, (size_t)count, stream);
}

typedef struct decoder {
    FILE *stream;
    SNDFILE *sound; /* NULL if the file is not audio. */
    SF_INFO info;
} decoder;

static decoder decoder_open(const file_contents *file) {
    static SF_VIRTUAL_IO access = {length_of, seek_in, read_from, NULL, position_in};
    decoder self = {.stream = must(fmemopen(file->bytes, file->length, "r"))};
    self.sound = sf_open_virtual(&access, SFM_READ, &self.info, self.stream);
    return self;
}

static void decoder_close(decoder *self) {
    if (self->sound) sf_close(self->sound);
    fclose(self->stream);
}

bool looks_like_audio(const file_contents *file) {
    decoder source = decoder_open(file);
    bool is_audio = source.sound != NULL;
    decoder_close(&source);
    return is_audio;
}

/* A header's count of frames may be wrong, or unknown, so the memory grows as they come. */
static bool mix_to_mono(const char *path, decoder *source, recording *sound) {
    enum { BLOCK = 4096 };
    size_t channels = (size_t)source->info.channels, capacity = 0;
    float *block = new_array(BLOCK * channels, sizeof *block);
    bool has_room = true;
    for (sf_count_t count; (count = sf_readf_float(source->sound, block, BLOCK)) > 0;) {
        if (sound->count + BLOCK > capacity) {
            capacity = 2 * capacity + BLOCK;
            float *larger = reallocarray(sound->samples, capacity, sizeof *larger);
            has_room = larger != NULL;
            if (!has_room) break;
            sound->samples = larger;
        }
        for (const float *frame = block; frame < block + (size_t)count * channels;) {
            float sum = 0;
            for (size_t channel = 0; channel < channels; channel++) sum += *frame++;
            sound->samples[sound->count++] = sum / (float)channels;
        }
    }
    free(block);
    if (!has_room) return fail("%s: no memory for the audio", path);
    if (sf_error(source->sound)) {
        return fail("%s: cannot decode the audio (%s)", path, sf_strerror(source->sound));
    }
    return sound->count || fail("%s has no samples", path);
}

static bool check_rate(const session *work, const char *path, const tensor *input, int rate) {
    size_t wanted = work->options->sample_rate;
    if (!wanted) wanted = session_input_metadata(work, input)->sample_rate;
    return !wanted || wanted == (size_t)rate ||
           fail("%s is sampled at %d Hz, but the model takes %zu Hz; resample it, as with "
                "\"sox IN -r %zu OUT.wav\"",
                path, rate, wanted, wanted);
}

/* The samples lie along the one dimension that is over 1, or else along the last open one. */
static bool allocate_window(const char *path, const recording *sound) {
    const pnn_tensor_info *info = sound->input->info;
    pnn_shape shape = info->shape.rank == PNN_OPEN ? (pnn_shape){1, {PNN_OPEN}} : info->shape;
    int64_t *open = NULL;
    int long_axes = 0;
    for (int32_t axis = 0; axis < shape.rank; axis++) {
        if (shape.dims[axis] == PNN_OPEN) *(open = &shape.dims[axis]) = 1;
        long_axes += shape.dims[axis] != 1;
    }
    bool takes_samples =
        type_is_float(info->type) || info->quantization.count || info->type == PNN_INT16;
    if (!takes_samples || long_axes > 1 || (!long_axes && !open) || !pnn_shape_elements(&shape)) {
        return fail("%s is audio, but input \"%s\" is %s%s, not one row of samples", path,
                    info->name, pnn_type_name(info->type), shape_text(&info->shape).text);
    }
    if (!long_axes) *open = (int64_t)sound->count;
    return tensor_allocate(sound->input, &shape);
}

size_t audio_window_count(const recording *sound) {
    size_t window = sound->input->count, rest = sound->count > window ? sound->count - window : 0;
    size_t to_cover = 1 + (rest + sound->hop - 1) / sound->hop;
    size_t not_empty = (sound->count + sound->hop - 1) / sound->hop;
    return to_cover < not_empty ? to_cover : not_empty;
}

void audio_fill_window(const recording *sound, size_t window) {
    const pnn_tensor_info *info = sound->input->info;
    double scale = type_is_float(info->type) ? 1 : 32768, zero = 0;
    if (info->quantization.count) {
        scale = 1.0 / info->quantization.scales[0];
        zero = info->quantization.zero_points[0];
    }
    for (size_t index = 0, at = window * sound->hop; index < sound->input->count; index++, at++) {
        tensor_set_stored(sound->input, index,
                          (at < sound->count ? sound->samples[at] * scale : 0) + zero);
    }
}

static void describe(const recording *sound, int channels, cJSON *object) {
    cJSON_AddNumberToObject(object, "sample_rate", sound->rate);
    cJSON_AddNumberToObject(object, "channels", channels);
    cJSON_AddNumberToObject(object, "seconds", (double)sound->count / sound->rate);
    cJSON_AddNumberToObject(object, "window", (double)sound->input->count / sound->rate);
    cJSON_AddNumberToObject(object, "hop", (double)sound->hop / sound->rate);
}

bool audio_read(session *work, const file_contents *file, tensor *input, cJSON *description) {
    recording *sound = &work->sound;
    if (sound->input) return fail("%s: only one input can be audio", file->path);
    decoder source = decoder_open(file);
    *sound = (recording){.input = input, .rate = source.info.samplerate};
    bool done = source.sound
                    ? check_rate(work, file->path, input, sound->rate) &&
                          mix_to_mono(file->path, &source, sound) &&
                          allocate_window(file->path, sound)
                    : fail("%s: cannot decode the audio (%s)", file->path, sf_strerror(NULL));
    decoder_close(&source);
    if (!done) return false;
    double hop = work->options->hop;
    sound->hop = hop > 0 ? (size_t)fmax(round(hop * sound->rate), 1) : input->count;
    audio_fill_window(sound, 0);
    describe(sound, source.info.channels, cJSON_AddObjectToObject(description, "audio"));
    return true;
}

void audio_print(const cJSON *description) {
    say_field("", "%.4g s at %.0f Hz%s, in windows of %.4g s every %.4g s (see --hop)",
              json_number(description, "seconds"), json_number(description, "sample_rate"),
              json_number(description, "channels") > 1 ? ", mixed to mono" : "",
              json_number(description, "window"), json_number(description, "hop"));
}
