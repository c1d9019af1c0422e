#include "target.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <pinnace/results.h>

#include "support.h"

typedef struct axes {
    int height;   /* The width follows it. */
    int channels; /* -1 if there is no such axis. */
} axes;

static bool is_channel_count(int64_t size) { return size == 1 || size == 3; }

/* A dimension that the model fixes is a surer sign of channels than an open one's default. */
static bool find_axes(const pnn_shape *declared, const pnn_shape *shape, pnn_layout layout,
                      axes *found) {
    int rank = declared->rank, first = rank - 3, last = rank - 1;
    if (rank < 2 || rank > 4) return false;
    bool has_batch = declared->dims[0] == 1 || declared->dims[0] == PNN_OPEN;
    if (rank == 4 && !has_batch) return false;
    bool seems_first = rank > 2 && !is_channel_count(declared->dims[last]) &&
                       is_channel_count(declared->dims[first]);
    if (rank > 2 && (layout ? layout == PNN_CHANNELS_FIRST : seems_first))
        *found = (axes){first + 1, first};
    else if (rank > 2 && is_channel_count(shape->dims[last]))
        *found = (axes){first, last};
    else if (rank == 3 && has_batch)
        *found = (axes){1, -1};
    else
        return false;
    return found->channels < 0 || is_channel_count(shape->dims[found->channels]);
}

static pnn_status refuse_shape(const pnn_tensor_info *input, pnn_error *error) {
    char dims[PNN_MAX_RANK * 22] = "...";
    for (int axis = 0, length = 0; axis < input->shape.rank; axis++) {
        long long size = input->shape.dims[axis];
        const char *comma = axis ? "," : "";
        length += size < 0 ? sprintf(dims + length, "%s?", comma)
                           : sprintf(dims + length, "%s%lld", comma, size);
    }
    return REFUSE(error,
                  "input \"%s\" is [%s], not [1,height,width,1 or 3] or [1,1 or 3,height,width]",
                  input->name, input->shape.rank ? dims : "");
}

static pnn_status set_shape(pnn_converter_info *info, const pnn_frame *frame,
                            const pnn_tensor_info *input, pnn_layout layout, pnn_error *error) {
    const pnn_shape *declared = &input->shape;
    info->shape = input->default_shape ? *input->default_shape : *declared;
    axes at;
    if (!find_axes(declared, &info->shape, layout, &at)) return refuse_shape(input, error);
    int64_t *sides = &info->shape.dims[at.height];
    if (at.height > 0 && at.channels != 0) info->shape.dims[0] = 1;
    if (declared->dims[at.height] == PNN_OPEN) sides[0] = frame->height;
    if (declared->dims[at.height + 1] == PNN_OPEN) sides[1] = frame->width;
    if (sides[0] < 1 || sides[0] > PNN_MAX_FRAME_SIDE || sides[1] < 1 ||
        sides[1] > PNN_MAX_FRAME_SIDE)
        return REFUSE(error, "input \"%s\" is %lldx%lld, but a side must be from 1 to %d",
                      input->name, (long long)sides[1], (long long)sides[0], PNN_MAX_FRAME_SIDE);
    info->height = (int32_t)sides[0];
    info->width = (int32_t)sides[1];
    info->channels = at.channels < 0 ? 1 : (int32_t)info->shape.dims[at.channels];
    info->layout = at.channels > at.height ? PNN_CHANNELS_LAST : PNN_CHANNELS_FIRST;
    info->length = (size_t)pnn_shape_elements(&info->shape) * pnn_type_size(input->type);
    if (input->quantization.count > 1 && input->quantization.axis != at.channels)
        return REFUSE(error, "input \"%s\" has scales along an axis that is not the channels",
                      input->name);
    return PNN_OK;
}

typedef struct numbers {
    const char *noun;
    const float *values;
    size_t count;
    float otherwise;
} numbers;

static pnn_status spread(numbers given, int channels, float *values, pnn_error *error) {
    if (given.count && !given.values) return REFUSE(error, "the %s is NULL", given.noun);
    if (given.count > 1 && given.count != (size_t)channels)
        return REFUSE(error, "the %s has %zu values, but the input has %d channel%s", given.noun,
                      given.count, channels, channels == 1 ? "" : "s");
    for (int channel = 0; channel < channels; channel++) {
        values[channel] =
            given.count ? given.values[given.count > 1 ? channel : 0] : given.otherwise;
        if (!isfinite(values[channel])) return REFUSE(error, "the %s is not finite", given.noun);
    }
    return PNN_OK;
}

static bool is_float(pnn_type type) {
    return type == PNN_FLOAT16 || type == PNN_BFLOAT16 || type == PNN_FLOAT32 ||
           type == PNN_FLOAT64 || type == PNN_COMPLEX64;
}

static pnn_status fill_tables(pnn_target *target, const pnn_tensor_info *input,
                              const pnn_converter_options *options, pnn_error *error) {
    pnn_converter_info *info = &target->info;
    const pnn_quantization *quantization = &input->quantization;
    bool takes_pixels =
        target->element_size == 1 || (!is_float(input->type) && !quantization->count);
    info->is_real = !takes_pixels || options->mean_count || options->deviation_count;
    numbers mean = {"mean", options->mean, options->mean_count,
                    !info->is_real && input->type == PNN_INT8 ? 128 : 0};
    numbers deviation = {"deviation", options->deviation, options->deviation_count,
                         info->is_real ? 255 : 1};
    TRY(spread(mean, info->channels, info->mean, error));
    TRY(spread(deviation, info->channels, info->deviation, error));
    for (int channel = 0; channel < info->channels; channel++) {
        if (info->deviation[channel] <= 0) return REFUSE(error, "the deviation must be above zero");
        for (int pixel = 0; pixel < 256; pixel++) {
            double value = (pixel - (double)info->mean[channel]) / info->deviation[channel];
            size_t at = quantization->count > 1 ? (size_t)channel : 0;
            if (info->is_real && quantization->count)
                value = value / quantization->scales[at] + quantization->zero_points[at];
            pnn_element_write(input->type, target->tables[channel], (size_t)pixel, value);
        }
    }
    return PNN_OK;
}

/* The most that an 8-bit input's elements differ from the pixels. */
static int distance_from_pixels(const pnn_target *target, pnn_type type) {
    int most = type == PNN_UINT8 || type == PNN_INT8 ? 0 : 256;
    for (int channel = 0; most < 256 && channel < target->info.channels; channel++)
        for (int pixel = 0; pixel < 256; pixel++) {
            int stored = ((const uint8_t *)target->tables[channel])[pixel];
            int distance = abs((type == PNN_INT8 ? stored ^ 128 : stored) - pixel);
            if (distance > most) most = distance;
        }
    return most;
}

static pnn_status set_tables(pnn_target *target, const pnn_tensor_info *input,
                             const pnn_converter_options *options, pnn_error *error) {
    pnn_converter_options chosen = *options;
    if (options->metadata && !chosen.mean_count) {
        chosen.mean = options->metadata->mean;
        chosen.mean_count = options->metadata->mean_count;
    }
    if (options->metadata && !chosen.deviation_count) {
        chosen.deviation = options->metadata->deviation;
        chosen.deviation_count = options->metadata->deviation_count;
    }
    TRY(fill_tables(target, input, &chosen, error));
    /* Quantised models carry the figures of the float model that they came from. */
    bool is_rounding =
        !options->mean_count && !options->deviation_count && target->element_size == 1 &&
        (!input->quantization.count || distance_from_pixels(target, input->type) <= 1);
    return is_rounding ? fill_tables(target, input, options, error) : PNN_OK;
}

pnn_status pnn_target_set(pnn_target *target, const pnn_frame *frame, const pnn_tensor_info *input,
                          const pnn_converter_options *options, pnn_error *error) {
    pnn_converter_info *info = &target->info;
    target->element_size = pnn_type_size(input->type);
    if (!target->element_size || input->type == PNN_INT4)
        return REFUSE(error, "input \"%s\" has the type %s, which cannot hold a picture",
                      input->name, pnn_type_name(input->type));
    TRY(set_shape(info, frame, input, options->layout, error));
    TRY(set_tables(target, input, options, error));
    pnn_pixel_format own = info->channels == 1   ? PNN_PIXELS_GREY
                           : options->blue_first ? PNN_PIXELS_BGR
                                                 : PNN_PIXELS_RGB;
    info->is_identity = frame->format == own && frame->width == info->width &&
                        frame->height == info->height && info->shape.rank == 4 &&
                        info->layout == PNN_CHANNELS_LAST && input->type == PNN_UINT8 &&
                        distance_from_pixels(target, input->type) == 0;
    return PNN_OK;
}

static inline __attribute__((always_inline)) void look_up(const char *table, const uint8_t *from,
                                                          size_t step, char *to, size_t to_step,
                                                          int count, const size_t size) {
#pragma GCC unroll 4
    for (int i = 0; i < count; i++, from += step, to += to_step)
        memcpy(to, table + *from * size, size);
}

void pnn_target_write(const pnn_target *target, void *tensor, int x, int y, int count,
                      pnn_pixels pixels) {
    const pnn_converter_info *info = &target->info;
    size_t size = target->element_size, channels = (size_t)info->channels;
    bool is_planar = info->layout == PNN_CHANNELS_FIRST;
    size_t step = is_planar ? size : size * channels;
    char *first = (char *)tensor + ((size_t)y * (size_t)info->width + (size_t)x) * step;
    for (size_t channel = 0; channel < channels; channel++) {
        const char *table = (const char *)target->tables[channel];
        const uint8_t *from = pixels.channels[channel];
        char *to = first + channel * (is_planar ? info->length / channels : size);
        switch (size) {
        case 1: look_up(table, from, pixels.step, to, step, count, 1); break;
        case 2: look_up(table, from, pixels.step, to, step, count, 2); break;
        case 4: look_up(table, from, pixels.step, to, step, count, 4); break;
        default: look_up(table, from, pixels.step, to, step, count, 8); break;
        }
    }
}
