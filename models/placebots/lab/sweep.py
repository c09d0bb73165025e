"""What each further robot is worth: one result for each budget, and their curve."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from placebots.api.result import Result
from placebots.api.solve import solve
from placebots.errors import InputError, whole
from placebots.io.files import PICTURES, StrPath, save, suffix
from placebots.model.board import Board
from placebots.model.claim import Status
from placebots.model.rules import GOALS, Rules
from placebots.run.methods import MethodSpec
from placebots.run.problems import problem_of
from placebots.text import csv_text

MAX_BUDGETS = 10_000


def sweep(
    board: Board,
    budgets: Iterable[int],
    method: MethodSpec | None = None,
    *,
    rules: Rules,
    **options: Any,
) -> Iterator[Result]:
    """Solve the goal `cover` for each of several budgets. Each run starts from the one before.

    Parameters
    ----------
    board, method
        As for `solve`.
    budgets
        Such as `range(1, 11)`. They are taken in rising order.
    rules
        With the goal `cover`. Their own budget is replaced by each of these.
    **options
        The other arguments of `solve`. The time limit is for each budget.

    Returns
    -------
    Iterator[Result]
        Each result as soon as it is ready, with a proof of its own. Its `share` is what it watches.

    Raises
    ------
    InputError
        If the goal is another, or there is no budget.

    Examples
    --------
    >>> rules = placebots.Rules("sensor", goal="cover", budget=1)
    >>> results = placebots.sweep(placebots.Board.parse("ooo#o"), range(1, 3), rules=rules)
    >>> [(result.rules.budget, result.value, result.share) for result in results]
    [(1, 3, 0.75), (2, 4, 1.0)]
    """
    problem = problem_of(board, rules, options.get("time_limit"))
    board, rules = problem.board, problem.rules
    if not GOALS[rules.goal].counts_watched_cells:
        raise InputError(f"several budgets need the goal cover, not {rules.goal}")
    listed = list(islice(budgets, MAX_BUDGETS + 1))
    if not 1 <= len(listed) <= MAX_BUDGETS:
        raise InputError(f"there must be 1 to {MAX_BUDGETS:,} budgets, from the least to the most")
    if kept := [name for name in ("resume", "checkpoint") if options.pop(name, None) is not None]:
        raise InputError(f"{kept[0]} is for one budget, and cannot be combined with several")
    rising = sorted({whole("budget", budget, 0) for budget in listed})

    def results() -> Iterator[Result]:
        start = None
        for budget in rising:
            result = solve(
                board, method, rules=replace(rules, budget=budget), resume=start, **options
            )
            if result.status in (Status.OPTIMAL, Status.FEASIBLE):
                start = result._placement
            yield result

    return results()


def save_curve(results: Iterable[Result], path: StrPath) -> None:
    """Write the share that is watched against the budget, as a picture or a table.

    Parameters
    ----------
    results
        Those of `sweep`.
    path
        It ends in `.svg`, `.png` or `.pdf`; or in `.csv`, for the columns `budget`, `status`,
        `value`, `bound` and `share`.

    Examples
    --------
    >>> rules = placebots.Rules(goal="cover", budget=1)
    >>> results = placebots.sweep(placebots.Board.parse("o#o"), [1], rules=rules)
    >>> placebots.save_curve(results, "curve.csv")
    >>> pathlib.Path("curve.csv").read_text().split()
    ['budget,status,value,bound,share', '1,optimal,1,1,0.5']
    """
    kind = suffix(path, [*PICTURES, ".csv"])
    results = sorted(results, key=lambda result: result.rules.budget or 0)
    if not results or not all(GOALS[each.rules.goal].counts_watched_cells for each in results):
        raise InputError("a curve needs results of the goal cover")
    if kind != ".csv":
        from placebots.plot.figure import curve

        return save(path, curve(results, kind))
    rows = [
        (each.rules.budget, each.status, each.value, each.bound, each.share) for each in results
    ]
    save(path, csv_text([("budget", "status", "value", "bound", "share"), *rows]).encode())
