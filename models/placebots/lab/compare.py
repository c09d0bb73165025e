"""Methods side by side, with each model's size and LP bound."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from placebots.reduction.problem import Problem
from placebots.solvers import LP_SOLVER
from placebots.solving import admission
from placebots.solving.catalog import Method, MethodSpec, resolve_all
from placebots.solving.options import COMPARE_LIMIT, Options
from placebots.solving.running import known_proof, result_of, run, supervise
from placebots.values.board import Board
from placebots.values.claim import Claim, Proof
from placebots.values.numbers import Number
from placebots.values.result import Agreement, Result
from placebots.values.rules import Rules, checked_rules

USUAL_ALGORITHMS = ("matching", "maxflow")


def compare(
    board: Board,
    methods: Iterable[MethodSpec] | None = None,
    *,
    rules: Rules | None = None,
    time_limit: float | None = COMPARE_LIMIT,
    profile: str = "default",
    seed: int | None = None,
    threads: int = 1,
) -> list[Result]:
    """A result per method; by default every formulation on CBC, max-flow and matching."""
    problem = Problem(board, checked_rules(rules, board))
    options = Options(time_limit, profile, seed, threads)
    chosen, _ = lineup(problem, resolve_all(methods))
    return with_gaps(list(measure_each(problem, chosen, options)))


def lineup(problem: Problem, named: list[Method]) -> tuple[list[Method], list[str]]:
    """The admitted methods, and a note on each default one that the board is too large for."""
    usual = [m for m in admission.applicable(problem) if m.is_model or m.name in USUAL_ALGORITHMS]
    reasons = {} if named else {m: admission.oversize(m, problem) for m in usual}
    chosen = named or [method for method, reason in reasons.items() if not reason] or usual
    admission.admit(problem, chosen)
    return chosen, [f"{m.name} is left out: {reason}" for m, reason in reasons.items() if reason]


def measure_each(problem: Problem, methods: Iterable[Method], options: Options) -> Iterator[Result]:
    results: list[Result] = []
    for method in methods:
        measure = _with_relaxation if method.is_model else run
        fresh = Problem(problem.board, problem.rules)  # each method does its own building
        results.append(measure(fresh, method, options, known_proof(problem, results)))
        yield results[-1]


def _with_relaxation(
    problem: Problem, method: Method, options: Options, known: Proof | None
) -> Result:
    """The relaxation goes first, so that a method that times out still has its LP bound."""
    with supervise(problem, method, options) as supervisor:
        half = options.time_limit and options.time_limit / 2
        relaxed = supervisor.claim(replace(method, solver=LP_SOLVER), half)
        claim = relaxed if supervisor.killed else supervisor.claim(method)
        return replace(result_of(supervisor, method.name, claim, known), lp_bound=lp_bound(relaxed))


def lp_bound(relaxed: Claim) -> float | None:
    return None if relaxed.timed_out else relaxed.model.get("solver_bound")


def lp_gap(bound: float | None, optimum: Number | float | None) -> float | None:
    """The distance from the LP bound to the optimum, as a share of the optimum."""
    if bound is None or optimum is None or (optimum == 0 and bound != 0):
        return None
    return round(abs(bound - float(optimum)) / (abs(float(optimum)) or 1), 9)


def with_gaps(results: list[Result]) -> list[Result]:
    optimum = Agreement(tuple(results)).value
    return [replace(result, lp_gap=lp_gap(result.lp_bound, optimum)) for result in results]
