"""The prover beyond flow: a cheap answer at once, then better ones until the deadline."""

import math
import time
from collections.abc import Iterator
from dataclasses import astuple
from fractions import Fraction
from typing import TYPE_CHECKING

from placebots.prover.cheap import Cheap
from placebots.prover.request import NO_PLACEMENT, Bound, Request
from placebots.reduction.problem import Problem
from placebots.search.effort import Effort
from placebots.values.board import Cells
from placebots.values.certificate import NO_PRICES, Certificate
from placebots.values.claim import Proof, Standing

if TYPE_CHECKING:
    from placebots.prover.offered import Offered

# Writing a certificate out takes time from the search, so it waits this many times as long.
PATIENCE = 20


def branch_and_cut(
    problem: Problem, request: Request, offered: "Offered | None" = None
) -> Iterator[Standing]:
    parameters = request.parameters
    effort = Effort(request.deadline, math.inf if parameters.nodes is None else parameters.nodes)

    def standing(
        certificate: Certificate | None, robots: Cells | None, value: Bound, bound: Bound
    ) -> Standing:
        figures = _in_weights(problem, value), _in_weights(problem, bound)
        tallies = {name: astuple(tally) for name, tally in effort.tallies.items() if tally.calls}
        return Standing(Proof(certificate, robots), *figures, bound <= value, effort.nodes, tallies)

    cheap = Cheap(problem)
    robots = request.placement
    value = given = NO_PLACEMENT if robots is None else cheap.value(robots)
    first = cheap.placement() if parameters.heuristics != frozenset() else None
    if first is not None and not parameters.bare and (first_value := cheap.value(first)) > value:
        robots, value = first, first_value
    bound: Bound = math.inf
    yield standing(NO_PRICES, robots, value, bound)
    if not parameters.bare:
        bound, certificate = cheap.bound()
        yield standing(certificate, robots, value, bound)
    del cheap
    if bound <= value or effort.is_out_of_time:
        return

    from placebots.prover.missing_rows import MissingRows, SensorProgram
    from placebots.prover.rows import system_of
    from placebots.prover.writing import certificate_of
    from placebots.reduction.program import Program
    from placebots.search.whole import Search

    missing = None
    if offered is not None:
        program: Program = offered.program
    elif problem.rules.is_sensor:
        program = SensorProgram(problem)
        missing = MissingRows(program, effort) if program.lacks_rows else None
    else:
        program = Program(problem)
    system = system_of(program)
    search = Search(system, parameters, effort, request.seed, known_bound=bound, missing=missing)
    if offered is not None:
        search.families_of_part = offered.families
    if robots is not None:
        search.incumbent.offer(program.robots_of(robots))

    def placement() -> Cells | None:
        point = search.incumbent.point
        return None if point is None else program.placement(point)

    written = bound
    due = 0.0
    for _ in search.steps():
        if request.stop_if_beaten and search.value > given:
            break
        new = None
        reached = search.bound  # which goes through every part
        # Under a node limit only the end is written, since the clock must not decide which stays.
        is_due = time.monotonic() > due and (parameters.nodes is None or effort.deadline < math.inf)
        if search.value < reached < written and is_due:
            began = time.monotonic()
            state = search.state()
            written, new = state.bound, certificate_of(program, state)
            due = time.monotonic() + PATIENCE * (time.monotonic() - began) + 0.5
        if new is not None or (search.value, reached) != (value, bound):
            value, bound = search.value, reached
            yield standing(new, placement(), value, bound)
    new = None
    if search.bound < written:
        state = search.state()
        written, new = state.bound, certificate_of(program, state)
    yield standing(new, placement(), search.value, written)


def _in_weights(problem: Problem, gain: Bound) -> Fraction | None:
    return None if gain in (NO_PLACEMENT, math.inf) else int(gain) * problem.gains.unit
