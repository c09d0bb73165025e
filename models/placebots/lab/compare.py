"""Methods side by side, with each model's size and LP bound."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from placebots.solving import catalog
from placebots.solving.catalog import Method, MethodSpec
from placebots.solving.claim import Claim
from placebots.solving.judge import judge
from placebots.solving.options import COMPARE_LIMIT, Options
from placebots.solving.solve import known_proof, run
from placebots.solving.supervised import supervise
from placebots.values.board import Board
from placebots.values.result import Agreement, Result
from placebots.values.rules import Number, Rules, with_checked_weights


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
    rules, options = with_checked_weights(rules, board), Options(time_limit, profile, seed, threads)
    chosen, _ = lineup(board, rules, catalog.resolve_all(methods))
    return with_gaps(list(measure_each(board, rules, chosen, options)))


def lineup(board: Board, rules: Rules, named: list[Method]) -> tuple[list[Method], list[str]]:
    """The admitted methods, and a note on each default one that the board is too large for."""
    usual = [m for m in catalog.applicable(rules) if m.name not in ("kuhn", "hopcroft-karp")]
    reasons = {} if named else {m: catalog.oversize(m, board, rules) for m in usual}
    chosen = named or [method for method, reason in reasons.items() if not reason] or usual
    catalog.admit(board, rules, chosen)
    return chosen, [f"{m.name} is left out: {reason}" for m, reason in reasons.items() if reason]


def measure_each(
    board: Board, rules: Rules, methods: Iterable[Method], options: Options
) -> Iterator[Result]:
    results: list[Result] = []
    for method in methods:
        measure = _with_relaxation if method.kind == "model" else run
        results.append(measure(board, rules, method, options, results))
        yield results[-1]


def _with_relaxation(
    board: Board, rules: Rules, method: Method, options: Options, earlier: Sequence[Result]
) -> Result:
    """The relaxation goes first, so that a method that times out still has its LP bound."""
    with supervise(board, rules, options, method) as supervisor:
        half = options.time_limit and options.time_limit / 2
        relaxed = supervisor.claim(replace(method, solver="glop"), half)
        claim = supervisor.claim(method) if supervisor.worker.alive else relaxed
        prove = known_proof(rules, earlier) or supervisor.prove
        return replace(judge(board, rules, method.name, claim, prove), lp_bound=lp_bound(relaxed))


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
