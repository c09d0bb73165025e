"""Finds certificates. Nothing here is trusted: the verifier checks all that it returns."""

from collections.abc import Iterator

from placebots.certify.cover import find_cover, find_prices
from placebots.limits import Limits
from placebots.model.certificate import NO_PRICES
from placebots.model.claim import Claim
from placebots.model.settings import Settings
from placebots.problem import Problem, Shape
from placebots.verifier import NOTHING, Verdict

# Past this many cells, even the initial bound would hold up a run whose time is over.
MAX_CELLS_FOR_INITIAL_BOUND = 120_000


def prove(
    problem: Problem, settings: Settings, limits: Limits, start: Verdict = NOTHING
) -> Iterator[Claim]:
    """Ever better claims with their certificates, whose kind follows from the problem's structure.

    `start` is a warm start: a placement to prove or to beat, and a certificate to go on from.
    """
    if Shape.MATCHING in problem.structure:
        yield find_cover(problem, start.placement)
    elif Shape.FLOW in problem.structure:
        yield find_prices(problem)
    else:
        from placebots.certify.start import branch_and_cut

        yield from branch_and_cut(problem, settings, limits, start)


def first_proof(problem: Problem) -> Claim:
    """A bound that takes no time to speak of, and loads no solver."""
    if Shape.MATCHING in problem.structure:
        return find_cover(problem, None)
    if problem.board.open_cells > MAX_CELLS_FOR_INITIAL_BOUND:
        return Claim(reason="no time was left to search for a certificate")
    from placebots.certify.initial import initial_heuristic

    initial = initial_heuristic(problem)
    return Claim(certificate=NO_PRICES if initial is None else initial.bound()[1])
