/* What tools see of a network: its graph, and the tensors of a run. */
#include <pinnace/backend.h>
#include <pinnace/metadata.h>
#include <string.h>

#include "support/support.h"

/* y = -(x * x) */
static graph *negated_square(void) {
    graph *g = new_graph(0);
    tensor x = input(g, FLOAT32, SHAPE(2));
    output(g, node(g, FLOAT32, OPERANDS(node(g, FLOAT32, OPERANDS(x, x), "multiply")), "negate"));
    return g;
}

enum { ROOM = 200 };

static void note_tensor(void *user, const pnn_node_info *writer, const pnn_tensor_info *info,
                        const void *data) {
    append(user, ROOM, "%s[%d]=%g ", writer->name, (int)info->shape.dims[0],
           ((const float *)data)[1]);
}

TEST(observer_sees_each_node_s_result_on_every_run) {
    char seen[ROOM] = "";
    session s = start_graph(negated_square(), NULL);
    pnn_context_options options = {sizeof options, .observe = note_tensor, .observe_user = seen};
    pnn_context *observed;
    ASSERT_OK(pnn_context_create(s.network, &options, &observed, why()));
    float in[] = {1, 2}, out[2];
    BIND_INPUT(&s, 0, in), BIND_OUTPUT(&s, 0, out);
    for (int round = 0; round < 2; round++, in[1]++)
        ASSERT_OK(pnn_run(observed, s.request, NULL, why()));
    ASSERT_FLOATS(out, -1, -9);
    run(&s);
    assert_string_equal(seen, "multiply[2]=4 negate[2]=-4 multiply[2]=9 negate[2]=-9 ");
    pnn_context_release(observed);
    stop(&s);
}

TEST(graph_can_be_walked_from_its_output_to_its_input) {
    session s = start_graph(negated_square(), NULL);
    const pnn_node *last = pnn_tensor_writer(pnn_entry_output(s.entry, 0));
    const pnn_node *first = pnn_tensor_writer(pnn_node_input(last, 0));
    assert_ptr_equal(first, pnn_entry_node(s.entry, 0));
    assert_ptr_equal(last, pnn_entry_node(s.entry, 1));
    assert_ptr_equal(pnn_node_input(first, 1), pnn_entry_input(s.entry, 0));
    assert_null(pnn_entry_node(s.entry, 2));
    assert_null(pnn_entry_input(s.entry, 1));
    assert_null(pnn_entry_output(s.entry, 1));
    assert_null(pnn_node_body(first, 0));
    stop(&s);
}

TEST(built_model_has_empty_metadata) {
    pnn_model *model = finish(negated_square());
    const pnn_metadata *about = pnn_model_metadata(model);
    assert_string_equal(about->format, "");
    assert_string_equal(about->fault, "");
    assert_null(about->archive);
    const char *name = pnn_model_entry(model, 0)->inputs[0]->name;
    assert_string_equal(pnn_model_input_metadata(model, 0, name)->label_file, "");
    assert_null(pnn_model_input_metadata(model, 1, name));
    assert_null(pnn_model_output_metadata(model, 0, name));
    assert_null(pnn_model_input_metadata(model, 0, NULL));
    assert_null(pnn_model_metadata(NULL));
    pnn_model_release(model);
}
