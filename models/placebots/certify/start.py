"""Branch-and-cut: an initial placement and bound at once, before the solver's libraries load."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from placebots.certify.initial import initial_heuristic
from placebots.certify.updates import claim_of, read_parameters
from placebots.limits import Limits
from placebots.model.certificate import NO_PRICES
from placebots.model.claim import Claim
from placebots.model.settings import Settings
from placebots.problem import Problem
from placebots.verifier import Verdict, placement_value

if TYPE_CHECKING:
    from placebots.certify.search import UserCuts


def branch_and_cut(
    problem: Problem,
    settings: Settings,
    limits: Limits,
    start: Verdict,
    user_cuts: "UserCuts | None" = None,
) -> Iterator[Claim]:
    parameters = read_parameters(settings)
    initial = initial_heuristic(problem)
    robots = start.placement
    value = given = -math.inf
    if robots is not None and initial is not None:
        value = given = initial.value(robots)
    elif robots is not None:
        worth = placement_value(problem.board, problem.rules, robots)
        value = given = int(worth / problem.gains.unit)
    if parameters.bare:
        initial = None
    if initial is not None and parameters.heuristics != frozenset():
        first = initial.placement()
        if first is not None and (first_value := initial.value(first)) > value:
            robots, value = first, first_value
    bound = math.inf if start.bound is None else int(start.bound / problem.gains.unit)
    yield claim_of(problem, limits, robots, NO_PRICES if bound == math.inf else None, value, bound)
    if initial is not None and (found := initial.bound())[0] < bound:
        bound, certificate = found
        yield claim_of(problem, limits, robots, certificate, value, bound)
    del initial
    if bound <= value or limits.is_out_of_time:
        return

    from placebots.certify.search import search_from

    to_beat = given if limits.stop_if_improved else math.inf
    start = replace(start, placement=robots)
    yield from search_from(problem, settings, limits, start, user_cuts, bound, to_beat)
