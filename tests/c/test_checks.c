/* Each refusal names its binding, comes before any kernel, and leaves the context usable, whether
 * the request is run or submitted. test_request.c has more about plain memory. */
#include <string.h>

#include "support/jobs.h"
#include "support/support.h"

enum { BYTES = 4 * sizeof(float) };

static session s;
static pnn_buffer *buffer, *read_only;
static float memory[16]; /* The image, the product, the sum, and room to spare. */
static atomic_int kernels_run;

static pnn_status count_kernel(const pnn_task *task, pnn_error *error) {
    (void)task, (void)error;
    kernels_run++;
    return PNN_OK;
}

static session start_unbound(void) {
    graph *g = new_graph(0);
    pnn_tensor_info info = {
        .size = sizeof info, .name = "image", .type = PNN_FLOAT32, .shape = SHAPE(1, 2, 2, 1)};
    tensor x = {.id = pnn_builder_input(g->builder, &info), .encoding = FLOAT32};
    pnn_builder_output(g->builder, node(g, FLOAT32, OPERANDS(x, x), "multiply").id, "product");
    pnn_builder_output(g->builder, node(g, FLOAT32, OPERANDS(x, x), "add").id, "sum");
    return start_graph(g, "probe,reference");
}

static void bind_well(void) {
    ASSERT_OK(TRY_INPUT(&s, .buffer = read_only));
    ASSERT_OK(TRY_OUTPUT(&s, .name = "product", .buffer = buffer, .offset = BYTES));
    ASSERT_OK(TRY_OUTPUT(&s, .name = "sum", .data = memory + 8, .length = BYTES));
}

static void set_up(void) {
    probe.on_task = count_kernel;
    kernels_run = 0;
    memcpy(memory, (float[16]){1, 2, 3, 4}, sizeof memory);
    buffer = memory_buffer(memory, sizeof memory, false);
    read_only = memory_buffer(memory, sizeof memory, true);
    s = start_unbound();
}

static void recover_and_tear_down(void) {
    assert_int_equal(kernels_run, 0);
    ASSERT_FLOATS(memory, 1, 2, 3, 4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    bind_well();
    run(&s);
    ASSERT_FLOATS(memory, 1, 2, 3, 4, 1, 4, 9, 16, 2, 4, 6, 8, 0, 0, 0, 0);
    stop(&s);
    pnn_buffer_release(buffer);
    pnn_buffer_release(read_only);
}

static pnn_status run_directly(void) { return TRY_RUN(&s); }

static pnn_status run_in_queue(void) {
    pnn_queue *queue = new_queue(1, 0);
    job j = {.s = s};
    pnn_status status = TRY_SUBMIT(queue, &j);
    if (status == PNN_OK) status = outcome(&j);
    pnn_fence_release(j.fence);
    pnn_queue_release(queue);
    return status;
}

static pnn_status (*const runners[])(void) = {run_directly, run_in_queue};

/* Takes a call that binds. A fault that needs the plan may be found by the run instead. */
#define ASSERT_REFUSED(call, status, ...)                                                          \
    for (size_t runner = 0; runner < COUNT(runners); runner++) {                                   \
        set_up();                                                                                  \
        bind_well();                                                                               \
        pnn_status bound = (call);                                                                 \
        ASSERT_FAILS(bound == PNN_OK ? runners[runner]() : bound, status, __VA_ARGS__);            \
        recover_and_tear_down();                                                                   \
    }
#define ASSERT_INVALID(call, ...) ASSERT_REFUSED(call, PNN_INVALID_ARGUMENT, __VA_ARGS__)
#define TRY_SUM(...) TRY_OUTPUT(&s, .name = "sum", __VA_ARGS__)

TEST(unknown_or_repeated_binding_is_refused) {
    ASSERT_INVALID(TRY_INPUT(&s, .name = "picture", .buffer = buffer), "picture");
    ASSERT_INVALID(TRY_OUTPUT(&s, .name = "image", .held = true), "image");
    ASSERT_INVALID(TRY_OUTPUT(&s, .index = 7, .held = true), "7");
    const pnn_binding repeated[] = {BINDING(.name = "sum", .held = true),
                                    BINDING(.index = 1, .held = true)};
    ASSERT_INVALID(pnn_request_bind_outputs(s.request, repeated, 2, why()), "sum", "twice");
}

TEST(missing_binding_is_refused) {
    for (size_t i = 0; i < COUNT(runners); i++) {
        set_up();
        ASSERT_FAILS(runners[i](), PNN_INVALID_ARGUMENT, "image", "missing");
        ASSERT_OK(TRY_INPUT(&s, .buffer = buffer));
        ASSERT_OK(TRY_OUTPUT(&s, .held = true));
        ASSERT_FAILS(runners[i](), PNN_INVALID_ARGUMENT, "sum", "missing");
        recover_and_tear_down();
    }
}

TEST(wrong_type_rank_or_dimension_is_refused) {
    ASSERT_INVALID(TRY_INPUT(&s, .buffer = buffer, .type = PNN_INT32), "image", "int32");
    ASSERT_INVALID(TRY_INPUT(&s, .buffer = buffer, .shape = &SHAPE(2, 2)), "image");
    ASSERT_INVALID(TRY_INPUT(&s, .buffer = buffer, .shape = &SHAPE(1, 4, 1, 1)), "image");
    ASSERT_INVALID(TRY_SUM(.held = true, .type = PNN_UINT8), "sum", "uint8");
    ASSERT_INVALID(TRY_SUM(.held = true, .shape = &SHAPE(4)), "sum");
    ASSERT_INVALID(TRY_SUM(.buffer = buffer, .offset = 32, .shape = &SHAPE(1, 1, 4, 1)), "sum");
}

TEST(wrong_length_is_refused_and_never_truncated) {
    ASSERT_INVALID(TRY_INPUT(&s, .buffer = buffer, .length = 12), "image", "12", "16");
    ASSERT_INVALID(TRY_INPUT(&s, .buffer = buffer, .length = 20), "image", "20", "16");
    ASSERT_INVALID(TRY_INPUT(&s, .buffer = buffer, .offset = 52), "image", "12", "16");
    ASSERT_REFUSED(TRY_SUM(.buffer = buffer, .offset = 52), PNN_OUTPUT_TOO_SMALL, "sum", "16");
    ASSERT_REFUSED(TRY_SUM(.buffer = buffer, .offset = 32, .length = 15), PNN_OUTPUT_TOO_SMALL,
                   "sum", "16");
}

TEST(range_outside_its_buffer_is_refused) {
    const size_t ranges[][2] = {{52, BYTES}, {65, 0}, {SIZE_MAX - 3, BYTES}, {32, SIZE_MAX - 3}};
    for (size_t i = 0; i < COUNT(ranges); i++) {
        ASSERT_INVALID(
            TRY_INPUT(&s, .buffer = buffer, .offset = ranges[i][0], .length = ranges[i][1]),
            "image", "64");
        ASSERT_INVALID(TRY_SUM(.buffer = buffer, .offset = ranges[i][0], .length = ranges[i][1]),
                       "sum", "64");
    }
}

TEST(bad_stride_is_refused) {
    const size_t strides[] = {4, 60, SIZE_MAX - 3};
    for (size_t i = 0; i < COUNT(strides); i++) {
        ASSERT_INVALID(TRY_INPUT(&s, .buffer = buffer, .row_stride = strides[i]), "image");
    }
    ASSERT_INVALID(TRY_INPUT(&s, .data = memory, .length = 19, .row_stride = 12), "image", "20");
    ASSERT_INVALID(TRY_SUM(.buffer = buffer, .offset = 32, .row_stride = 12), "sum");

    session flat = start_graph(square_graph(4), NULL);
    ASSERT_FAILS(TRY_INPUT(&flat, .data = memory, .length = sizeof memory, .row_stride = 32),
                 PNN_INVALID_ARGUMENT, "input_0");
    stop(&flat);
}

TEST(binding_that_names_two_places_is_refused) {
    ASSERT_INVALID(TRY_INPUT(&s, .data = memory, .length = BYTES, .buffer = buffer), "image");
    ASSERT_INVALID(TRY_INPUT(&s, .held = true), "image");
    ASSERT_INVALID(TRY_SUM(.held = true, .buffer = buffer, .offset = 32), "sum");
    ASSERT_INVALID(TRY_SUM(.held = true, .data = memory + 8, .length = BYTES), "sum");
}

TEST(read_only_output_is_refused) {
    ASSERT_INVALID(TRY_SUM(.buffer = read_only, .offset = 32), "sum", "read-only");
}

TEST(overlapping_output_is_refused_however_each_is_bound) {
    ASSERT_INVALID(TRY_SUM(.buffer = buffer, .offset = 28), "overlap", "sum", "product");
    ASSERT_INVALID(TRY_SUM(.data = memory + 7, .length = BYTES), "overlap", "sum", "product");
    ASSERT_INVALID(TRY_OUTPUT(&s, .buffer = buffer, .offset = 12), "overlap", "image", "product");
    /* It is the last of the padded rows that reaches the output. */
    ASSERT_INVALID(TRY_INPUT(&s, .buffer = buffer, .row_stride = 12), "overlap", "image",
                   "product");
}

TEST(context_of_another_network_is_refused) {
    for (size_t i = 0; i < COUNT(runners); i++) {
        set_up();
        bind_well();
        session stranger = start_unbound();
        pnn_context *own = s.context;
        s.context = stranger.context;
        ASSERT_FAILS(runners[i](), PNN_INVALID_ARGUMENT, "context", "network");
        s.context = own;
        stop(&stranger);
        recover_and_tear_down();
    }
}
