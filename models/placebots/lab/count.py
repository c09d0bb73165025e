"""`count`: enumerate the optimal placements, and prove that the list is complete."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from placebots.api.result import result_of
from placebots.certify.updates import SWITCHES, read_parameters
from placebots.errors import Crashed, InputError, Overdue, whole
from placebots.limits import DEFAULT_SECONDS, END_CHECK
from placebots.model.board import Board, Cells
from placebots.model.claim import Claim, Progress, Status
from placebots.model.count import Count
from placebots.model.defaults import COUNT_LIMIT
from placebots.model.rules import Rules
from placebots.model.settings import Settings
from placebots.model.tables import Number
from placebots.run.methods import resolve
from placebots.run.plan import admit, default_method
from placebots.run.problems import problem_of
from placebots.run.runner import Run
from placebots.verifier import OutOfTime, Rejected, check_count

if TYPE_CHECKING:
    from placebots.certify.enumeration import Found

MAX_LIMIT = 1_000_000
MAX_LISTED_ROBOTS = 10_000_000  # in all placements together
CHECKING_SHARE = 0.25  # of the time that is left, kept for verifying the list


def count(
    board: Board,
    *,
    rules: Rules | None = None,
    time_limit: float | None = None,
    limit: int = COUNT_LIMIT,
    puzzle: bool | None = None,
    params: Mapping[str, object] | None = None,
    threads: int = 1,
    scheduler: str | None = None,
    progress: Callable[[Progress], object] | None = None,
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
    puzzle
        Whether to decide `unique` too. By default it is decided for a board with clues.
    params
        `symmetry` and `backtracking`, each `on` or `off`.
    threads, scheduler, progress
        As for `solve`. They serve both the search for the optimum and the listing.

    Returns
    -------
    Count
        With `value`, `count`, `distinct`, `proved` and `placements`. No legal placement counts 0.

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
    problem = problem_of(board, rules, time_limit)
    board = problem.board
    limit = whole("the limit", limit, 1, MAX_LIMIT)
    admit(problem, [replace(resolve("branch-and-cut"), name="count")])
    settings = Settings(time_limit, threads=threads, params=params or {}, scheduler=scheduler)
    for name in settings.params.keys() - SWITCHES:
        raise InputError(f"count has no parameter {name!r}; it has {', '.join(SWITCHES)}")
    read_parameters(settings)

    def on_update(claim: Claim, _: object) -> None:
        if progress is not None and claim.progress is not None:
            progress(claim.progress)

    with Run(problem, settings, on_update=on_update) as run:
        run.load(resolve("branch-and-cut"))
        if not (board.clues if puzzle is None else puzzle):
            return replace(_optimal_placements(run, limit), unique=None)
        # A puzzle is unique only if it has no second solution, not even one with more lamps.
        legal = _enumerated(run, None, None, 1)
        if legal.proved:
            return legal
        if legal.unique is None:
            return Count(board=board, rules=problem.rules, reason=legal.reason)
        optimal = _optimal_placements(run, limit)
        return replace(optimal, unique=legal.unique, _witnesses=legal._witnesses)


def _optimal_placements(run: Run, limit: int) -> Count:
    problem = run.problem
    method = default_method(problem)
    result = result_of(run, method, run.claim(method))
    if result.status == Status.INFEASIBLE:
        return check_count(problem.board, problem.rules, [], result._certificate)
    if result.status != Status.OPTIMAL or result._placement is None:
        reason = f"the optimum is not known: {result.reason}"
        return Count(board=problem.board, rules=problem.rules, reason=reason)
    return _enumerated(run, result._placement, result.value, limit)


def _enumerated(run: Run, best: Cells | None, value: Number | None, limit: int) -> Count:
    """Enumerate and verify the placements as good as `best`, or with None all legal ones."""
    problem = run.problem
    too_many = f"there are more than the limit of {limit:,}"
    if best is not None and limit * len(best) > MAX_LISTED_ROBOTS:
        limit = max(1, MAX_LISTED_ROBOTS // len(best))
        too_many = f"there are more, and a list holds at most {MAX_LISTED_ROBOTS:,} robots"
    placements: list[Cells] = []
    certificate = None
    reason = "the time ran out"
    limits = run.limits.for_search()
    kill = run.kill_time(limits)
    if run.settings.time_limit is None:
        reason = f"the default limit of {DEFAULT_SECONDS:g} s ended it; --time-limit gives longer"
    else:
        limits.deadline -= CHECKING_SHARE * max(limits.seconds_left, 0)
    try:
        for found in run.stream(_enumerate, run.settings, limits, best, limit, kill=kill):
            placements += found.placements
            certificate, reason = found.certificate, found.reason or reason
            progress = Progress(value, value, limits.elapsed, found.open_leaves, found.proof_size)
            run.on_update(Claim(progress=progress), run.best.verdict)
    except Overdue:
        pass
    except Crashed as error:
        reason = f"the search failed: {error}"
    if len(placements) > limit:
        reason = too_many
        certificate = None
    if not placements and best is not None:
        placements = [best]
    listed = tuple(placements[:limit])
    witnesses = placements[:2] if best is None and len(placements) > 1 else []
    board, rules = problem.board, problem.rules
    try:
        checked = check_count(board, rules, listed, certificate, run.after(END_CHECK), witnesses)
    except (OutOfTime, Rejected) as error:
        if isinstance(error, Rejected):
            reason = f"the verifier rejects our proof: {error}"
        try:
            checked = check_count(board, rules, listed, None, witnesses=witnesses)
        except Rejected:  # a worker has sent an illegal or worse placement
            return Count(board=board, rules=rules, reason=reason)
    return checked if checked.proved else replace(checked, reason=reason)


def _enumerate(*task: Any) -> Iterator["Found"]:
    """In a worker, which alone loads the LP solver."""
    from placebots.certify.enumeration import enumerate_placements

    return enumerate_placements(*task)
