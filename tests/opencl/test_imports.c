/* Which buffers are used in place. Few machines have a dma-buf device, so a memfd stands in. */
#include <linux/dma-buf.h>
#include <linux/magic.h>
#include <pthread.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "driver.h"
#include "support/bindings.h"
#include "support/support.h"
#include "support/system.h"

enum { LENGTH = 100, TENSOR_BYTES = LENGTH * sizeof(float), PAGE = 4096, FILE_BYTES = 4 * PAGE };

static bool files_are_dma_bufs;
static uint64_t open_access; /* Its flags, or 0. */

int real_fstatfs(int descriptor, struct statfs *status) __asm__("__real_fstatfs");
int fake_fstatfs(int descriptor, struct statfs *status) __asm__("__wrap_fstatfs");
int fake_fstatfs(int descriptor, struct statfs *status) {
    int result = real_fstatfs(descriptor, status);
    if (files_are_dma_bufs) status->f_type = DMA_BUF_MAGIC;
    return result;
}

/* The plug-in finds this one too. */
__attribute__((visibility("default"))) int ioctl(int descriptor, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if (request != DMA_BUF_IOCTL_SYNC)
        return (int)syscall(SYS_ioctl, descriptor, request, argument);
    uint64_t flags = ((const struct dma_buf_sync *)argument)->flags;
    assert_int_equal(open_access, flags & DMA_BUF_SYNC_END ? flags & DMA_BUF_SYNC_RW : 0);
    open_access ^= flags & DMA_BUF_SYNC_RW;
    return 0;
}

/* A processor that acts as the device reads through the mapping. */
static void check_access(void) { assert_int_equal(open_access == 0, driver.is_gpu); }

static pnn_buffer *import_file(int descriptor, size_t offset, bool is_dma_buf, bool read_only) {
    pnn_buffer_options options = {.size = sizeof options, .read_only = read_only};
    pnn_buffer *buffer;
    files_are_dma_bufs = is_dma_buf;
    ASSERT_OK(pnn_buffer_import_descriptor(descriptor, offset, PAGE, &options, &buffer, why()));
    files_are_dma_bufs = false;
    return buffer;
}

static session start_on_a_new_device(void) {
    pnn_environment *environment = ledger_environment(&shared_ledger, 0);
    graph *g = new_graph_in(environment, 1);
    tensor x = input(g, FLOAT32, SHAPE(LENGTH));
    output(g, node(g, FLOAT32, OPERANDS(x, x), "multiply"));
    session s = start_graph(g, "opencl");
    pnn_environment_release(environment);
    return s;
}

/* Squares numbers within one buffer, which starts at `offset` in its file. */
static size_t count_bytes_copied(size_t offset, bool is_dma_buf) {
    session s = start_on_a_new_device();
    size_t descriptors = count_descriptors();
    int descriptor = new_memfd(FILE_BYTES);
    char *pages = mmap(NULL, FILE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (pages == MAP_FAILED) FAIL("cannot map a memfd");
    pnn_buffer *buffer = import_file(descriptor, offset, is_dma_buf, false);
    close(descriptor);

    pnn_binding binding = {sizeof binding, .buffer = buffer, .offset = 12, .length = TENSOR_BYTES};
    float *inputs = (float *)(pages + offset + binding.offset);
    ASSERT_OK(pnn_request_bind_inputs(s.request, &binding, 1, why()));
    binding.offset = PAGE - TENSOR_BYTES;
    const float *outputs = (float *)(pages + offset + binding.offset);
    ASSERT_OK(pnn_request_bind_outputs(s.request, &binding, 1, why()));
    for (int turn = 0; turn < 2; turn++) {
        for (int i = 0; i < LENGTH; i++) inputs[i] = (float)(i + turn);
        run(&s);
        for (int i = 0; i < LENGTH; i++) assert_true(outputs[i] == inputs[i] * inputs[i]);
    }
    size_t copied = pnn_request_report(s.request)->bytes_copied;
    pnn_buffer_release(buffer);
    stop(&s);
    assert_int_equal(munmap(pages, FILE_BYTES), 0);
    assert_int_equal(count_descriptors(), descriptors);
    assert_int_equal(open_access, 0);
    assert_int_equal(driver.acquired, 0);
    return copied;
}

TEST(processor_uses_aligned_memory_in_place) {
    driver = (driver_double){0};
    assert_int_equal(count_bytes_copied(256, false), 0);
    driver.on_launch = check_access;
    assert_int_equal(count_bytes_copied(256, true), 0);
    driver.on_launch = NULL;
    assert_int_equal(count_bytes_copied(4, false), 2 * TENSOR_BYTES);
}

TEST(gpu_that_shares_memory_needs_whole_pages) {
    driver = (driver_double){.is_gpu = true};
    assert_int_equal(count_bytes_copied(PAGE, false), 0);
    assert_int_equal(count_bytes_copied(256, false), 2 * TENSOR_BYTES);
    assert_int_equal(count_bytes_copied(PAGE, true), 2 * TENSOR_BYTES);
}

TEST(discrete_gpu_copies) {
    driver = (driver_double){.is_gpu = true, .is_discrete = true};
    assert_int_equal(count_bytes_copied(PAGE, false), 2 * TENSOR_BYTES);
}

TEST(arm_extensions_import_memory_and_dma_bufs_once) {
    driver = (driver_double){.is_gpu = true, .extensions = "cl_arm_import_memory_host"};
    assert_int_equal(count_bytes_copied(256, false), 0);
    assert_int_equal(count_bytes_copied(256, true), 2 * TENSOR_BYTES);
    assert_int_equal(count_bytes_copied(256 + 32, false), 2 * TENSOR_BYTES);
    assert_int_equal(driver.imports, 1);

    driver.extensions = "cl_arm_import_memory cl_arm_import_memory_dma_buf";
    driver.on_launch = check_access;
    assert_int_equal(count_bytes_copied(260, true), 0);
    assert_int_equal(driver.imports, 2);
}

TEST(external_dma_buf_is_acquired_while_kernels_run) {
    driver = (driver_double){.is_gpu = true, .extensions = "cl_khr_external_memory_dma_buf"};
    driver.on_launch = check_access;
    assert_int_equal(count_bytes_copied(PAGE + 4, true), 0);
    assert_int_equal(driver.imports, 1);
    assert_int_equal(driver.launches, 2);
    assert_int_equal(driver.unacquired_launches, 0);
}

TEST(dma_buf_that_is_only_read_is_handed_to_the_device_with_matching_flags) {
    driver = (driver_double){
        .is_gpu = true, .extensions = "cl_arm_import_memory_dma_buf", .on_launch = check_access};
    session s = start_on_a_new_device();
    int descriptor = new_memfd(FILE_BYTES);
    assert_int_equal(write(descriptor, ARRAY(float, 3), sizeof(float)), sizeof(float));
    for (int read_only = 0; read_only < 2; read_only++) {
        pnn_buffer *buffer = import_file(descriptor, 0, true, read_only);
        float squares[LENGTH];
        ASSERT_OK(TRY_INPUT(&s, .buffer = buffer));
        BIND_OUTPUT(&s, 0, squares);
        pnn_buffer_release(buffer);
        run(&s);
        ASSERT_FLOATS(squares, 9, 0);
    }
    assert_true(driver.imports == 2 && open_access == 0);
    close(descriptor);
    stop(&s);
}

static void keep_first(void *user, const pnn_node_info *node, const pnn_tensor_info *seen,
                       const void *data) {
    (void)node, (void)seen;
    memcpy(user, data, sizeof(float));
}

TEST(observer_sees_an_output_that_lies_partway_into_a_dma_buf) {
    driver = (driver_double){.is_gpu = true, .extensions = "cl_arm_import_memory_dma_buf"};
    session s = start_on_a_new_device();
    float x[LENGTH] = {3}, observed = 0;
    RENEW_CONTEXT(&s, .observe = keep_first, .observe_user = &observed);
    int descriptor = new_memfd(FILE_BYTES);
    pnn_buffer *buffer = import_file(descriptor, PAGE, true, false);
    BIND_INPUT(&s, 0, x);
    ASSERT_OK(TRY_OUTPUT(&s, .buffer = buffer, .offset = 8));
    run(&s);
    assert_true(observed == 9 && driver.imports == 1);
    pnn_buffer_release(buffer);
    close(descriptor);
    stop(&s);
}

static void *run_often(void *s) {
    for (int i = 0; i < 100; i++)
        if (TRY_RUN((session *)s) != PNN_OK) return NULL;
    return s;
}

TEST(contexts_that_share_an_import_take_turns_with_it) {
    driver = (driver_double){0};
    session first = start_on_a_new_device(), both[] = {first, start(first.network, NULL)};
    pnn_buffer *buffer = new_buffer(FILE_BYTES);
    *(float *)buffer_at(buffer, 0) = 3;
    for (size_t i = 0; i < COUNT(both); i++) {
        ASSERT_OK(TRY_INPUT(&both[i], .buffer = buffer));
        ASSERT_OK(TRY_OUTPUT(&both[i], .buffer = buffer, .offset = (i + 1) * PAGE));
    }
    pthread_t thread;
    void *results[2];
    assert_int_equal(pthread_create(&thread, NULL, run_often, &both[1]), 0);
    results[0] = run_often(&both[0]);
    pthread_join(thread, &results[1]);
    for (size_t i = 0; i < COUNT(both); i++) {
        assert_true(results[i] && last_report(&both[i])->bytes_copied == 0);
        ASSERT_FLOATS(buffer_at(buffer, (i + 1) * PAGE), 9, 0);
        stop(&both[i]);
    }
    assert_int_equal(driver.overlaps, 0);
    pnn_buffer_release(buffer);
}
