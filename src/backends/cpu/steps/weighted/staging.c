#include "backends/cpu/steps/weighted/staging.h"

#include <string.h>

static size_t inputs_spanned(const pnn_window_axis *axis, size_t outputs) {
    return (outputs - 1) * (size_t)axis->stride + (size_t)pnn_window_extent(axis);
}

static bool needs_padding(const pnn_window_axis *axis) {
    return axis->before > 0 || inputs_spanned(axis, (size_t)axis->output) > (size_t)axis->input;
}

static size_t padded_width(const pnn_window *window) {
    return inputs_spanned(&window->x, (size_t)window->x.output);
}

static size_t band_pixels(const pnn_window *window, bool as_windows, size_t rows) {
    if (!as_windows)
        return pnn_multiply_sizes(inputs_spanned(&window->y, rows), padded_width(window));
    return pnn_multiply_sizes(rows * (size_t)window->x.output,
                              (size_t)(window->y.kernel * window->x.kernel));
}

size_t pnn_band_bytes(const pnn_staging *staging, size_t rows) {
    return pnn_multiply_sizes(
        band_pixels(&staging->window, staging->kind == PNN_STAGE_WINDOWS, rows),
        (size_t)staging->window.input_channels * staging->element_size);
}

pnn_staging pnn_staging_for(const pnn_kernels *kernels, const pnn_node *node, pnn_window window) {
    bool is_float = pnn_is_float_node(node);
    pnn_staging staging = {.kernels = kernels,
                           .window = window,
                           .is_float = is_float,
                           .byte_input = pnn_byte_input_of(pnn_input(node, 0)),
                           .element_size = is_float ? sizeof(float) : sizeof(int16_t)};
    size_t pixel = (size_t)window.input_channels;
    size_t row = (size_t)window.row_stride;
    if (!is_float || needs_padding(&window.y) || needs_padding(&window.x)) {
        /* Rows are copied in long runs, and so win unless they are much larger. */
        bool as_windows = band_pixels(&window, true, 1) < band_pixels(&window, false, 1) / 2;
        staging.kind = as_windows ? PNN_STAGE_WINDOWS : PNN_STAGE_ROWS;
        row = padded_width(&window) * pixel;
    }
    if (staging.kind == PNN_STAGE_WINDOWS) {
        staging.tap_column_step = pixel;
        staging.tap_row_step = staging.tap_column_step * (size_t)window.x.kernel;
        staging.output_column_step = staging.tap_row_step * (size_t)window.y.kernel;
        staging.output_row_step = staging.output_column_step * (size_t)window.x.output;
    } else {
        staging.tap_column_step = pixel * (size_t)window.x.dilation;
        staging.tap_row_step = row * (size_t)window.y.dilation;
        staging.output_column_step = pixel * (size_t)window.x.stride;
        staging.output_row_step = row * (size_t)window.y.stride;
    }
    return staging;
}

static void stage_pixels(const pnn_staging *staging, const char *input, size_t first, char *to,
                         size_t pixels) {
    size_t count = pixels * (size_t)staging->window.input_channels;
    if (count == 0) return;
    if (staging->is_float)
        memcpy(to, input + first * sizeof(float), count * sizeof(float));
    else
        staging->kernels->centre_bytes((const uint8_t *)input + first, (int16_t *)to, count,
                                       staging->byte_input);
}

static void stage_rows(const pnn_staging *staging, const char *input, int64_t image,
                       int64_t first_row, size_t rows, char *to) {
    const pnn_window *window = &staging->window;
    size_t channels = (size_t)window->input_channels;
    size_t pixel_bytes = channels * staging->element_size;
    size_t padded = padded_width(window);
    size_t row_bytes = padded * pixel_bytes;
    size_t left = pnn_min((size_t)window->x.before, padded);
    size_t width = pnn_min((size_t)window->x.input, padded - left);
    size_t begin = (size_t)pnn_clamp(-first_row, 0, (int64_t)rows);
    size_t end = (size_t)pnn_clamp(window->y.input - first_row, (int64_t)begin, (int64_t)rows);
    memset(to, 0, begin * row_bytes);
    memset(to + end * row_bytes, 0, (rows - end) * row_bytes);

    bool is_one_run = width == padded && width * channels == (size_t)window->row_stride;
    for (size_t row = begin; row < end; row++) {
        size_t first = pnn_window_pixel(window, image, first_row + (int64_t)row, 0);
        char *line = to + row * row_bytes;
        if (is_one_run) {
            stage_pixels(staging, input, first, line, (end - begin) * width);
            return;
        }
        memset(line, 0, left * pixel_bytes);
        stage_pixels(staging, input, first, line + left * pixel_bytes, width);
        memset(line + (left + width) * pixel_bytes, 0, row_bytes - (left + width) * pixel_bytes);
    }
}

/* For one output row. */
static void stage_windows(const pnn_staging *staging, const char *input, int64_t image, int64_t row,
                          char *to) {
    const pnn_window *window = &staging->window;
    size_t pixel_bytes = (size_t)window->input_channels * staging->element_size;
    pnn_taps rows = pnn_window_taps(&window->y, row);
    for (int64_t column = 0; column < window->x.output; column++) {
        pnn_taps columns = pnn_window_taps(&window->x, column);
        for (int64_t y = 0; y < window->y.kernel; y++)
            for (int64_t x = 0; x < window->x.kernel; x++, to += pixel_bytes) {
                if (y < rows.begin || y >= rows.end || x < columns.begin || x >= columns.end)
                    memset(to, 0, pixel_bytes);
                else
                    stage_pixels(staging, input,
                                 pnn_window_pixel(window, image,
                                                  rows.first + y * window->y.dilation,
                                                  columns.first + x * window->x.dilation),
                                 to, 1);
            }
    }
}

const void *pnn_stage_band(const pnn_staging *staging, const void *input, int64_t image,
                           int64_t row, size_t rows, void *scratch) {
    const pnn_window *window = &staging->window;
    int64_t first_row = row * window->y.stride - window->y.before;
    if (staging->kind == PNN_READ_IN_PLACE)
        return (const float *)input + pnn_window_pixel(window, image, first_row, 0);
    if (staging->kind == PNN_STAGE_ROWS)
        stage_rows(staging, input, image, first_row, inputs_spanned(&window->y, rows), scratch);
    else
        for (size_t i = 0; i < rows; i++)
            stage_windows(staging, input, image, row + (int64_t)i,
                          (char *)scratch + i * staging->output_row_step * staging->element_size);
    return scratch;
}
