#include "../real_time/watch.h"
#include "frames.h"

/* libyuv is a shared library, whose calls the linker's --wrap does not see. */
static volatile size_t foreign_calls;
void *next_malloc(size_t bytes) __asm__("__libc_malloc");
void *any_malloc(size_t bytes) __asm__("malloc");
void *any_malloc(size_t bytes) { return foreign_calls++, next_malloc(bytes); }

/* The first conversion of a process has the kernel map libyuv's code, so it is not watched. */
static verdict watch_conversion(const void *subject) {
    const pnn_pixel_format *format = subject;
    picture source = new_picture(FRAME(*format, 1280, 720), 64, GUARD_END, &(generator){1});
    pnn_shape shape = SHAPE(1, 3, 416, 416);
    pnn_converter_options options = {.fit = PNN_FIT_LETTERBOX};
    pnn_converter *first = new_converter(&source.frame, PNN_FLOAT32, shape, options);
    pnn_converter *watched = new_converter(&source.frame, PNN_FLOAT32, shape, options);
    array written = new_array(PNN_FLOAT32, shape, GUARD_END);
    ASSERT_OK(pnn_convert(first, &source.frame, NULL, written.data, written.length, NULL, why()));
    foreign_calls = 0;
    begin_watch(false);
    pnn_status status =
        pnn_convert(watched, &source.frame, NULL, written.data, written.length, NULL, NULL);
    verdict seen = end_watch();
    return status ? WRONG : foreign_calls ? ALLOCATION_OR_LOCK : seen;
}

TEST(converting_makes_no_allocation_lock_system_call_or_page_fault) {
    for (int format = PNN_PIXELS_NV12; format <= PNN_PIXELS_GREY; format++)
        assert_string_equal(judge_in_child(watch_conversion, &(pnn_pixel_format){format}), "clean");
}
