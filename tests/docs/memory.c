#include <sys/mman.h>
#include <unistd.h>

#include "demo.h"

enum { ROW_STRIDE = 64 };

static void padded_frame_gives_a_held_output(pnn_context *context, pnn_request *request) {
    uint8_t pixels[SIDE * ROW_STRIDE] = {0};
    draw_one(pixels, ROW_STRIDE);
    int memory = memfd_create("frame", 0);
    EXPECT(write(memory, pixels, sizeof pixels) == sizeof pixels);
    OK(bind_frame(request, memory, ROW_STRIDE, &failure));
    close(memory);
    const float *scores;
    size_t count;
    OK(run_held(context, request, &scores, &count, &failure));
    EXPECT(count == DIGITS && says_one(scores));
}

int main(int argc, char **argv) {
    EXPECT(argc > 1);
    pnn_model *model;
    pnn_network *networks[2];
    pnn_context *contexts[2];
    demo_frame frames[2];
    OK(pnn_model_load(argv[1], NULL, &model, &failure));
    for (size_t i = 0; i < 2; i++) {
        OK(prepare_cached(model, &networks[i], &failure));
        EXPECT(pnn_network_cache(networks[i])->result == (i ? PNN_CACHE_HIT : PNN_CACHE_ABSENT));
        OK(pnn_context_create(networks[i], NULL, &contexts[i], &failure));
        open_frame(&frames[i], networks[i]);
    }

    static _Alignas(64) char arena[1 << 20];
    static const char untouched[sizeof arena];
    OK(share_arena(contexts[0], contexts[1], arena, sizeof arena, &failure));
    for (size_t i = 0; i < 2; i++) {
        memset(arena, 0, sizeof arena);
        OK(get_ready(contexts[i], frames[i].request, &failure));
        OK(pnn_run(contexts[i], frames[i].request, NULL, &failure));
        EXPECT(says_one(frames[i].scores) && memcmp(arena, untouched, sizeof arena) != 0);
    }

    memset(frames[0].pixels, 0, sizeof frames[0].pixels);
    padded_frame_gives_a_held_output(contexts[0], frames[0].request);

    for (size_t i = 0; i < 2; i++) {
        pnn_request_release(frames[i].request);
        pnn_context_release(contexts[i]);
        pnn_network_release(networks[i]);
    }
    pnn_model_release(model);
    return 0;
}
