"""The prover beyond flow: a cheap answer at once, then better ones until the deadline."""

import time
from collections.abc import Iterator
from fractions import Fraction

from placebots.prover.cheap import Cheap
from placebots.prover.request import NO_PLACEMENT, Bound, Request
from placebots.reduction.problem import Problem
from placebots.values.board import Cells
from placebots.values.certificate import NO_PRICES, Certificate
from placebots.values.claim import Proof, Standing

# Writing a certificate out takes time from the search, so it waits this many times as long.
PATIENCE = 20


def branch_and_cut(problem: Problem, request: Request) -> Iterator[Standing]:
    cheap = Cheap(problem)
    given = NO_PLACEMENT if request.placement is None else cheap.value(request.placement)
    robots = request.placement
    value = given
    if (first := cheap.placement()) is not None and (first_value := cheap.value(first)) > value:
        robots = first
        value = first_value
    yield _standing(problem, NO_PRICES, robots, value, None)
    bound: Bound
    bound, certificate = cheap.bound()
    del cheap
    yield _standing(problem, certificate, robots, value, bound)
    if bound <= value or time.monotonic() > request.deadline:
        return

    from placebots.prover.search import Search

    search = Search(problem, robots, bound, request.seed)
    written: Bound = bound
    due = 0.0
    for _ in search.steps(request.deadline):
        if request.stop_if_beaten and search.value > given:
            break
        new = None
        reached = search.bound  # which goes through every part
        if search.value < reached < written and time.monotonic() > due:
            began = time.monotonic()
            written, new = search.certificate()
            due = time.monotonic() + PATIENCE * (time.monotonic() - began) + 0.5
        if new is not None or (search.value, reached) != (value, bound):
            value, bound = search.value, reached
            yield _standing(problem, new, search.placement(), value, bound, search.nodes)
    new = None
    if search.bound < written:
        written, new = search.certificate()
    yield _standing(problem, new, search.placement(), search.value, written, search.nodes)


def _standing(
    problem: Problem,
    certificate: Certificate | None,
    robots: Cells | None,
    value: Bound,
    bound: Bound | None,
    nodes: int = 0,
) -> Standing:
    def in_weights(gain: Bound | None) -> Fraction | None:
        return None if gain is None or gain == NO_PLACEMENT else int(gain) * problem.gains.unit

    finished = bound is not None and bound <= value
    proof = Proof(certificate, robots)
    return Standing(proof, in_weights(value), in_weights(bound), finished, nodes)
