#ifndef PNN_CPU_STEPS_REDUCE_H
#define PNN_CPU_STEPS_REDUCE_H

#include "backends/cpu/cpu.h"
#include "ops/reduction/reduce.h"

/* Whether the kernels can add up `count` of the first input's elements. */
bool pnn_cpu_sum_fits(const pnn_node *node, uint64_t count);

/* For sizes that the kernels cannot take, which only a plan knows: adds the reference kernel's
 * step. */
PNN_CHECKED pnn_status pnn_cpu_plan_by_definition(const pnn_cpu_planner *cpu, const pnn_node *node,
                                                  pnn_error *error);

/* Adds the step for a reduction, or for a pool that amounts to one. */
PNN_CHECKED pnn_status pnn_cpu_plan_reduction(const pnn_cpu_planner *cpu, const pnn_node *node,
                                              pnn_reduction reduction, pnn_error *error);

#endif
