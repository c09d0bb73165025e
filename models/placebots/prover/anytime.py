"""The prover beyond flow: a cheap answer at once, before the search and its libraries load."""

import math
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from placebots.prover.cheap import Cheap
from placebots.prover.request import Request, standing_of
from placebots.reduction.problem import Problem
from placebots.values.certificate import NO_PRICES
from placebots.values.claim import Proof, Standing

if TYPE_CHECKING:
    from placebots.prover.offered import Offered


def branch_and_cut(
    problem: Problem, request: Request, offered: "Offered | None" = None
) -> Iterator[Standing]:
    parameters = request.parameters
    cheap = Cheap(problem)
    robots = request.placement
    value = given = -math.inf if robots is None else cheap.value(robots)
    first = cheap.placement() if parameters.heuristics != frozenset() else None
    if first is not None and not parameters.bare and (first_value := cheap.value(first)) > value:
        robots, value = first, first_value
    bound = math.inf
    if request.earlier_bound is not None:
        bound = int(request.earlier_bound / problem.gains.unit)
    yield standing_of(
        problem, Proof(NO_PRICES if bound == math.inf else None, robots), value, bound
    )
    if not parameters.bare and (cheaply := cheap.bound())[0] < bound:
        bound, certificate = cheaply
        yield standing_of(problem, Proof(certificate, robots), value, bound)
    del cheap
    if bound <= value or time.monotonic() >= request.deadline:
        return

    from placebots.prover.searching import search_from

    to_beat = given if request.stop_if_beaten else math.inf
    yield from search_from(problem, request, offered, robots, bound, to_beat)
