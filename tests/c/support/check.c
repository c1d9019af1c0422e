#include "check.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "bindings.h"
#include "shared.h"

#define TOLERANCE 2e-5F

/* ThreadSanitizer would spend most of its time on the oracle, which runs on one thread. So that
 * build only compares the threads' results with one thread's, and the others check the answers. */
#ifdef __SANITIZE_THREAD__
#define ASKS_ORACLE false
#else
#define ASKS_ORACLE true
#endif

/* One set of data, and what it should give. */
typedef struct trial {
    arrays inputs;
    arrays right;
    arrays serial; /* The outputs on one thread. */
    arrays parallel;
} trial;

typedef struct checker {
    check options;
    graph listed;
    pnn_model *model;
    char backends[64];
    trial trials[2]; /* One for each edge. */
    arrays awkward;  /* The first trial's inputs with some values spoilt, or none. */
} checker;

#define MISMATCH(c, format, ...)                                                                   \
    FAIL("on %s: " format "\n%s", (c)->backends, __VA_ARGS__, (c)->listed.listing)

static bool is_close(float value, float right, float floor) {
    if (!isfinite(right)) return value == right || (isnan(value) && isnan(right));
    return fabsf(value - right) <= TOLERANCE * fmaxf(fabsf(right), floor);
}

static void compare(const checker *c, const trial *t, size_t index) {
    const array *found = &t->serial.items[index], *right = &t->right.items[index];
    const char *data = t == c->trials ? "first" : "second";
    if (found->type == PNN_FLOAT32) {
        const float *values = found->data, *answers = right->data;
        for (size_t i = 0; i < found->length / sizeof *values; i++) {
            if (is_close(values[i], answers[i], c->options.floor)) continue;
            MISMATCH(c, "%s run, output %zu, element %zu is %.9g, not %.9g", data, index, i,
                     values[i], answers[i]);
        }
    } else if (memcmp(found->data, right->data, found->length) != 0) {
        const uint8_t *bytes = found->data, *answers = right->data;
        size_t i = 0;
        while (bytes[i] == answers[i]) i++;
        MISMATCH(c, "%s run, output %zu, byte %zu is %d, not %d", data, index, i, bytes[i],
                 answers[i]);
    }
}

/* No element that is left unwritten can then pass for the right one. */
static void poison(const array *values, const array *right) {
    uint8_t *bytes = values->data;
    const uint8_t *answers = right->data;
    if (values->type == PNN_FLOAT32)
        memset(bytes, 0xff, values->length);
    else
        for (size_t i = 0; i < values->length; i++) bytes[i] = (uint8_t)~answers[i];
}

static void run_trial(const session *s, const trial *t, const arrays *outputs) {
    for (size_t i = 0; i < outputs->count; i++) poison(&outputs->items[i], &t->right.items[i]);
    bind_arrays(s, &t->inputs, outputs);
    const pnn_plan_info *info = plan(s);
    ASSERT_OK(pnn_context_allocate(s->context, s->request, why()));
    if (info->arena_bytes) assert_true(ledger_scribble(&shared_ledger, info->arena_bytes));
    run(s);
}

/* Guard pages and sanitizers are the judges. */
static void run_on_awkward_values(const checker *c, const session *s) {
    if (!c->awkward.count) return;
    pnn_status status = try_run_on(s, &c->awkward, &c->trials[0].parallel);
    if (status != PNN_OK && status != PNN_BAD_VALUE)
        MISMATCH(c, "awkward values give %s", pnn_status_name(status));
}

static void check_backends(checker *c) {
    pnn_network_options options = {.size = sizeof options, .backends = c->backends};
    pnn_network *network;
    pnn_error *error = why();
    if (pnn_network_prepare(c->model, &options, &network, error)) MISMATCH(c, "%s", error->text);

    session s = start(network, NULL);
    for (trial *t = c->trials; t < c->trials + COUNT(c->trials); t++) {
        run_trial(&s, t, &t->serial);
        for (size_t i = 0; ASKS_ORACLE && i < t->serial.count; i++) compare(c, t, i);
    }
    if (c->options.steps && plan(&s)->step_count != c->options.steps) {
        MISMATCH(c, "the steps are %s", list_steps(&s));
    }
    stop(&s);

    s = start(network, shared_pool());
    for (trial *t = c->trials; t < c->trials + COUNT(c->trials); t++) {
        run_trial(&s, t, &t->parallel);
        if (!same_bits(&t->serial, &t->parallel)) MISMATCH(c, "%s", "threads change the result");
    }
    for (trial *t = c->trials; c->options.random_layouts && t < c->trials + COUNT(c->trials); t++) {
        run_in_random_layouts(&s, &c->listed.random, &t->inputs, &t->parallel);
        if (!same_bits(&t->serial, &t->parallel)) MISMATCH(c, "%s", "layouts change the result");
    }
    run_on_awkward_values(c, &s);
    stop(&s);
    pnn_network_release(network);
}

static array filled(pnn_type type, pnn_shape shape, edge guard, const void *data) {
    array values = new_array(type, shape, guard);
    memcpy(values.data, data, values.length);
    make_read_only(&values);
    return values;
}

static void make_trial(checker *c, const session *oracle, edge guard) {
    const check *options = &c->options;
    trial *t = &c->trials[guard];
    if (options->answer) {
        const pnn_tensor_info *in = oracle->entry->inputs[0], *out = oracle->entry->outputs[0];
        t->inputs = (arrays){1, {filled(in->type, in->shape, guard, options->given)}};
        t->right = (arrays){1, {filled(out->type, options->shape, guard, options->answer)}};
    } else {
        bool extreme = guard == GUARD_START;
        float magnitude = extreme && options->extreme ? options->extreme : options->magnitude;
        input_recipe recipe = {guard, extreme, magnitude, options->open};
        t->inputs = new_inputs(oracle, &c->listed.random, &recipe);
        t->right = new_outputs(oracle, guard);
        if (ASKS_ORACLE) run(oracle);
    }
    t->serial.count = t->parallel.count = pnn_model_entry(c->model, 0)->output_count;
    for (size_t i = 0; i < t->serial.count; i++) {
        const array *right = &t->right.items[i];
        t->serial.items[i] = new_array(right->type, right->shape, guard);
        t->parallel.items[i] = new_array(right->type, right->shape, guard);
    }
}

static void make_awkward(checker *c) {
    const arrays *plain = &c->trials[0].inputs;
    bool has_any = false;
    for (size_t i = 0; i < plain->count; i++) has_any |= has_awkward_values(plain->items[i].type);
    if (!has_any || !ASKS_ORACLE || c->options.answer || c->options.backends) return;
    generator random = c->listed.random;
    for (; c->awkward.count < plain->count; c->awkward.count++) {
        const array *from = &plain->items[c->awkward.count];
        array *to = &c->awkward.items[c->awkward.count];
        *to = new_array(from->type, from->shape, GUARD_END);
        memcpy(to->data, from->data, from->length);
        add_awkward_values(&random, to->type, to->data, to->length);
        make_read_only(to);
    }
}

void check_graph(const check *options) {
    checker c = {.options = *options, .listed = *options->subject};
    if (!c.options.floor) c.options.floor = 1;
    c.model = finish(options->subject);

    pnn_network *reference = options->oracle ? prepare_graph(options->oracle, "reference")
                                             : prepare(c.model, "reference");
    session oracle = start(reference, NULL);
    make_trial(&c, &oracle, GUARD_END);
    make_trial(&c, &oracle, GUARD_START);
    make_awkward(&c);
    if (!options->oracle) run_on_awkward_values(&c, &oracle);
    stop(&oracle);
    pnn_network_release(reference);

    if (options->answer || options->oracle) {
        snprintf(c.backends, sizeof c.backends, "reference");
        check_backends(&c);
    }
    const char *list = options->backends ? options->backends : "cpu";
    const char *cpu = strstr(list, "cpu");
    if (!cpu) {
        snprintf(c.backends, sizeof c.backends, "%s", list);
        check_backends(&c);
    }
    for (const char *const *name = checked_cpu_backends(); cpu && *name; name++) {
        snprintf(c.backends, sizeof c.backends, "%.*s%s%s", (int)(cpu - list), list, *name,
                 cpu + strlen("cpu"));
        check_backends(&c);
    }

    for (trial *t = c.trials; t < c.trials + COUNT(c.trials); t++) {
        release_arrays(&t->inputs);
        release_arrays(&t->right);
        release_arrays(&t->serial);
        release_arrays(&t->parallel);
    }
    release_arrays(&c.awkward);
    pnn_model_release(c.model);
}
