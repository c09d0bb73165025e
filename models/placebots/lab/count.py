"""Counting the optimal placements."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from placebots.reduction.problem import Problem
from placebots.solving.admission import admit, default_method
from placebots.solving.catalog import resolve
from placebots.solving.options import Options
from placebots.solving.running import result_of
from placebots.solving.supervised import Supervisor
from placebots.values.board import Board, Cells
from placebots.values.count import Count
from placebots.values.errors import whole
from placebots.values.numbers import exact
from placebots.values.rules import Rules, checked_rules
from placebots.values.status import Status
from placebots.verifier import OutOfTime, Rejected, check_count
from placebots.worker.endings import Crashed, Overdue

if TYPE_CHECKING:
    from placebots.prover.census import Found

DEFAULT_LIMIT, MAX_LIMIT = 10_000, 1_000_000


def count(
    board: Board,
    *,
    rules: Rules | None = None,
    time_limit: float | None = None,
    limit: int = DEFAULT_LIMIT,
) -> Count:
    """List the optimal placements, and prove that there is no other.

    Parameters
    ----------
    board
        The map.
    rules
        By default those of ZOJ 1654.
    time_limit
        Seconds for all of it. Without one, finding the optimum and listing get 60 s each.
    limit
        The most placements to list. If there are more, the count is not proved.

    Returns
    -------
    Count
        With `value`, `count`, `proved` and `placements`. An infeasible problem counts 0.

    Raises
    ------
    InputError
        If an argument is wrong, or the map is too large.

    Examples
    --------
    >>> (board,) = placebots.generate("open", 6)
    >>> placebots.count(board, rules=placebots.Rules("queen"))
    Count(value=6, count=4, proved=True, reason=None)
    """
    problem = Problem(board, checked_rules(rules, board))
    limit = whole("the limit", limit, 1, MAX_LIMIT)
    admit(problem, [replace(resolve("branch-and-cut"), name="count")])
    with Supervisor(problem, Options(time_limit)) as supervisor:
        if not board.clues:
            return _optimal_placements(supervisor, limit)
        # A puzzle is unique only if it has no second solution, not even one with more lamps.
        legal, has_more = _listed(supervisor, None, 1)
        if legal.proved:
            return replace(legal, unique=legal.count == 1)
        if not has_more:
            return Count(board=board, rules=problem.rules, reason=legal.reason)
        return replace(_optimal_placements(supervisor, limit), unique=False)


def _optimal_placements(supervisor: Supervisor, limit: int) -> Count:
    problem = supervisor.problem
    method = default_method(problem)
    result = result_of(supervisor, method.name, supervisor.claim(method))
    nothing = Count(board=problem.board, rules=problem.rules)
    if result.status == Status.INFEASIBLE:
        return replace(nothing, proved=True, _certificate=result._certificate)
    if result.status != Status.OPTIMAL or result._placement is None:
        return replace(nothing, reason=f"the optimum is not known: {result.reason}")
    return _listed(supervisor, result._placement, limit)[0]


def _listed(supervisor: Supervisor, best: Cells | None, limit: int) -> tuple[Count, bool]:
    """Those as good as `best`, or else all legal ones; and whether there are more than `limit`."""
    problem, clock = supervisor.problem, supervisor.clock
    placements: list[Cells] = []
    certificate = None
    reason = "the time ran out"
    try:
        for found in supervisor.stream(
            _census, best, limit, clock.stop_search, kill=clock.kill_search
        ):
            placements += found.placements
            certificate = found.certificate
    except Overdue:
        pass
    except Crashed as error:
        reason = f"the search failed: {error}"
    if has_more := len(placements) > limit:
        reason = f"there are more than the limit of {limit:,}"
        certificate = None
    if not placements and best is not None:
        placements = [best]
    listed = tuple(placements[:limit])
    value, proved = check_count(problem.board, problem.rules, listed, None)
    try:
        if certificate is not None:
            reason = "the certificate does not rule out another"
            _, proved = check_count(
                problem.board, problem.rules, listed, certificate, clock.stop_check
            )
    except OutOfTime:
        reason = "the time ran out while the certificate was checked"
    except Rejected as error:
        reason = f"the verifier rejects our proof: {error}"
    counted = Count(
        board=problem.board,
        rules=problem.rules,
        value=None if value is None else exact(value),
        count=len(listed),
        proved=proved,
        reason=None if proved else reason,
        _placements=listed,
        _certificate=certificate if proved else None,
    )
    return counted, has_more


def _census(problem: Problem, best: Cells | None, limit: int, deadline: float) -> Iterator["Found"]:
    """In a worker, which alone loads the LP solver."""
    from placebots.prover.census import take_census

    return take_census(problem, best, limit, deadline)
