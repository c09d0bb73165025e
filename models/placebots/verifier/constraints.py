"""A user's constraints, taken literally."""

from fractions import Fraction

from placebots.model.board import Cells
from placebots.model.constraints import Constraints, Terms
from placebots.verifier.refusals import Rejected, brief


def constrained_value(constraints: Constraints, robots: Cells, watched: Cells) -> Fraction | None:
    """If the robots and their assignment satisfy every row, the objective, if there is one."""
    values = dict(robots.assignment)
    if odd := values.keys() ^ constraints.variables.keys():
        raise Rejected(f"the assignment and the constraints differ in {brief(min(odd, key=str))}")
    for name, (low, high) in constraints.variables.items():
        if type(values[name]) is not int or not low <= values[name] <= high:
            raise Rejected(f"{name} is {brief(values[name])}, no whole number in {low}..{high}")
    values |= {f"x_{row}_{col}": 1 for row, col in robots}
    values |= {f"watched_{row}_{col}": 1 for row, col in watched}

    def total(terms: Terms) -> int:
        return sum(each * values.get(name, 0) for name, each in terms.items())

    for row in constraints.rows:
        left = total(row.terms)
        if (row.min is not None and left < row.min) or (row.max is not None and left > row.max):
            raise Rejected(f"it has {left} in the constraint {row}")
    aim = constraints.objective
    return None if aim is None else Fraction(total(aim.terms) + aim.constant, aim.denominator)
