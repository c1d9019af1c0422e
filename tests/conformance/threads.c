/* The same nodes, on several threads. */
#include "checks.h"
#include "rig.h"
#include "support/shared.h"
#include "support/streams.h"

static void verify_pool(rig *r) {
    sample data = new_sample(r, (input_recipe){0});
    session serial = start(r->network, NULL), parallel = start(r->network, shared_pool());
    run_sample(r, &parallel, &data, "on a pool");
    arrays alone = run_on(&serial, &data.inputs);
    if (!same_bits(&alone, &data.outputs)) RIG_FAIL(r, "%s", "threads change the result");
    stop(&serial);
    stop(&parallel);
    release_arrays(&alone);
    release_sample(&data);
}

size_t check_pool(void) { return for_each_alone(image_shapes[LARGE], verify_pool); }

/* Taking turns finds shared execution data every time; running at once finds it only by luck, or
 * under ThreadSanitizer. */
static void verify_contexts(rig *r) {
    enum { CONTEXTS = 3 };
    sample data[CONTEXTS];
    session sessions[CONTEXTS];
    for (size_t i = 0; i < CONTEXTS; i++) {
        data[i] = new_sample(r, (input_recipe){0});
        sessions[i] = start(r->network, NULL);
        run_sample(r, &sessions[i], &data[i], "in a new context");
    }
    for (size_t i = 0; i < CONTEXTS; i++) {
        run_bound(r, &sessions[i], &data[i], "after other contexts ran");
        stop(&sessions[i]);
    }
    for (size_t i = 0; i < CONTEXTS; i++) release_sample(&data[i]);
    check_streams(r->network, NULL, CONTEXTS, r->network);
}

size_t check_contexts(void) { return for_each_alone(image_shapes[AWKWARD], verify_contexts); }
