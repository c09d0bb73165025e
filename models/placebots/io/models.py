"""A PuLP model as the text of an LP or MPS file.

PuLP's own writers round to 12 digits. These write every number so that it reads back the same.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby

import pulp

LP_SENSES = {pulp.LpConstraintLE: "<=", pulp.LpConstraintEQ: "=", pulp.LpConstraintGE: ">="}
MPS_SENSES = {pulp.LpConstraintLE: "L", pulp.LpConstraintEQ: "E", pulp.LpConstraintGE: "G"}
INFINITY = 1e30  # to every reader of MPS
TERMS_PER_LINE = 4  # some readers take no line of more than 510 characters


@lru_cache(maxsize=1000)  # most models hold only a few numbers, each a million times
def _shortest(number: float) -> str:
    """The shortest decimal that reads back as the same double."""
    return repr(float(number) + 0.0).removesuffix(".0")


def lp_text(lp: pulp.LpProblem) -> str:
    """The model in CPLEX's LP format. It must have a variable, and its rows must have names."""
    return "".join(f"{line}\n" for line in _lp_lines(lp))


def _lp_lines(lp: pulp.LpProblem) -> Iterator[str]:
    variables = lp.variables()
    nothing = {variables[0]: 0.0}  # the format has no empty sum
    yield "Maximize" if lp.sense == pulp.LpMaximize else "Minimize"
    yield f"value: {_sum(dict(lp.objective) or nothing)}"
    yield "Subject To"
    for row in lp.constraints():
        yield f"{row.name}: {_relation(dict(row.items()) or nothing, row)}"

    others = [variable for variable in variables if not variable.isBinary()]
    sections = {
        "Bounds": [_bounds(variable) for variable in others],
        "Generals": [variable.name for variable in others if variable.cat == pulp.LpInteger],
        "Binaries": [variable.name for variable in variables if variable.isBinary()],
    }
    for heading, lines in sections.items():
        if lines:
            yield heading
            yield from lines
    yield "End"


def row_text(row: pulp.LpConstraint) -> str:
    """On one line, for a message."""
    return _relation(dict(row.items()), row).replace("\n", "")


def _relation(coefficients: dict[pulp.LpVariable, float], row: pulp.LpConstraint) -> str:
    return f"{_sum(coefficients) or 0} {LP_SENSES[row.sense]} {_shortest(-row.constant)}"


def _sum(coefficients: dict[pulp.LpVariable, float]) -> str:
    terms = []
    for variable, coefficient in coefficients.items():
        sign = "-" if coefficient < 0 else "+"
        size = "" if abs(coefficient) == 1 else f"{_shortest(abs(coefficient))} "
        terms.append(f"{sign} {size}{variable.name}")
    starts = range(0, len(terms), TERMS_PER_LINE)
    return "\n ".join(" ".join(terms[at : at + TERMS_PER_LINE]) for at in starts).removeprefix("+ ")


def _bounds(variable: pulp.LpVariable) -> str:
    low = "-inf" if variable.lowBound is None else _shortest(variable.lowBound)
    high = "+inf" if variable.upBound is None else _shortest(variable.upBound)
    return f" {low} <= {variable.name} <= {high}"


def mps_text(lp: pulp.LpProblem, variables: list[pulp.LpVariable], numbered: bool = False) -> str:
    """A model that minimises, in free MPS. `numbered` names rows C0000000 and columns X0000000."""
    rows = lp.constraints()
    if numbered:
        row_names = [f"C{number:07}" for number in range(len(rows))]
        column_names = [f"X{number:07}" for number in range(len(variables))]
    else:  # padded, for the readers that take short names for the fixed format
        row_names = [f"{row.name:8}" for row in rows]
        column_names = [f"{variable.name:8}" for variable in variables]
    columns = dict(zip(column_names, variables, strict=True))
    return "".join(_mps_lines(lp.objective, dict(zip(row_names, rows, strict=True)), columns))


def _mps_lines(
    objective: pulp.LpAffineExpression,
    rows: dict[str, pulp.LpConstraint],
    columns: dict[str, pulp.LpVariable],
) -> Iterator[str]:
    yield "NAME          placebots\nROWS\n N  value\n"
    for name, row in rows.items():
        yield f" {MPS_SENSES[row.sense]}  {name}\n"

    yield "COLUMNS\n"
    entries = {v.name: [f"value     {_shortest(objective.get(v, 0))}"] for v in columns.values()}
    for name, row in rows.items():
        once = f"{name}  1"  # nearly every coefficient
        for variable, a in row.items():
            entries[variable.name].append(once if a == 1 else f"{name}  {_shortest(a)}")
    for kind, group in groupby(columns.items(), lambda column: column[1].cat):
        if kind == pulp.LpInteger:
            yield "    MARK      'MARKER'                 'INTORG'\n"
        for name, variable in group:
            for entry in entries[variable.name]:
                yield f"    {name}  {entry}\n"
        if kind == pulp.LpInteger:
            yield "    MARK      'MARKER'                 'INTEND'\n"

    yield "RHS\n"
    for name, row in rows.items():
        yield f"    RHS       {name}  {_shortest(-row.constant)}\n"

    yield "BOUNDS\n"
    for name, variable in columns.items():
        low = -INFINITY if variable.lowBound is None else variable.lowBound
        high = INFINITY if variable.upBound is None else variable.upBound
        if low != 0:
            yield f" LO BND       {name}  {_shortest(low)}\n"
        # Always, since GLPK takes an integer with no upper bound for a binary.
        yield f" UP BND       {name}  {_shortest(high)}\n"
    yield "ENDATA\n"
