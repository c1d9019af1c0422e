/* Entry points that share weights, and inputs that are resized. */
#include <math.h>
#include <string.h>

#include "support/bindings.h"
#include "support/support.h"
#include "support/system.h"

/* Each entry point has its own copy of the same weights. */
static pnn_model *model_with_entries(int count) {
    graph *g = new_graph(0);
    for (int i = 0; i < count; i++) {
        char name[] = {(char)('a' + i), 0};
        pnn_builder_entry(g->builder, name);
        g->random = (generator){1};
        tensor x = input(g, FLOAT32, SHAPE(1 + i, 64));
        x = node(g, FLOAT32, OPERANDS(x, random_constant(g, FLOAT32, SHAPE(96, 64))),
                 "fully_connected");
        output(g,
               node(g, FLOAT32, OPERANDS(x, random_constant(g, FLOAT32, SHAPE(96))), "multiply"));
    }
    return finish(g);
}

static pnn_status try_prepare(const pnn_model *model, pnn_network_options options,
                              pnn_network **network) {
    options.size = sizeof options;
    return pnn_network_prepare(model, &options, network, why());
}

TEST(entry_points_keep_equal_weights_once_in_memory_and_in_the_cache) {
    static const char *const lists[] = {"cpu", "reference"};
    pnn_model *one = model_with_entries(1), *three = model_with_entries(3);
    path folder = scratch_folder();
    for (size_t i = 0; i < COUNT(lists); i++) {
        pnn_network *single = prepare(one, lists[i]);
        session alone = start(single, NULL);
        arrays inputs = new_inputs(&alone, &(generator){2}, NULL), right = run_on(&alone, &inputs);
        for (int round = 0; round < 2; round++) {
            pnn_network *network;
            ASSERT_OK(try_prepare(
                three, (pnn_network_options){.backends = lists[i], .cache_folder = folder.text},
                &network));
            assert_int_equal(pnn_network_cache(network)->result,
                             round ? PNN_CACHE_HIT : PNN_CACHE_ABSENT);
            assert_int_equal(pnn_network_weight_bytes(network), pnn_network_weight_bytes(single));
            session s = start(network, NULL);
            pnn_request_release(s.request);
            ASSERT_OK(pnn_request_create(
                network, &(pnn_request_options){.size = sizeof(pnn_request_options), .entry = "c"},
                &s.request, why()));
            float in[3][64], out[3][96];
            for (size_t row = 0; row < 3; row++)
                memcpy(in[row], inputs.items[0].data, sizeof in[row]);
            BIND_INPUT(&s, 0, in), BIND_OUTPUT(&s, 0, out);
            run(&s);
            for (size_t c = 0; c < 96; c++)
                assert_true(fabsf(out[2][c] - ((const float *)right.items[0].data)[c]) < 1e-4F);
            stop(&s);
            pnn_network_release(network);
        }
        release_arrays(&inputs), release_arrays(&right);
        stop(&alone);
        pnn_network_release(single);
    }
    remove_scratch_folder(&folder);
    pnn_model_release(one), pnn_model_release(three);
}

#define RESIZE(name, shape)                                                                        \
    (pnn_network_options){.input_shapes =                                                          \
                              &(pnn_input_shape){sizeof(pnn_input_shape), name, shape},            \
                          .input_shape_count = 1}

TEST(fixed_input_can_be_resized_and_its_shape_is_not_folded_in) {
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SHAPE(2, 3));
    output(g, node(g, INT32, OPERANDS(x), "shape"));
    output(g, node(g, FLOAT32, OPERANDS(x, constant(g, FLOAT32, SHAPE(3), ARRAY(float, 1, 2, 3))),
                   "add"));
    pnn_model *model = finish(g);
    pnn_network *network;
    ASSERT_OK(try_prepare(model, RESIZE("input_0", SHAPE(PNN_OPEN, 1)), &network));
    session s = start(network, NULL);
    ASSERT_SHAPE(*s.entry->inputs[0]->default_shape, 2, 1);
    ASSERT_SHAPE(s.entry->outputs[1]->shape, PNN_OPEN, 3);
    ASSERT_SHAPE(pnn_model_entry(model, 0)->inputs[0]->shape, 2, 3);
    float in[] = {10}, out[3];
    int32_t dims[2];
    bind_input(&s, 0, in, sizeof in, &SHAPE(1, 1));
    BIND_OUTPUT(&s, 0, dims), BIND_OUTPUT(&s, 1, out);
    run(&s);
    assert_memory_equal(dims, ARRAY(int32_t, 1, 1), sizeof dims);
    ASSERT_FLOATS(out, 11, 12, 13);
    stop(&s);
    pnn_network_release(network);

    ASSERT_FAILS(try_prepare(model, RESIZE("input_0", SHAPE(2, 4)), &network), PNN_INVALID_ARGUMENT,
                 "does not work at these input shapes", "do not broadcast");
    ASSERT_FAILS(try_prepare(model, RESIZE("input_0", SHAPE(-2)), &network), PNN_INVALID_ARGUMENT,
                 "negative");
    ASSERT_FAILS(try_prepare(model, RESIZE("x", SHAPE(3)), &network), PNN_INVALID_ARGUMENT,
                 "no input 'x'");
    ASSERT_FAILS(try_prepare(model, RESIZE(NULL, SHAPE(3)), &network), PNN_INVALID_ARGUMENT,
                 "needs a name");
    pnn_model_release(model);
}
