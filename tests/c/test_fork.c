#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/support.h"

static void assert_results(const session *s, const arrays *inputs, const arrays *right) {
    arrays outputs = run_on(s, inputs);
    assert_true(same_bits(&outputs, right));
    release_arrays(&outputs);
}

static _Noreturn void carry_on_in_child(const session *s, const arrays *inputs,
                                        const arrays *right) {
    setenv("CMOCKA_TEST_ABORT", "1", true); /* Or a failure would run the other tests here. */
    alarm(60);
    assert_results(s, inputs, right);

    pnn_pool *pool;
    pnn_pool_options options = {
        .size = sizeof options, .environment = shared_environment(), .threads = 2};
    ASSERT_OK(pnn_pool_create(&options, &pool, why()));
    session fresh = start(s->network, pool);
    assert_results(&fresh, inputs, right);

    /* The new thread may have taken over the handle of one that the old pool lost. */
    stop(s);
    release_shared();
    assert_results(&fresh, inputs, right);
    stop(&fresh);
    pnn_pool_release(pool);
    _exit(shared_ledger.blocks ? EXIT_FAILURE : EXIT_SUCCESS);
}

TEST(child_of_a_live_pool_runs_makes_a_new_pool_and_releases_everything) {
    graph *g = new_graph(1);
    add_classifier(g, PNN_FLOAT32, 2);
    pnn_network *network = prepare_graph(g, "cpu");
    session s = start(network, shared_pool());
    pnn_network_release(network);
    arrays inputs = new_inputs(&s, &(generator){1}, NULL), right = run_on(&s, &inputs);

    /* Catches the workers both spinning and asleep. */
    for (int round = 0; round < 6; round++) {
        assert_results(&s, &inputs, &right);
        if (round % 2) usleep(5000);
        pid_t child = fork();
        if (child == 0) carry_on_in_child(&s, &inputs, &right);
        int status;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(status, 0);
    }
    release_arrays(&inputs);
    release_arrays(&right);
    stop(&s);
}
