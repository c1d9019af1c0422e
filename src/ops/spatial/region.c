/* Pooling boxes of an image to one size. A box is left, top, right, bottom. */
#include "ops/spatial/spatial.h"

enum { BOXES = 1, IMAGES };

/* The most samples along one side of a cell, which bounds the work that a box can ask for. */
enum { MOST_SAMPLES = 4096 };

/* clang-format off */
#define REGION_RULES PNN_SIZES_RULE("size"), {.name = "scale", .kind = PNN_ATTRIBUTE_REAL, .standard = 1}
/* clang-format on */

static const pnn_attribute_rule pool_rules[] = {REGION_RULES, {0}};
static const pnn_attribute_rule align_rules[] = {
    REGION_RULES,
    {.name = "samples", .kind = PNN_ATTRIBUTE_INTEGERS, .highest = MOST_SAMPLES, .count = 2},
    PNN_FLAG_RULE("half_pixel"),
    PNN_FLAG_RULE("largest"),
    {0},
};

static pnn_status infer(const pnn_node *node, pnn_error *error) {
    PNN_TRY(pnn_require_rank(node, 0, 4, error));
    PNN_TRY(pnn_require_rank(node, BOXES, 2, error));
    PNN_TRY(pnn_require_rank(node, IMAGES, 1, error));
    const pnn_shape *boxes = &pnn_input(node, BOXES)->shape;
    const pnn_shape *images = &pnn_input(node, IMAGES)->shape;
    if (!pnn_dims_agree(boxes->dims[1], 4) || !pnn_dims_agree(boxes->dims[0], images->dims[0]))
        return pnn_fail(error, PNN_BAD_MODEL,
                        "the boxes %s must have 4 sides for each of the images %s",
                        pnn_shape_text(boxes).text, pnn_shape_text(images).text);
    const int64_t *size = pnn_node_integers(node, "size");
    pnn_output(node)->shape =
        (pnn_shape){4, {boxes->dims[0], size[0], size[1], pnn_input(node, 0)->shape.dims[3]}};
    return PNN_OK;
}

static const char *check(const pnn_node *node) {
    if (!pnn_is_real(pnn_input(node, BOXES)->type)) return "the boxes must be real";
    if (!pnn_is_index_type(pnn_input(node, IMAGES)->type))
        return "the images' numbers must be int32 or int64";
    return pnn_check_real_image(node);
}

static size_t count_channels(const pnn_node *node) {
    return (size_t)pnn_input(node, 0)->shape.dims[3];
}

/* A unit is one cell of one box, in every channel. */
static size_t units(const pnn_node *node) {
    return pnn_tensor_elements(node->outputs[0]) / pnn_max(count_channels(node), 1);
}

static size_t scratch(const pnn_node *node) { return count_channels(node) * sizeof(double); }

/* A box along one axis, in the image's pixels, and a cell's place in it. */
typedef struct side {
    float start;
    float end;
    int64_t cell;
    int64_t cells;
    int64_t pixels;
} side;

typedef struct region {
    side y;
    side x;
    int64_t first; /* The image's first element. */
    int64_t channels;
} region;

static pnn_status find_region(const pnn_call *call, size_t cell, region *found) {
    const int64_t *dims = pnn_input(call->node, 0)->shape.dims;
    const pnn_shape *shape = &pnn_output(call->node)->shape;
    int64_t at[PNN_MAX_RANK];
    pnn_unravel(shape, cell * count_channels(call->node), at);
    size_t image;
    PNN_TRY(pnn_load_index(call, IMAGES, (size_t)at[0], dims[0], &image));
    float box[4];
    for (int i = 0; i < 4; i++)
        box[i] =
            (float)pnn_real_input(call, BOXES, 4 * at[0] + i) * pnn_node_real(call->node, "scale");
    *found = (region){{box[1], box[3], at[1], shape->dims[1], dims[1]},
                      {box[0], box[2], at[2], shape->dims[2], dims[2]},
                      (int64_t)image * dims[1] * dims[2] * dims[3],
                      dims[3]};
    return PNN_OK;
}

/* Where a pixel's channels begin. */
static int64_t pixel_at(const region *area, int64_t y, int64_t x) {
    return area->first + (y * area->x.pixels + x) * area->channels;
}

static void write_cell(const pnn_call *call, size_t cell, const double *results, double divisor) {
    size_t channels = count_channels(call->node);
    for (size_t i = 0; i < channels; i++)
        pnn_set_real_output(call, cell * channels + i, results[i] / divisor);
}

typedef struct samples {
    double first;
    double step;
    int64_t count;
} samples;

static samples samples_of(const pnn_node *node, const side *along, int axis) {
    float shift = pnn_node_integer(node, "half_pixel") ? 0.5F : 0;
    float length = (along->end - shift) - (along->start - shift);
    float cell = (shift > 0 ? length : fmaxf(length, 1)) / (float)along->cells;
    int64_t count = pnn_node_integers(node, "samples")[axis];
    if (!count) count = pnn_clamp(pnn_floor_place(ceilf(cell)), 0, INT32_MAX);
    double step = cell / fmax((double)count, 1);
    return (samples){along->start - shift + (double)along->cell * cell + step / 2, step, count};
}

/* The image's edge reaches one pixel further. Beyond that the stencil is empty. */
static pnn_stencil stencil_of(const samples *line, int64_t index, int64_t pixels) {
    double position = line->first + (double)index * line->step;
    if (!pixels || !(position >= -1 && position <= (double)pixels)) return (pnn_stencil){0};
    pnn_stencil stencil =
        pnn_stencil_at(fmin(fmax(position, 0), (double)(pixels - 1)), PNN_INTERPOLATE_LINEAR);
    stencil.places[1] = pnn_clamp(stencil.places[1], 0, pixels - 1);
    return stencil;
}

/* Takes a sample into each channel's result: the sum of its weighted neighbours, or the largest. */
static void blend(const pnn_call *call, const region *area, const pnn_stencil *y,
                  const pnn_stencil *x, bool largest) {
    double *results = call->scratch, weights[4];
    int64_t pixels[4];
    int count = y->count * x->count;
    for (int i = 0; i < count; i++) {
        weights[i] = y->weights[i / 2] * x->weights[i % 2];
        pixels[i] = pixel_at(area, y->places[i / 2], x->places[i % 2]);
    }
    pnn_type type = pnn_input(call->node, 0)->type;
    for (int64_t channel = 0; channel < area->channels; channel++) {
        double sample = 0;
        for (int i = 0; i < count; i++) {
            double term =
                weights[i] * pnn_load_real(type, call->inputs[0], (size_t)(pixels[i] + channel));
            sample = largest && i ? fmax(sample, term) : sample + term;
        }
        results[channel] = largest ? fmax(results[channel], sample) : results[channel] + sample;
    }
}

static pnn_status region_align(const pnn_call *call) {
    bool largest = pnn_node_integer(call->node, "largest");
    double *results = call->scratch;
    for (size_t i = call->begin; i < call->end; i++) {
        region area;
        PNN_TRY(find_region(call, i, &area));
        samples rows = samples_of(call->node, &area.y, 0);
        samples columns = samples_of(call->node, &area.x, 1);
        if (rows.count > MOST_SAMPLES || columns.count > MOST_SAMPLES)
            return pnn_fail(call->error, PNN_BAD_VALUE, "a box has cells of over %d pixels",
                            MOST_SAMPLES);
        int64_t count = rows.count * columns.count;
        for (int64_t j = 0; j < area.channels; j++) results[j] = largest && count ? NAN : 0;
        for (int64_t j = 0; j < count; j++) {
            pnn_stencil y = stencil_of(&rows, j / columns.count, area.y.pixels);
            pnn_stencil x = stencil_of(&columns, j % columns.count, area.x.pixels);
            blend(call, &area, &y, &x, largest);
        }
        write_cell(call, i, results, largest || !count ? 1 : (double)count);
    }
    return PNN_OK;
}

/* The whole pixels that a cell touches. The box includes its last pixel. */
static pnn_taps pixels_of(const side *along) {
    int64_t start = pnn_floor_place(roundf(along->start));
    int64_t length = pnn_floor_place(roundf(along->end)) - start + 1;
    float cell = fmaxf((float)length, 1) / (float)along->cells;
    int64_t begin = start + pnn_floor_place((float)along->cell * cell);
    int64_t end = start + pnn_floor_place(ceilf((float)(along->cell + 1) * cell));
    return (pnn_taps){0, pnn_clamp(begin, 0, along->pixels), pnn_clamp(end, 0, along->pixels)};
}

static pnn_status region_max_pool(const pnn_call *call) {
    pnn_type type = pnn_input(call->node, 0)->type;
    double *largest = call->scratch;
    for (size_t i = call->begin; i < call->end; i++) {
        region area;
        PNN_TRY(find_region(call, i, &area));
        pnn_taps rows = pixels_of(&area.y);
        pnn_taps columns = pixels_of(&area.x);
        if (columns.begin >= columns.end) rows.end = rows.begin;
        double start = rows.begin < rows.end ? -INFINITY : 0;
        for (int64_t j = 0; j < area.channels; j++) largest[j] = start;
        for (int64_t y = rows.begin; y < rows.end; y++)
            for (int64_t x = columns.begin; x < columns.end; x++)
                for (int64_t j = 0, first = pixel_at(&area, y, x); j < area.channels; j++)
                    largest[j] =
                        fmax(largest[j], pnn_load_real(type, call->inputs[0], (size_t)(first + j)));
        write_cell(call, i, largest, 1);
    }
    return PNN_OK;
}

const pnn_op pnn_op_region_align = {
    .name = "region_align",
    .required_inputs = 3,
    .attributes = align_rules,
    .infer = infer,
    .check = check,
    .reference = region_align,
    .units = units,
    .scratch = scratch,
};

const pnn_op pnn_op_region_max_pool = {
    .name = "region_max_pool",
    .required_inputs = 3,
    .attributes = pool_rules,
    .infer = infer,
    .check = check,
    .reference = region_max_pool,
    .units = units,
    .scratch = scratch,
};
