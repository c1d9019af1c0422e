/* Allocating, freeing, supplying and locking a context's working memory. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "support/jobs.h"
#include "support/support.h"

/* Locking for real needs privileges, and sanitizers ignore it; the linker's --wrap sends it here.
 */
static struct {
    size_t bytes;
    int calls;
    bool refused;
} locking;

int fake_mlock(const void *memory, size_t bytes) __asm__("__wrap_mlock");
int fake_mlock(const void *memory, size_t bytes) {
    (void)memory;
    locking.calls++;
    locking.bytes += bytes;
    errno = ENOMEM;
    return locking.refused ? -1 : 0;
}

typedef struct fixture {
    session s;
    arrays inputs, right;
    size_t arena_bytes;
} fixture;

/* The context is new. */
static fixture set_up(pnn_type type) {
    graph *g = new_graph(type);
    add_classifier(g, type, PNN_OPEN);
    fixture f = {.s = start_graph(g, NULL)};
    f.inputs = new_inputs(&f.s, &(generator){1}, &(input_recipe){.open = SHAPE(1)});
    f.right = run_on(&f.s, &f.inputs);
    RENEW_CONTEXT(&f.s);
    f.arena_bytes = plan(&f.s)->arena_bytes;
    return f;
}

static void assert_runs(const fixture *f) {
    arrays outputs = run_on(&f->s, &f->inputs);
    assert_true(same_bits(&outputs, &f->right));
    /* An arena may later get these addresses, so the request must not keep them. */
    bind_arrays(&f->s, NULL, &f->right);
    release_arrays(&outputs);
}

static void tear_down(const fixture *f) {
    stop(&f->s);
    release_arrays(&f->inputs);
    release_arrays(&f->right);
}

static pnn_status allocate(const fixture *f) {
    return pnn_context_allocate(f->s.context, f->s.request, why());
}

TEST(allocating_and_freeing_are_idempotent_and_go_through_the_allocator) {
    fixture f = set_up(PNN_FLOAT32);
    ASSERT_OK(pnn_context_free(f.s.context, why()));
    plan(&f.s);
    size_t bare = shared_ledger.live_bytes;
    for (int round = 0; round < 4; round++) {
        if (round % 2)
            ASSERT_OK(allocate(&f));
        else
            assert_runs(&f);
        assert_in_range(shared_ledger.live_bytes - bare, f.arena_bytes, f.arena_bytes * 11 / 10);

        size_t allocations = shared_ledger.allocations;
        ASSERT_OK(allocate(&f));
        assert_runs(&f);
        assert_int_equal(shared_ledger.allocations, allocations);
        for (int i = 0; i < 2; i++) {
            ASSERT_OK(pnn_context_free(f.s.context, why()));
            assert_in_range(shared_ledger.live_bytes, 0, bare);
        }
    }
    tear_down(&f);
}

TEST(failed_allocation_leaves_the_context_unallocated_and_usable) {
    fixture f = set_up(PNN_FLOAT32);
    size_t bare = shared_ledger.live_bytes;
    shared_ledger.fail_at = shared_ledger.allocations + 1;
    ASSERT_FAILS(allocate(&f), PNN_OUT_OF_MEMORY, "memory");
    assert_int_equal(shared_ledger.live_bytes, bare);
    assert_runs(&f);
    tear_down(&f);
}

static void count_release(void *user) { ++*(int *)user; }

/* Of exactly this length, against an inaccessible page. */
static pnn_buffer *guarded_buffer(array *memory, size_t length, int *releases) {
    *memory = new_array(PNN_UINT8, SHAPE((int64_t)length), GUARD_END);
    pnn_buffer_options options = {
        .size = sizeof options, .released = count_release, .user = releases};
    pnn_buffer *buffer;
    ASSERT_OK(pnn_buffer_import_memory(memory->data, length, &options, &buffer, why()));
    return buffer;
}

TEST(supplied_memory_replaces_the_contexts_own_until_it_is_freed) {
    fixture f = set_up(PNN_FLOAT32);
    assert_runs(&f);
    size_t allocated = shared_ledger.live_bytes;
    array memory;
    int releases = 0;
    pnn_buffer *buffer = guarded_buffer(&memory, f.arena_bytes, &releases);
    for (int i = 0; i < 2; i++) ASSERT_OK(pnn_context_supply(f.s.context, buffer, why()));
    pnn_buffer_release(buffer);
    assert_runs(&f);
    assert_in_range(shared_ledger.live_bytes, 0, allocated - f.arena_bytes);
    assert_true(memcmp(memory.data, (char *)memory.data + 1, memory.length - 1) != 0);

    assert_int_equal(releases, 0);
    ASSERT_OK(pnn_context_free(f.s.context, why()));
    assert_int_equal(releases, 1);
    release_array(&memory);
    assert_runs(&f);
    tear_down(&f);
}

TEST(networks_that_run_in_turn_share_one_arena) {
    fixture large = set_up(PNN_FLOAT32), small = set_up(PNN_INT8);
    assert_true(small.arena_bytes < large.arena_bytes);
    array memory;
    int releases = 0;
    pnn_buffer *buffer = guarded_buffer(&memory, large.arena_bytes, &releases);
    ASSERT_OK(pnn_context_supply(large.s.context, buffer, why()));
    ASSERT_OK(pnn_context_supply(small.s.context, buffer, why()));
    pnn_buffer_release(buffer);
    for (int i = 0; i < 4; i++) assert_runs(i % 2 ? &small : &large);
    tear_down(&large);
    assert_int_equal(releases, 0);
    tear_down(&small);
    assert_int_equal(releases, 1);
    release_array(&memory);
}

TEST(unfit_memory_is_refused) {
    fixture f = set_up(PNN_FLOAT32);
    static _Alignas(64) char bytes[128];
    pnn_buffer *read_only = memory_buffer(bytes, 64, true);
    pnn_buffer *misaligned = memory_buffer(bytes + 32, 64, false);
    pnn_buffer *small = new_buffer(f.arena_bytes - 1);
    ASSERT_FAILS(pnn_context_supply(f.s.context, NULL, why()), PNN_INVALID_ARGUMENT, "NULL");
    ASSERT_FAILS(pnn_context_supply(f.s.context, read_only, why()), PNN_INVALID_ARGUMENT,
                 "read-only");
    ASSERT_FAILS(pnn_context_supply(f.s.context, misaligned, why()), PNN_INVALID_ARGUMENT, "64");
    assert_runs(&f);

    ASSERT_OK(pnn_context_supply(f.s.context, small, why()));
    char needed[32] = "";
    append(needed, sizeof needed, "%zu", f.arena_bytes);
    bind_arrays(&f.s, NULL, &f.right);
    ASSERT_FAILS(allocate(&f), PNN_INVALID_ARGUMENT, needed);
    ASSERT_FAILS(TRY_RUN(&f.s), PNN_INVALID_ARGUMENT, needed);
    ASSERT_OK(pnn_context_free(f.s.context, why()));
    assert_runs(&f);
    pnn_buffer_release(read_only), pnn_buffer_release(misaligned), pnn_buffer_release(small);
    tear_down(&f);
}

TEST(binding_inside_the_supplied_memory_is_refused) {
    job *a = new_job('a', 2);
    pnn_buffer *arena = new_buffer(4096);
    run(&a->s);
    ASSERT_OK(pnn_context_supply(a->s.context, arena, why()));
    ASSERT_OK(TRY_OUTPUT(&a->s, .buffer = arena));
    ASSERT_FAILS(TRY_RUN(&a->s), PNN_INVALID_ARGUMENT, "output_0", "working memory");
    pnn_buffer_release(arena);
    release_jobs();
}

TEST(contexts_that_share_memory_take_turns_in_a_queue_and_are_busy_outside_it) {
    pnn_queue *queue = new_queue(3, 0);
    job *a = hold(new_job('a', 2)), *b = new_job('b', 3), *apart = new_job('c', 1);
    pnn_buffer *arena = new_buffer(4096);
    ASSERT_OK(pnn_context_supply(a->s.context, arena, why()));
    ASSERT_OK(pnn_context_supply(b->s.context, arena, why()));
    pnn_buffer_release(arena);

    SUBMIT(queue, a, .priority = PNN_PRIORITY_LOW);
    await_steps(a, 1);
    ASSERT_FAILS(TRY_RUN(&b->s), PNN_BUSY, "working memory");
    ASSERT_FAILS(pnn_context_allocate(b->s.context, b->s.request, why()), PNN_BUSY, "memory");
    ASSERT_FAILS(pnn_context_free(a->s.context, why()), PNN_BUSY, "context");
    SUBMIT(queue, b, .priority = PNN_PRIORITY_HIGH);
    SUBMIT(queue, apart);
    ASSERT_DONE(apart);
    let_go(a);
    ASSERT_DONE(a);
    ASSERT_DONE(b);
    assert_string_equal(step_journal(), "acabbb");
    pnn_queue_release(queue);
    release_jobs();
}

TEST(arena_and_weights_are_locked_only_when_asked) {
    fixture f = set_up(PNN_FLOAT32);
    ASSERT_OK(allocate(&f));
    assert_int_equal(locking.calls, 0);

    RENEW_CONTEXT(&f.s, .lock_memory = true);
    locking.refused = true;
    ASSERT_FAILS(allocate(&f), PNN_SYSTEM_ERROR, "lock", "ulimit");
    locking.refused = false;
    locking.bytes = 0;
    ASSERT_OK(allocate(&f));
    assert_true(locking.bytes >= f.arena_bytes + pnn_network_weight_bytes(f.s.network));

    int calls = locking.calls;
    ASSERT_OK(allocate(&f));
    assert_runs(&f);
    assert_int_equal(locking.calls, calls);
    ASSERT_OK(pnn_context_free(f.s.context, why()));
    locking.bytes = 0;
    ASSERT_OK(allocate(&f));
    assert_true(locking.bytes >= f.arena_bytes);
    tear_down(&f);
}

TEST(bindings_beyond_the_plans_part_of_supplied_memory_are_left_alone) {
    enum { LENGTH = 4096, OFFSET = 65536 };
    session s = start_graph(square_graph(LENGTH), NULL);
    pnn_buffer *memory = new_buffer((size_t)2 * OFFSET);
    unsigned char *x = memset(buffer_at(memory, OFFSET), 0x3f, LENGTH * sizeof(float));
    ASSERT_OK(pnn_context_supply(s.context, memory, why()));
    ASSERT_OK(TRY_INPUT(&s, .buffer = memory, .offset = OFFSET));
    ASSERT_OK(pnn_context_warm_up(s.context, s.request, why()));
    for (size_t i = 0; i < LENGTH * sizeof(float); i++) assert_int_equal(x[i], 0x3f);
    pnn_buffer_release(memory);
    stop(&s);
}

TEST(held_output_cannot_be_the_next_runs_input) {
    session s = start_graph(square_graph(4), NULL);
    const float x[4] = {1, 2, 3, 4};
    BIND_INPUT(&s, 0, x);
    ASSERT_OK(TRY_OUTPUT(&s, .held = true));
    run(&s);
    ASSERT_OK(TRY_INPUT(&s, .const_data = last_report(&s)->outputs[0], .length = sizeof x));
    ASSERT_FAILS(TRY_RUN(&s), PNN_INVALID_ARGUMENT, "input", "working memory");
    stop(&s);
}

TEST(locked_working_memory_stays_locked_when_a_run_makes_it_grow) {
    fixture f = set_up(PNN_FLOAT32);
    RENEW_CONTEXT(&f.s, .lock_memory = true);
    locking.refused = false;
    ASSERT_OK(allocate(&f));
    locking.bytes = 0;
    arrays inputs = new_inputs(&f.s, &(generator){1}, &(input_recipe){.open = SHAPE(64)});
    arrays outputs = run_on(&f.s, &inputs);
    assert_true(locking.bytes >= plan(&f.s)->arena_bytes);
    release_arrays(&inputs), release_arrays(&outputs);
    tear_down(&f);
}
