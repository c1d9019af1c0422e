/* The rules that hold for every function, and the small helpers. */
#include <string.h>

#include "support/support.h"

static pnn_status build_operator(const char *name, pnn_error *error) {
    graph *g = new_graph(0);
    node(g, FLOAT32, OPERANDS(input(g, FLOAT32, SCALAR)), "%s", name);
    pnn_model *model;
    return try_finish(g, &model, error);
}

TEST(message_is_cut_to_fit_and_reports_its_whole_length) {
    char text[256];
    pnn_error *whole = &(pnn_error){text, sizeof text, 0};
    assert_int_equal(build_operator("levitate", whole), PNN_BAD_MODEL);
    assert_int_equal(whole->length, strlen(whole->text));
    for (size_t capacity = 0; capacity <= whole->length + 1; capacity++) {
        array room = new_array(PNN_UINT8, SHAPE((int64_t)capacity), GUARD_END);
        pnn_error cut = {room.data, capacity, 0};
        assert_int_equal(build_operator("levitate", &cut), PNN_BAD_MODEL);
        assert_int_equal(cut.length, whole->length);
        if (capacity) {
            assert_int_equal(strlen(cut.text), capacity - 1);
            assert_memory_equal(cut.text, whole->text, capacity - 1);
        }
        release_array(&room);
    }
    assert_int_equal(build_operator("levitate", NULL), PNN_BAD_MODEL);
}

TEST(name_cannot_put_control_characters_in_a_message) {
    ASSERT_FAILS(build_operator("one\ntwo\x1b[2J", why()), PNN_BAD_MODEL, "one?two?[2J");
}

TEST(success_leaves_the_error_alone) {
    char text[] = "untouched";
    pnn_error error = {text, sizeof text, 77};
    graph *g = new_graph(0);
    output(g, node(g, FLOAT32, OPERANDS(input(g, FLOAT32, SCALAR)), "tanh"));
    assert_int_equal(try_prepare_graph(g, "probe,cpu", &error), PNN_OK);
    assert_string_equal(text, "untouched");
    assert_int_equal(error.length, 77);
}

static pnn_status try_pool(const pnn_pool_options *options) {
    pnn_pool *pool;
    pnn_status status = pnn_pool_create(options, &pool, why());
    pnn_pool_release(pool);
    return status;
}

TEST(options_from_older_and_newer_headers_are_read_by_their_size) {
    struct {
        pnn_pool_options known;
        size_t future;
    } newer = {{.size = sizeof newer, .threads = 1}, 0};
    ASSERT_OK(try_pool(&newer.known));
    newer.future = 1;
    ASSERT_FAILS(try_pool(&newer.known), PNN_INVALID_ARGUMENT, "pnn_pool_options", PNN_VERSION);

    pnn_pool_options older = {.size = offsetof(pnn_pool_options, threads), .threads = SIZE_MAX};
    ASSERT_OK(try_pool(&older));
    ASSERT_FAILS(try_pool(&(pnn_pool_options){0}), PNN_INVALID_ARGUMENT, "size");
}

TEST(types_statuses_and_shapes_are_described) {
    assert_string_equal(pnn_version(), PNN_VERSION);
    assert_string_equal(pnn_status_name(PNN_BAD_MODEL), "bad model");
    assert_string_equal(pnn_type_name(PNN_FLOAT16), "float16");
    assert_string_equal(pnn_type_name(PNN_TYPE_UNKNOWN), "unknown");
    static const size_t sizes[] = {0, 4, 2, 8, 1, 1, 2, 2, 4, 4, 8, 8, 1, 8, 1, 2, 0};
    for (size_t i = 0; i < COUNT(sizes); i++)
        assert_int_equal(pnn_type_size((pnn_type)i), sizes[i]);

    assert_int_equal(pnn_shape_elements(&SCALAR), 1);
    assert_int_equal(pnn_shape_elements(&SHAPE(2, 3, 4)), 24);
    assert_int_equal(pnn_shape_elements(&SHAPE(2, 0, 4)), 0);
    assert_int_equal(pnn_shape_elements(&SHAPE(2, PNN_OPEN)), -1);
    assert_int_equal(pnn_shape_elements(&SHAPE(INT64_MAX, 2)), -1);
}
