/* Which run goes next: priorities, yielding, and overload. */
#include <string.h>

#include "support/jobs.h"
#include "support/support.h"

#define LOW .priority = PNN_PRIORITY_LOW
#define MEDIUM .priority = PNN_PRIORITY_MEDIUM
#define HIGH .priority = PNN_PRIORITY_HIGH

static void drain_and_expect(pnn_queue *queue, const char *steps) {
    pnn_queue_close(queue, PNN_CLOSE_DRAIN);
    assert_string_equal(step_journal(), steps);
    pnn_queue_release(queue);
    release_jobs();
}

TEST(higher_priority_goes_first_and_equals_go_in_order) {
    pnn_queue *queue = new_queue(1, 0);
    job *running = occupy(queue);
    SUBMIT(queue, new_job('e', 1), LOW);
    SUBMIT(queue, new_job('c', 1), MEDIUM);
    SUBMIT(queue, new_job('a', 1), HIGH);
    SUBMIT(queue, new_job('f', 1), LOW);
    SUBMIT(queue, new_job('d', 1));
    SUBMIT(queue, new_job('b', 1), HIGH);
    let_go(running);
    drain_and_expect(queue, ".abcdef");
}

TEST(submission_has_its_networks_priority_unless_it_gives_one) {
    pnn_queue *queue = new_queue(1, 0);
    pnn_network *low = chain_network(1, PNN_PRIORITY_LOW),
                *high = chain_network(1, PNN_PRIORITY_HIGH);
    job *running = occupy(queue);
    SUBMIT(queue, new_job_of('d', low));
    SUBMIT(queue, new_job_of('e', high), LOW);
    SUBMIT(queue, new_job('c', 1));
    SUBMIT(queue, new_job_of('a', high));
    SUBMIT(queue, new_job_of('b', low), HIGH);
    pnn_network_release(low), pnn_network_release(high);
    let_go(running);
    drain_and_expect(queue, ".abcde");
}

static size_t longest_wait(const char *journal, const char *name) {
    size_t longest = 0;
    for (const char *next; (next = strstr(journal, name)); journal = next + 1) {
        if ((size_t)(next - journal) > longest) longest = (size_t)(next - journal);
    }
    return longest;
}

TEST(lower_priorities_get_a_turn_after_being_passed_over_eight_times) {
    pnn_queue *queue = new_queue(1, 0);
    job *running = occupy(queue);
    for (int i = 0; i < 2; i++) SUBMIT(queue, new_job_of('l', running->s.network), LOW);
    for (int i = 0; i < 2; i++) SUBMIT(queue, new_job_of('m', running->s.network), MEDIUM);
    for (int i = 0; i < 40; i++) SUBMIT(queue, new_job_of('h', running->s.network), HIGH);
    let_go(running);
    pnn_queue_close(queue, PNN_CLOSE_DRAIN);
    /* When both are due, one of them has to wait for the other. */
    assert_in_range(longest_wait(step_journal() + 1, "l"), 8, 9);
    assert_in_range(longest_wait(step_journal() + 1, "m"), 8, 9);
    pnn_queue_release(queue);
    release_jobs();
}

TEST(long_run_yields_between_steps_to_higher_priorities_only) {
    pnn_queue *queue = new_queue(1, 0);
    job *low = hold(new_job('l', 3)), *medium = hold(new_job('m', 3)), *high = new_job('h', 2);
    SUBMIT(queue, low, LOW);
    await_steps(low, 1);
    SUBMIT(queue, new_job('x', 1), LOW);
    SUBMIT(queue, medium, MEDIUM);
    let_go(low);
    await_steps(medium, 1);
    SUBMIT(queue, high, HIGH);
    let_go(medium);
    ASSERT_DONE(low), ASSERT_DONE(medium), ASSERT_DONE(high);
    drain_and_expect(queue, "lmhhmmllx");
}

TEST(run_that_has_yielded_is_not_starved) {
    pnn_queue *queue = new_queue(1, 0);
    job *low = hold(new_job('l', 3));
    pnn_network *network = chain_network(1, PNN_PRIORITY_HIGH);
    SUBMIT(queue, low, LOW);
    await_steps(low, 1);
    for (int i = 0; i < 40; i++) SUBMIT(queue, new_job_of('h', network));
    pnn_network_release(network);
    let_go(low);
    pnn_queue_close(queue, PNN_CLOSE_DRAIN);
    ASSERT_DONE(low);
    assert_in_range(longest_wait(step_journal(), "l"), 1, 8);
    pnn_queue_release(queue);
    release_jobs();
}

TEST(run_that_holds_the_working_memory_of_an_urgent_one_finishes_first_at_its_priority) {
    pnn_queue *queue = new_queue(1, 0);
    job *low = hold(new_job('l', 3)), *sharer = new_job('s', 2);
    pnn_buffer *arena = new_buffer(4096);
    ASSERT_OK(pnn_context_supply(low->s.context, arena, why()));
    ASSERT_OK(pnn_context_supply(sharer->s.context, arena, why()));
    pnn_buffer_release(arena);
    sharer->x[0] = 3;
    SUBMIT(queue, low, LOW);
    await_steps(low, 1);
    SUBMIT(queue, new_job('m', 1), MEDIUM);
    SUBMIT(queue, sharer, HIGH);
    let_go(low);
    ASSERT_DONE(low), ASSERT_DONE(sharer);
    drain_and_expect(queue, "lllssm");
}

TEST(run_that_holds_up_an_urgent_one_of_its_context_takes_on_its_priority) {
    pnn_queue *queue = new_queue(1, 0);
    job *low = hold(new_job('l', 3));
    SUBMIT(queue, low, LOW);
    await_steps(low, 1);
    SUBMIT(queue, new_job('m', 1), MEDIUM);
    SUBMIT(queue, new_job_in_stream('h', low), HIGH);
    let_go(low);
    drain_and_expect(queue, "lllhhhm");
}

TEST(run_that_has_yielded_stays_busy_and_can_be_cancelled) {
    pnn_queue *queue = new_queue(1, 0);
    job *low = hold(new_job('l', 3)), *high = hold(new_job('h', 1));
    job *twin = new_job_in_stream('t', low);
    SUBMIT(queue, low, LOW);
    await_steps(low, 1);
    SUBMIT(queue, high, HIGH);
    let_go(low);
    await_steps(high, 1);
    ASSERT_FAILS(TRY_RUN(&twin->s), PNN_BUSY, "context");
    SUBMIT(queue, twin, .replace = true);
    pnn_context_cancel(low->s.context);
    let_go(high);
    ASSERT_FAILS(outcome(low), PNN_CANCELLED, "cancel");
    ASSERT_DONE(high), ASSERT_DONE(twin);
    drain_and_expect(queue, "lhttt");
}

TEST(newest_frame_takes_the_place_of_its_streams_waiting_one) {
    pnn_queue *queue = new_queue(1, 3);
    job *running = occupy(queue), *a = new_job('a', 1);
    job *b = new_job_in_stream('b', a), *c = new_job_in_stream('c', a);
    SUBMIT(queue, a, .replace = true);
    SUBMIT(queue, new_job('x', 1), .replace = true);

    /* The queue is full, and a replacement needs no room. */
    SUBMIT(queue, b, .replace = true);
    ASSERT_FAILS(outcome(a), PNN_SUPERSEDED, "newer");
    assert_int_equal(a->last_status, PNN_SUPERSEDED);
    SUBMIT(queue, c, .replace = true);
    SUBMIT(queue, a, .replace = true);
    assert_string_equal(ending_journal(), "abc");
    let_go(running);
    ASSERT_DONE(a);
    drain_and_expect(queue, ".ax");
}

TEST(only_the_last_submission_is_replaced_and_only_by_one_that_is_accepted) {
    pnn_queue *queue = new_queue(1, 0);
    job *a = hold(new_job('a', 1)), *b = new_job_in_stream('b', a);
    job *c = new_job_in_stream('c', a), *d = new_job_in_stream('d', a);
    SUBMIT(queue, a);
    await_steps(a, 1);
    SUBMIT(queue, b, .replace = true);
    SUBMIT(queue, c);
    const int closed = -1;
    assert_int_not_equal(TRY_SUBMIT(queue, d, .replace = true, WHEN_READABLE(closed)), PNN_OK);
    assert_true(is_pending(c));
    SUBMIT(queue, d, .replace = true);
    ASSERT_FAILS(outcome(c), PNN_SUPERSEDED, "newer");
    let_go(a);
    drain_and_expect(queue, "abd");
}

/* Each stream has three requests: one may be running, and one waiting. */
static job *free_request(job *const requests[3]) {
    for (size_t i = 0; i < 3; i++) {
        if (!requests[i]->fence || !is_pending(requests[i])) return requests[i];
    }
    FAIL("the stream has three submissions");
}

TEST(overloaded_streams_get_equal_shares_however_often_each_submits) {
    enum { STREAMS = 4, RUNS = 24 };
    pnn_queue *queue = new_queue(1, 0);
    job *running = occupy(queue), *requests[STREAMS][3];
    for (int i = 0; i < STREAMS * 3; i++) {
        char name = (char)('a' + i / 3);
        requests[i / 3][i % 3] =
            hold(i % 3 ? new_job_in_stream(name, requests[i / 3][0]) : new_job(name, 1));
    }
    for (size_t turn = 1; turn <= RUNS; turn++) {
        for (int stream = 0; stream < STREAMS; stream++) {
            for (int frame = stream; frame < STREAMS; frame++) {
                SUBMIT(queue, free_request(requests[stream]), .replace = true);
            }
        }
        allow_steps(running, 1);
        ASSERT_DONE(running);
        ASSERT_SOON(strlen(step_journal()) > turn);
        job **next = requests[step_journal()[turn] - 'a'];
        while ((*next)->entered == (*next)->allowed) next++;
        running = *next;
    }
    for (const char *name = "abcd"; *name; name++) {
        size_t share = 0;
        for (const char *at = step_journal(); *at; at++) share += *at == *name;
        assert_in_range(share, RUNS / STREAMS - 1, RUNS / STREAMS + 1);
    }
    for (int i = 0; i < STREAMS * 3; i++) let_go(requests[i / 3][i % 3]);
    pnn_queue_release(queue);
    release_jobs();
}

TEST(run_whose_fence_an_urgent_one_awaits_takes_on_its_priority) {
    pnn_queue *queue = new_queue(1, 0);
    job *running = occupy(queue), *low = new_job('l', 2), *medium = hold(new_job('m', 1));
    SUBMIT(queue, low, LOW);
    SUBMIT(queue, medium, MEDIUM);
    SUBMIT(queue, new_job('h', 1), HIGH, AFTER(low));
    let_go(running);
    ASSERT_DONE(low);
    assert_memory_equal(step_journal(), ".ll", 3);
    let_go(medium);
    pnn_queue_close(queue, PNN_CLOSE_DRAIN);
    pnn_queue_release(queue);
    release_jobs();
}

/* The low run cannot start while an urgent one has their memory, and the other thread keeps taking
 * unrelated runs at just those times. */
TEST(run_that_shares_working_memory_with_an_urgent_stream_is_not_starved) {
    enum { URGENT_RUNS = 20 };
    pnn_queue *queue = new_queue(2, 0);
    job *low = new_job('l', 1), *urgent[URGENT_RUNS] = {hold(new_job('h', 1))};
    pnn_buffer *arena = new_buffer(4096);
    ASSERT_OK(pnn_context_supply(low->s.context, arena, why()));
    ASSERT_OK(pnn_context_supply(urgent[0]->s.context, arena, why()));
    pnn_buffer_release(arena);
    for (int i = 1; i < URGENT_RUNS; i++) urgent[i] = hold(new_job_in_stream('h', urgent[0]));
    for (int i = 0; i < URGENT_RUNS; i++) SUBMIT(queue, urgent[i], HIGH);
    SUBMIT(queue, low, LOW);

    job *other = new_job('x', 1);
    for (int i = 0; i < URGENT_RUNS; i++) {
        await_steps(urgent[i], 1);
        if (i == URGENT_RUNS - 1) assert_false(is_pending(low));
        SUBMIT(queue, other, MEDIUM);
        ASSERT_DONE(other);
        let_go(urgent[i]);
    }
    pnn_queue_close(queue, PNN_CLOSE_DRAIN);
    pnn_queue_release(queue);
    release_jobs();
}
