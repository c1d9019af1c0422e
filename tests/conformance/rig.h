/* One graph, prepared for the backend under test and for `reference`. */
#ifndef CONFORMANCE_RIG_H
#define CONFORMANCE_RIG_H

#include "cases.h"
#include "support/session.h"

/* As it stands in a list of backends. */
extern const char *tested_backend;

/* A case at one type. */
typedef struct subject {
    const node_case *node;
    pnn_type type;
} subject;

/* Those that the backend claims at one of the `image_shapes` or more. */
extern subject *subjects;
extern size_t subject_count;

enum { TINY, AWKWARD, LARGE, IMAGE_SHAPE_COUNT };
extern const pnn_shape image_shapes[IMAGE_SHAPE_COUNT];

/* Fills `subjects`, and prints what is left out and why. False if the backend cannot be used. */
bool find_subjects(void);

/* Adds an input for the subject, or a whole graph of the subject alone. */
image add_image(graph *g, pnn_type type, pnn_shape shape);
graph *lone_graph(pnn_environment *environment, subject tested, pnn_shape shape);

typedef struct rig {
    graph listed;
    pnn_network *network;
    session oracle;
} rig;

/* Finishes the graph, and prepares it as `options` say. */
rig new_rig(graph *g, pnn_network_options options);
void release_rig(const rig *r);

bool claims(subject tested, pnn_shape shape);

/* Calls `verify` with each subject that is claimed at this shape, alone on the backend. Returns
 * how many there were. */
size_t for_each_alone(pnn_shape shape, void (*verify)(rig *r));

/* Read-only inputs, what `reference` makes of them, and room for the backend's outputs. */
typedef struct sample {
    arrays inputs, right, outputs;
} sample;

sample new_sample(rig *r, input_recipe recipe);
void release_sample(const sample *data);

/* Makes every element wrong, so that none that is left unwritten can pass. */
void spoil(const arrays *outputs, const arrays *right);

/* Integers must be equal, and floats close. `when` completes the failure's message. */
void expect_right(const rig *r, const arrays *outputs, const arrays *right, const char *when);

/* Spoils the sample's outputs, runs with what is bound, and expects them to be right. */
void run_bound(const rig *r, const session *s, const sample *data, const char *when);

/* Binds the sample, and then does the same. */
void run_sample(const rig *r, const session *s, const sample *data, const char *when);

#define RIG_FAIL(r, format, ...) FAIL(format "\n%s", __VA_ARGS__, (r)->listed.listing)

#endif
