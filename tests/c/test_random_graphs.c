/* Random graphs must give what they give when every tensor is an output on `reference`, where
 * nothing can be fused, reused or computed in place. That holds on any mix of backends, however
 * the inputs and outputs are bound. */
#include "support/island.h"
#include "support/support.h"
#include "support/witness.h"

enum { GRAPHS = 400, MOST_NODES = 14, MOST_VALUES = 40 };

/* Every tensor is one image. */
typedef struct value {
    tensor tensor;
    int height, width, channels;
} value;

typedef struct grower {
    graph *g;
    value values[MOST_VALUES];
    int count;
    value newest;
} grower;

static void keep(grower *w, tensor made, int height, int width, int channels) {
    w->values[w->count++] = w->newest = (value){made, height, width, channels};
}

static void keep_like(grower *w, tensor made, value like) {
    keep(w, made, like.height, like.width, like.channels);
}

static int between(grower *w, int low, int high) {
    return random_between(&w->g->random, low, high);
}

static value any_value(grower *w) { return w->values[between(w, 0, w->count - 1)]; }

/* Mostly the newest, which makes chains; else any, which makes fan-out. */
static value choose(grower *w) { return between(w, 0, 2) ? w->newest : any_value(w); }

/* One of the same height, width and channels, which may be `x` itself. */
static value choose_partner(grower *w, value x) {
    for (int attempt = 0; attempt < 6; attempt++) {
        value y = any_value(w);
        if (y.height == x.height && y.width == x.width && y.channels == x.channels) return y;
    }
    return x;
}

static encoding like(grower *w, value x) { return random_encoding(w->g, x.tensor.encoding.type); }

static void grow_unary(grower *w, value x) {
    static const char *const texts[] = {"clamp minimum=0", "clamp minimum=-0.5 maximum=1",
                                        "hard_swish"};
    const char *text = PICK(&w->g->random, texts);
    encoding form = between(w, 0, 1) ? x.tensor.encoding : like(w, x);
    keep_like(w, node(w->g, form, OPERANDS(x.tensor), "%s", text), x);
}

static void grow_binary(grower *w, value x) {
    static const char *const texts[] = {"add", "add maximum=2", "subtract",
                                        "multiply minimum=-2 maximum=2"};
    const char *text = PICK(&w->g->random, texts);
    tensor y = choose_partner(w, x).tensor;
    if (!between(w, 0, 3)) {
        pnn_shape shape = between(w, 0, 1) ? SHAPE(x.channels) : SCALAR;
        y = random_constant(w->g, like(w, x), shape);
    }
    operands both = between(w, 0, 1) ? OPERANDS(x.tensor, y) : OPERANDS(y, x.tensor);
    keep_like(w, node(w->g, like(w, x), both, "%s", text), x);
}

static void grow_prelu(grower *w, value x) {
    tensor slopes = random_constant(w->g, like(w, x), SHAPE(1, 1, x.channels));
    keep_like(w, node(w->g, like(w, x), OPERANDS(x.tensor, slopes), "prelu"), x);
}

static void grow_convolution(grower *w, value x) {
    int side = between(w, 0, 2) ? 1 : 3;
    int channels = between(w, 0, 2) ? x.channels : between(w, 1, 12);
    pnn_shape filter = SHAPE(channels, side, side, x.channels);
    keep(w, layer(w->g, x.tensor, filter, ORDINARY, "convolution padding=same"), x.height, x.width,
         channels);
}

static void grow_depthwise(grower *w, value x) {
    bool same = x.height < 3 || x.width < 3 || between(w, 0, 1);
    const char *text = same ? "depthwise_convolution padding=same" : "depthwise_convolution";
    tensor made = layer(w->g, x.tensor, SHAPE(1, 3, 3, x.channels), ORDINARY, text);
    keep(w, made, x.height - (same ? 0 : 2), x.width - (same ? 0 : 2), x.channels);
}

static void grow_pool(grower *w, value x) {
    const char *kind = between(w, 0, 1) ? "max" : "average";
    keep_like(
        w,
        node(w->g, x.tensor.encoding, OPERANDS(x.tensor), "%s_pool window=2,3 padding=same", kind),
        x);
}

static void grow_reshape(grower *w, value x) {
    if (between(w, 0, 1)) x = (value){x.tensor, x.width, x.channels, x.height};
    tensor shape = INDEXES(w->g, 1, x.height, -1, x.channels);
    /* A view has the label of the tensor whose memory it is. */
    unsigned next = w->g->label;
    w->g->label = x.tensor.label;
    keep_like(w, node(w->g, x.tensor.encoding, OPERANDS(x.tensor, shape), "reshape"), x);
    w->g->label = next;
}

static void grow_pad(grower *w, value x) {
    int border = between(w, 0, 1), extra = border ? 0 : between(w, 0, 3);
    tensor amounts = AMOUNTS(w->g, 0, 0, border, border, border, border, 0, extra);
    tensor made = node(w->g, x.tensor.encoding, OPERANDS(x.tensor, amounts), "pad");
    keep(w, made, x.height + 2 * border, x.width + 2 * border, x.channels + extra);
}

static void grow_concatenate(grower *w, value x) {
    encoding form = x.tensor.encoding;
    tensor y = choose_partner(w, x).tensor;
    if (y.encoding.scale != form.scale || y.encoding.zero_point != form.zero_point) {
        y = node(w->g, form, OPERANDS(y), "quantize");
        keep_like(w, y, x);
    }
    int axis = between(w, 0, 1) ? 1 : 3;
    tensor made = node(w->g, form, OPERANDS(x.tensor, y), "concatenate axis=%d", axis);
    keep(w, made, x.height * (axis == 1 ? 2 : 1), x.width, x.channels * (axis == 3 ? 2 : 1));
}

static void grow_split(grower *w, value x) {
    bool rows = between(w, 0, 1);
    int *divided = rows ? &x.height : &x.channels;
    tensor parts[2];
    size_t count = *divided % 2 ? 1 : 2;
    *divided /= (int)count;
    for (size_t i = 0; i < count; i++) {
        parts[i] = result(w->g, x.tensor.encoding);
        keep_like(w, parts[i], x);
    }
    add_node(w->g, (operands){parts, count}, OPERANDS(x.tensor),
             rows ? "split axis=1" : "split axis=3");
}

static graph *random_graph(uint64_t seed, bool expose_all) {
    static void (*const growths[])(grower *, value) = {
        grow_unary,   grow_unary,       grow_binary,      grow_binary,      grow_binary,
        grow_prelu,   grow_convolution, grow_convolution, grow_depthwise,   grow_pool,
        grow_reshape, grow_reshape,     grow_pad,         grow_concatenate, grow_split};
    grower w = {.g = new_graph(seed)};
    w.g->label = 1;
    pnn_type type = seed % 2 ? PNN_FLOAT32 : PICK(&w.g->random, kernel_types);
    value x = {.height = between(&w, 1, 6)};
    x.width = between(&w, 1, 6);
    x.channels = between(&w, 1, 10);
    pnn_shape shape = SHAPE(1, x.height, x.width, x.channels);
    if (!between(&w, 0, 3))
        keep_like(&w, random_constant(w.g, random_encoding(w.g, type), shape), x);
    for (int inputs = between(&w, 1, 2); inputs > 0; inputs--) {
        keep_like(&w, input(w.g, random_encoding(w.g, type), shape), x);
    }
    for (int nodes = between(&w, 1, MOST_NODES); nodes > 0; nodes--) {
        x = choose(&w);
        PICK(&w.g->random, growths)(&w, x);
    }
    output(w.g, w.newest.tensor);
    for (int more = between(&w, 0, 3); more > 0; more--) {
        output(w.g, any_value(&w).tensor);
    }
    for (int i = 0; expose_all && i < w.count; i++) output(w.g, w.values[i].tensor);
    return w.g;
}

TEST(random_graphs_match_their_fully_exposed_twins) {
    static const char *const lists[] = {"cpu,reference", "probe,cpu,reference",
                                        "island,cpu,reference", "island:add,probe,cpu,reference",
                                        "island:add,island:multiply,cpu,reference"};
    for (uint64_t seed = 0; seed < GRAPHS; seed++) {
        island.refuse_imports = seed % 3 == 0;
        CHECK_KERNELS(random_graph(seed, false), .oracle = random_graph(seed, true),
                      .backends = lists[seed % COUNT(lists)], .random_layouts = true);
    }
    assert_true(island.uploaded && island.downloaded && island.synced_to && island.synced_from);
    assert_int_equal(island.releases, island.allocations);
    assert_int_equal(island.unimports, island.imports);
}

TEST(no_two_live_tensors_overlap) {
    size_t sharing = 0;
    for (uint64_t seed = 0; seed < GRAPHS; seed++)
        sharing += check_lifetimes(random_graph(seed, false));
    assert_true(sharing > GRAPHS);
}
