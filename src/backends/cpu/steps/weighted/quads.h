/* Choosing and packing the weights of products that take four bytes a lane. */
#ifndef PNN_CPU_STEPS_QUADS_H
#define PNN_CPU_STEPS_QUADS_H

#include "backends/cpu/steps/weighted/panels.h"

/* For a node whose weights are packed ahead: a form of quads if it can have one that needs no
 * spills, or else `form`. */
pnn_weight_form pnn_prefer_quads(const pnn_kernels *kernels, const pnn_node *node,
                                 pnn_weight_form form);

/* For weights that are one row for each channel, in runs of whole quads: changes the form to quads
 * that saturate, if few weights would spill. Returns the bytes that must then follow the panels, or
 * else 0. */
size_t pnn_prefer_spilling_quads(pnn_panels *panels, const pnn_node *node);

/* Packs such weights, with any spills. */
void pnn_quads_pack_rows(const pnn_panels *panels, const pnn_node *node, void *packed);

/* How the kernels want the node's input. Its top bits may have to be flipped. */
typedef struct pnn_quad_input {
    bool flips;
    int32_t zero_point; /* After that. */
} pnn_quad_input;

pnn_quad_input pnn_quad_input_of(const pnn_kernels *kernels, const pnn_node *node);

/* As pnn_panels_pack, for one lane of a panel that has `width` of them. */
void pnn_quads_pack(const pnn_panels *panels, const pnn_node *node, pnn_stretch stretch,
                    size_t lane, size_t width, void *panel);

#endif
