#include <string.h>

#include "backends/cpu/steps/weighted/staging.h"

/* How a dynamic-range node quantises one image of `input`. */
static pnn_row_encoding image_encoding(const pnn_kernels *kernels, const pnn_window *window,
                                       const float *input, int64_t image,
                                       pnn_input_quantization kind) {
    size_t length = (size_t)(window->x.input * window->input_channels);
    size_t rows = (size_t)window->y.input;
    if (kind == PNN_INPUT_WHOLE) {
        image = 0;
        rows *= (size_t)window->batch;
    }
    bool is_one_run = length == (size_t)window->row_stride;
    pnn_bounds range = {0, 0};
    for (size_t row = 0; length && row < rows; row += is_one_run ? rows : 1)
        kernels->widen_range(input + pnn_window_pixel(window, image, (int64_t)row, 0),
                             is_one_run ? rows * length : length, &range);
    return pnn_row_encoding_of(range, kind);
}

typedef struct stager {
    const pnn_staging *staging;
    const char *input;
    int64_t image;
    pnn_row_encoding encoding;
} stager;

/* Bytes pass through the stack on their way to being centred, a few pixels or part of one at a
 * time. */
static void stage_planes(const stager *from, size_t first, char *to, size_t pixels) {
    const pnn_staging *staging = from->staging;
    size_t size = staging->input_size, channels = (size_t)staging->window.input_channels;
    size_t plane = (size_t)(staging->window.y.input * staging->window.x.input);
    const char *input =
        from->input + ((size_t)from->image * plane * (channels - 1) + first / channels) * size;
    pnn_grid grid = {pixels,
                     channels,
                     size,
                     {(ptrdiff_t)size, (ptrdiff_t)(plane * size)},
                     {(ptrdiff_t)(channels * size), (ptrdiff_t)size}};
    if (staging->element_size == size) {
        staging->kernels->copy_grid(&grid, input, to);
        if (staging->quad_input.flips)
            staging->kernels->quads->flip((uint8_t *)to, (uint8_t *)to, pixels * channels);
        return;
    }
    char bytes[1024];
    for (size_t pixel = 0; pixel < pixels; pixel += grid.rows)
        for (size_t channel = 0; channel < channels; channel += grid.columns) {
            grid.rows = pnn_min(pixels - pixel, pnn_max(sizeof bytes / channels, 1));
            grid.columns = pnn_min(channels - channel, sizeof bytes);
            staging->kernels->copy_grid(&grid, input + channel * plane + pixel, bytes);
            staging->kernels->centre_bytes((const uint8_t *)bytes,
                                           (int16_t *)to + pixel * channels + channel,
                                           grid.rows * grid.columns, staging->byte_input);
        }
}

/* `first` is where the first of them would lie in a channels-last input. */
static void stage_pixels(const stager *from, size_t first, char *to, size_t pixels) {
    const pnn_staging *staging = from->staging;
    size_t count = pixels * (size_t)staging->window.input_channels;
    if (count == 0) return;
    if (staging->is_planar) {
        stage_planes(from, first, to, pixels);
        return;
    }
    const void *input = from->input + first * staging->input_size;
    if (staging->quad_input.flips)
        staging->kernels->quads->flip(input, (uint8_t *)to, count);
    else if (staging->element_size == staging->input_size)
        memcpy(to, input, count * staging->input_size);
    else if (staging->arithmetic == PNN_ARITHMETIC_8_BIT)
        staging->kernels->centre_bytes(input, (int16_t *)to, count, staging->byte_input);
    else
        staging->kernels->centre_floats(input, (int16_t *)to, count, from->encoding);
}

static void clear(const stager *from, char *to, size_t bytes) {
    if (bytes) memset(to, from->staging->quad_input.zero_point, bytes);
}

static void stage_rows(const stager *from, int64_t first_row, size_t rows, char *to) {
    const pnn_window *window = &from->staging->window;
    size_t channels = (size_t)window->input_channels;
    size_t pixel_bytes = channels * from->staging->element_size;
    size_t padded = pnn_inputs_spanned(&window->x, (size_t)window->x.output);
    size_t row_bytes = padded * pixel_bytes;
    size_t left = pnn_min((size_t)window->x.before, padded);
    size_t width = pnn_min((size_t)window->x.input, padded - left);
    size_t begin = (size_t)pnn_clamp(-first_row, 0, (int64_t)rows);
    size_t end = (size_t)pnn_clamp(window->y.input - first_row, (int64_t)begin, (int64_t)rows);
    clear(from, to, begin * row_bytes);
    clear(from, to + end * row_bytes, (rows - end) * row_bytes);

    bool is_one_run = width == padded && width * channels == (size_t)window->row_stride;
    for (size_t row = begin; row < end; row++) {
        size_t first = pnn_window_pixel(window, from->image, first_row + (int64_t)row, 0);
        char *line = to + row * row_bytes;
        if (is_one_run) {
            stage_pixels(from, first, line, (end - begin) * width);
            return;
        }
        clear(from, line, left * pixel_bytes);
        stage_pixels(from, first, line + left * pixel_bytes, width);
        clear(from, line + (left + width) * pixel_bytes, row_bytes - (left + width) * pixel_bytes);
    }
}

/* For one output row. */
static void stage_windows(const stager *from, int64_t row, char *to) {
    const pnn_window *window = &from->staging->window;
    size_t pixel_bytes = (size_t)window->input_channels * from->staging->element_size;
    pnn_taps rows = pnn_window_taps(&window->y, row);
    for (int64_t column = 0; column < window->x.output; column++) {
        pnn_taps columns = pnn_window_taps(&window->x, column);
        for (int64_t y = 0; y < window->y.kernel; y++)
            for (int64_t x = 0; x < window->x.kernel; x++, to += pixel_bytes) {
                if (y < rows.begin || y >= rows.end || x < columns.begin || x >= columns.end)
                    clear(from, to, pixel_bytes);
                else
                    stage_pixels(from,
                                 pnn_window_pixel(window, from->image,
                                                  rows.first + y * window->y.dilation,
                                                  columns.first + x * window->x.dilation),
                                 to, 1);
            }
    }
}

static void gather(const char *from, size_t step, size_t count, size_t size, void *to) {
    if (size == sizeof(float))
        for (size_t i = 0; i < count; i++) ((float *)to)[i] = ((const float *)from)[i * step];
    else if (size == sizeof(int16_t))
        for (size_t i = 0; i < count; i++) ((int16_t *)to)[i] = ((const int16_t *)from)[i * step];
    else
        for (size_t i = 0; i < count; i++) ((char *)to)[i] = from[i * step];
}

static void stage_lines(const stager *from, size_t first_row, size_t rows, float *scales,
                        char *to) {
    const pnn_staging *staging = from->staging;
    size_t depth = staging->output_row_step;
    size_t size = staging->input_size;
    const char *matrix = from->input + pnn_window_pixel(&staging->window, from->image, 0, 0) * size;
    stager line = *from;
    for (size_t i = 0; i < rows; i++, to += depth * staging->element_size) {
        if (staging->is_transposed) {
            line.input = (const char *)(scales + rows);
            gather(matrix + (first_row + i) * size, (size_t)staging->window.y.input, depth, size,
                   scales + rows);
        } else {
            line.input = matrix + (first_row + i) * depth * size;
        }
        if (staging->arithmetic == PNN_ARITHMETIC_DYNAMIC) {
            pnn_bounds range = {0, 0};
            staging->kernels->widen_range((const float *)line.input, depth, &range);
            line.encoding = pnn_row_encoding_of(range, staging->quantization);
            scales[i] = line.encoding.scale;
        }
        stage_pixels(&line, 0, to, 1);
    }
}

void pnn_staging_begin(const pnn_staging *staging, const pnn_task *task) {
    if (staging->kind != PNN_READ_IN_PLACE && !task->resumed)
        *(pnn_staged *)task->scratch = (pnn_staged){.image = -1};
}

void pnn_stage_band(const pnn_staging *staging, const pnn_task *task, int64_t image, int64_t row,
                    size_t rows, pnn_gemm *gemm) {
    const pnn_window *window = &staging->window;
    const void *input = task->slots[0];
    int64_t first_row = row * window->y.stride - window->y.before;
    gemm->rows = rows * (size_t)window->x.output;
    if (staging->kind == PNN_READ_IN_PLACE) {
        gemm->input = (const char *)input +
                      pnn_window_pixel(window, image, first_row, 0) * staging->input_size;
        return;
    }
    pnn_staged *held = task->scratch;
    bool is_lines = staging->kind == PNN_STAGE_LINES;
    float *scales = is_lines ? (float *)(held + 1) : &held->encoding.scale;
    char *band = (char *)(held + 1) + pnn_line_bytes(staging, rows);
    gemm->input = band;
    gemm->requantization.row_scales = scales;
    gemm->requantization.row_scale_step = is_lines;
    if (held->image == image && held->row == row && held->rows == rows) return;
    if (staging->arithmetic == PNN_ARITHMETIC_DYNAMIC && !is_lines &&
        !pnn_holds_encoding(held, image, staging->quantization))
        held->encoding =
            image_encoding(staging->kernels, window, input, image, staging->quantization);
    *held = (pnn_staged){image, row, rows, held->encoding};

    stager from = {staging, input, image, held->encoding};
    if (is_lines)
        stage_lines(&from, (size_t)row, rows, scales, band);
    else if (staging->kind == PNN_STAGE_ROWS)
        stage_rows(&from, first_row, pnn_inputs_spanned(&window->y, rows), band);
    else
        for (size_t i = 0; i < rows; i++)
            stage_windows(&from, row + (int64_t)i,
                          band + i * staging->output_row_step * staging->element_size);
}
