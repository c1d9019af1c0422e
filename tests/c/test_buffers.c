/* Importing memory, binding it, and how long it is kept. */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/jobs.h"
#include "support/support.h"

enum { LENGTH = 2, BYTES = LENGTH * sizeof(float) };

#define OPTIONS(...) (&(pnn_buffer_options){.size = sizeof(pnn_buffer_options), __VA_ARGS__})

static void put(int descriptor, off_t offset, float first, float second) {
    assert_int_equal(pwrite(descriptor, ARRAY(float, first, second), BYTES, offset), BYTES);
}

static const float *get(int descriptor, off_t offset) {
    static float values[LENGTH];
    assert_int_equal(pread(descriptor, values, BYTES, offset), BYTES);
    return values;
}

static void run_between(const session *s, pnn_buffer *from, size_t from_offset, pnn_buffer *to,
                        size_t to_offset) {
    ASSERT_OK(TRY_INPUT(s, .buffer = from, .offset = from_offset));
    ASSERT_OK(TRY_OUTPUT(s, .buffer = to, .offset = to_offset));
    run(s);
    assert_int_equal(last_report(s)->bytes_copied, 0);
    assert_ptr_equal(last_report(s)->outputs[0], buffer_at(to, to_offset));
}

TEST(imported_pointer_reaches_the_kernel_and_mixes_with_plain_memory) {
    probe_reset();
    session s = start_graph(square_graph(LENGTH), "probe");
    float memory[] = {0, 2, 3, 0, 0, -1}, plain[LENGTH];
    pnn_buffer *buffer = memory_buffer(memory, sizeof memory, false);
    const pnn_buffer_info *info = pnn_buffer_describe(buffer);
    assert_true(info->data == memory && info->length == sizeof memory && info->descriptor == -1);
    assert_true(!info->read_only && !info->is_dma_buf);

    run_between(&s, buffer, sizeof(float), buffer, 3 * sizeof(float));
    ASSERT_FLOATS(memory, 0, 2, 3, 4, 9, -1);
    assert_ptr_equal(probe.steps[0]->slots[0], &memory[1]);
    assert_ptr_equal(probe.steps[0]->slots[2], &memory[3]);

    BIND_OUTPUT(&s, 0, plain);
    memory[1] = 5;
    run(&s);
    ASSERT_FLOATS(plain, 25, 9);
    BIND_INPUT(&s, 0, plain);
    ASSERT_OK(TRY_OUTPUT(&s, .buffer = buffer, .length = BYTES));
    run(&s);
    ASSERT_FLOATS(memory, 625, 81, 3, 4, 9, -1);
    pnn_buffer_release(buffer);
    stop(&s);
}

/* Every offset is tried with a tensor that crosses a page and ends where the file does. */
static void check_descriptor(int descriptor) {
    const off_t page = sysconf(_SC_PAGESIZE), end = 3 * page + 4;
    const off_t offsets[] = {0, 4, page - 4, page, page + 100, 2 * page};
    assert_int_equal(ftruncate(descriptor, end), 0);
    session s = start_graph(square_graph(LENGTH), NULL);
    for (size_t i = 0; i < COUNT(offsets); i++) {
        int borrowed = dup(descriptor);
        size_t length = (size_t)(end - offsets[i]);
        pnn_buffer *buffer = descriptor_buffer(borrowed, (uint64_t)offsets[i], i % 2 ? length : 0);
        close(borrowed);
        const pnn_buffer_info *info = pnn_buffer_describe(buffer);
        assert_true(info->length == length && info->offset == (uint64_t)offsets[i]);
        assert_true(!info->read_only && !info->is_dma_buf);
        assert_int_equal(fcntl(info->descriptor, F_GETFD), FD_CLOEXEC);

        put(descriptor, offsets[i], (float)i, 7);
        run_between(&s, buffer, 0, buffer, length - BYTES);
        ASSERT_FLOATS(get(descriptor, end - BYTES), (float)(i * i), 49);
        pnn_buffer_release(buffer);
    }
    stop(&s);
    assert_int_equal(lseek(descriptor, 0, SEEK_CUR), 0);
    close(descriptor);
}

TEST(memfd_and_file_are_shared_at_any_offset_and_leave_no_descriptor_open) {
    size_t before = count_descriptors();
    check_descriptor(new_memfd(0));
    path folder = scratch_folder(), file = path_in(&folder, "frames");
    check_descriptor(open(file.text, O_RDWR | O_CREAT, 0600));
    remove_scratch_folder(&folder);
    assert_int_equal(count_descriptors(), before);
}

static void check_read_only(pnn_buffer *buffer) {
    assert_true(pnn_buffer_describe(buffer)->read_only);
    session s = start_graph(square_graph(LENGTH), NULL);
    float y[LENGTH];
    ASSERT_FAILS(TRY_OUTPUT(&s, .buffer = buffer), PNN_INVALID_ARGUMENT, "output_0", "read-only");
    ASSERT_OK(TRY_INPUT(&s, .buffer = buffer));
    BIND_OUTPUT(&s, 0, y);
    run(&s);
    ASSERT_FLOATS(y, 4, 9);
    pnn_buffer_release(buffer);
    stop(&s);
}

TEST(memory_that_cannot_be_written_serves_inputs_only) {
    const int seals[] = {F_SEAL_WRITE, F_SEAL_FUTURE_WRITE, F_SEAL_SHRINK | F_SEAL_GROW};
    for (size_t i = 0; i < COUNT(seals); i++) {
        int descriptor = new_memfd(BYTES);
        put(descriptor, 0, 2, 3);
        assert_int_equal(fcntl(descriptor, F_ADD_SEALS, seals[i]), 0);
        pnn_buffer *buffer = descriptor_buffer(descriptor, 0, 0);
        if (seals[i] & F_SEAL_SHRINK) {
            assert_false(pnn_buffer_describe(buffer)->read_only);
            pnn_buffer_release(buffer);
            ASSERT_OK(pnn_buffer_import_descriptor(descriptor, 0, 0, OPTIONS(.read_only = true),
                                                   &buffer, why()));
        }
        check_read_only(buffer);
        close(descriptor);
    }

    path folder = scratch_folder(), file = path_in(&folder, "frame");
    float x[] = {2, 3};
    save_bytes(file.text, x, sizeof x);
    int descriptor = open(file.text, O_RDONLY);
    check_read_only(descriptor_buffer(descriptor, 0, 0));
    close(descriptor);
    remove_scratch_folder(&folder);
    check_read_only(memory_buffer(x, sizeof x, true));
}

static void count_release(void *user) { ++*(atomic_int *)user; }

TEST(bad_import_is_refused_and_leaves_nothing_behind) {
    atomic_int releases = 0;
    const pnn_buffer_options *options =
        OPTIONS(.environment = shared_environment(), .released = count_release, .user = &releases);
    int file = new_memfd(100), ends[2];
    assert_int_equal(pipe(ends), 0);
    size_t before = count_descriptors();
    pnn_buffer *buffer;
    const uint64_t ranges[][2] = {{0, 101}, {100, 1},        {101, 0},
                                  {60, 41}, {UINT64_MAX, 2}, {2, SIZE_MAX}};
    for (size_t i = 0; i < COUNT(ranges); i++) {
        ASSERT_FAILS(
            pnn_buffer_import_descriptor(file, ranges[i][0], ranges[i][1], options, &buffer, why()),
            PNN_INVALID_ARGUMENT, "100");
        assert_null(buffer);
    }
    assert_int_not_equal(pnn_buffer_import_descriptor(-1, 0, 0, options, &buffer, NULL), PNN_OK);
    assert_int_not_equal(pnn_buffer_import_descriptor(ends[0], 0, 8, options, &buffer, NULL),
                         PNN_OK);
    ASSERT_FAILS(pnn_buffer_import_memory(NULL, 8, options, &buffer, why()), PNN_INVALID_ARGUMENT,
                 "NULL");
    assert_null(buffer);
    assert_int_equal(releases, 0);
    assert_int_equal(count_descriptors(), before);
    close(file), close(ends[0]), close(ends[1]);
}

TEST(one_binding_goes_round_a_ring_of_live_imports_on_two_networks) {
    enum { FRAMES = 100 };
    const session sessions[] = {start_graph(square_graph(LENGTH), "cpu"),
                                start_graph(square_graph(LENGTH), "island")};
    int ring = new_memfd((size_t)FRAMES * 2 * BYTES);
    pnn_buffer *frames[FRAMES];
    for (size_t i = 0; i < FRAMES; i++) {
        frames[i] = descriptor_buffer(ring, i * 2 * BYTES, (size_t)2 * BYTES);
    }
    for (size_t i = 0; i < (size_t)3 * FRAMES; i++) {
        off_t offset = (off_t)(i % FRAMES * 2 * BYTES);
        put(ring, offset, (float)i, 3);
        run_between(&sessions[i / FRAMES % 2], frames[i % FRAMES], 0, frames[i % FRAMES], BYTES);
        ASSERT_FLOATS(get(ring, offset + BYTES), (float)(i * i), 9);
    }
    for (size_t i = 0; i < FRAMES; i++) pnn_buffer_release(frames[i]);
    close(ring);
    stop(&sessions[0]);
    stop(&sessions[1]);
}

TEST(two_imports_of_one_file_overlap_where_their_ranges_in_it_do) {
    session s = start_graph(square_graph(LENGTH), NULL);
    int file = new_memfd(64), other_file = new_memfd(64);
    put(file, 24, 2, 3);
    pnn_buffer *first = descriptor_buffer(file, 0, 0), *second = descriptor_buffer(file, 8, 0);
    pnn_buffer *other = descriptor_buffer(other_file, 0, 0);
    ASSERT_OK(TRY_INPUT(&s, .buffer = first, .offset = 24));
    for (size_t offset = 12; offset <= 20; offset += 4) {
        ASSERT_OK(TRY_OUTPUT(&s, .buffer = second, .offset = offset));
        ASSERT_FAILS(TRY_RUN(&s), PNN_INVALID_ARGUMENT, "overlap", "input_0", "output_0");
    }
    run_between(&s, first, 24, second, 8);
    run_between(&s, first, 24, second, 24);
    run_between(&s, first, 24, other, 24);
    ASSERT_FLOATS(buffer_at(first, 16), 4, 9, 2, 3, 4, 9);
    ASSERT_FLOATS(get(other_file, 24), 4, 9);
    pnn_buffer_release(first), pnn_buffer_release(second), pnn_buffer_release(other);
    close(file), close(other_file);
    stop(&s);
}

static pnn_buffer *counted_buffer(float memory[LENGTH], atomic_int *releases) {
    pnn_buffer *buffer;
    ASSERT_OK(pnn_buffer_import_memory(
        memory, BYTES, OPTIONS(.released = count_release, .user = releases), &buffer, why()));
    return buffer;
}

TEST(callback_comes_once_when_the_last_holder_lets_go_in_any_order) {
    enum { OWNER, REBINDER, RELEASER, HOLDERS };
    for (int order = 0; order < 2 * HOLDERS; order++) {
        atomic_int releases = 0;
        float x[] = {2, 3}, y[LENGTH];
        pnn_buffer *buffer = counted_buffer(x, &releases);
        session rebinder = start_graph(square_graph(LENGTH), NULL);
        session releaser = start(rebinder.network, NULL);
        for (int i = 0; i < 2; i++) {
            const session *s = i ? &rebinder : &releaser;
            ASSERT_OK(TRY_INPUT(s, .buffer = buffer));
            ASSERT_OK(TRY_INPUT(s, .buffer = buffer));
            BIND_OUTPUT(s, 0, y);
            run(s);
        }
        for (int i = 0; i < HOLDERS; i++) {
            assert_int_equal(releases, 0);
            int holder = (order + i * (1 + order / HOLDERS)) % HOLDERS;
            if (holder == OWNER) pnn_buffer_release(buffer);
            if (holder == REBINDER) BIND_INPUT(&rebinder, 0, x);
            if (holder == RELEASER) pnn_request_release(releaser.request);
        }
        assert_int_equal(releases, 1);
        pnn_context_release(releaser.context);
        stop(&rebinder);
        assert_int_equal(releases, 1);
    }
}

TEST(refused_binding_keeps_no_hold_on_its_buffer) {
    atomic_int releases = 0;
    float x[LENGTH] = {0};
    pnn_buffer *buffer = counted_buffer(x, &releases);
    session s = start_graph(square_graph(LENGTH), NULL);
    const pnn_binding repeated[] = {BINDING(.buffer = buffer), BINDING(.buffer = buffer)};
    ASSERT_FAILS(pnn_request_bind_inputs(s.request, repeated, 2, why()), PNN_INVALID_ARGUMENT,
                 "twice");
    pnn_buffer_release(buffer);
    assert_int_equal(releases, 1);
    stop(&s);
}

TEST(buffer_that_everyone_released_lasts_until_its_run_ends) {
    atomic_int releases = 0;
    pnn_queue *queue = new_queue(1, 0);
    job *a = hold(new_job('a', 1));
    pnn_buffer *buffer = counted_buffer(a->y, &releases);
    ASSERT_OK(TRY_OUTPUT(&a->s, .buffer = buffer));
    SUBMIT(queue, a);
    await_steps(a, 1);
    pnn_buffer_release(buffer);
    pnn_request_release(a->s.request);
    a->s.request = NULL;
    assert_int_equal(releases, 0);
    let_go(a);
    ASSERT_DONE(a);
    ASSERT_SOON(releases == 1);
    pnn_queue_release(queue);
    release_jobs();
}
