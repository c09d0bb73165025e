"""`audit`: test a formulation against the verifier, on small boards or row by row on one map."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from placebots.errors import Crashed, InputError, Overdue, positive, whole
from placebots.lab.audit.report import Audit
from placebots.lab.audit.search import Search, problem_on
from placebots.limits import KILL_METHOD, now
from placebots.model.board import Board
from placebots.model.claim import OwnRows
from placebots.model.rules import Rules
from placebots.model.settings import Settings
from placebots.problem import Problem
from placebots.process import in_worker
from placebots.run.methods import Method, resolve_formulation
from placebots.run.plan import admit
from placebots.run.problems import problem_of
from placebots.run.runner import Run

BUDGET = 10.0
PATIENCE = 60.0  # how long the boards of up to 6 cells may take when no budget is given
GRACE = 1.8  # seconds past the budget, after which the worker is killed


def audit(
    formulation: str | Callable[..., Any],
    *,
    rules: Rules | None = None,
    against: str | Callable[..., Any] | None = None,
    budget_seconds: float | None = None,
    seed: int = 0,
    progress: Callable[[Audit], object] = lambda _: None,
    on: Board | None = None,
) -> Audit:
    """Search for a board on which a model allows an illegal placement or cuts off a legal one.

    It tries every board in order of cells, with every placement, and then seeded larger boards
    with samples of placements. A clean audit is evidence, and no proof.

    Parameters
    ----------
    formulation
        A name, a file, or a function `formulate(lp, x, problem)`.
    rules
        By default those of ZOJ 1654. Weights are repeated, and regions folded, to fit each board.
    against
        Another formulation, whose LP bound is compared on every board.
    budget_seconds
        By default 10, or as long as the boards of up to 6 cells take, up to a minute.
    seed
        Picks the larger boards.
    progress
        Called now and then with the audit so far.
    on
        A map of your own. In place of that search, each of the formulation's rows on this map is
        proved, refuted or left undecided, within 60 s by default. See `own_rows` in the result.

    Returns
    -------
    Audit

    Raises
    ------
    InputError
        If a formulation does not apply under the rules, or fails on some board.

    Examples
    --------
    >>> def rows_only(lp, x, problem):
    ...     for block in problem.blocks:
    ...         if block.direction == "row":
    ...             lp += sum(x[cell] for cell in block) <= 1
    >>> found = placebots.audit(rows_only)
    >>> found.fault, found.map, found.placement
    ('loose', ['o', 'o'], ((0, 0), (1, 0)))
    """
    if rules is not None and not isinstance(rules, Rules):
        raise InputError(f"rules must be a placebots.Rules, not {type(rules).__name__}")
    rules = rules or Rules()
    seed = whole("the seed", seed, 0)
    budget = BUDGET if budget_seconds is None else positive("the budget", budget_seconds)
    methods = [resolve_formulation(formulation)]
    if on is not None:
        if against is not None:
            raise InputError("an audit on one map takes no formulation to go against; use compare")
        seconds = PATIENCE if budget_seconds is None else budget
        return _audit_on(problem_of(on, rules, seconds), methods[0], Settings(seconds, seed=seed))
    if rules.constraints is not None:
        raise InputError("constraints are written for one map, so name it with --on")
    if against is not None:
        methods.append(resolve_formulation(against))
    admit(problem_on(Board(1, 1, b"o"), rules), methods)

    began = now()
    deadline = began + budget
    small_deadline = began + PATIENCE if budget_seconds is None else deadline
    report = Audit(methods[0].name, rules, methods[1].name if against is not None else None)
    task = report, methods, seed, small_deadline, deadline
    return _last(report, in_worker(_search, *task, deadline=small_deadline + GRACE), progress)


def _search(*task: Any) -> Iterator[Audit]:
    return Search(*task).run()


def _last(
    report: Audit, updates: Iterator[Audit], progress: Callable[[Audit], object] = lambda _: None
) -> Audit:
    """The worker's last update, or `report` if it sends none."""
    try:
        for report in updates:
            progress(report)
    except Overdue:
        return replace(report, stalled=True)
    except Crashed as error:
        raise InputError(f"the audit of {report.formulation} failed: {error}") from None
    return report


def _audit_on(problem: Problem, method: Method, settings: Settings) -> Audit:
    admit(problem, [method])
    report = Audit(method.name, problem.rules, board=problem.board, own_rows=OwnRows())

    def updates() -> Iterator[Audit]:
        with Run(problem, settings) as run:
            run.load(method)
            task = report, method, settings, run.limits
            yield from run.stream(_decide_rows, *task, kill=run.after(KILL_METHOD))

    return _last(report, updates())


def _decide_rows(*task: Any) -> Iterator[Audit]:
    """In a worker, which alone loads the MIP solver."""
    from placebots.lab.audit.rows import decide_rows

    return decide_rows(*task)
