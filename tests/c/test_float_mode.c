/* Work that moves to another thread is done in the caller's floating-point mode. */
#include <fenv.h>

#include "support/jobs.h"
#include "support/support.h"

enum { LENGTH = 1 << 20 };

TEST(pool_and_queue_round_as_their_caller_does) {
    pnn_pool *pool;
    ASSERT_OK(
        pnn_pool_create(&(pnn_pool_options){sizeof(pnn_pool_options), .threads = 3}, &pool, why()));
    pnn_queue *queue = new_queue(1, 0);
    session s = start_graph(square_graph(LENGTH), NULL);
    arrays inputs = new_inputs(&s, &(generator){1}, NULL);
    arrays nearest = run_on(&s, &inputs);

    fesetround(FE_UPWARD);
    arrays upward = run_on(&s, &inputs);
    RENEW_CONTEXT(&s, .pool = pool);
    arrays divided = run_on(&s, &inputs);
    arrays queued = new_outputs(&s, GUARD_END);
    ASSERT_OK(pnn_queue_submit(queue, s.context, s.request, NULL, NULL, why()));
    fesetround(FE_TONEAREST);
    pnn_queue_close(queue, PNN_CLOSE_DRAIN);
    arrays nearest_again = run_on(&s, &inputs);

    assert_false(same_bits(&upward, &nearest));
    assert_true(same_bits(&divided, &upward));
    assert_true(same_bits(&queued, &upward));
    assert_true(same_bits(&nearest_again, &nearest));
    const arrays *all[] = {&inputs, &nearest, &upward, &divided, &queued, &nearest_again};
    for (size_t i = 0; i < COUNT(all); i++) release_arrays(all[i]);
    stop(&s);
    pnn_queue_release(queue);
    pnn_pool_release(pool);
}
