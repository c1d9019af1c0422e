/* Activations that have attributes, or that are made of several operators. */
#include <float.h>
#include <math.h>

#include "formats/onnx/lower/elementwise.h"

static pnn_onnx_value scaled(const pnn_onnx_node *node, pnn_onnx_value x, double factor) {
    return factor == 1 ? x : pnn_onnx_with(node, "multiply", x, factor);
}

static pnn_onnx_value sloped(const pnn_onnx_node *node, const char *name, pnn_onnx_value x,
                             float alpha) {
    return APPLY_WITH(node, name, ATTRIBUTES({.name = "alpha", .real = alpha}), x);
}

#define CLAMP(lowest, highest)                                                                     \
    ATTRIBUTES({.name = "minimum", .real = (lowest)}, {.name = "maximum", .real = (highest)})

void pnn_onnx_relu(pnn_onnx_node *node) {
    node->outputs[0] = APPLY_WITH(node, "clamp", CLAMP(0, INFINITY), node->inputs[0]);
}

/* Whether an input is left out, or is a constant that an attribute can hold. */
static bool read_bound(const pnn_onnx_node *node, pnn_onnx_value value, float *bound) {
    double number;
    if (!value.id) return true;
    if (!pnn_onnx_read_scalar(node, value, &number)) return false;
    *bound = (float)number;
    bool is_float32 = pnn_onnx_describe_type(value.type)->computed == PNN_FLOAT32;
    return *bound == number && (is_float32 || fabs(number) < 0x1p24);
}

/* A bound that is left out is the end of the type's finite range. 0 for integers. */
static double largest_real(pnn_onnx_type type) {
    if (type == ONNX_FLOAT16) return 0x1.ffcp15;
    if (type == ONNX_BFLOAT16) return 0x1.fep127;
    return type == ONNX_DOUBLE ? DBL_MAX : type == ONNX_FLOAT ? FLT_MAX : 0;
}

void pnn_onnx_clip(pnn_onnx_node *node) {
    pnn_onnx_value x = node->inputs[0];
    float standard = node->opset < 11 ? FLT_MAX : INFINITY;
    float lowest = pnn_onnx_float(node, "min", -standard);
    float highest = pnn_onnx_float(node, "max", standard);
    double largest = node->opset < 11 ? 0 : largest_real(x.type);
    for (size_t i = 1; largest > 0 && i <= 2; i++)
        if (!node->inputs[i].id)
            node->inputs[i] = pnn_onnx_scalar(node, x.type, i == 1 ? -largest : largest);
    if (read_bound(node, node->inputs[1], &lowest) && read_bound(node, node->inputs[2], &highest)) {
        node->outputs[0] = APPLY_WITH(node, "clamp", CLAMP(fminf(lowest, highest), highest), x);
        return;
    }
    for (size_t i = 1; i <= 2; i++) {
        if (!node->inputs[i].id) continue;
        pnn_onnx_value bound =
            APPLY(node, "reshape", node->inputs[i], pnn_onnx_vector(node, NULL, 0));
        x = APPLY(node, i == 1 ? "maximum" : "minimum", x, bound);
    }
    node->outputs[0] = x;
}

void pnn_onnx_leaky_relu(pnn_onnx_node *node) {
    node->outputs[0] =
        sloped(node, "leaky_relu", node->inputs[0], pnn_onnx_float(node, "alpha", 0.01F));
}

void pnn_onnx_elu(pnn_onnx_node *node) {
    node->outputs[0] = sloped(node, "elu", node->inputs[0], pnn_onnx_float(node, "alpha", 1));
}

void pnn_onnx_selu(pnn_onnx_node *node) {
    pnn_onnx_value elu =
        sloped(node, "elu", node->inputs[0], pnn_onnx_float(node, "alpha", 1.67326324F));
    node->outputs[0] = scaled(node, elu, pnn_onnx_float(node, "gamma", 1.05070099F));
}

void pnn_onnx_hard_sigmoid(pnn_onnx_node *node) {
    pnn_onnx_value x = scaled(node, node->inputs[0], pnn_onnx_float(node, "alpha", 0.2F));
    pnn_onnx_value beta = pnn_onnx_scalar(node, x.type, pnn_onnx_float(node, "beta", 0.5F));
    node->outputs[0] = APPLY_WITH(node, "add", CLAMP(0, 1), x, beta);
}

void pnn_onnx_softsign(pnn_onnx_node *node) {
    pnn_onnx_value x = node->inputs[0];
    node->outputs[0] =
        APPLY(node, "divide", x, pnn_onnx_with(node, "add", APPLY(node, "abs", x), 1));
}

void pnn_onnx_mish(pnn_onnx_node *node) {
    pnn_onnx_value x = node->inputs[0];
    node->outputs[0] = APPLY(node, "multiply", x, APPLY(node, "tanh", APPLY(node, "softplus", x)));
}

static void gate(pnn_onnx_node *node, pnn_onnx_value x) {
    node->outputs[0] = node->inputs[1].id ? APPLY(node, "multiply", x, node->inputs[1]) : x;
}

void pnn_onnx_gelu(pnn_onnx_node *node) {
    const char *name = CHOICE(node, "approximate", "none", "tanh") ? "gelu_tanh" : "gelu";
    gate(node, APPLY(node, name, node->inputs[0]));
}

void pnn_onnx_swish(pnn_onnx_node *node) {
    pnn_onnx_value x = node->inputs[0];
    pnn_onnx_value steep = scaled(node, x, pnn_onnx_float(node, "alpha", 1));
    gate(node, APPLY(node, "multiply", x, APPLY(node, "logistic", steep)));
}

/* `chosen` where a is less than b, and `other` elsewhere. */
static pnn_onnx_value if_less(const pnn_onnx_node *node, pnn_onnx_value a, pnn_onnx_value b,
                              pnn_onnx_value chosen, pnn_onnx_value other) {
    return APPLY_AS(node, chosen.type, "select", APPLY_AS(node, ONNX_BOOL, "less", a, b), chosen,
                    other);
}

void pnn_onnx_celu(pnn_onnx_node *node) {
    pnn_onnx_value x = node->inputs[0];
    float alpha = pnn_onnx_float(node, "alpha", 1);
    if (alpha == 0) pnn_onnx_reject(node, "alpha cannot be 0");
    pnn_onnx_value steep = scaled(node, x, 1.0 / alpha);
    node->outputs[0] = alpha > 0 ? scaled(node, sloped(node, "elu", steep, 1), alpha)
                                 : if_less(node, x, pnn_onnx_scalar(node, x.type, 0),
                                           scaled(node, APPLY(node, "expm1", steep), alpha), x);
}

void pnn_onnx_thresholded_relu(pnn_onnx_node *node) {
    pnn_onnx_value x = node->inputs[0];
    pnn_onnx_value alpha = pnn_onnx_scalar(node, x.type, pnn_onnx_float(node, "alpha", 1));
    node->outputs[0] = if_less(node, alpha, x, x, pnn_onnx_scalar(node, x.type, 0));
}

/* The attributes are real even where the input is not. */
void pnn_onnx_shrink(pnn_onnx_node *node) {
    pnn_onnx_value x = node->inputs[0];
    if (pnn_onnx_describe_type(x.type)->computed != PNN_FLOAT32)
        x = pnn_onnx_convert(node, x, ONNX_DOUBLE);
    float bias = pnn_onnx_float(node, "bias", 0), limit = pnn_onnx_float(node, "lambd", 0.5F);
    pnn_onnx_value y = pnn_onnx_scalar(node, x.type, 0);
    pnn_onnx_value above = pnn_onnx_scalar(node, x.type, limit);
    pnn_onnx_value below = pnn_onnx_scalar(node, x.type, -limit);
    y = if_less(node, above, x, pnn_onnx_with(node, "subtract", x, bias), y);
    y = if_less(node, x, below, pnn_onnx_with(node, "add", x, bias), y);
    node->outputs[0] = pnn_onnx_convert(node, y, node->inputs[0].type);
}
