"""Finds certificates. Nothing here is trusted: the verifier checks all that it returns."""

from collections.abc import Iterator

from placebots.certify.cover import find_cover
from placebots.certify.request import Request
from placebots.mip.parameters import Parameters
from placebots.model.claim import Proof, Standing
from placebots.problem import Problem, Shape

# Past this many cells, even the cheap bound would hold up a run whose time is over.
MAX_CHEAP_CELLS = 120_000


def prove(problem: Problem, request: Request) -> Iterator[Standing]:
    """Ever better proofs. The kind of certificate follows from the problem's structure."""
    if Shape.MATCHING in problem.structure:
        yield Standing(find_cover(problem, request.placement), finished=True)
    elif Shape.FLOW in problem.structure:
        from placebots.certify.flow import find_prices

        yield Standing(find_prices(problem), finished=True)
    else:
        from placebots.certify.search import branch_and_cut

        yield from branch_and_cut(problem, request)


def first_proof(problem: Problem) -> Proof:
    """A bound that takes no time to speak of, and loads no solver."""
    if Shape.MATCHING in problem.structure:
        return find_cover(problem, None)
    if problem.board.open_cells > MAX_CHEAP_CELLS:
        return Proof(reason="not proved: no time was left to search for a certificate")
    from placebots.certify.initial import Cheap

    return Proof(Cheap(problem).bound()[1])


def load_search() -> None:
    """Import and compile all that a search may need, by doing each part on a small board."""
    from placebots.certify.warmup import PROBLEMS, rehearse

    rehearse()
    list(prove(Problem(*PROBLEMS[0]), Request(parameters=Parameters(bare=True))))
