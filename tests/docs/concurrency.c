#include <sys/eventfd.h>
#include <unistd.h>

#include "demo.h"

/* Clears the scores for the next check. */
static bool was_run(demo_frame *frame) {
    bool right = says_one(frame->scores);
    memset(frame->scores, 0, sizeof frame->scores);
    return right;
}

static void newest_frame_wins(pnn_queue *queue, pnn_context *stream, demo_frame frames[2]) {
    int filled = eventfd(0, 0);
    pnn_fence *fences[2];
    for (size_t i = 0; i < 2; i++)
        OK(offer_frame(queue, stream, frames[i].request, filled, &fences[i], &failure));
    EXPECT(eventfd_write(filled, 1) == 0);
    EXPECT(pnn_fence_wait(fences[0], 0, &failure) == PNN_SUPERSEDED);
    OK(pnn_fence_wait(fences[1], 0, &failure));
    EXPECT(!was_run(&frames[0]) && was_run(&frames[1]));
    for (size_t i = 0; i < 2; i++) pnn_fence_release(fences[i]);
    close(filled);
}

int main(int argc, char **argv) {
    EXPECT(argc > 1);
    pnn_model *model;
    pnn_network *network;
    pnn_queue *queue;
    pnn_context_options pooled = {.size = sizeof pooled};
    pnn_context *contexts[2];
    demo_frame frames[2];
    OK(pnn_model_load(argv[1], NULL, &model, &failure));
    OK(pnn_network_prepare(model, NULL, &network, &failure));
    OK(pnn_queue_create(NULL, &queue, &failure));
    OK(pnn_pool_create(NULL, &pooled.pool, &failure));
    for (size_t i = 0; i < 2; i++) {
        OK(pnn_context_create(network, &pooled, &contexts[i], &failure));
        open_frame(&frames[i], network);
    }

    pnn_request *requests[] = {frames[0].request, frames[1].request};
    OK(run_chain(queue, contexts, requests, &failure));
    EXPECT(was_run(&frames[0]) && was_run(&frames[1]));

    newest_frame_wins(queue, contexts[0], frames);

    OK(trace_one_run(network, requests[0], &failure));
    EXPECT(was_run(&frames[0]) && access("trace.json", R_OK) == 0);

    const uint64_t minute_ns = 60000000000;
    EXPECT(run_in_burst(contexts[0], requests[0], 0, &failure) == PNN_DEADLINE_MISSED);
    OK(run_in_burst(contexts[0], requests[0], minute_ns, &failure));
    EXPECT(was_run(&frames[0]));

    for (size_t i = 0; i < 2; i++) {
        pnn_request_release(requests[i]);
        pnn_context_release(contexts[i]);
    }
    pnn_pool_release(pooled.pool);
    pnn_queue_release(queue);
    pnn_network_release(network);
    pnn_model_release(model);
    return 0;
}
