"""Random single-operator models, over shapes, options and types.

Each family has OPERATORS, {operator: (generator, kinds)}, and TUNED, {operator: the kinds for
which `cpu` must claim some node}.
"""

import numpy as np

from cases import control, elementwise, movement, recurrent, reduction, search, signal, weighted
from cases.case import Case

FAMILIES = (control, elementwise, movement, recurrent, reduction, search, signal, weighted)
OPERATORS = {name: row for family in FAMILIES for name, row in family.OPERATORS.items()}
TUNED = {name: kinds for family in FAMILIES for name, kinds in family.TUNED.items()}


def make_case(operator, kind, seed):
    case = Case(operator, kind, np.random.default_rng([seed, *f"{operator} {kind}".encode()]))
    OPERATORS[operator][0](case)
    return case
