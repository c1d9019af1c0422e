/* For the programs beside this file, which run the examples of the page that they are named for.
 * tests/python/test_manual.py puts those examples before them, and an unused one is an error. */
#include <err.h>
#include <pinnace/pinnace.h>
#include <string.h>

#define EXPECT(condition)                                                                          \
    ((condition) ? (void)0 : errx(1, "%s:%d: %s (%s)", __FILE__, __LINE__, #condition, error_text))
#define OK(call) EXPECT((call) == PNN_OK)

enum { SIDE = 28, DIGITS = 10 };

static char error_text[1024];
static pnn_error failure = {error_text, sizeof error_text, 0};

typedef struct demo_frame {
    pnn_request *request;
    uint8_t pixels[SIDE * SIDE];
    float scores[DIGITS];
} demo_frame;

static inline void draw_one(uint8_t *pixels, size_t row_stride) {
    for (size_t row = 4; row < 24; row++) memset(pixels + row * row_stride + 13, 255, 3);
}

static inline bool says_one(const float *scores) { return scores[1] > 0.5F; }

static inline void open_frame(demo_frame *frame, pnn_network *network) {
    *frame = (demo_frame){0};
    draw_one(frame->pixels, SIDE);
    pnn_binding input = {sizeof input, .data = frame->pixels, .length = sizeof frame->pixels};
    pnn_binding output = {sizeof output, .data = frame->scores, .length = sizeof frame->scores};
    OK(pnn_request_create(network, NULL, &frame->request, &failure));
    OK(pnn_request_bind_inputs(frame->request, &input, 1, &failure));
    OK(pnn_request_bind_outputs(frame->request, &output, 1, &failure));
}
