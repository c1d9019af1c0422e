/* Converts a frame a band of rows at a time: it resizes each component, changes their colours to
 * the input's, and looks up each pixel's element. */
#include <libyuv/convert_argb.h>
#include <libyuv/convert_from_argb.h>
#include <libyuv/planar_functions.h>
#include <libyuv/rotate.h>
#include <stdlib.h>

#include "frame.h"
#include "placement.h"
#include "resample.h"
#include "support.h"
#include "target.h"

struct pnn_converter {
    pnn_frame frame; /* Only its format and size count. */
    pnn_converter_options options;
    pnn_target target;
    int component_count; /* That are needed: a grey input takes only the Y of YUV. */
    /* By whether the samples are halved. */
    pnn_filter across[2];
    pnn_filter down[2];
    uint16_t *sums;
    uint8_t *rows;      /* Of a plane, resized in height, */
    uint8_t *lines;     /* and transposed; */
    uint8_t *results;   /* one component of that, resized in width, */
    uint8_t *planes[3]; /* and transposed again. */
    uint8_t *mixed;     /* One row of B, G, R and A. */
    _Alignas(max_align_t) char memory[];
};

/* With a NULL `memory`, it only measures. */
static void *take(char *memory, size_t *used, size_t bytes) {
    size_t start = *used;
    *used += (bytes + 63) / 64 * 64;
    return memory ? memory + start : NULL;
}

static pnn_filter take_filter(char *memory, size_t *used, int samples, int results) {
    struct pnn_taps *taps = take(memory, used, (size_t)results * sizeof *taps);
    return (pnn_filter){taps,
                        take(memory, used, pnn_most_weights(samples, results) * sizeof(uint16_t))};
}

static size_t lay_out(pnn_converter *self, char *memory) {
    const pnn_converter_info *info = &self->target.info;
    /* One more, for the chroma of an odd width. */
    size_t used = 0, row_bytes = pnn_frame_row_bytes(&self->frame, 0) + 1;
    for (int halved = 0; halved < 2; halved++) {
        self->across[halved] = take_filter(memory, &used, self->frame.width, info->width);
        self->down[halved] = take_filter(memory, &used, self->frame.height, info->height);
    }
    self->sums = take(memory, &used, row_bytes * sizeof *self->sums);
    self->rows = take(memory, &used, row_bytes * BAND_ROWS);
    self->lines = take(memory, &used, row_bytes * BAND_ROWS);
    self->results = take(memory, &used, (size_t)info->width * BAND_ROWS);
    for (int i = 0; i < 3; i++)
        self->planes[i] = take(memory, &used, (size_t)info->width * BAND_ROWS);
    self->mixed = take(memory, &used, (size_t)info->width * 4);
    return used;
}

pnn_status pnn_converter_create(const pnn_frame *frame, const pnn_tensor_info *input,
                                const pnn_converter_options *options, pnn_converter **converter,
                                pnn_error *error) {
    if (converter) *converter = NULL;
    if (!input || !converter) return REFUSE(error, "`input` or `converter` is NULL");
    pnn_converter draft = {0};
    pnn_tensor_info info;
    TRY(pnn_frame_read(frame, &draft.frame, error));
    TRY(pnn_read_sized(&info, sizeof info, input, "pnn_tensor_info", error));
    TRY(pnn_read_sized(&draft.options, sizeof draft.options, options, "pnn_converter_options",
                       error));
    if (!info.name) info.name = "";
    if ((unsigned)draft.options.fit > PNN_FIT_LETTERBOX_CORNER)
        return REFUSE(error, "%d is not a fit", (int)draft.options.fit);
    if ((unsigned)draft.options.layout > PNN_CHANNELS_FIRST)
        return REFUSE(error, "%d is not a layout", (int)draft.options.layout);
    TRY(pnn_target_set(&draft.target, &draft.frame, &info, &draft.options, error));
    const pnn_pixel_layout *layout = pnn_pixel_layout_of(draft.frame.format);
    draft.component_count =
        layout->is_yuv && draft.target.info.channels == 1 ? 1 : layout->component_count;
    size_t bytes = lay_out(&draft, NULL);
    pnn_converter *made = malloc(sizeof *made + bytes);
    if (!made) return OUT_OF_MEMORY(error);
    *made = draft;
    /* This has its pages there before the first frame. */
    explicit_bzero(made->memory, bytes);
    lay_out(made, made->memory);
    *converter = made;
    return PNN_OK;
}

void pnn_converter_release(pnn_converter *converter) { free(converter); }

const pnn_converter_info *pnn_converter_describe(const pnn_converter *converter) {
    return converter ? &converter->target.info : NULL;
}

/* One frame's conversion. The picture takes `width` by `height` pixels of the input. */
typedef struct job {
    pnn_converter *converter;
    const pnn_frame *frame;
    const pnn_pixel_layout *layout;
    int left, top, width, height;
} job;

static void set_filters(const job *work, pnn_box box) {
    const pnn_converter *self = work->converter;
    for (int halved = 0; halved <= (work->layout->is_yuv && self->component_count > 1); halved++) {
        double scale = halved ? 0.5 : 1;
        pnn_filter_set(&self->across[halved], pnn_halved(work->frame->width, halved),
                       box.left * scale, box.right * scale, work->width);
        pnn_filter_set(&self->down[halved], pnn_halved(work->frame->height, halved),
                       box.top * scale, box.bottom * scale, work->height);
    }
}

/* The bytes of a plane's rows that any result reads. */
static void find_span(const job *work, int plane, size_t *start, size_t *end) {
    *start = SIZE_MAX;
    *end = 0;
    for (int i = 0; i < work->converter->component_count; i++) {
        const pnn_component *component = &work->layout->components[i];
        if (component->plane != plane) continue;
        const struct pnn_taps *taps = work->converter->across[component->halves_width].taps;
        int last = taps[work->width - 1].first + taps[work->width - 1].count - 1;
        size_t from = (size_t)taps->first * (size_t)component->step + (size_t)component->offset;
        size_t to = (size_t)last * (size_t)component->step + (size_t)component->offset + 1;
        if (from < *start) *start = from;
        if (to > *end) *end = to;
    }
}

static void resize_plane(const job *work, int plane, int first_row, int row_count) {
    pnn_converter *self = work->converter;
    size_t start, end;
    find_span(work, plane, &start, &end);
    if (!end) return;
    int length = (int)(end - start);
    pnn_resample_rows(self->down[plane ? work->layout->halves_height : 0].taps + first_row,
                      row_count, (const uint8_t *)work->frame->planes[plane] + start,
                      work->frame->strides[plane], (size_t)length, self->sums, self->rows);
    TransposePlane(self->rows, length, self->lines, BAND_ROWS, length, BAND_ROWS);
    for (int i = 0; i < self->component_count; i++) {
        const pnn_component *component = &work->layout->components[i];
        if (component->plane != plane) continue;
        pnn_resample_lines(self->across[component->halves_width].taps, work->width, self->lines,
                           (component->offset - (ptrdiff_t)start) * BAND_ROWS,
                           (size_t)component->step * BAND_ROWS, self->results);
        /* libyuv's matrices for the limited range cap a coefficient, which dulls blues. */
        if (work->frame->range == PNN_RANGE_LIMITED)
            pnn_expand_range(self->results, (size_t)work->width * BAND_ROWS,
                             work->layout->is_yuv && i > 0);
        TransposePlane(self->results, BAND_ROWS, self->planes[i], work->width, BAND_ROWS,
                       work->width);
    }
}

/* One row of the band, in the input's colours. */
static pnn_pixels recolor(const job *work, int row) {
    static const struct YuvConstants *const matrices[] = {[PNN_MATRIX_BT601] = &kYuvJPEGConstants,
                                                          [PNN_MATRIX_BT709] = &kYuvF709Constants,
                                                          [PNN_MATRIX_BT2020] =
                                                              &kYuvV2020Constants};
    const pnn_converter *self = work->converter;
    size_t start = (size_t)row * (size_t)work->width;
    uint8_t *first = self->planes[0] + start, *second = self->planes[1] + start,
            *third = self->planes[2] + start, *mixed = self->mixed;
    if (self->component_count == 1) return (pnn_pixels){{first, first, first}, 1};
    if (self->target.info.channels == 1) {
        MergeRGBPlane(first, 0, second, 0, third, 0, mixed, 0, work->width, 1);
        RAWToJ400(mixed, 0, first, 0, work->width, 1);
        return (pnn_pixels){{first, first, first}, 1};
    }
    pnn_pixels pixels = {{first, second, third}, 1};
    if (work->layout->is_yuv) {
        I444ToARGBMatrix(first, 0, second, 0, third, 0, mixed, 0, matrices[work->frame->matrix],
                         work->width, 1);
        pixels = (pnn_pixels){{mixed + 2, mixed + 1, mixed}, 4};
    }
    if (!self->options.blue_first) return pixels;
    return (pnn_pixels){{pixels.channels[2], pixels.channels[1], pixels.channels[0]}, pixels.step};
}

static void write_bars(const job *work, void *tensor) {
    const pnn_target *target = &work->converter->target;
    const uint8_t *padding = &work->converter->options.padding;
    pnn_pixels bar = {{padding, padding, padding}, 0};
    int width = target->info.width, right = work->left + work->width;
    for (int y = 0; y < target->info.height; y++) {
        bool has_picture = y >= work->top && y < work->top + work->height;
        pnn_target_write(target, tensor, 0, y, has_picture ? work->left : width, bar);
        if (has_picture && right < width)
            pnn_target_write(target, tensor, right, y, width - right, bar);
    }
}

static void write_picture(const job *work, void *tensor) {
    for (int first = 0; first < work->height; first += BAND_ROWS) {
        int count = work->height - first < BAND_ROWS ? work->height - first : BAND_ROWS;
        for (int plane = 0; plane < work->layout->plane_count; plane++)
            resize_plane(work, plane, first, count);
        for (int row = 0; row < count; row++)
            pnn_target_write(&work->converter->target, tensor, work->left, work->top + first + row,
                             work->width, recolor(work, row));
    }
}

static pnn_status check_frame(const pnn_converter *self, const pnn_frame *frame, pnn_box region,
                              pnn_error *error) {
    const pnn_frame *own = &self->frame;
    if (frame->format != own->format || frame->width != own->width || frame->height != own->height)
        return REFUSE(error, "the frame is %dx%d %s, but the converter was made for %dx%d %s",
                      frame->width, frame->height, pnn_pixel_layout_of(frame->format)->name,
                      own->width, own->height, pnn_pixel_layout_of(own->format)->name);
    if (region.left >= 0 && region.left < region.right && region.right <= (float)frame->width &&
        region.top >= 0 && region.top < region.bottom && region.bottom <= (float)frame->height)
        return PNN_OK;
    return REFUSE(error, "the region from (%g, %g) to (%g, %g) is empty, or leaves the %dx%d frame",
                  region.left, region.top, region.right, region.bottom, frame->width,
                  frame->height);
}

pnn_status pnn_convert(pnn_converter *converter, const pnn_frame *frame, const pnn_box *region,
                       void *tensor, size_t length, pnn_placement *placement, pnn_error *error) {
    if (!converter || !tensor) return REFUSE(error, "`converter` or `tensor` is NULL");
    const pnn_converter_info *info = &converter->target.info;
    if (length < info->length)
        return REFUSE(error, "the tensor has %zu bytes, and needs %zu", length, info->length);
    pnn_frame whole;
    TRY(pnn_frame_read(frame, &whole, error));
    pnn_box box = region ? *region : (pnn_box){0, 0, (float)whole.width, (float)whole.height};
    TRY(check_frame(converter, &whole, box, error));
    TRY(pnn_frame_find_planes(&whole, error));

    pnn_placement placed = pnn_place_region(box, info->width, info->height, converter->options.fit);
    pnn_box to = placed.in_input;
    job work = {converter,
                &whole,
                pnn_pixel_layout_of(whole.format),
                (int)to.left,
                (int)to.top,
                (int)(to.right - to.left),
                (int)(to.bottom - to.top)};
    set_filters(&work, placed.in_frame);
    write_bars(&work, tensor);
    write_picture(&work, tensor);
    if (placement) *placement = placed;
    return PNN_OK;
}
