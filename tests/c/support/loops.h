/* Branches and loops that several tests build. */
#ifndef TESTS_LOOPS_H
#define TESTS_LOOPS_H

#include "graph.h"

/* What one turn makes of the carried float32 value. `turn` is an int32 scalar that counts from 0.
 */
typedef tensor loop_body(graph *g, tensor value, tensor turn, const void *user);

/* Applies `body` as many times as the int32 scalar `turns` says. */
tensor repeat(graph *g, tensor value, tensor turns, loop_body *body, const void *user);

/* Doubles `value` while its only element is below `limit`, which no plan can foresee. */
tensor double_until(graph *g, tensor value, float limit);

/* An int32 from a float32, which only a run can know. */
tensor computed_turns(graph *g, tensor real);

/* value + 1 */
loop_body increment;

#endif
