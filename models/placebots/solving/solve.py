"""Running methods on a board."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from placebots.prover import Proof
from placebots.reduction.problem import Problem, beyond_flow, beyond_matching
from placebots.solving import catalog
from placebots.solving.attempt import attempt, certify
from placebots.solving.catalog import Method, MethodSpec
from placebots.solving.judge import Prove, judge
from placebots.solving.options import Options
from placebots.values.board import Board, Cells
from placebots.values.result import Agreement, Result
from placebots.values.rules import Rules, with_checked_weights


def solve(
    board: Board,
    method: MethodSpec | None = None,
    *,
    rules: Rules | None = None,
    time_limit: float | None = None,
    seed: int | None = None,
    threads: int = 1,
) -> Result:
    """Run one method, by default the fastest that applies, and prove its answer."""
    rules, options = with_checked_weights(rules, board), Options(time_limit, None, seed, threads)
    chosen = catalog.fastest(rules) if method is None else catalog.resolve(method)
    catalog.admit(board, rules, [chosen])
    return run(board, rules, chosen, options)


def verify(
    board: Board,
    methods: Iterable[MethodSpec] | None = None,
    *,
    rules: Rules | None = None,
    time_limit: float | None = None,
    seed: int | None = None,
    threads: int = 1,
) -> Agreement:
    """Run independent methods, or those named, and prove each one's answer."""
    rules, options = with_checked_weights(rules, board), Options(time_limit, None, seed, threads)
    chosen = catalog.resolve_all(methods) or catalog.independent(rules)
    catalog.admit(board, rules, chosen)
    return Agreement(tuple(run_each(board, rules, chosen, options)))


def run_each(
    board: Board, rules: Rules, methods: Iterable[Method], options: Options
) -> Iterator[Result]:
    results: list[Result] = []
    for method in methods:
        results.append(run(board, rules, method, options, results))
        yield results[-1]


def run(
    board: Board, rules: Rules, method: Method, options: Options, earlier: Sequence[Result] = ()
) -> Result:
    """One admitted method's verdict. Our own matchings need a worker only to be stopped."""
    unlimited = options.time_limit is None and not options.isolated
    if unlimited and method.kind == "matching":
        problem = Problem(board, rules)
        (claim,) = attempt(problem, method, options, None)
        return judge(board, rules, method.name, claim, partial(prove_here, problem))
    from placebots.solving.supervised import supervise

    with supervise(board, rules, options, method) as supervisor:
        prove: Prove = known_proof(rules, earlier) or supervisor.prove
        if unlimited and not beyond_matching(rules):
            prove = partial(prove_here, Problem(board, rules))
        return judge(board, rules, method.name, supervisor.claim(method), prove)


def prove_here(problem: Problem, placement: Cells | None) -> Proof:
    return next(certify(problem, placement, math.inf))


def known_proof(rules: Rules, earlier: Sequence[Result]) -> Prove | None:
    """A tree is dear to find, and one that is complete serves every later method."""
    for result in earlier if beyond_flow(rules) else ():
        if result.status == "optimal" and result._certificate is not None:
            proof = Proof(result._certificate, result._placement)
            return lambda _: proof
    return None
