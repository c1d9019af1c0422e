#include "loops.h"

tensor repeat(graph *g, tensor value, tensor turns, loop_body *body, const void *user) {
    begin_body(g, "more");
    tensor turn = input(g, INT32, SCALAR), limit = input(g, INT32, SCALAR);
    input(g, FLOAT32, ANY_SHAPE);
    output(g, node(g, BOOL, OPERANDS(turn, limit), "less"));
    int more = end_body(g);

    begin_body(g, "turn");
    turn = input(g, INT32, SCALAR);
    limit = input(g, INT32, SCALAR);
    tensor carried = input(g, FLOAT32, ANY_SHAPE);
    output(g, node(g, INT32, OPERANDS(turn, INTEGER(g, 1)), "add"));
    output(g, limit);
    output(g, body(g, carried, turn, user));
    char text[64] = "";
    append(text, sizeof text, "while condition=%d body=%d", more, end_body(g));

    tensor last = result(g, FLOAT32);
    add_node(g, OPERANDS(result(g, INT32), result(g, INT32), last),
             OPERANDS(INTEGER(g, 0), turns, value), text);
    return last;
}

tensor double_until(graph *g, tensor value, float limit) {
    begin_body(g, "below");
    tensor carried = input(g, FLOAT32, ANY_SHAPE);
    output(g, node(g, BOOL, OPERANDS(carried, FLOAT(g, limit)), "less"));
    int below = end_body(g);
    begin_body(g, "double");
    carried = input(g, FLOAT32, ANY_SHAPE);
    output(g, node(g, FLOAT32, OPERANDS(carried, carried), "add"));
    int twice = end_body(g);
    return node(g, FLOAT32, OPERANDS(value), "while condition=%d body=%d", below, twice);
}

tensor computed_turns(graph *g, tensor real) { return node(g, INT32, OPERANDS(real), "cast"); }

tensor increment(graph *g, tensor value, tensor turn, const void *user) {
    (void)turn, (void)user;
    return node(g, FLOAT32, OPERANDS(value, FLOAT(g, 1)), "add");
}
