/* The checks that every operator gets. The graph runs:
 *
 *   - on read-only inputs and poisoned outputs that end at an inaccessible page, then on others
 *     that start at one, each time with junk in the working memory;
 *   - on `cpu` alone, with each instruction set that runs here, on one thread and on three;
 *   - with NaN, infinities and the ends of the integers among its inputs, which must do no harm.
 *
 * Integers must equal the right answer and floats be close to it; neither may depend on the number
 * of threads. Both macros finish the graph. The first takes more fields of `check` after it:
 *
 *     CHECK_KERNELS(g, .magnitude = 100);
 */
#ifndef TESTS_CHECK_H
#define TESTS_CHECK_H

#include "session.h"

typedef struct check {
    graph *subject;
    /* Gives the right answers in the subject's place. Its first outputs are the subject's. */
    graph *oracle;
    /* A list of backends, in which "cpu" stands for each instruction set. The default is "cpu". */
    const char *backends;
    pnn_shape open;  /* As in input_recipe. */
    float magnitude; /* Of random floats. The default is 1. */
    float extreme;   /* Of extreme floats. The default is `magnitude`. */
    /* A float's error is measured against its size, or against this if that is more. The default
     * is 1, which suits sums of terms of about that size. */
    float floor;
    bool random_layouts; /* Also run with each input and output bound in a random way. */
    size_t steps;        /* If not 0, how many the plan must have. */

    /* For CHECK_ANSWER: the only input and output. */
    const void *given;
    const void *answer;
    pnn_shape shape;
} check;

/* The right answer is the `reference` backend's, for random values and then for extreme ones. */
#define CHECK_KERNELS(...) check_graph(&(check){.subject = __VA_ARGS__})

/* The right answer is written out, and the `reference` backend must give it too. */
#define CHECK_ANSWER(g, given_, shape_, answer_)                                                   \
    check_graph(&(check){.subject = (g), .given = (given_), .shape = (shape_), .answer = (answer_)})

void check_graph(const check *options);

#endif
